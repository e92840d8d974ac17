"""What quick spline fits choose before a method runs: the lags, and one series' intercept."""

from dataclasses import replace

import numpy as np

from epicausal.discovery.edges import Parents, support_of
from epicausal.discovery.problem import Problem
from epicausal.discovery.search import first_order
from epicausal.discovery.spline_fit import ROWS_PER_TERM, Splines
from epicausal.numerics.order import Order

INTERCEPT_SIZES = (1, 2, 5, 10, 20, 40)
# The probability that some edge must reach before its lag is worth a period of data.
SURE_LAG = 0.95


def choose_lags(problem: Problem, given: bool) -> Splines:
    """Unless they are `given`, cut the lags back to the deepest that has an edge. Any same-period order shows it."""
    splines = Splines(problem)
    lags = problem.lags if given else deepest_lag(problem, splines.fit().parents)
    return splines if lags == problem.lags else Splines(problem.with_lags(lags))


def deepest_lag(problem: Problem, graph: list[Parents]) -> int:
    """That of any required edge, or sure one."""
    edges = (support_of(problem, graph) > SURE_LAG) | problem.required
    return int(np.flatnonzero(edges.any(axis=(1, 2))).max(initial=0))


def choose_intercept(problem: Problem) -> Problem:
    """Give one series the roughest intercept that any of its variables needs.

    Too smooth an intercept leaves shared trends and seasons to pass for edges. Too rough a one follows a persistent
    series, and makes its lags look weaker than they are.
    """
    if problem.is_panel:
        return problem
    rows, costs = problem.present.sum(), {}
    price = 1.5 * np.log(rows)  # above BIC's, because a spline fits a random walk better than it fits noise
    order: Order = ()
    for terms in INTERCEPT_SIZES:
        if terms == 1 or terms * ROWS_PER_TERM <= rows:
            families = Splines(replace(problem, intercept_terms=terms)).families
            order = order or first_order(families)
            fits = [families.fit(*each) for each in enumerate(families.graph(order))]
            costs[terms] = [rows * np.log(fit.squares) + fit.penalty + terms * price for fit in fits]
    return replace(problem, intercept_terms=list(costs)[np.argmin(list(costs.values()), axis=0).max()])
