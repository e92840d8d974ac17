"""Which rows of a panel a lagged model can use."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epicausal.arrays import Floats, Mask


def complete_rows(values: Floats, lags: int) -> Mask:
    """(region, time - lags): where `values` (region, time, variable) has every variable, then and at every lag."""
    return np.asarray(sliding_window_view(np.isfinite(values), lags + 1, axis=1).all(axis=(2, 3)))
