"""Let the order change from one stretch of time to the next, but only where the data insist."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from epicausal.discovery.edges import Paths
from epicausal.discovery.families import Families
from epicausal.discovery.problem import Found
from epicausal.discovery.search import OrderSearch
from epicausal.discovery.smoothing import Smoother
from epicausal.numerics.order import Order

STRETCHES = 4
FEWEST_PERIODS = 8
FEWEST_ROWS = 60
TERMS = 4
# How many times the usual margin a stretch needs before it leaves the order of the whole series.
DISSENT = 2.0


def fit_by_stretch(search: OrderSearch, order: Order, fit: Callable[[Order], Paths], **settings: object) -> Found:
    """Fit each stretch in its own order, which is `order` unless the stretch overturns it."""
    problem, settled = search.problem, search.settled(order)
    cut_short = search.is_spent()
    bounds = np.linspace(0, problem.periods, STRETCHES + 1).astype(int)
    terms = -(-problem.intercept_terms // STRETCHES) + 1
    parts = [
        replace(problem, values=problem.values[:, start : end + problem.lags], intercept_terms=terms)
        for start, end in pairwise(bounds)
    ]
    paths = fit(order)
    by_period = np.tile(settled, (len(paths.weights), 1, 1))
    if cut_short or np.diff(bounds).min() < FEWEST_PERIODS:
        return paths.found(problem, by_period, settings, cut_short)
    searches = {
        start: OrderSearch(Families(part, Smoother.splines(part, TERMS)), order)
        for start, part in zip(bounds, parts, strict=False)
        if part.present.sum() >= FEWEST_ROWS and (part.unit > 1e-9 * problem.unit).all()
    }
    orders = {start: each.overturned(order, DISSENT) for start, each in searches.items()}
    if set(orders.values()) - {order}:
        bounds[-1] += 1
        for start, end in pairwise(bounds):
            own = orders.get(start, order)
            if own != order:
                paths.take(fit(own), slice(start, end))
            by_period[start:end] = searches[start].settled(own) if start in searches else ~problem.reversible
    return paths.found(problem, by_period, settings, any(each.is_spent() for each in searches.values()))
