"""Let the order change from one stretch of time to the next, but only where the data insist."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from epicausal.arrays import Mask
from epicausal.discovery.search.order import OrderSearch
from epicausal.discovery.search.parents import ParentSearch
from epicausal.fit.svar.regression import SplineRegression
from epicausal.numerics.order import Order

STRETCHES = 4
FEWEST_PERIODS = 8
FEWEST_ROWS = 60
# Of each weight within a stretch: a cubic.
TERMS = 4
# How many times the usual margin a stretch needs before it leaves the order of the whole series.
# Its sensitivity is in docs/benchmarks-discovery.md.
MARGINS = 2.0


@dataclass(frozen=True)
class Stretch:
    periods: slice
    order: Order
    settled: Mask  # (cause, effect)
    cut_short: bool


def stretches(search: OrderSearch, order: Order) -> list[Stretch]:
    """One for all periods, unless some stretch overturns `order`."""
    problem = search.problem
    whole = Stretch(slice(None), order, search.settled(order), search.is_spent())
    bounds = np.linspace(0, problem.periods, STRETCHES + 1).astype(int).tolist()
    if whole.cut_short or np.diff(bounds).min() < FEWEST_PERIODS:
        return [whole]
    searches, terms = {}, -(-problem.intercept_terms // STRETCHES) + 1
    for start, end in pairwise(bounds):
        part = replace(problem, values=problem.values[:, start : end + problem.lags], intercept_terms=terms)
        if part.rows.sum() >= FEWEST_ROWS and (part.unit > 1e-9 * problem.unit).all():
            searches[start] = OrderSearch(ParentSearch(part, SplineRegression(part, TERMS)), order)
    orders = {start: each.overturned(order, MARGINS) for start, each in searches.items()}
    if set(orders.values()) <= {order}:
        return [replace(whole, cut_short=any(each.is_spent() for each in searches.values()))]
    return [
        Stretch(slice(start, end), orders[start], searches[start].settled(orders[start]), searches[start].is_spent())
        if start in searches
        else Stretch(slice(start, end), order, ~problem.reversible, False)
        for start, end in pairwise([*bounds[:-1], None])
    ]
