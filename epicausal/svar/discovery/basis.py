"""Sparse graphs whose weights are penalised splines in time."""

from dataclasses import dataclass, replace
from functools import cached_property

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


class Splines:
    """A problem's regressions on one basis, by default the smallest. Each order is fitted once."""

    def __init__(self, problem: Problem, size: int | None = None) -> None:
        self.problem, self.size = problem, size or sizes(problem)[0]
        self._fits: dict[Order, SplineFit] = {}

    @cached_property
    def families(self) -> Families:
        return Families(self.problem, Smoother.splines(self.problem, self.size))

    def fit(self, order: Order | None = None) -> SplineFit:
        """The fit in `order`, or in a first guess at it."""
        order = order or first_order(self.families)
        if order not in self._fits:
            self._fits[order] = _fit_order(self.families, order)
        return self._fits[order]


def fit_basis(splines: Splines) -> Found:
    """Search for the order, and double the basis for as long as some edge uses nearly all of it."""
    problem = splines.problem
    for size in sizes(problem):
        splines = splines if size == splines.size else Splines(problem, size)
        search = OrderSearch(splines.families)
        order = search.best_order()
        if splines.fit(order).longest < 0.7 * size:
            break
    paths, settled = fit_by_stretch(problem, order, search.settled(order), lambda each: splines.fit(each).paths)
    return paths.found(problem, settled, {"basis_size": splines.size})


def choose_lags(problem: Problem, given: bool) -> Splines:
    """Unless they are `given`, cut the lags back to the deepest that has an edge. Any same-period order shows it."""
    splines = Splines(problem)
    lags = problem.lags if given else problem.fewest_lags(splines.fit().paths.support[0])
    return splines if lags == problem.lags else Splines(problem.with_lags(lags))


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


def sizes(problem: Problem) -> list[int]:
    """The basis sizes to try. The first may have a term for each period, and later ones one for every two."""
    periods, causes = problem.present.any(axis=0).sum(), problem.causes.shape[2]
    largest = min(
        max(min(periods, SIZES[0]), periods // 2), problem.present.sum() // ROWS_PER_TERM, MOST_COLUMNS // causes
    )
    return sorted({int(np.clip(largest, 1, size)) for size in SIZES})


def _fit_order(families: Families, order: Order) -> SplineFit:
    """Choose and fit each variable's parents. In a panel with lags, correct the bias from region effects in turns."""
    problem = families.problem
    fit = _fit_families(families, order)
    for _ in range(CORRECTIONS if problem.is_panel and problem.lags else 0):
        squares = np.column_stack([np.vecdot(parents.residuals.T, parents.residuals.T) for parents in fit.parents])
        corrected = families.corrected(*short_panel_bias(families, fit.paths.weights[:-1], squares))
        last, fit = fit, _fit_families(corrected, order)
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
    told = min(max(rows / np.mean(parents.discounts.total), 2 * len(chosen)), rows)
    fit = fit_penalised(gram, cross, families.totals[0, effect], told, blocks)
    freedom = fit.freedom + rows - told

    scores = smoother.clear(families.features.T[parents.causes].T)
    scores *= parents.residuals[..., None]
    robust = fit.inverse @ smoother.products(scores)[0] @ fit.inverse * smoother.present.sum()
    covariances = np.stack([fit.variance * fit.freedom * fit.inverse, robust]) / freedom
    terms = spline_basis(smoother.present.shape[1], size, 1)
    own = np.einsum("cvkvl->cvkl", covariances.reshape(2, count, size, count, size))
    variance = np.sum(terms @ own * terms, axis=3).max(axis=0).T
    return terms @ fit.coefficients.reshape(count, size).T, np.sqrt(np.maximum(variance, 0))
