"""A variable's change from row to row, across gaps."""

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.model.series.grouped import mean_over_regions
from epicausal.model.series.steps import filled, zeroed

# A gap of up to this many rows shares its change evenly. After a longer one, the level may have been redefined.
BRIDGED = 2


def changes(level: Floats, week_effects: bool) -> tuple[Floats, Mask]:
    """Each (region, row) change from the row before, and where it was seen and has a known change before it."""
    change = np.diff(level, prepend=np.nan)
    seen = np.isfinite(change)
    gappy = np.flatnonzero(~seen[:, 1:].all(axis=1))
    if len(gappy):
        common = zeroed(mean_over_regions(change)) * week_effects
        own, known, row = level[gappy] - common.cumsum(), np.isfinite(level[gappy]), np.arange(level.shape[1])
        before = np.maximum.accumulate(np.where(known, row, -len(row)), axis=1)
        after = np.minimum.accumulate(np.where(known, row, 2 * len(row))[:, ::-1], axis=1)[:, ::-1]
        span = after[:, 1:] - before[:, :-1]
        gain = filled(own[:, ::-1])[:, -2::-1] - filled(own)[:, :-1]
        change[gappy, 1:] = np.where(span <= BRIDGED + 1, gain / span + common[1:], np.nan)
    seen[:, 1:] &= np.isfinite(change[:, :-1])
    return change, seen
