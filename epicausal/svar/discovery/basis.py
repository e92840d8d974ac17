"""Sparse graphs whose weights are penalised splines in time."""

from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.svar.discovery.bias import short_panel_bias
from epicausal.svar.discovery.edges import Parents, Paths, confirmed
from epicausal.svar.discovery.families import Families, Order
from epicausal.svar.discovery.problem import Found, Problem
from epicausal.svar.discovery.reversals import fit_by_stretch
from epicausal.svar.discovery.search import OrderSearch, first_order
from epicausal.svar.discovery.smoothing import Smoother
from epicausal.svar.penalised import FREE, fit_penalised
from epicausal.svar.splines import spline_basis

SIZES = (10, 20, 40)
ROWS_PER_TERM = 6
MOST_COLUMNS = 2500
CORRECTIONS = 8
CONVERGED = 0.003
INTERCEPT_SIZES = (1, 2, 5, 10, 20, 40)


@dataclass(frozen=True)
class SplineFit:
    paths: Paths
    parents: list[Parents]  # of each variable

    @property
    def longest(self) -> int:
        """The most terms that selection gave any edge."""
        return max((terms for parents in self.parents for _, terms in parents.family), default=0)


def fit_basis(problem: Problem) -> Found:
    """Search for the order, and double the basis for as long as some edge uses nearly all of it."""
    for size in sizes(problem):
        families = Families(problem, Smoother.splines(problem, size))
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


def spline_families(problem: Problem) -> Families:
    """Regressions on the smallest basis."""
    return Families(problem, Smoother.splines(problem, sizes(problem)[0]))


def quick_fit(problem: Problem, order: Order | None = None) -> SplineFit:
    """A fit on the smallest basis, in `order` or in a first guess at it."""
    families = spline_families(problem)
    return fit_order(families, order or first_order(families))


def choose_lags(problem: Problem) -> Problem:
    """Cut the lags back to the deepest that has an edge. That does not depend on the same-period order."""
    return problem.with_lags(problem.fewest_lags(quick_fit(problem).paths.support[0]))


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
            families = spline_families(replace(problem, intercept_terms=terms))
            order = order or first_order(families)
            fits = [families.fit(*each) for each in enumerate(families.graph(order))]
            costs[terms] = [rows * np.log(fit.squares) + fit.penalty + terms * price for fit in fits]
    return replace(problem, intercept_terms=list(costs)[np.argmin(list(costs.values()), axis=0).max()])


def sizes(problem: Problem) -> list[int]:
    """The basis sizes to try. The first may have a term for each period, and later ones one for every two."""
    periods, causes = problem.present.any(axis=0).sum(), problem.causes.shape[2]
    largest = min(
        max(min(periods, SIZES[0]), periods // 2), problem.present.sum() // ROWS_PER_TERM, MOST_COLUMNS // causes
    )
    return sorted({int(np.clip(largest, 1, size)) for size in SIZES})


def fit_order(families: Families, order: Order) -> SplineFit:
    """Choose and fit each variable's parents. In a panel with lags, correct the bias from region effects in turns."""
    problem = families.problem
    fit = _fit_families(families, order)
    for _ in range(CORRECTIONS if problem.is_panel and problem.lags else 0):
        residuals = np.dstack([parents.residuals for parents in fit.parents])
        families.correct(*short_panel_bias(families, fit.paths.weights[:-1], residuals))
        last, fit = fit, _fit_families(families, order)
        if np.abs((fit.paths.weights - last.paths.weights).mean(axis=0)).max() < CONVERGED:
            break
    return fit


def _fit_families(families: Families, order: Order) -> SplineFit:
    paths, chosen = Paths.empty(families.problem), []
    for effect, family in enumerate(families.graph(order)):
        chosen.append(confirmed(families, effect, family))
        if chosen[-1].family:
            paths.put(effect, chosen[-1], *_smooth(families, effect, chosen[-1]))
    return SplineFit(paths, chosen)


def _smooth(families: Families, effect: int, parents: Parents) -> tuple[Floats, Floats]:
    """(period + 1, parent) weights and standard errors. Each edge's line and curves have their own REML penalty."""
    smoother, size, count = families.smoother, families.size, len(parents.family)
    chosen = families.columns(tuple((cause, size) for cause in parents.causes))
    kind = np.minimum(np.arange(size), 2)
    blocks = np.where(kind == 0, FREE, 2 * np.arange(count)[:, None] + kind).ravel()
    gram, cross = families.gram[0][np.ix_(chosen, chosen)], families.cross[0, chosen, effect]
    # REML would chase uneven or shared noise, so it is told of fewer rows than there are.
    rows = smoother.free_rows
    told = min(max(rows / np.mean(parents.unevenness * parents.dependence), 2 * len(chosen)), rows)
    fit = fit_penalised(gram, cross, families.totals[0, effect], told, blocks)
    freedom = fit.freedom + rows - told

    scores = smoother.cleared(families.features[..., parents.causes]) * parents.residuals[..., None]
    robust = fit.inverse @ smoother.products(scores)[0] @ fit.inverse * smoother.present.sum()
    covariances = np.stack([fit.variance * fit.freedom * fit.inverse, robust]) / freedom
    terms = spline_basis(smoother.present.shape[1], size, 1)
    own = np.einsum("cvkvl->cvkl", covariances.reshape(2, count, size, count, size))
    variance = np.sum(terms @ own * terms, axis=3).max(axis=0).T
    return terms @ fit.coefficients.reshape(count, size).T, np.sqrt(np.maximum(variance, 0))
