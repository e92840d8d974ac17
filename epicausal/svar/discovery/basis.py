"""Sparse graphs whose weights are penalised splines in time."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.svar.discovery.edges import Parents, Paths, confirmed
from epicausal.svar.discovery.families import Families
from epicausal.svar.discovery.problem import Found, Problem
from epicausal.svar.discovery.reversals import fit_by_stretch
from epicausal.svar.discovery.search import Order, OrderSearch, first_order
from epicausal.svar.discovery.smoothing import Smoother
from epicausal.svar.penalised import FREE, fit_penalised
from epicausal.svar.splines import spline_basis

SIZES = (10, 20, 40)
ROWS_PER_TERM = 6
MOST_COLUMNS = 2500
CORRECTIONS = 5


@dataclass(frozen=True)
class SplineFit:
    paths: Paths
    residuals: Floats  # (region, period, variable)
    longest: int  # the most terms that selection gave any edge


def fit_basis(problem: Problem) -> Found:
    """Search for the order, and double the basis for as long as some edge uses nearly all of it."""
    for size in sizes(problem):
        families = Families(problem, Smoother.splines(problem.present, size))
        search = OrderSearch(families)
        order = search.best_order()
        settled = search.settled(order)
        fit = fit_order(families, order)
        if fit.longest < 0.7 * size:
            break
    paths, settled = fit_by_stretch(
        problem, order, settled, lambda each: (fit if each == order else fit_order(families, each)).paths
    )
    return paths.found(problem, settled, {"basis_size": families.size})


def pilot(problem: Problem) -> SplineFit:
    """A quick fit in a first guess at the order."""
    families = Families(problem, Smoother.splines(problem.present, sizes(problem)[0]))
    return fit_order(families, first_order(families))


def choose_lags(problem: Problem) -> Problem:
    """Cut the lags back to the deepest that has an edge. That does not depend on the same-period order."""
    return problem.with_lags(problem.fewest_lags(pilot(problem).paths.support[0]))


def sizes(problem: Problem) -> list[int]:
    periods, causes = problem.present.any(axis=0).sum(), problem.causes.shape[2]
    largest = max(min(periods, problem.present.sum() // ROWS_PER_TERM, MOST_COLUMNS // causes), 1)
    return sorted({int(min(size, largest)) for size in SIZES})


def fit_order(families: Families, order: Order) -> SplineFit:
    """Choose and fit each variable's parents. In a panel with lags, correct the bias from region effects in turns."""
    problem = families.problem
    fit = _fit_families(families, order)
    for _ in range(CORRECTIONS if problem.is_panel and problem.lags else 0):
        families.correct(*short_panel_bias(families, fit))
        fit = _fit_families(families, order)
    return fit


def short_panel_bias(families: Families, fit: SplineFit) -> tuple[Floats, Floats]:
    """What region effects take from the cross-products of lags and noise (Nickell 1981), in their shape.

    A region's mean noise holds every past shock, and those shocks have reached the lagged values through the graph.
    Also returns the change in the sums of squares that leaves the residual sum of squares of `fit` as it is.
    """
    problem, smoother = families.problem, families.smoother
    lags, variables, periods = problem.lags, problem.variables, problem.present.shape[1]
    regions = np.maximum(problem.present.sum(axis=0) - 1, 0)
    noise = (fit.residuals**2).sum(axis=0) / np.maximum(regions, 1)[:, None] * regions.sum() / smoother.free_rows
    weights = fit.paths.weights[:-1]
    spread = np.linalg.inv(np.eye(variables) - weights[:, :variables])
    reached = np.zeros((periods + 1, variables, (1 + lags) * variables))  # covariance with the summed shocks
    bound = np.sqrt(noise.sum(axis=0))[:, None]  # Cauchy-Schwarz, which holds an explosive fit in check
    for period in range(periods):
        now = np.clip((np.diag(noise[period]) + reached[period] @ weights[period]) @ spread[period], -bound, bound)
        reached[period + 1, :, variables:] = np.hstack([now, reached[period, :, variables:-variables]])
    bias = reached[:-1] * regions[:, None, None] / np.count_nonzero(regions)
    cross = np.einsum("tk,tjv->vkj", smoother.terms[0], bias).reshape(families.cross.shape)
    return cross, 2 * np.einsum("tjv,tvj->j", bias, weights)


def _fit_families(families: Families, order: Order) -> SplineFit:
    paths, residuals, longest = Paths.empty(families.problem), np.zeros(families.effects.shape), 0
    for place, effect in enumerate(order):
        parents = confirmed(families, effect, families.select(effect, frozenset(order[:place])))
        residuals[..., effect] = parents.residuals
        if parents.family:
            paths.put(effect, parents, *_smooth(families, effect, parents))
            longest = max(longest, *(terms for _, terms in parents.family))
    return SplineFit(paths, residuals, longest)


def _smooth(families: Families, effect: int, parents: Parents) -> tuple[Floats, Floats]:
    """(period + 1, parent) weights and standard errors. Each edge's line and curves have their own REML penalty."""
    smoother, size, count = families.smoother, families.size, len(parents.family)
    chosen = families.columns(tuple((cause, size) for cause in parents.causes))
    kind = np.minimum(np.arange(size), 2)
    blocks = np.where(kind == 0, FREE, 2 * np.arange(count)[:, None] + kind).ravel()
    gram, cross = families.gram[0][np.ix_(chosen, chosen)], families.cross[0, chosen, effect]
    # REML would chase uneven or shared noise, so it is told of fewer rows than there are.
    rows = smoother.free_rows
    told = min(max(rows / np.mean(parents.unevenness * parents.crowding), 2 * len(chosen)), rows)
    fit = fit_penalised(gram, cross, families.totals[0, effect], told, blocks)
    freedom = fit.freedom + rows - told

    scores = smoother.cleared(families.features[..., parents.causes]) * parents.residuals[..., None]
    robust = fit.inverse @ smoother.products(scores)[0] @ fit.inverse * smoother.present.sum()
    covariances = np.stack([fit.variance * fit.freedom * fit.inverse, robust]) / freedom
    terms = spline_basis(smoother.present.shape[1], size, 1)
    own = np.einsum("cvkvl->cvkl", covariances.reshape(2, count, size, count, size))
    variance = np.sum(terms @ own * terms, axis=3).max(axis=0).T
    return terms @ fit.coefficients.reshape(count, size).T, np.sqrt(np.maximum(variance, 0))
