"""Sums and means over groups of regions."""

import numpy as np
from scipy.sparse import csc_array

from epicausal.arrays import Floats, Ints, Mask
from epicausal.model.series.steps import zeroed


def sum_by(values: Floats | Mask, groups: Ints) -> Floats:
    """From (region, period) to (group, period). `groups` numbers them from 0."""
    ones = np.ones(len(groups), np.result_type(values, np.float32))
    return csc_array((ones, groups, np.arange(len(groups) + 1))) @ values


def mean_by(values: Floats, groups: Ints) -> Floats:
    """As `sum_by`, over the values that are not missing."""
    with np.errstate(invalid="ignore"):
        return sum_by(zeroed(values), groups) / sum_by(~np.isnan(values), groups)


def mean_over_regions(values: Floats) -> Floats:
    """(period,) over the values that are not missing."""
    missing = np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(missing, 0, values).sum(axis=0) / (~missing).sum(axis=0, dtype=values.dtype)
