"""Ridge regression on cross-products, with one penalty for each block of columns, chosen by REML."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from epicausal.arrays import Floats, Ints

FREE = -1
# A trace of ridge on every column, so that collinear columns share their weight whatever their order.
JITTER = 1e-11


@dataclass(frozen=True)
class Penalised:
    coefficients: Floats  # (columns,)
    penalty: Floats  # (columns,) the ridge on each
    inverse: Floats  # (columns, columns); times `variance`, it is the posterior covariance
    variance: float  # of the residuals
    freedom: float  # residual degrees of freedom


def fit_penalised(gram: Floats, cross: Floats, total: float, rows: float, blocks: Ints, rounds: int = 25) -> Penalised:
    """Regress y on X from X'X (`gram`), X'y (`cross`), y'y (`total`) and the number of free rows.

    `blocks` numbers each column's penalty from 0, or is `FREE`. Penalties follow the Fellner-Schall update
    (Wood and Fasiolo 2017).
    """
    size = np.diag(gram)
    floor = JITTER * np.where(size > 0, size, 1.0)
    held = np.flatnonzero(blocks != FREE)
    _, block = np.unique(blocks[held], return_inverse=True)
    information = np.bincount(block, size[held] + floor[held])
    strength = 0.01 * information
    penalty = floor.copy()
    for _ in range(rounds):
        penalty[held] = floor[held] + strength[block]
        inverse = _inverse(gram + np.diag(penalty))
        coefficients = inverse @ cross
        used = 1 - penalty * np.diag(inverse)
        freedom = max(rows - used.sum(), 1.0)
        residual = total - coefficients @ cross - penalty @ coefficients**2
        variance = max(residual, 1e-14 * total, 1e-300) / freedom
        spent = np.bincount(block, used[held])
        wanted = variance * spent / (np.bincount(block, coefficients[held] ** 2) + 1e-300)
        wanted = np.clip(wanted, 1e-9 * information, 1e4 * information)
        if np.all((np.abs(np.log(wanted / strength)) < 0.02) | ((spent < 0.02) & (wanted >= strength))):
            break
        strength = wanted
    return Penalised(coefficients, penalty, inverse, float(variance), float(freedom))


def _inverse(matrix: Floats) -> Floats:
    """By Cholesky's method, which is faster, unless rounding has left `matrix` indefinite."""
    factor, failed = dpotrf(matrix.T)
    if failed:
        return np.linalg.inv(matrix).astype(float, copy=False)
    upper = dpotri(factor, overwrite_c=True)[0]
    return upper + upper.T - np.diag(np.diag(upper))
