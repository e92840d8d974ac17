"""The best parents for one variable among given candidates, by stepwise selection."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from epicausal.arrays import Floats
from epicausal.discovery.problem import Problem
from epicausal.fit.svar.design_effects import DesignEffects
from epicausal.fit.svar.regression import Parents, SplineRegression, without
from epicausal.numerics.order import TOLERANCE, Order

# The penalty, in deviance, on each parameter that lets an edge move in time. Between AIC's 2 and BIC's log n.
# Its sensitivity is in docs/benchmarks-discovery.md.
TERM_PENALTY = 3.0
# A variable that has had more parents than this starts its next selection from them, and not afresh.
FEW_PARENTS = 5
REMEMBERED_SCORES = 16_384

# An edge's two design effects, by its effect, the same-period parents, its cause, and the binary digits of its terms.
Measured = dict[tuple[int, tuple[int, ...], int, int], Floats]


@dataclass(frozen=True)
class Score:
    """Of one variable with given parents, and with each other cause added to them."""

    squares: float  # the residual sum
    penalty: float
    cost: float
    additions: list[tuple[float, int, int]]  # cost, cause and terms of those that lower the cost, best first
    costs: Floats  # (cause, terms - 1): the cost with that cause added; infinite if it is there or not allowed


class ParentSearch:
    """Cost is the deviance plus an extended BIC: a penalty on each edge that grows with the number of candidates."""

    def __init__(
        self,
        problem: Problem,
        regression: SplineRegression,
        measured: Measured | None = None,
        start: ParentSearch | None = None,
    ) -> None:
        """A search on nearly the same regression can hand on what it `measured`, and its choices as a `start`."""
        self.problem, self.regression, self._start = problem, regression, start
        self._allowed = problem.allowed.reshape(-1, problem.variables)
        self.required = problem.required.reshape(-1, problem.variables)
        self.score, self.select = lru_cache(REMEMBERED_SCORES)(self._score), cache(self._select)
        self._penalties = cache(self._penalty)
        self._latest: dict[int, Parents] = {}
        self.measured = {} if measured is None else measured
        self.work = 0  # so far, in steps of about a nanosecond. They are counted, so no result depends on a clock

    def in_order(self, order: Order) -> list[Parents]:
        """Each variable's parents."""
        return [self.select(effect, frozenset(order[: order.index(effect)])) for effect in range(len(order))]

    def gain(self, effect: int, parents: Parents, cause: int, most: int) -> tuple[Floats, Floats]:
        """The fall in deviance and the penalty for adding `cause`, with one term, two, and up to `most`."""
        score = self.score(effect, parents)
        penalties = self._penalties(len(parents) + 1)[_terms(parents) + 1 :][:most] - score.penalty
        return score.cost - score.costs[cause, :most] + penalties, penalties

    def residuals(self, effect: int, parents: Parents) -> Floats:
        """(period, region)."""
        self.work += self.problem.present.size * (len(parents) + 10)
        return self.regression.residuals(effect, parents)[:, 0]

    def design_effects(self, effect: int, parents: Parents) -> DesignEffects:
        """Each parent's. They take a pass over the rows, and hardly move with the other lagged parents or a few terms.

        So each is measured once for a set of same-period parents, and again when its own terms halve or double.
        """
        beside = tuple(cause for cause, _ in parents if cause < self.problem.variables)
        keys = {cause: (effect, beside, cause, terms.bit_length()) for cause, terms in parents}
        if new := [cause for cause, key in keys.items() if key not in self.measured]:
            rows = self.regression.residuals(effect, parents, [without(parents, cause) for cause in new])
            found = DesignEffects.of(rows[:, 0], rows[:, 1:], self.problem.rows.sum())
            for cause, factors in zip(new, np.column_stack([found.heteroskedasticity, found.dependence]), strict=True):
                self.measured[keys[cause]] = factors
        return DesignEffects(*np.reshape([self.measured[key] for key in keys.values()], (-1, 2)).T)

    def _select(self, effect: int, earlier: frozenset[int]) -> Parents:
        """Add, drop, swap and resize parents until the cost stops falling. Same-period ones are from `earlier`."""
        variables = self.problem.variables
        candidates = {c for c in np.flatnonzero(self._allowed[:, effect]).tolist() if c >= variables or c in earlier}
        required = np.flatnonzero(self.required[:, effect]).tolist()

        def grown(parents: Parents) -> tuple[float, Parents]:
            score = self.score(effect, parents)
            best = next((added for added in score.additions if added[1] in candidates), None)
            return (score.cost, parents) if best is None else (best[0], tuple(sorted([*parents, best[1:]])))

        def replaced(parents: Parents, cause: int) -> tuple[float, Parents]:
            rest = without(parents, cause)
            if cause not in required:
                return grown(rest)
            costs = self.score(effect, rest).costs[cause]
            return float(costs.min()), tuple(sorted([*rest, (cause, int(costs.argmin()) + 1)]))

        parents = self._start.select(effect, earlier) if self._start else self._latest.get(effect, ())
        parents = tuple(parent for parent in parents if parent[0] in candidates)
        parents = tuple(sorted((dict.fromkeys(required, 1) | dict(parents)).items()))
        while True:
            cost = self.score(effect, parents).cost
            while (larger := grown(parents)[1]) != parents and self.score(effect, larger).cost < cost:
                parents, cost = larger, self.score(effect, larger).cost
            offers = sorted((replaced(parents, cause)[0], cause) for cause, _ in parents)
            before = parents
            for cause in [cause for offer, cause in offers if offer < cost - TOLERANCE]:
                offer, option = replaced(parents, cause)
                if offer < cost - TOLERANCE:
                    parents, cost = option, offer
            if self.score(effect, parents).cost >= self.score(effect, before).cost:
                if len(before) > FEW_PARENTS:
                    self._latest[effect] = before
                return before

    def _penalty(self, edges: int) -> Floats:
        """For each number of terms. It steepens as rows run out, and is infinite once half are spent."""
        rows, terms = self.problem.free_rows, np.arange(edges * self.regression.size + 1)
        plain = edges * (np.log(rows) + 2 * np.log(self._allowed.size)) + TERM_PENALTY * (terms - edges)
        return np.where(2 * terms <= rows, plain * rows / np.maximum(rows - terms, 1), np.inf)

    def _score(self, effect: int, parents: Parents) -> Score:
        terms, size, rows = _terms(parents), self.regression.size, self.problem.free_rows
        self.work += 100_000 + 20 * len(self.regression.gram) * (terms + size)
        candidates = self._allowed[:, effect].copy()
        candidates[[cause for cause, _ in parents]] = False
        squares, with_each = self.regression.squares(effect, parents, candidates)
        penalty = float(self._penalties(len(parents))[terms])
        cost = float(rows * np.log(squares) + penalty)
        costs = np.full((len(candidates), size), np.inf)
        costs[candidates] = rows * np.log(with_each) + self._penalties(len(parents) + 1)[terms + 1 :][:size]
        lowest, best_terms = costs.min(axis=1), costs.argmin(axis=1) + 1
        better = np.flatnonzero(lowest < cost)
        additions = sorted(zip(lowest[better].tolist(), better.tolist(), best_terms[better].tolist(), strict=True))
        return Score(squares, penalty, cost, additions, costs)


def _terms(parents: Parents) -> int:
    return sum(terms for _, terms in parents)
