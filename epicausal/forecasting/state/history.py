"""What every forecaster reads: recent levels on the model's scale, and how large a step is in each region."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.forecasting.state.rolling import TINY, approach, push

DEPTH = 124
MEAN_RATE, SIZE_RATE = 0.01, 0.02
LEAP, LEAP_STEPS = 0.5, 3.0  # on the log scale, a leap exceeds LEAP + LEAP_STEPS x the median step + the last step
LOWEST_SCREENED = 2.5  # about 11 cases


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
    held: Floats  # the part of the newest value that is held back as a possible glitch
    mean: Floats
    size: Floats  # the unit that makes regions comparable: 1 on the log scale, and otherwise the usual step

    @classmethod
    def empty(cls, regions: int, log: bool, week: int) -> History:
        levels, steps = np.zeros((2, DEPTH, regions))
        count, gap, held, mean = np.zeros((4, regions))
        return cls(log, week, levels, steps, count, gap, np.zeros(regions, bool), held, mean, np.ones(regions))

    def append(self, level: Floats, expected: Floats) -> None:
        """Add a row. `fresh` marks the regions whose newest step joins two observed values."""
        seen = ~np.isnan(level)
        first = seen & (self.count == 0)
        if first.any():
            self.levels[:, first] = level[first]
        if self.log and self.week == 1:
            level = self._screened(level, expected)
        self.fresh = seen & (self.gap == 0) & ~first
        self.count += seen
        self.gap = np.where(seen, 0.0, self.gap + 1)
        push(self.levels, np.where(seen, level, expected))
        push(self.steps, self.levels[0] - self.levels[1])
        self.mean = approach(self.mean, level, self.count, MEAN_RATE / self.week)
        if not self.log:
            step = np.where(seen, np.abs(self.steps[0]), np.nan)
            self.size = np.maximum(approach(self.size, step, self.count - 1, SIZE_RATE), TINY)

    def _screened(self, level: Floats, expected: Floats) -> Floats:
        """`level` with a leap held back for a week. If the next value confirms it, it is put back."""
        surprise = level - expected
        if not ((np.abs(surprise) > LEAP).any() or self.held.any()):
            return level
        pending = self.held != 0
        confirmed = surprise * self.held > self.held**2 / 2
        # A report that was late arrives with the next one, so the two are averaged.
        averaged = np.logaddexp(level, self.levels[0] + self.held, where=~np.isnan(level), out=level.copy()) - np.log(2)
        late = (self.held < 0) & (np.abs(averaged - expected) < surprise)
        self.levels[0] += self.held * confirmed
        self.steps[0] += self.held * confirmed
        limit = LEAP + LEAP_STEPS * np.sort(np.abs(self.steps[:9]), axis=0)[4] + np.abs(self.steps[0])
        suspect = (
            (np.abs(surprise) > limit) & ~pending & (self.count >= 9) & (self.gap == 0) & (expected > LOWEST_SCREENED)
        )
        self.held = np.where(suspect, surprise - limit**2 / np.where(suspect, surprise, 1.0), 0.0)
        return np.where(late, averaged, level - self.held)
