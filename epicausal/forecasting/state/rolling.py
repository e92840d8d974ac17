"""Fixed-size memory of a stream. Time is the first axis, newest first."""

import numpy as np

from epicausal.arrays import Floats

TINY = 1e-100


def push(rows: Floats, newest: Floats) -> None:
    """Put `newest` first in the contiguous `rows`, in place, and drop the oldest."""
    # numpy moves overlapping memory without a copy only in one dimension.
    flat = np.frombuffer(rows.data)
    flat[newest.size :] = flat[: -newest.size]
    rows[0] = newest


def approach(mean: Floats, values: Floats, count: Floats, rate: float) -> Floats:
    """Move a running mean towards `values`: a plain mean of the first few, then forgetting at `rate`.

    `count` includes the new values. Where a value is missing, the mean stays.
    """
    move = (values - mean) / np.minimum(np.maximum(count, 1.0), 1 / rate)
    move[np.isnan(move)] = 0.0
    return mean + move


def ridge(gram: Floats, penalty: Floats, prior: Floats | float = 0.0) -> Floats:
    """Coefficients (..., p), shrunk towards `prior`, from cross-products (..., p + 1, p + 1) with the target first."""
    left = gram[..., 1:, 1:].copy()
    diagonal = np.einsum("...ii->...i", left)
    diagonal *= 1 + 1e-10
    diagonal += penalty
    right = gram[..., 1:, 0] + penalty * prior
    return np.asarray(np.linalg.solve(left, right[..., None])[..., 0], dtype=float)


def bridged(rows: Floats) -> Floats:
    """`rows` with a straight line across each gap, and level before the first value and after the last."""
    missing = np.isnan(rows)
    if not missing.any():
        return rows
    if (span := len(rows) - int(missing.all(1)[::-1].argmin())) < len(rows):  # a stream younger than its memory
        return np.pad(bridged(rows[:span]), ((0, len(rows) - span), (0, 0)), mode="edge")
    places, last = np.arange(len(rows))[:, None], len(rows) - 1
    newer = np.maximum.accumulate(np.where(missing, missing.argmin(0), places))
    older = np.minimum.accumulate(np.where(missing, last - missing[::-1].argmin(0), places)[::-1])[::-1]
    start, end = np.take_along_axis(rows, newer, axis=0), np.take_along_axis(rows, older, axis=0)
    return np.nan_to_num(start + (end - start) * (places - newer) / np.maximum(older - newer, 1))
