"""What every forecaster reads: recent levels on the model's scale, and how large a step is in each region."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.forecasting.rolling import TINY, approach, push

DEPTH = 124
MEAN_RATE = 0.01


@dataclass
class History:
    """Arrays are (regions,), or (DEPTH, regions) with the newest row first.

    A missing value is replaced by its forecast. Before a region's first value, its level is taken as constant.
    """

    log: bool
    week: int
    levels: Floats
    steps: Floats
    count: Floats
    gap: Floats
    fresh: Mask
    mean: Floats
    stride: Floats

    @classmethod
    def empty(cls, regions: int, log: bool, week: int) -> "History":
        levels, steps = np.zeros((2, DEPTH, regions))
        count, gap, mean, stride = np.zeros((4, regions))
        return cls(log, week, levels, steps, count, gap, np.zeros(regions, bool), mean, stride)

    @property
    def size(self) -> Floats:
        """The unit that makes regions comparable: 1 on the log scale, and otherwise the usual step."""
        return np.ones_like(self.stride) if self.log else np.maximum(self.stride, TINY)

    def append(self, level: Floats, expected: Floats) -> None:
        """Add a row. `fresh` marks the regions whose newest step joins two observed values."""
        seen = ~np.isnan(level)
        first = seen & (self.count == 0)
        if first.any():
            self.levels[:, first] = level[first]
        self.fresh = seen & (self.gap == 0) & ~first
        self.count += seen
        self.gap = np.where(seen, 0.0, self.gap + 1)
        push(self.levels, np.where(seen, level, expected))
        push(self.steps, self.levels[0] - self.levels[1])
        self.mean = approach(self.mean, level, self.count, MEAN_RATE / self.week)
        self.stride = approach(self.stride, np.where(seen, np.abs(self.steps[0]), np.nan), self.count - 1, 0.02)
