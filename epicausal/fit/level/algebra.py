"""Small pieces of arithmetic that the level designs share."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from epicausal.arrays import Floats, Ints, Mask
from epicausal.model.series.steps import filled


def ratio(top: Floats | Ints | float, bottom: Floats | Ints | float) -> Floats:
    """`top / bottom`, and zero where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)


def root(covariance: Floats) -> Floats:
    """Deviations, as (direction, value), whose outer products sum to `covariance`."""
    scale = np.sqrt(np.maximum(np.diag(covariance), 0))
    # Cholesky's method with pivots stops at the rank.
    upper, pivots, rank, _ = dpstrf(ratio(covariance, np.outer(scale, scale)), tol=1e-12)
    return np.triu(upper[: max(rank, 1)])[:, np.argsort(pivots)] * scale


def compressed(deviations: Floats) -> Floats:
    """Deviations with the same covariance, and no more directions than values."""
    return root(deviations.T @ deviations) if len(deviations) > deviations.shape[1] else deviations


def totals(values: Floats, groups: Ints, size: int = 0) -> Floats:
    """Sum the cells of `values` by `groups`, which has its shape and numbers them from 0 up to `size`."""
    return np.bincount(groups.ravel(), values.ravel(), size).astype(float, copy=False)


def centred(values: Floats, weights: Floats | Mask) -> Floats:
    """`values` less their weighted mean along the last axis."""
    return values - ratio((values * weights).sum(axis=-1, keepdims=True), weights.sum(axis=-1, keepdims=True))


def standardised(columns: Floats, seen: Mask) -> tuple[Floats, Floats]:
    """The rows of `columns` with mean zero and spread one over `seen`, and their spreads."""
    columns = centred(columns, seen)
    spread = np.sqrt((columns[:, seen] ** 2).mean(axis=1))
    return ratio(columns, spread[:, None]), spread


def carried(values: Floats) -> Floats:
    """Fill gaps along the last axis with the value before, or at the start the one after. Empty rows give zeros."""
    if np.isfinite(values).all():
        return values
    return np.nan_to_num(filled(values.reshape(-1, values.shape[-1]))).reshape(values.shape)
