"""The bias that region effects put into lagged weights in a short panel (Nickell 1981)."""

from collections.abc import Sequence

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.svar.equation import StructuralEquation
from epicausal.fit.svar.regression import SplineRegression


def without_nickell_bias(regression: SplineRegression, equations: Sequence[StructuralEquation]) -> SplineRegression:
    """Add back what region effects take from the cross-products of lags and noise, if `equations` are the truth.

    A region's mean noise holds every past shock, and those shocks have reached the lagged values through the graph.
    The sums of squares move too, so that the residual sum of squares stays as it is.
    """
    data = regression.data
    weights = np.dstack([each.least_squares for each in equations])
    squares = np.column_stack([np.vecdot(each.residuals, each.residuals) for each in equations])
    regions = np.maximum(data.rows - 1, 0)
    noise = squares / np.maximum(regions, 1)[:, None] * regions.sum() / data.free_rows
    covariances = data.products / np.maximum(regions, 1)[:, None, None]
    bias = _with_past_shocks(weights, noise, covariances) * regions[:, None, None] / np.count_nonzero(regions)
    cross = np.tensordot(regression.basis, bias, (0, 0)).transpose(2, 0, 1).reshape(regression.cross.shape)
    return regression.shifted(cross, 2 * np.einsum("tjv,tvj->j", bias, weights))


def _with_past_shocks(weights: Floats, noise: Floats, covariances: Floats) -> Floats:
    """(period, effect, cause): the covariance of each cause with the sum of each effect's earlier shocks.

    It is held to the Cauchy-Schwarz bound, for each cause and along each principal axis of the causes' `covariances`.
    Otherwise an explosive fit, or causes that are collinear in some periods, would make it run away.
    """
    periods, causes, variables = weights.shape
    spread = np.linalg.inv(np.eye(variables) - weights[:, :variables])
    shocks, summed = noise[..., None] * spread, np.sqrt(noise.cumsum(axis=0) - noise)[..., None]
    bound = summed * np.sqrt(np.einsum("tvv->tv", covariances))[:, None]
    found = np.zeros((periods + 1, variables, causes))
    for period, now in enumerate(found[:-1]):
        np.minimum(np.maximum(now, -bound[period]), bound[period], out=now)
        now[:, :variables] = now @ weights[period] @ spread[period]
        found[period + 1, :, variables:] = now[:, :-variables]
        found[period + 1, :, variables : 2 * variables] += shocks[period]
    variances, axes = np.linalg.eigh(covariances)
    bound = summed * np.sqrt(np.maximum(variances, 0))[:, None]
    return np.clip(found[:-1] @ axes, -bound, bound) @ axes.mT
