"""The cost of a causal order, which every method minimises, and the test of which directions the data settle."""

from collections.abc import Iterator
from functools import cache
from statistics import geometric_mean

import networkx as nx
import numpy as np

from epicausal.arrays import Mask
from epicausal.discovery.search.noise import noise_gain
from epicausal.discovery.search.parents import ParentSearch
from epicausal.fit.svar.design_effects import DesignEffects
from epicausal.fit.svar.regression import Parents
from epicausal.numerics.order import TOLERANCE, Order, improved_order, variance_inflation

# A direction is settled if its reversal costs `MARGIN` in deviance, plus `NOISE_MARGIN` times the root of what the
# noise's shape and variance gain. Their sensitivity is in docs/benchmarks-discovery.md.
MARGIN = 8.0
NOISE_MARGIN = 3.0
# The cost of a place before a required parent. It is finite so that differences of costs stay numbers.
BARRED = 1e10
# The work after which a search stops, and leaves open the directions that it has not tested: under a minute.
MOST_WORK = 4e10


class OrderSearch:
    """Each variable takes its best parents among those before it, so every order gives an acyclic graph."""

    def __init__(self, parents: ParentSearch, start: Order | None = None) -> None:
        self.parents, self.problem = parents, parents.problem
        self._deadline = parents.work + MOST_WORK
        self._noise = cache(self._noise_gain)
        self._design_effect = cache(self._pair_design_effect)
        self._needs = [frozenset(np.flatnonzero(column).tolist()) for column in self.problem.required[0].T]
        self.start = start or first_order(parents)
        self._common_squares: float | None = None
        if self.problem.equal_variances:
            self.start = start or self.best_order()
            self._common_squares = geometric_mean(
                self._squares(*each) for each in enumerate(self.parents.in_order(self.start))
            )

    def is_spent(self) -> bool:
        """Whether the search has done all the work that it may, as happens among many closely linked variables."""
        return self.parents.work > self._deadline

    def best_order(self) -> Order:
        """Move variables and reverse single edges, until neither helps."""
        order = improved_order(self.start, self._cost, self.is_spent)
        while (rival := self._best_reversal(order, 0.0)) != order:
            order = improved_order(rival, self._cost, self.is_spent)
        return order

    def overturned(self, order: Order, margins: float) -> Order:
        """Reverse edges of `order`, one by one, for as long as a reversal leads by so many `margins`."""
        rival = self._best_reversal(order, margins)
        return order if rival == order else self.overturned(rival, margins)

    def settled(self, order: Order) -> Mask:
        """(cause, effect): True for the edges of `order` that are constrained, or costly to reverse."""
        edges = self._edges(order)
        settled, undirected = ~self.problem.reversible, np.zeros_like(self.problem.reversible)
        linked = np.eye(len(order), dtype=bool)
        for cause, effect in edges:
            linked[cause, effect] = linked[effect, cause] = True
        for cause, effect in edges:
            if not settled[cause, effect]:
                # In a chain a - b -> c, the second arrow may rest on the first alone.
                collider = any(not linked[other, cause] for other, child in edges if child == effect)
                borrowed = (undirected[:, cause] & ~linked[:, effect]).any() and not collider
                undirected[cause, effect] = borrowed or self.is_spent() or self._challenge(order, cause, effect)[0] > -1
                settled[cause, effect] = not undirected[cause, effect]
        return settled

    def _cost(self, effect: int, earlier: frozenset[int]) -> float:
        if not self._needs[effect] <= earlier:
            return BARRED
        parents = self.parents.select(effect, earlier)
        score = self.parents.score(effect, parents)
        if self._common_squares is None:
            return score.cost - self._noise(effect, parents)
        return self.problem.free_rows * self._squares(effect, parents) / self._common_squares + score.penalty

    def _lead(self, order: Order, rival: Order, design_effect: float) -> float:
        """How much less `order` costs than `rival`, in margins. Evidence from the noise's shape widens the margin."""
        saving, from_noise = 0.0, 0.0
        for place, effect in enumerate(order):
            ours, theirs = frozenset(order[:place]), frozenset(rival[: rival.index(effect)])
            if ours != theirs:
                saving += self._cost(effect, theirs) - self._cost(effect, ours)
                choices = {self.parents.select(effect, ours), self.parents.select(effect, theirs)}
                if len(choices) > 1 and self._common_squares is None:
                    from_noise += max(self._noise(effect, parents) for parents in choices)
        return float(saving / design_effect / (MARGIN + NOISE_MARGIN * np.sqrt(from_noise / design_effect)))

    def _challenge(self, order: Order, cause: int, effect: int) -> tuple[float, Order]:
        """The best order that reverses one edge of `order`, after its lead over `order`."""
        graph = self.parents.in_order(order)
        design_effect = self._design_effect((cause, graph[cause]), (effect, graph[effect]))
        rivals = self._reversals(order, cause, effect)
        return max((round(self._lead(rival, order, design_effect), 5), rival) for rival in rivals)

    def _best_reversal(self, order: Order, margins: float) -> Order:
        # A design effect takes a pass over the rows, and can only shorten a lead.
        hopeful = [
            edge
            for edge in self._edges(order)
            if not self.is_spent()
            and any(self._lead(rival, order, 1.0) > margins for rival in self._reversals(order, *edge))
        ]
        lead, best = max((self._challenge(order, *edge) for edge in hopeful), default=(0.0, order))
        return best if lead > margins + TOLERANCE else order

    def _edges(self, order: Order) -> list[tuple[int, int]]:
        """The same-period (cause, effect) pairs, earlier effects first."""
        graph = self.parents.in_order(order)
        return [(cause, effect) for effect in order for cause, _ in graph[effect] if cause < len(order)]

    def _reversals(self, order: Order, cause: int, effect: int) -> Iterator[Order]:
        """Orders with `effect` before `cause`: it moves alone, or with its ancestors, or `cause` moves."""
        start, end = order.index(cause), order.index(effect)
        between, graph, ancestors = order[start + 1 : end], self.parents.in_order(order), {effect}
        for variable in reversed(order[start + 1 : end + 1]):
            if variable in ancestors:
                ancestors |= {parent for parent, _ in graph[variable]}
        for moved in (set(), ancestors, set(between)):
            ahead, behind = ([v for v in between if (v in moved) == side] for side in (True, False))
            yield (*order[:start], *ahead, effect, cause, *behind, *order[end + 1 :])

    def _noise_gain(self, effect: int, parents: Parents) -> float:
        return noise_gain(self.parents.residuals(effect, parents), self.problem.present)

    def _pair_design_effect(self, one: tuple[int, Parents], other: tuple[int, Parents]) -> float:
        """How many times the deviance overstates the evidence between two variables, each with its parents."""
        first, second = self.parents.residuals(*one), self.parents.residuals(*other)
        return float(DesignEffects.of(first, second[:, None], self.problem.rows.sum()).total[0])

    def _squares(self, effect: int, parents: Parents) -> float:
        """The residual sum of squares in the data's units."""
        return float(self.parents.score(effect, parents).squares * self.problem.unit[effect] ** 2)


def first_order(search: ParentSearch) -> Order:
    """A first guess: the variables that the others explain least come first, subject to the constraints."""
    problem, size = search.problem, search.regression.size
    covariance = search.regression.gram[::size, ::size]
    inflation = variance_inflation(covariance)[: problem.variables]
    rank = list(zip(problem.allowed[0].sum(axis=0) - problem.allowed[0].sum(axis=1), inflation, strict=True))
    required = nx.from_numpy_array(problem.required[0], create_using=nx.DiGraph)
    return tuple(nx.lexicographical_topological_sort(required, key=rank.__getitem__))
