"""Removing region and week effects from many columns at once, exactly, also in unbalanced panels."""

import numpy as np

from epicausal.arrays import Floats


def absorb(columns: Floats, loading: Floats, week_effects: bool = True) -> Floats:
    """Project (region effect + week effect) * `loading` out of (column, region, period) `columns`, in place.

    `loading` is (region, period): the square root of each row's weight, and zero where a row is absent.
    """
    if week_effects and columns.shape[1] < columns.shape[2]:
        # The system below is as large as the last axis, so put the shorter one there.
        absorb(columns.transpose(0, 2, 1), loading.T)
        return columns
    weight = loading**2
    region_share = _reciprocal(weight.sum(axis=1))
    region_sums = np.einsum("krt,rt->kr", columns, loading)
    weeks = np.zeros((len(columns), columns.shape[2]))
    if week_effects:
        shares, week_size = weight * region_share[:, None], weight.sum(axis=0)
        sizes, axes = np.linalg.eigh(np.diag(week_size) - weight.T @ shares)
        sums = np.einsum("krt,rt->kt", columns, loading) - region_sums @ shares
        weeks = (sums @ axes * _reciprocal(np.where(sizes > 1e-11 * week_size.max(), sizes, 0))) @ axes.T
    regions = (region_sums - weeks @ weight.T) * region_share
    for column, region, week in zip(columns, regions, weeks, strict=True):
        column -= (region[:, None] + week) * loading
    return columns


def within(values: Floats) -> Floats:
    """What is left of (region, period) `values` after region and week effects. Missing values give zero."""
    return absorb(np.nan_to_num(values - np.nanmean(values))[None], np.isfinite(values).astype(float))[0]


def _reciprocal(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
