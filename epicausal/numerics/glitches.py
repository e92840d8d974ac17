"""The filter for reporting glitches: a value that lies far from the median of its five periods (a Hampel filter)."""

from collections.abc import Callable

import numpy as np

from epicausal.arrays import Floats, Mask


def glitches(levels: Floats, tolerance: Callable[[Floats], Floats]) -> Mask:
    """Which `levels` (region, period) are further from their running median than the `tolerance` at that median.

    The median keeps steady growth, and a step that lasts three periods. The first and last periods are never glitches.
    """
    median = _median_of_five(levels)
    return np.abs(levels - median) > tolerance(median)


def _median_of_five(values: Floats) -> Floats:
    """Of each period and the two on either side. The least and the greatest of those four cannot be it.

    The ends are repeated, and a missing neighbour takes the value of the other on its side.
    """
    padded = np.concatenate([values[:, :1]] * 2 + [values] + [values[:, -1:]] * 2, axis=1)
    low, high = np.fmin(padded[:, 1:], padded[:, :-1]), np.fmax(padded[:, 1:], padded[:, :-1])
    one, other = np.maximum(low[:, :-3], low[:, 3:]), np.minimum(high[:, :-3], high[:, 3:])
    return np.minimum(np.maximum(values, np.minimum(one, other)), np.maximum(one, other))
