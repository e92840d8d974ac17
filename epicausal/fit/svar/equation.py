"""One variable on its chosen parents: the weights as penalised splines in time, and their standard errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.penalised import FREE, Penalised, fit_penalised
from epicausal.fit.splines import spline_basis
from epicausal.fit.svar.design_effects import DesignEffects
from epicausal.fit.svar.lagged import products_of
from epicausal.fit.svar.regression import Parents, SplineRegression


@dataclass(frozen=True)
class StructuralEquation:
    regression: SplineRegression
    effect: int
    parents: Parents
    design_effects: DesignEffects

    @property
    def causes(self) -> list[int]:
        return [cause for cause, _ in self.parents]

    @cached_property
    def least_squares(self) -> Floats:
        """(period, feature) weights, each with the terms that `parents` gives it."""
        return self.regression.weights(self.effect, self.parents)

    @cached_property
    def residuals(self) -> Floats:
        """(period, region), of least squares."""
        return self.regression.residuals(self.effect, self.parents)[:, 0]

    @cached_property
    def weights(self) -> Floats:
        """(period + 1, parent), penalised. The last carries each curve on straight."""
        if not self.parents:
            return self._basis[:, :0]
        return self._basis @ self._penalised.coefficients.reshape(len(self.parents), -1).T

    def errors(self) -> Floats:
        """(period + 1, parent): the larger of the Bayesian and the sandwich errors, which take rows as independent."""
        fit, data = self._penalised, self.regression.data
        scores = data.intercepts.absorb(data.causes[:, self.causes])
        scores *= self.residuals[:, None]
        sandwich = fit.inverse @ self.regression.in_basis(products_of(scores)) @ fit.inverse * data.rows.sum()
        freedom = fit.freedom + data.free_rows - self._effective_rows
        covariances = np.stack([fit.variance * fit.freedom * fit.inverse, sandwich]) / freedom
        shape = len(self.parents), self.regression.size
        own = np.einsum("cvkvl->cvkl", covariances.reshape(2, *shape, *shape))
        return np.sqrt(np.maximum(np.vecdot(self._basis @ own, self._basis).max(axis=0).T, 0))

    def with_outcome(self) -> Floats:
        """(period, parent + 1, region): the parents, and last the variable less its fitted intercepts."""
        data = self.regression.data
        columns = data.causes[:, [*self.causes, self.effect]]
        fitted = self.weights[:-1, None] @ columns[:, :-1]
        columns[:, -1:] = fitted + data.intercepts.absorb(columns[:, -1:] - fitted)
        return columns

    @property
    def _basis(self) -> Floats:
        return spline_basis(self.regression.data.periods, self.regression.size, 1)

    @property
    def _effective_rows(self) -> float:
        """REML would chase uneven or shared noise, so it is told of fewer rows than there are."""
        rows, columns = self.regression.data.free_rows, len(self.parents) * self.regression.size
        return float(min(max(rows / self.design_effects.total.mean(), 2 * columns), rows))

    @cached_property
    def _penalised(self) -> Penalised:
        """Each edge's line and its curves have their own REML penalty."""
        regression, size = self.regression, self.regression.size
        chosen = regression.columns(tuple((cause, size) for cause in self.causes))
        kind = np.minimum(np.arange(size), 2)
        blocks = np.where(kind == 0, FREE, 2 * np.arange(len(self.parents))[:, None] + kind).ravel()
        gram, cross = regression.gram[np.ix_(chosen, chosen)], regression.cross[chosen, self.effect]
        return fit_penalised(gram, cross, regression.totals[self.effect], self._effective_rows, blocks)
