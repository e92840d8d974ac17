"""The noise of a few series, which cannot teach a free history: an average over a family of stationary models.

A change has three kinds of noise: lasting shocks (AR(1)), passing ones, and the difference of two reporting errors.
"""

from itertools import product

import numpy as np
from scipy.linalg import solve_triangular, toeplitz
from scipy.special import softmax

from epicausal.arrays import Floats, Mask

PERSISTENCE = (0.55, 0.8, 0.95)
# Variances, over that of a reporting error.
LASTING = (0.02, 0.1, 0.5, 2.0, 8.0, 40.0)
PASSING = (0.02, 0.3, 3.0)
# The variance of a series' unknown mean change, over that of one change.
UNKNOWN = 1e4


def stationary_whitening(columns: Floats, usable: Mask, pulses: Floats | None, week_effects: bool) -> Floats:
    """The (row, row) matrix that whitens the covariance, averaged over the models by their restricted likelihood.

    `columns` is (column, series, row): the main terms' changes, and last the variable's. Lasting shocks to growth
    arrive as a policy's effect does, spread over the rows by `pulses`. With none, it is the level that has them.
    """
    rows = usable.shape[1] - 1
    columns, usable = columns[..., 1:], usable[:, 1:]
    if week_effects:
        columns = columns - (columns * usable).sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=0), 1)
    counted = np.maximum(usable.sum(axis=0) - week_effects, 0)
    freedom, lag = max(counted.sum() - len(columns) + 1, 1), np.arange(rows)
    reporting = 2.0 * (lag == 0) - (lag == 1)
    pulses = np.array([1.0, -1.0]) if pulses is None else pulses[np.abs(pulses) > 1e-9 * np.abs(pulses).max()]
    spread, offsets = np.correlate(pulses, pulses, "full"), np.arange(1 - len(pulses), len(pulses))
    evidence, shapes = [], []
    for persistence, lasting, passing in product(PERSISTENCE, LASTING, PASSING):
        shocks = persistence ** np.abs(lag[:, None] - offsets) @ spread
        shocks /= shocks[0]
        shape = lasting * shocks + passing * (lag == 0) + reporting
        root = np.linalg.cholesky(toeplitz(shape + UNKNOWN * shape[0]))
        white = solve_triangular(root, columns.reshape(-1, rows).T, lower=True, check_finite=False).T
        flat = (white.reshape(columns.shape) * usable).reshape(len(columns), -1)
        gram = flat @ flat.T
        pivots = np.diag(np.linalg.cholesky(gram + np.diag(1e-9 * np.diag(gram) + 1e-200)))
        evidence.append(-counted @ np.log(np.diag(root)) - np.log(pivots[:-1]).sum() - freedom * np.log(pivots[-1]))
        shapes.append(shape * pivots[-1] ** 2)
    shape = softmax(evidence) @ np.array(shapes)
    root = np.linalg.cholesky(toeplitz(shape / shape[0] + UNKNOWN))
    return np.pad(solve_triangular(root, np.eye(rows), lower=True), ((1, 0), (1, 0)))
