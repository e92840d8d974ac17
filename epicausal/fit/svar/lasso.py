"""Linear DYNAMO as published: a kernel-weighted lasso at each target, under the smooth acyclicity constraint."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.optimize import minimize

from epicausal.arrays import Floats, Mask
from epicausal.fit.constraints import augmented_lagrangian, cyclicity, without_cycles
from epicausal.fit.kernel import epanechnikov, even_targets, nearest_target
from epicausal.fit.svar.equation import StructuralEquation
from epicausal.fit.svar.lagged import products_of
from epicausal.fit.svar.regression import JITTER
from epicausal.parallel import run_all

# The DYNAMO paper's penalty, and its tolerance on cycles for real data.
LASSO = 0.05
TOLERANCE = 1e-5
MOST_TARGETS = 50


def lasso_paths(
    equations: Sequence[StructuralEquation], noise: Floats, bandwidth: float, allowed: Mask, required: Mask
) -> tuple[Floats, Floats]:
    """(period + 1, cause, effect) weights and errors, fitted in units of each variable's `noise`.

    The `equations` give only the intercepts. The masks are (1 + lags, cause, effect).
    """
    data = equations[0].regression.data
    targets = even_targets(data.periods, MOST_TARGETS)
    kernel, nearest = epanechnikov(data.periods, bandwidth, targets), nearest_target(targets, data.periods + 1)
    rows, scale = kernel @ data.rows + JITTER, np.tile(noise, data.lags + 2)
    columns = np.concatenate([data.causes, *(each.with_outcome()[:, -1:].copy() for each in equations)], axis=1)
    moments = np.tensordot(kernel / rows[:, None], products_of(columns), 1) / np.outer(scale, scale)
    fits = np.array(run_all(partial(_fit_window, allowed, required), moments, "Fitting windows"))
    fits *= noise / scale[: -len(noise), None]
    effective_rows = rows**2 / (kernel**2 @ data.rows + JITTER)
    return fits[nearest, 0], fits[nearest, 1] / np.sqrt(effective_rows)[nearest, None, None]


def constrained_lasso(gram: Floats, cross: Floats, lasso: Floats, allowed: Mask) -> Floats:
    """Minimise trace(w' gram w / 2 - w' cross) + sum(lasso |w|), where the top square of w must be acyclic.

    `cross`, `lasso`, `allowed` and w are (cause, effect). w is split into its positive and negative parts.
    """
    variables, count = cross.shape[1], np.count_nonzero(allowed)
    # Steps are taken in units of each cause's spread, which evens out the curvature.
    step = np.broadcast_to(1 / np.sqrt(np.diag(gram) + JITTER)[:, None], allowed.shape)[allowed]
    penalty, parts = np.tile(lasso[allowed] * step, 2), np.zeros(2 * count)

    def joined(parts: Floats) -> Floats:
        weights = np.zeros(allowed.shape)
        weights[allowed] = step * (parts[:count] - parts[count:])
        return weights

    def loss(parts: Floats, rho: float, alpha: float) -> tuple[float, Floats]:
        weights = joined(parts)
        cycles, walks = cyclicity(weights[:variables] ** 2)
        gradient = gram @ weights - cross
        value = np.sum(weights * (gradient - cross)) / 2 + penalty @ parts + (rho * cycles / 2 + alpha) * cycles
        gradient[:variables] += (rho * cycles + alpha) * 2 * weights[:variables] * walks
        return float(value), penalty + np.outer([1, -1], gradient[allowed] * step).ravel()

    def minimise(rho: Floats, alpha: Floats) -> Floats:
        bounds = [(0, None)] * len(parts)
        parts[:] = minimize(loss, parts, (rho[0], alpha[0]), "L-BFGS-B", jac=True, bounds=bounds).x
        return cyclicity(joined(parts)[None, :variables] ** 2)[0]

    if count:
        augmented_lagrangian(minimise, graphs=1, tolerance=TOLERANCE)
    return joined(parts)


def _fit_window(allowed: Mask, required: Mask, moments: Floats) -> Floats:
    """(2, cause, effect): the weights, and their standard errors from one row."""
    allowed = allowed.reshape(-1, allowed.shape[2])
    causes = len(allowed)
    gram, cross = moments[:causes, :causes] + JITTER * np.eye(causes), moments[:causes, causes:]
    weights = constrained_lasso(gram, cross, np.where(required.reshape(cross.shape), 0.0, LASSO), allowed)
    weights *= without_cycles(np.abs(weights), required)
    variance = np.diag(moments)[causes:] + np.sum(weights * (gram @ weights - 2 * cross), axis=0)
    errors = np.zeros_like(weights)
    for effect, kept in enumerate(weights.T != 0):
        errors[kept, effect] = np.sqrt(np.diag(np.linalg.inv(gram[np.ix_(kept, kept)])) * max(variance[effect], JITTER))
    return np.stack([weights, errors])
