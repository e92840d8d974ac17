"""Weighted least squares with an effect for each region and each period."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from epicausal.arrays import Floats, Mask
from epicausal.fit.level.algebra import centred, ratio
from epicausal.model.series.absorb import fixed_effects


@dataclass(frozen=True)
class TwoWay:
    """The normal equations of the period effects and then the covariates, with the region effects solved out."""

    weights: Floats  # (region, period), zero outside the fitted cells
    shares: Floats  # the weights over each region's total
    covariates: Floats  # (covariate, region, period), centred in each region
    inverse: Floats

    @classmethod
    def of(cls, weights: Floats, covariates: Floats) -> TwoWay:
        shares = ratio(weights, weights.sum(axis=1, keepdims=True))
        covariates = centred(covariates, weights)
        weighted = covariates * weights
        cross = weighted.sum(axis=1)
        periods = np.diag(weights.sum(axis=0)) - weights.T @ shares
        gram = np.block([[periods, cross.T], [cross, np.tensordot(weighted, covariates, ((1, 2), (1, 2)))]])
        scale = ratio(1.0, np.sqrt(np.r_[weights.sum(axis=0), np.diag(gram)[len(periods) :]]))
        sizes, axes = np.linalg.eigh(gram * np.outer(scale, scale))
        spreads: Floats = np.sqrt(sizes[sizes > 1e-10])
        axes = axes[:, sizes > 1e-10] * scale[:, None] / spreads
        return cls(weights, shares, covariates, axes @ axes.T)

    def scores(self, values: Floats) -> tuple[Floats, Floats]:
        """The values less their regions' fitted means, and what each region adds to the normal equations."""
        within = values - (values * self.shares).sum(axis=1, keepdims=True)
        weighted = within * self.weights
        return within, np.hstack([weighted, np.einsum("krt,rt->rk", self.covariates, weighted)])

    def solve(self, values: Floats) -> tuple[Floats, Floats]:
        """The residuals in every cell, fitted or not, and the coefficients."""
        within, scores = self.scores(values)
        found = self.inverse @ scores.sum(axis=0)
        periods, slopes = np.split(found, [values.shape[1]])
        fitted = periods - (self.shares @ periods)[:, None] + np.tensordot(slopes, self.covariates, 1)
        return within - fitted, found


def period_effects(values: Floats, weights: Floats) -> Floats:
    """Those of a weighted two-way fit, up to a constant. Unlike `TwoWay`, its work grows only with the cells."""
    values = np.where(weights > 0, values - values.flat[weights.argmax()], 0.0)
    weighted, size = values * weights, np.array([(values**2 * weights).sum()])
    return fixed_effects(weighted.sum(axis=1)[None], weighted.sum(axis=0)[None], weights, size)[1][0]


def linked(fitted: Mask) -> Mask:
    """The cells whose region and period are joined by a chain of `fitted` cells, so that they can be predicted."""
    counted = fitted.astype(np.float32)
    parts = connected_components(counted.T @ counted > 0, directed=False)[1]
    return fitted.any(axis=1, keepdims=True) & (parts[fitted.argmax(axis=1)][:, None] == parts)
