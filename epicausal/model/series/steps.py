"""Steps on (region, period) arrays that may have gaps."""

from functools import lru_cache

import numpy as np
from scipy.linalg import toeplitz

from epicausal.arrays import Floats

NEGLIGIBLE = 1e-12
BLOCK = 32  # periods that a trailing mean takes in one matrix product


def filled(values: Floats) -> Floats:
    """Carry the nearest earlier value, or else the first, into each gap."""
    seen = np.isfinite(values)
    if seen.all():
        return values
    source = np.maximum.accumulate(np.where(seen, np.arange(values.shape[1]), 0), axis=1)
    return np.take_along_axis(values, np.maximum(source, seen.argmax(axis=1)[:, None]), axis=1)


def zeroed(values: Floats) -> Floats:
    """Zero in place of each missing value."""
    return np.where(np.isnan(values), 0.0, values)


def shifted(values: Floats, ahead: int, fill: float = np.nan) -> Floats:
    """Column t holds what was in column t + `ahead`."""
    moved, kept = np.full(values.shape, fill, dtype=float), max(values.shape[1] - abs(ahead), 0)
    moved[:, max(-ahead, 0) :][:, :kept] = values[:, max(ahead, 0) :][:, :kept]
    return moved


def like(weights: Floats, values: Floats) -> Floats:
    """`weights` in the precision of `values`, without the tails of exponential decays: subnormal numbers are slow."""
    rounded = weights.astype(values.dtype)
    sizes = np.abs(rounded)
    rounded *= sizes >= NEGLIGIBLE * sizes.max(initial=0)
    return rounded


def trailing_mean(values: Floats, rate: float, start: Floats | float) -> Floats:
    """The exponentially weighted mean of the earlier periods, of which the last has the weight `rate`."""
    means = np.empty(values.shape, np.result_type(values, np.float32))
    weights, means[:, 0] = like(_decays(rate), means), start
    for first in range(0, values.shape[1] - 1, BLOCK):
        block = np.column_stack([means[:, first], values[:, first:-1][:, :BLOCK]])
        np.matmul(block, weights[: block.shape[1], : block.shape[1] - 1], out=means[:, first + 1 : first + 1 + BLOCK])
    return means


@lru_cache(maxsize=32)
def _decays(rate: float) -> Floats:
    """(1 + BLOCK, BLOCK): the weights of a mean so far, and of the next values, in the means after each."""
    left = (1 - rate) ** np.arange(BLOCK + 1)
    return np.vstack([left[1:], rate * np.triu(toeplitz(left[:-1]))])


def rate_of(half_life: float) -> float:
    """The `rate` of a trailing mean whose weights halve in so many periods."""
    return 1 - 0.5 ** (1 / half_life)
