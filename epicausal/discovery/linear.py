"""The linear methods. They share one search, and differ in how they then fit each edge's weight over time."""

from functools import partial

import numpy as np

from epicausal.discovery.edges import Paths, Smoother
from epicausal.discovery.problem import Found
from epicausal.discovery.search.reversals import stretches
from epicausal.discovery.search.size import SplineSearch
from epicausal.fit.svar.lasso import lasso_paths
from epicausal.fit.svar.local import choose_bandwidth, local_paths


def fit_basis(search: SplineSearch) -> Found:
    """Penalised splines."""
    return _by_stretch(search, lambda equation: (equation.weights, equation.errors()), {"basis_size": search.size})


def fit_dynamo(search: SplineSearch, bandwidth: float | None) -> Found:
    """Local lines."""
    bandwidth = bandwidth or choose_bandwidth(search.graph(search.order).equations)
    return _by_stretch(search, partial(local_paths, bandwidth=bandwidth), {"bandwidth": bandwidth})


def fit_lagrangian(search: SplineSearch, bandwidth: float | None) -> Found:
    """DYNAMO's published lasso. It assumes equal noise variances, so variables are put in units of their noise."""
    problem, equations = search.problem, search.graph(search.order).equations
    bandwidth = bandwidth or choose_bandwidth(equations)
    squares = [search.parents.score(*each).squares for each in enumerate(search.parents.in_order(search.order))]
    noise = np.sqrt(np.divide(squares, problem.free_rows))
    if problem.equal_variances:
        noise = np.exp(np.log(noise * problem.unit).mean()) / problem.unit
    weights, errors = lasso_paths(equations, noise, bandwidth, problem.allowed, problem.required)
    paths, settled = Paths(weights, errors, (weights != 0) * 1.0), search.orders.settled(search.order)
    return paths.found(problem, settled, {"bandwidth": bandwidth}, search.orders.is_spent())


def _by_stretch(search: SplineSearch, smoother: Smoother, settings: dict[str, object]) -> Found:
    """Each stretch of time takes the graph of its own order."""
    problem, parts = search.problem, stretches(search.orders, search.order)
    paths = Paths.of(search.graph(search.order), smoother)
    settled = np.empty((problem.periods + 1, problem.variables, problem.variables), dtype=bool)
    for part in parts:
        settled[part.periods] = part.settled
        if part.order != search.order:
            paths.take(Paths.of(search.graph(part.order), smoother), part.periods)
    return paths.found(problem, settled, settings, any(part.cut_short for part in parts))
