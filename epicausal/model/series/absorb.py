"""Removing region and week effects from many columns at once, also in unbalanced panels."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from epicausal.arrays import Floats
from epicausal.model.series.steps import zeroed

# Week effects are solved to this share of a column's size. It must exceed the rounding error of the sums.
TOLERANCE = 1e-11


def fixed_effects(region_sums: Floats, week_sums: Floats | None, weight: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Each column's (column, region) and (column, period) effects, by least squares with (region, period) `weight`.

    The sums are the columns' weighted sums, and `size` their weighted sums of squares. With no `week_sums`, week
    effects are zero. Conjugate gradients keep the work in proportion to the rows.
    """
    region_share = _reciprocal(weight.sum(axis=1))
    weeks = np.zeros((len(size), weight.shape[1]))
    if week_sums is not None:
        by_week = weight.sum(axis=0)
        scale, unit = np.sqrt(_reciprocal(by_week)), np.sqrt(size)[:, None]

        def normal(effects: Floats) -> Floats:
            through_regions = (effects.reshape(weeks.shape) * scale @ weight.T * region_share) @ weight
            return effects - (through_regions * scale).ravel()

        sums = week_sums - region_sums * region_share @ weight
        # They total zero but for rounding, and no effects could fit what is left of that total.
        sums -= sums.sum(axis=1, keepdims=True) * by_week / (by_week.sum() or 1.0)
        sums *= scale * _reciprocal(unit)
        system = LinearOperator((weeks.size,) * 2, normal, dtype=float)
        found, _ = cg(system, sums.ravel(), rtol=0, atol=TOLERANCE * np.sqrt(len(size)), maxiter=100 * len(scale))
        weeks = found.reshape(weeks.shape) * scale * unit
    return (region_sums - weeks @ weight.T) * region_share, weeks


def absorb(columns: Floats, loading: Floats, week_effects: bool = True) -> Floats:
    """Project (region effect + week effect) * `loading` out of (column, region, period) `columns`, in place.

    `loading` is (region, period): the square root of each row's weight, and zero where a row is absent.
    """
    week_sums = np.einsum("krt,rt->kt", columns, loading) if week_effects else None
    size = np.einsum("krt,krt->k", columns, columns)
    regions, weeks = fixed_effects(np.einsum("krt,rt->kr", columns, loading), week_sums, loading**2, size)
    for column, region, week in zip(columns, regions, weeks, strict=True):
        column -= (region[:, None] + week) * loading
    return columns


def within(values: Floats) -> Floats:
    """What is left of (region, period) `values` after region and week effects. Missing values give zero."""
    seen = np.isfinite(values)
    if seen.all():
        left = values - values.mean(axis=1, keepdims=True)
        return left - left.mean(axis=0)
    return absorb(zeroed(values - values.flat[seen.argmax()])[None], seen.astype(float))[0]


def _reciprocal(values: Floats) -> Floats:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)
