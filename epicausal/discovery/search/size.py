"""The size of the model, chosen from the data: its lags, its basis in time, and one series' intercept."""

from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from epicausal.discovery.problem import Problem
from epicausal.discovery.search.graph import Graph, corrected_graph, most_terms, pruned
from epicausal.discovery.search.order import OrderSearch, first_order
from epicausal.discovery.search.parents import ParentSearch
from epicausal.fit.svar.regression import SplineRegression
from epicausal.numerics.order import Order

BASIS_SIZES = (10, 20, 40)
INTERCEPT_SIZES = (1, 2, 5, 10, 20, 40)
ROWS_PER_TERM = 6
# Of the Gram matrix, which then takes 50 MB.
MOST_COLUMNS = 2500
# The share of the basis that an edge must use for the basis to double.
FULL = 0.7
# The probability that some edge must reach before its lag is worth a period of data.
SURE_LAG = 0.95
# On each term of the intercept, in multiples of BIC's, because a spline fits a random walk better than it fits noise.
# Its sensitivity, and that of `FULL`, is in docs/benchmarks-discovery.md.
INTERCEPT_PENALTY = 1.5


class SplineSearch:
    """The searches on one basis, by default the smallest. Each is made once."""

    def __init__(self, problem: Problem, size: int | None = None, smaller: SplineSearch | None = None) -> None:
        """The design effects that were measured on a `smaller` basis are kept."""
        self.problem, self.size = problem, size or basis_sizes(problem)[0]
        measured = smaller.parents.measured if smaller else {}
        self.parents: ParentSearch = ParentSearch(problem, SplineRegression(problem, self.size), measured)
        self.graph = cache(partial(corrected_graph, self.parents))

    @cached_property
    def orders(self) -> OrderSearch:
        return OrderSearch(self.parents)

    @cached_property
    def order(self) -> Order:
        return self.orders.best_order()

    def is_full(self, order: Order) -> bool:
        """Whether some edge uses nearly all the basis, before the bias correction or after it."""
        full = FULL * self.size
        for effect, parents in enumerate(self.parents.in_order(order)):
            if most_terms(parents) >= full and most_terms(pruned(self.parents, effect, parents)[0].parents) >= full:
                return True
        return self.graph(order).most_terms >= full


def choose_size(problem: Problem, lags_given: bool) -> SplineSearch:
    """Cut the lags back to the deepest that has an edge, and double the basis while some edge uses nearly all of it.

    Any same-period order shows both, so a first guess at it serves.
    """
    search = SplineSearch(problem)
    order = first_order(search.parents)
    if not lags_given:
        problem = problem.with_lags(deepest_lag(problem, search.graph(order)))
        search = search if problem is search.problem else SplineSearch(problem)
    for size in basis_sizes(problem)[1:]:
        if not search.is_full(order):
            break
        search = SplineSearch(problem, size, search)
    return search


def deepest_lag(problem: Problem, graph: Graph) -> int:
    """That of any required edge, or sure one."""
    edges = (graph.probability > SURE_LAG).reshape(problem.required.shape) | problem.required
    return int(np.flatnonzero(edges.any(axis=(1, 2))).max(initial=0))


def basis_sizes(problem: Problem) -> list[int]:
    """Those to try. The first may have a term for each period, and later ones one for every two."""
    periods, causes = int(np.count_nonzero(problem.rows)), problem.variables * (1 + problem.lags)
    by_periods = max(min(periods, BASIS_SIZES[0]), periods // 2)
    largest = min(by_periods, int(problem.rows.sum()) // ROWS_PER_TERM, MOST_COLUMNS // causes)
    return sorted({min(max(largest, 1), size) for size in BASIS_SIZES})


def choose_intercept(problem: Problem) -> Problem:
    """Give one series the roughest intercept that any of its variables needs.

    Too smooth an intercept leaves shared trends and seasons to pass for edges. Too rough a one follows a persistent
    series, and makes its lags look weaker than they are.
    """
    if problem.is_panel:
        return problem
    rows, costs = problem.rows.sum(), {}
    order: Order = ()
    for terms in INTERCEPT_SIZES:
        if terms == 1 or terms * ROWS_PER_TERM <= rows:
            search = SplineSearch(replace(problem, intercept_terms=terms)).parents
            order, penalty = order or first_order(search), terms * INTERCEPT_PENALTY * np.log(rows)
            scores = [search.score(*each) for each in enumerate(search.in_order(order))]
            costs[terms] = [rows * np.log(score.squares) + score.penalty + penalty for score in scores]
    return replace(problem, intercept_terms=list(costs)[np.argmin(list(costs.values()), axis=0).max()])
