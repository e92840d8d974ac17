"""The scale on which an outcome is modelled."""

import numpy as np

from epicausal.arrays import Floats

# Counts may hold this share of negative corrections.
CORRECTIONS = 0.05


def looks_like_counts(values: Floats) -> bool:
    """Whole numbers, or values that are skewed to the right and span more than a factor of ten."""
    seen = values[np.isfinite(values)]
    kept = seen[seen >= 0]
    positive = kept[kept > 0]
    if positive.size == 0 or seen.size - kept.size > max(CORRECTIONS * seen.size, 1):
        return False
    if are_whole(kept):
        return True
    centred = kept - kept.mean()
    skew = np.mean(centred**3) / max(np.mean(centred**2) ** 1.5, 1e-300)
    # Negative values are corrections only where they stand apart; the tail of a bell curve does not.
    near_zero = np.median(positive) / 10
    stray = np.count_nonzero((seen < 0) & (seen > -near_zero))
    crosses_zero = stray > 2 and stray > np.count_nonzero(kept < near_zero) / 3
    return bool(skew > 0.5 and positive.max() > 10 * positive.min() and not crosses_zero)


def are_whole(values: Floats) -> bool:
    seen = values[np.isfinite(values)]
    return bool(np.all(seen == np.round(seen)))


def one_case(values: Floats) -> float:
    """The size of one case: 1 for counts, and the smallest positive value for rates."""
    return 1.0 if are_whole(values) else float(values[values > 0].min(initial=np.inf))


def to_log(values: Floats) -> Floats:
    """The log of the values plus half a case. Zeros stay data, and negative corrections become missing."""
    return np.log(np.where(values >= 0, values, np.nan) + one_case(values) / 2)
