"""From a family to edges by period: which parents hold up under uneven noise, and when each is clearly present."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_propagation
from scipy.special import erf, expit

from epicausal.arrays import Floats, Mask
from epicausal.discovery.discounts import Discounts, wandering
from epicausal.discovery.families import Families, Family, without
from epicausal.discovery.problem import Found, Problem
from epicausal.fit.constraints import acyclic_part
from epicausal.numerics.order import Order

# An edge is shown where its weight is `CLEAR` standard errors from zero, in runs of periods that reach `PEAK`.
CLEAR = 2.0
PEAK = 3.0


@dataclass(frozen=True)
class Parents:
    """One variable's parents. `support` is the probability of each."""

    family: Family
    support: Floats  # (parent,)
    discounts: Discounts
    residuals: Floats  # (region, period)

    @property
    def causes(self) -> list[int]:
        return [cause for cause, _ in self.family]


@dataclass(frozen=True)
class Paths:
    """Standardised weights and errors, (period + 1, cause, effect), and the probability that each edge ever exists."""

    weights: Floats
    errors: Floats
    support: Floats

    @classmethod
    def empty(cls, problem: Problem) -> Paths:
        shape = (problem.periods + 1, problem.causes.shape[2], problem.variables)
        return cls(np.zeros(shape), np.zeros(shape), np.zeros(shape))

    def put(self, effect: int, parents: Parents, weights: Floats, errors: Floats) -> None:
        """`weights` and `errors` are (period + 1, parent), and the errors take rows to be independent."""
        self.weights[:, parents.causes, effect] = weights
        self.errors[:, parents.causes, effect] = errors * np.sqrt(parents.discounts.dependence)
        self.support[:, parents.causes, effect] = parents.support

    def take(self, other: Paths, periods: slice) -> None:
        for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            ours[periods] = theirs[periods]

    def found(self, problem: Problem, settled: Mask, settings: dict[str, object], cut_short: bool) -> Found:
        """Keep the clear and the required edges. `settled` is (cause, effect), or that for each period."""
        weights, errors = problem.in_units(self.weights), problem.in_units(self.errors)
        score = np.abs(weights) / np.where((errors > 0) & problem.comparable, errors, np.inf)
        confidence = self.support.reshape(weights.shape) * erf(score / np.sqrt(2))
        along_time = np.pad(np.ones((3, 1, 1, 1), dtype=bool), [(0, 0), *[(1, 1)] * 3])
        kept = binary_propagation(score >= PEAK, along_time, score >= CLEAR) | problem.required
        directed = problem.directed(kept, settled)
        return Found(np.where(kept, weights, 0.0), errors, confidence, directed, settings, cut_short=cut_short)


def confirmed_graph(families: Families, order: Order) -> list[Parents]:
    return [confirmed(families, effect, family) for effect, family in enumerate(families.graph(order))]


def support_of(problem: Problem, graph: list[Parents]) -> Floats:
    """(1 + lags, cause, effect): the probability that each edge ever exists, or zero if it was not chosen."""
    support = np.zeros(problem.allowed.shape)
    for effect, parents in enumerate(graph):
        support.reshape(-1, problem.variables)[parents.causes, effect] = parents.support
    return support


def confirmed(families: Families, effect: int, family: Family) -> Parents:
    """Shorten or drop the parents whose evidence comes from a few noisy rows, or from rows that move together.

    Least squares takes rows to be independent and equally noisy, so each parent's fall in deviance is discounted.
    """
    problem = families.problem
    required = problem.required.reshape(-1, problem.variables)[:, effect]
    while True:
        rests = [without(family, cause) for cause, _ in family]
        discounts = families.discounts(effect, family)
        margins, shortened = np.zeros(len(family)), []
        for place, ((cause, terms), rest) in enumerate(zip(family, rests, strict=True)):
            falls, prices = families.trade(effect, rest, cause, terms)
            if not problem.is_panel and cause % problem.variables != effect:
                moving = (falls - falls[0]) / wandering(problem.causes[..., effect], problem.causes[..., cause])
                falls = falls[0] + moving
            net = falls / discounts.total[place] - prices
            margins[place] = np.inf if required[cause] else net.max()
            shortened.append((cause, int(net.argmax()) + 1))
        if tuple(shortened) != family:
            family = tuple(shortened)
        elif margins.min(initial=np.inf) <= 0:
            family = without(family, family[margins.argmin()][0])
        else:
            return Parents(family, expit(margins / 2), discounts, families.residuals(effect, family)[..., 0])


def without_cycles(problem: Problem, strength: Floats) -> Mask:
    """(cause, effect): the required edges and those of positive `strength`, less the weakest of any cycle."""
    strength = np.where(problem.required.reshape(strength.shape), np.inf, strength)
    return np.vstack([acyclic_part(strength[: problem.variables]), strength[problem.variables :] > 0])
