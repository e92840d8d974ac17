"""How a change reaches a variable: the response to a unit step, as a family of curves with a prior.

Each family has a few parameters, scaled so that their prior is standard normal.
"""

import re
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from scipy.special import gammainc

from epicausal.arrays import Floats

Kind = Literal["cases", "admissions", "deaths"]

# Days from infection to each outcome: the prior's mean and standard deviation. Two of these either side span
# influenza to COVID-19, for which Sharma et al. (2021) use 10.8 days to a report and 24.1 to a death.
USUAL_DAYS: dict[Kind, tuple[float, float]] = {"cases": (9.5, 4.0), "admissions": (12.0, 4.5), "deaths": (22.0, 6.0)}
# A generation time's mean and standard deviation where none is given. It only sets the size of the first jump.
USUAL_GENERATION = (5.0, 2.25)
# The prior's standard deviation for the log of the delay's spread, and for the log of a mean that the user gave.
SPREAD_SD, GIVEN_SD = 0.27, 0.1
_WORDS: dict[Kind, str] = {
    "deaths": "death|died|dead|mortal|fatal|tod|verstorb|d[eé]c[eè]s|fallec|muert|[oó]bito|overled",
    "admissions": "admi[st]|hosp|icu|intensiv|ingres|interna[cç]|ricover|opname",
}


def kind_of(name: str) -> Kind:
    """What a column counts, going by its name. It sets only the prior of the delay, which the data update."""
    return next((kind for kind, words in _WORDS.items() if re.search(words, name.casefold())), "cases")


@dataclass(frozen=True)
class Growth:
    """A change in growth, seen through a gamma delay. The unit of effect is log growth in `stride` periods.

    In a renewal process, infections first jump, by what the new growth gives in about half a generation.
    """

    mean: float  # days
    mean_sd: float  # the prior's standard deviation of that mean
    spread: float  # the delay's standard deviation over its mean
    generation: tuple[float, float]
    days: float  # in a period
    stride: int
    size: ClassVar[int] = 2

    @property
    def reach(self) -> int:
        """The periods after which all of a change has arrived."""
        return int(np.ceil((self.mean + self.mean_sd) * (1 + 3 * self.spread) / self.days)) + 1

    def waiting(self, parameters: Floats) -> tuple[float, float]:
        """The delay's mean and standard deviation in days."""
        mean = float(np.logaddexp(0, self.mean + self.mean_sd * parameters[0]))
        return mean, mean * self.spread * float(np.exp(SPREAD_SD * np.clip(parameters[1], -4, 4)))

    def response(self, parameters: Floats, periods: int) -> Floats:
        """The change in log counts in each of the `periods` from a step on."""
        mean, sd = self.waiting(parameters)
        shape, parts = (mean / sd) ** 2, 7 // self.stride
        day = (np.arange(self.reach * parts) + 0.5) * self.days / parts
        jump = (self.generation[0] + self.generation[1] ** 2 / self.generation[0]) / 2
        ramp = (day + jump) * gammainc(shape, day * shape / mean) - mean * gammainc(shape + 1, day * shape / mean)
        steps = np.diff(ramp.reshape(-1, parts).mean(axis=1), prepend=0) / self.days
        steps = np.append(steps, np.ones(periods))[:periods]
        return steps.cumsum() / self.stride


@dataclass(frozen=True)
class Level:
    """A change of level after `delay` periods. Each parameter is a share that comes one `stride` later still."""

    delay: int
    size: int
    stride: int
    LATE: ClassVar[float] = 0.3  # the prior's standard deviation of such a share

    @property
    def reach(self) -> int:
        return self.delay + self.size * self.stride + 1

    def response(self, parameters: Floats, periods: int) -> Floats:
        """The change of level in each of the `periods` from a step on."""
        arrived = np.repeat(1 - self.LATE * parameters[::-1].cumsum()[::-1], self.stride)
        return np.concatenate([np.zeros(self.delay), arrived, np.ones(periods)])[:periods]


Timing = Growth | Level
