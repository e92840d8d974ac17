"""Quantiles from past errors: a spread for each region and horizon, times the quantiles of error / spread."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from epicausal.arrays import Floats, Mask
from epicausal.forecasting.quantiles import LEVELS, MEDIAN
from epicausal.forecasting.state.history import History
from epicausal.forecasting.state.rolling import TINY, approach

SIDES, ABOVE_MEDIAN = np.array([[-1.0], [1.0]]), (LEVELS > 0.5).astype(int)
PRIOR_SHAPE = 1.2 * stdtrit(3, LEVELS)
PRIOR_ERRORS = 60.0
FAST, SLOW, LONG = 0.4, 0.1, 0.05  # rates of forgetting
TILT = 0.35
RECENT = 60  # origins
FAR = 30.0  # the largest error that is kept, in spreads
# The next season holds surprises that the past errors do not, so the outer quantiles are widened by up to a tenth.
WIDENING = 1 + 0.1 * (2 * LEVELS - 1) ** 2


@dataclass
class Calibration:
    """The running means are of the square roots of absolute errors, so that one glitch does not dominate them."""

    fast: Floats  # (regions,) one step ahead, with a short memory
    slow: Floats  # (regions,) the same with a longer one
    long: Floats  # (horizon, regions)
    count: Floats  # (horizon, regions) errors seen
    standard: Floats  # (horizon, kept origins, regions) a ring of error / spread
    position: int = 0

    @classmethod
    def empty(cls, regions: int, horizon: int, week: int) -> Calibration:
        fast, slow = np.zeros((2, regions))
        long, count = np.zeros((2, horizon, regions))
        kept = max(100 if week == 1 else 200, 500 // regions)
        return cls(fast, slow, long, count, np.full((horizon, kept, regions), np.nan))

    def learn(self, errors: Floats, spreads: Floats, telling: Mask, week: int) -> None:
        """Take the errors (horizon, regions) that fell due, and the spreads that were given for them."""
        root = np.sqrt(np.abs(errors))
        self.count += ~np.isnan(errors)
        pace = week**-0.5
        self.fast = approach(self.fast, root[0], self.count[0], FAST * pace)
        self.slow = approach(self.slow, root[0], self.count[0], SLOW * pace)
        self.long = approach(self.long, root, self.count, LONG * pace)
        standard = errors / np.where(errors < 0, spreads[:, 0], spreads[:, 1])
        self.standard[:, self.position] = np.where(telling, np.minimum(np.maximum(standard, -FAR), FAR), np.nan)
        vars(self).pop("_shape", None)
        self.position = (self.position + 1) % self.standard.shape[1]

    def noise(self, history: History, counting: Floats) -> Floats:
        """The usual one-step error (regions,), never zero."""
        return (self.fast**2 + self.slow**2 + counting) / 2 + history.size * (1e-6 + 0.2 / (1 + self.count[0]))

    def spreads(self, history: History, counting: Floats, change: Floats) -> Floats:
        """The spreads (horizon, 2, regions) below and above a forecast of `change`."""
        ahead = np.arange(1, len(change) + 1)[:, None]
        weeks = ahead / history.week
        prior = 0.3 * weeks**0.7 if history.log else history.size * ahead**0.7
        long = ((self.count * self.long + 2 * np.sqrt(prior)) / (self.count + 2)) ** 2
        recent = (0.2 * self.fast**2 + 0.15 * self.slow**2) * weeks**0.3
        moving = np.maximum(change, 0) if history.log else np.abs(change) / 2
        spread = recent + 0.15 * (long + moving) + 0.55 * counting + 0.1 * np.minimum(prior, 4 * long)
        spread = spread[:, None] * (1 + history.gap / ahead[:, None]) ** 0.75 + TINY
        if not history.log:
            return spread
        # Counts that are low for their region surprise upwards, and a value that is held back may yet be true.
        tilt = np.exp(-TILT * SIDES * np.tanh((history.levels[0] - history.mean) / 2))
        return spread * tilt + 0.3 * np.maximum(SIDES * history.held, 0.0)

    def offsets(self, spreads: Floats) -> Floats:
        """The quantiles (horizon, regions, levels) of the error."""
        return spreads.swapaxes(1, 2)[..., ABOVE_MEDIAN] * self._shape[:, None]

    def recent_errors(self) -> Floats:
        """The errors (horizon, origins, regions) in spreads, newest first."""
        return self.standard[:, (self.position - 1 - np.arange(RECENT)) % self.standard.shape[1]]

    @cached_property
    def _shape(self) -> Floats:
        """The quantiles (horizon, levels) of error / spread, about a median of zero.

        Few errors lean on a heavy-tailed prior, and half of their skew is put down to chance.
        """
        ordered = self.standard.reshape(len(self.standard), -1).astype(np.float32)  # which sorts twice as fast
        ordered.sort()
        count = (~np.isnan(ordered)).sum(1, keepdims=True)
        place = np.minimum(LEVELS * count, count - 1).astype(int)
        found = np.where(count > 0, ordered[np.arange(len(ordered))[:, None], place], 0.0).astype(float)
        found -= found[:, [MEDIAN]]
        found = 0.75 * found - 0.25 * found[:, ::-1]
        evidence = np.sqrt(count * np.minimum(self.count.max(1, keepdims=True), self.standard.shape[1]))
        return (evidence * found + PRIOR_ERRORS * PRIOR_SHAPE) / (evidence + PRIOR_ERRORS) * WIDENING
