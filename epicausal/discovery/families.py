"""The best parents for one variable among given candidates, by stepwise selection on cross-products."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from scipy.linalg.blas import dtrsm

from epicausal.arrays import Floats, Ints
from epicausal.discovery.discounts import Discounts
from epicausal.discovery.problem import Problem
from epicausal.discovery.smoothing import JITTER, Smoother, combined
from epicausal.numerics.order import TOLERANCE, Order

# The price, in deviance, of each parameter that lets an edge move in time.
TERM_PRICE = 3.0
# A variable that has had more parents than this starts its next selection from them, and not afresh.
FEW_PARENTS = 5
REMEMBERED_FITS = 16_384

# Each parent's cause number and how many terms its weight has, in order of cause number.
Family = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Fit:
    """One family's fit, and the best way to add each other cause to it."""

    squares: float  # the residual sum, over all windows
    penalty: float
    cost: float
    additions: list[tuple[float, int, int]]  # cost, cause and terms of those that lower the cost, best first
    costs: Floats  # (cause, terms - 1): the cost with that cause added; infinite if it is there or not allowed


class Families:
    """Cost is the deviance plus an extended BIC: a price for each edge that grows with the number of candidates."""

    def __init__(self, problem: Problem, smoother: Smoother, features: Floats | None = None) -> None:
        """`features` (region, period, cause * feature) stand in for the causes, each cause itself first."""
        self.problem, self.smoother = problem, smoother
        self.features = problem.causes if features is None else features
        variables, causes = problem.variables, problem.causes.shape[2]
        gram = smoother.gram(self.features)
        self.size = gram.shape[1] // causes  # the most terms that one edge can have
        self.gram = gram + smoother.ridge(gram.shape[1])
        effects = self.size * np.arange(variables)
        self.cross, self.totals = gram[..., effects], gram[:, effects, effects]
        self._edge_price = np.log(smoother.free_rows) + 2 * np.log(problem.allowed.size)
        blocks = np.einsum("wvkvl->wvkl", self.gram.reshape(len(gram), causes, self.size, causes, self.size))
        self._blocks = blocks + smoother.ridge(self.size)[:, None]
        self._allowed = problem.allowed.reshape(-1, variables)
        self._required = problem.required.reshape(-1, variables)
        self.fit, self.select, self._prices = (
            lru_cache(REMEMBERED_FITS)(self._fit),
            cache(self._select),
            cache(self._price),
        )
        self._uncorrected: Callable[[int, frozenset[int]], Family] | None = None  # where selection starts
        self._latest: dict[int, Family] = {}
        self.work = 0  # so far, in steps of about a nanosecond. They are counted, so no result depends on a clock
        self._discounts: dict[tuple[int, tuple[int, ...], int, int], Floats] = {}

    def corrected(self, cross: Floats, totals: Floats) -> Families:
        """The same, with these added to the effects' cross-products with the causes, and to their sums of squares."""
        other = copy(self)
        other.cross, other.totals = self.cross + cross, self.totals + totals
        other.fit, other.select = lru_cache(REMEMBERED_FITS)(other._fit), cache(other._select)
        other._uncorrected, other._latest = self.select, {}
        return other

    def graph(self, order: Order) -> list[Family]:
        """Each variable's family."""
        return [self.select(effect, frozenset(order[: order.index(effect)])) for effect in range(len(order))]

    def _select(self, effect: int, earlier: frozenset[int]) -> Family:
        """Add, drop, swap and resize parents until the cost stops falling. Same-period ones are from `earlier`."""
        variables = self.problem.variables
        candidates = {c for c in np.flatnonzero(self._allowed[:, effect]).tolist() if c >= variables or c in earlier}
        required = np.flatnonzero(self._required[:, effect]).tolist()

        def grown(family: Family) -> tuple[float, Family]:
            fit = self.fit(effect, family)
            best = next((added for added in fit.additions if added[1] in candidates), None)
            return (fit.cost, family) if best is None else (best[0], tuple(sorted([*family, best[1:]])))

        def replaced(family: Family, cause: int) -> tuple[float, Family]:
            rest = without(family, cause)
            if cause not in required:
                return grown(rest)
            costs = self.fit(effect, rest).costs[cause]
            return float(costs.min()), tuple(sorted([*rest, (cause, int(costs.argmin()) + 1)]))

        family = self._uncorrected(effect, earlier) if self._uncorrected else self._latest.get(effect, ())
        family = tuple(parent for parent in family if parent[0] in candidates)
        family = tuple(sorted((dict.fromkeys(required, 1) | dict(family)).items()))
        while True:
            cost = self.fit(effect, family).cost
            while (larger := grown(family)[1]) != family and self.fit(effect, larger).cost < cost:
                family, cost = larger, self.fit(effect, larger).cost
            offers = sorted((replaced(family, cause)[0], cause) for cause, _ in family)
            before = family
            for cause in [cause for offer, cause in offers if offer < cost - TOLERANCE]:
                offer, option = replaced(family, cause)
                if offer < cost - TOLERANCE:
                    family, cost = option, offer
            if self.fit(effect, family).cost >= self.fit(effect, before).cost:
                if len(before) > FEW_PARENTS:
                    self._latest[effect] = before
                return before

    def trade(self, effect: int, family: Family, cause: int, most: int) -> tuple[Floats, Floats]:
        """The fall in deviance and the price of adding `cause` to `family`, with one term, two, and up to `most`."""
        fit = self.fit(effect, family)
        prices = self._prices(len(family) + 1)[len(self.columns(family)) + 1 :][:most] - fit.penalty
        return fit.cost - fit.costs[cause, :most] + prices, prices

    def columns(self, family: Family) -> Ints:
        return np.array([cause * self.size + term for cause, terms in family for term in range(terms)], int)

    def weights(self, effect: int, family: Family) -> Floats:
        """(period, feature): the least-squares weights of `family`."""
        chosen = self.columns(family)
        coefficients = np.zeros(self.cross.shape[:2])
        gram = self.gram[:, chosen[:, None], chosen]
        coefficients[:, chosen] = np.linalg.solve(gram, self.cross[:, chosen, effect, None])[..., 0]
        by_term = coefficients.reshape(len(gram), -1, self.smoother.size).swapaxes(1, 2)
        return self.smoother.path(by_term)

    def residuals(self, effect: int, family: Family, rivals: Sequence[Family] = ()) -> Floats:
        """(region, period, 1 + rival): those of `family`, then what each rival adds to them. Absent rows are zero."""
        self.work += self.problem.present.size * (len(family) + 10) * (1 + len(rivals))
        own = self.weights(effect, family)
        weights = np.dstack([-own, *(own - self.weights(effect, rival) for rival in rivals)])
        weights[:, effect * self.size // self.smoother.size, 0] += 1
        return self.smoother.clear(combined(self.features, weights))

    def discounts(self, effect: int, family: Family) -> Discounts:
        """Each parent's. They take a pass over the rows, and hardly move with the other lagged parents or a few terms.

        So each is measured once for a set of same-period parents, and again when its own terms halve or double.
        """
        beside = tuple(cause for cause, _ in family if cause < self.problem.variables)
        keys = {cause: (effect, beside, cause, terms.bit_length()) for cause, terms in family}
        if new := [cause for cause, key in keys.items() if key not in self._discounts]:
            rows = self.residuals(effect, family, [without(family, cause) for cause in new])
            found = Discounts.of(rows[..., 0], rows[..., 1:], self.problem.present)
            for cause, factors in zip(new, np.column_stack([found.unevenness, found.dependence]), strict=True):
                self._discounts[keys[cause]] = factors
        return Discounts(*np.reshape([self._discounts[key] for key in keys.values()], (-1, 2)).T)

    def _price(self, edges: int) -> Floats:
        """The penalty for each number of terms. It steepens as rows run out, and is infinite once half are spent."""
        rows, spent = self.smoother.free_rows, np.arange(edges * self.size + 1) * self.smoother.freedom_per_term
        plain = edges * self._edge_price + TERM_PRICE * (spent - edges)
        return np.where(2 * spent <= rows, plain * rows / np.maximum(rows - spent, 1), np.inf)

    def _fit(self, effect: int, family: Family) -> Fit:
        chosen, size, windows = self.columns(family), self.size, len(self.gram)
        self.work += 100_000 + 20 * windows * self.gram.shape[1] * (len(chosen) + size)
        open_causes = self._allowed[:, effect].copy()
        open_causes[[cause for cause, _ in family]] = False
        rows, cross, others = self.gram[:, chosen], self.cross[..., effect], open_causes.repeat(size)
        factors = np.linalg.cholesky(rows.take(chosen, axis=2))
        sides = np.concatenate([rows.compress(others, axis=2), cross[:, chosen, None]], axis=2)
        whitened = np.array(
            [dtrsm(1.0, factor.T, side.T, side=1).T for factor, side in zip(factors, sides, strict=True)]
        )
        explained, known = whitened[..., :-1], whitened[..., -1:]
        squares = float(self.totals[:, effect].sum() - (known**2).sum())
        shape = windows, np.count_nonzero(open_causes), size
        overlap = explained.reshape(windows, len(chosen), *shape[1:]).transpose(0, 2, 1, 3)

        # The last row of a bordered Cholesky factor holds what each further term takes off the sum of squares.
        bordered = np.empty((*shape[:2], size + 1, size + 1))
        bordered[..., :size, :size] = self._blocks[:, open_causes] - overlap.swapaxes(2, 3) @ overlap
        bordered[..., size, :size] = (cross[:, others] - (known.swapaxes(1, 2) @ explained)[:, 0]).reshape(shape)
        bordered[..., size, size] = 1e100
        gains = (np.linalg.cholesky(bordered)[..., size, :size] ** 2).sum(axis=0).cumsum(axis=1)

        count, least = self.smoother.free_rows, 1e3 * JITTER * self.smoother.free_rows
        penalty = float(self._prices(len(family))[len(chosen)])
        cost = count * np.log(max(squares, least)) + penalty
        costs = np.full((len(open_causes), size), np.inf)
        costs[open_causes] = count * np.log(np.maximum(squares - gains, least))
        costs += self._prices(len(family) + 1)[len(chosen) + 1 :][:size]
        lowest, terms = costs.min(axis=1), costs.argmin(axis=1) + 1
        better = np.flatnonzero(lowest < cost)
        additions = sorted(zip(lowest[better].tolist(), better.tolist(), terms[better].tolist(), strict=True))
        return Fit(max(squares, least), penalty, float(cost), additions, costs)


def without(family: Family, cause: int) -> Family:
    return tuple(parent for parent in family if parent[0] != cause)
