"""Each variable's parents and their weights as penalised splines in time, given the order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats
from epicausal.discovery.bias import short_panel_bias
from epicausal.discovery.edges import Parents, Paths, confirmed, confirmed_graph
from epicausal.discovery.families import Families, Family
from epicausal.discovery.problem import Problem
from epicausal.discovery.search import first_order
from epicausal.discovery.smoothing import Smoother
from epicausal.fit.penalised import FREE, Penalised, fit_penalised
from epicausal.fit.splines import spline_basis
from epicausal.numerics.order import Order

SIZES = (10, 20, 40)
ROWS_PER_TERM = 6
MOST_COLUMNS = 2500
CORRECTIONS = 8
CONVERGED = 0.003


@dataclass(frozen=True)
class SplineFit:
    families: Families
    parents: list[Parents]  # of each variable

    @property
    def longest(self) -> int:
        """The most terms that selection gave any edge."""
        return max(_longest(parents.family) for parents in self.parents)

    @cached_property
    def weights(self) -> Floats:
        """(period + 1, cause, effect)."""
        weights = Paths.empty(self.families.problem).weights
        for effect, (fit, _) in self._penalised.items():
            weights[:, self.parents[effect].causes, effect] = (
                self._terms @ fit.coefficients.reshape(-1, self.families.size).T
            )
        return weights

    @cached_property
    def unpenalised(self) -> Floats:
        """(period, cause, effect): the least-squares weights, each with the terms that selection gave it."""
        return np.dstack([self.families.weights(effect, each.family) for effect, each in enumerate(self.parents)])

    def paths(self) -> Paths:
        """The weights with their standard errors, which take a pass over the rows."""
        paths = Paths.empty(self.families.problem)
        for effect in self._penalised:
            parents = self.parents[effect]
            paths.put(effect, parents, self.weights[:, parents.causes, effect], self._errors(effect))
        return paths

    @property
    def _terms(self) -> Floats:
        return spline_basis(self.families.problem.periods, self.families.size, 1)

    @cached_property
    def _penalised(self) -> dict[int, tuple[Penalised, float]]:
        return {effect: self._penalise(effect) for effect, parents in enumerate(self.parents) if parents.family}

    def _penalise(self, effect: int) -> tuple[Penalised, float]:
        """The fit and its residual degrees of freedom. Each edge's line and curves have their own REML penalty."""
        families, parents = self.families, self.parents[effect]
        chosen = families.columns(tuple((cause, families.size) for cause in parents.causes))
        kind = np.minimum(np.arange(families.size), 2)
        blocks = np.where(kind == 0, FREE, 2 * np.arange(len(parents.family))[:, None] + kind).ravel()
        gram, cross = families.gram[0][np.ix_(chosen, chosen)], families.cross[0, chosen, effect]
        # REML would chase uneven or shared noise, so it is told of fewer rows than there are.
        rows = families.smoother.free_rows
        told = min(max(rows / np.mean(parents.discounts.total), 2 * len(chosen)), rows)
        fit = fit_penalised(gram, cross, families.totals[0, effect], told, blocks)
        return fit, fit.freedom + rows - told

    def _errors(self, effect: int) -> Floats:
        """(period + 1, parent): the larger of the Bayesian and the sandwich standard errors."""
        (fit, freedom), parents, smoother = self._penalised[effect], self.parents[effect], self.families.smoother
        scores = smoother.clear(self.families.problem.of_causes(parents.causes))
        scores *= parents.residuals[..., None]
        robust = fit.inverse @ smoother.products(scores)[0] @ fit.inverse * smoother.present.sum()
        covariances = np.stack([fit.variance * fit.freedom * fit.inverse, robust]) / freedom
        shape = len(parents.family), smoother.size
        own = np.einsum("cvkvl->cvkl", covariances.reshape(2, *shape, *shape))
        return np.sqrt(np.maximum(np.vecdot(self._terms @ own, self._terms).max(axis=0).T, 0))


class Splines:
    """A problem's regressions on one basis, by default the smallest. Each order is fitted once."""

    def __init__(self, problem: Problem, size: int | None = None) -> None:
        self.problem, self.size = problem, size or sizes(problem)[0]
        self._corrected: dict[Order, SplineFit] = {}

    @cached_property
    def families(self) -> Families:
        return Families(self.problem, Smoother.splines(self.problem, self.size))

    @property
    def longest(self) -> int:
        """The most terms that any edge has had in the fits so far."""
        return max((fit.longest for fit in self._corrected.values()), default=0)

    def needs(self, order: Order, terms: float) -> bool:
        """Whether some edge has at least so many `terms`, before the bias correction or after it."""
        for effect, family in enumerate(self.families.graph(order)):
            if _longest(family) >= terms and _longest(confirmed(self.families, effect, family).family) >= terms:
                return True
        return self.fit(order).longest >= terms

    def fit(self, order: Order | None = None) -> SplineFit:
        """The fit in `order`, or in a first guess at it."""
        order = order or first_order(self.families)
        if order not in self._corrected:
            self._corrected[order] = self._correct(order)
        return self._corrected[order]

    def _correct(self, order: Order) -> SplineFit:
        """In a panel with lags, correct the bias from region effects in turns with the fit."""
        fit = SplineFit(self.families, confirmed_graph(self.families, order))
        for _ in range(CORRECTIONS if self.problem.is_panel and self.problem.lags else 0):
            squares = np.column_stack([np.vecdot(each.residuals.T, each.residuals.T) for each in fit.parents])
            families = self.families.corrected(*short_panel_bias(self.families, fit.unpenalised, squares))
            last, fit = fit, SplineFit(families, confirmed_graph(families, order))
            if np.abs((fit.unpenalised - last.unpenalised).mean(axis=0)).max() < CONVERGED:
                break
        return fit


def sizes(problem: Problem) -> list[int]:
    """The basis sizes to try. The first may have a term for each period, and later ones one for every two."""
    periods, causes = int(problem.present.any(axis=0).sum()), problem.causes.shape[2]
    largest = min(
        max(min(periods, SIZES[0]), periods // 2), int(problem.present.sum()) // ROWS_PER_TERM, MOST_COLUMNS // causes
    )
    return sorted({min(max(largest, 1), size) for size in SIZES})


def _longest(family: Family) -> int:
    return max((terms for _, terms in family), default=0)
