"""Series that a treatment's own path determines, and through which its effect may depart from a constant slope."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from epicausal.arrays import Floats
from epicausal.model.series.steps import rate_of, trailing_mean

Kind = Literal["memory", "fatigue", "wear", "departure", "dose", "trait", "neighbours", "crossing", "burden"]


@dataclass(frozen=True)
class Driver:
    """One such series.

    - `memory`: the treatment's trailing mean, with a half-life of `number` periods.
    - `fatigue`: the dose times a share that grows, with that half-life, while any step of the policy is in force.
    - `wear`: as memory, but never above the present dose. Graphs of format version 1 have it.
    - `departure`: the treatment less the mean of all that are raised together.
    - `dose`: a sine of the dose, with `number` half turns between none and the highest, which is `scale`.
    - `trait`: the dose times the region's `trait`, measured from its mean over regions.
    - `neighbours`: their mean dose.
    - `crossing`: the neighbours' memory less the region's own, taken `scale` times over.
    - `burden`: the outcome so far for each inhabitant. It follows from the outcome, and not from a treatment.
    """

    kind: Kind
    treatment: str
    number: float = 0.0
    scale: float = 0.0
    trait: str = ""
    # Its size on average where one region's treatment rises by a unit, and where all the others' do.
    own: float = 1.0
    others: float = 0.0

    @property
    def name(self) -> str:
        return (
            f"{self.treatment}: {self.kind} {self.trait or self.number} {self.scale if self.kind == 'crossing' else ''}"
        )

    def series(self, dose: Floats) -> Floats:
        """From (region, period) `dose`, the treatment above its lowest value. `Study.driven` mixes the regions."""
        if self.kind == "dose":
            return np.sin(np.pi * self.number * dose.clip(0, self.scale) / self.scale)
        if self.number == 0:
            return dose
        rate = rate_of(self.number)
        if self.kind in ("memory", "crossing"):
            once = trailing_mean(dose, rate, 0.0)
            return trailing_mean(once, rate, 0.0) if self.scale == 2 else once
        if self.kind == "fatigue":
            counted = np.arange(1, dose.shape[1] + 1, dtype=np.int32)
            in_force = counted - np.maximum.accumulate(counted * (dose <= 0), axis=1)  # periods, this one included
            return dose * np.append(0, 1 - (1 - rate) ** (counted - 1)).astype(np.result_type(dose, 0.0))[in_force]
        worn = np.zeros(dose.shape)
        for period in range(1, dose.shape[1]):
            worn[:, period] = np.minimum(dose[:, period], (1 - rate) * worn[:, period - 1] + rate * dose[:, period - 1])
        return worn


BURDEN = Driver("burden", "")
