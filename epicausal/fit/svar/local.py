"""An equation's weights as kernel-weighted local lines. The intercepts span all periods, so they are the splines'."""

from collections.abc import Sequence

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.kernel import NARROWEST, Windows, epanechnikov
from epicausal.fit.svar.equation import StructuralEquation
from epicausal.fit.svar.lagged import Lagged, products_of
from epicausal.fit.svar.regression import JITTER

BANDWIDTHS = (0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.9)
# Half a window must hold this many rows.
FEWEST_ROWS = 15
# The work grows with the square of the windows, so a longer series is summed into this many runs of periods.
MOST_WINDOWS = 500


def narrowest(data: Lagged) -> float:
    """The smallest bandwidth whose windows hold enough data."""
    least = max(NARROWEST / len(_starts(data)), FEWEST_ROWS / data.rows.sum())
    return float(min(least, BANDWIDTHS[-1]))


def choose_bandwidth(equations: Sequence[StructuralEquation]) -> float:
    """Leave each period out of its own window. The widest whose loss is within one standard error of the least wins."""
    data = equations[0].regression.data
    bandwidths = [each for each in BANDWIDTHS if each >= narrowest(data)]
    sums = [_sums(equation) for equation in equations if equation.parents]
    losses = np.zeros((len(bandwidths), len(sums), len(_starts(data))))
    for loss, bandwidth in zip(losses, bandwidths, strict=True):
        windows = Windows.leaving_out(epanechnikov(loss.shape[1], bandwidth))
        for row, (squares, *rest) in zip(loss, sums, strict=True):
            row[:] = np.maximum(squares + windows.losses(*rest), JITTER)
    best = losses[np.log(losses.sum(axis=2)).sum(axis=1).argmin()]
    excess = ((losses - best) / best.sum(axis=1, keepdims=True)).sum(axis=1)
    # A window that cannot predict one period has a large excess and as large an error, so the error is capped at
    # that of the loss itself under Gaussian noise.
    error = np.minimum(excess.std(axis=1) * np.sqrt(excess.shape[1]), np.sqrt(2 * len(sums) / data.free_rows))
    return bandwidths[np.flatnonzero(excess.sum(axis=1) <= error)[-1]]


def local_paths(equation: StructuralEquation, bandwidth: float) -> tuple[Floats, Floats]:
    """(period + 1, parent) weights and errors. As for splines, an error is the larger of the usual and the sandwich."""
    data, residuals, count = equation.regression.data, equation.residuals, len(equation.parents)
    starts, (_, grams, cross, anchor) = _starts(data), _sums(equation)
    kernel = epanechnikov(len(starts), bandwidth)
    windows, squared = Windows(kernel), Windows(kernel**2)

    scores = data.causes[:, equation.causes] * residuals[:, None]
    squares, rows, meat = (
        np.add.reduceat(each, starts) for each in (np.vecdot(residuals, residuals), data.rows, products_of(scores))
    )
    variance = kernel @ squares / (kernel @ rows + JITTER)
    meats = np.stack([variance[:, None, None] * squared.products(grams), squared.products(meat)])
    inverse = np.linalg.inv(windows.products(grams) + JITTER * rows.max() * np.eye(2 * count))
    own = np.einsum("cwkvlv->cwvkl", (inverse @ meats @ inverse).reshape(2, -1, 2, count, 2, count))

    stride, period = _stride(data), np.arange(data.periods + 1)
    window = np.minimum(period // stride, len(starts) - 1)
    line = np.column_stack([np.ones(len(period)), (period - (stride - 1) / 2) / stride - window])
    variances = np.einsum("tk,ctvkl,tl->ctv", line, own[:, window], line).max(axis=0, initial=0)
    weights = np.einsum("tk,tkv->tv", line, windows.fit(grams, cross, anchor)[window])
    return weights, np.sqrt(variances * (data.rows.sum() / data.free_rows if data.is_panel else 1))


def _sums(equation: StructuralEquation) -> tuple[Floats, Floats, Floats, Floats]:
    """For each run of periods: y'y, X'X, X'y and the splines' weights."""
    starts = _starts(equation.regression.data)
    products = np.add.reduceat(products_of(equation.with_outcome()), starts)
    return products[:, -1, -1], products[:, :-1, :-1], products[:, :-1, -1], equation.weights[starts]


def _starts(data: Lagged) -> list[int]:
    return list(range(0, data.periods, _stride(data)))


def _stride(data: Lagged) -> int:
    return -(-data.periods // MOST_WINDOWS)
