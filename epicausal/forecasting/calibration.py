"""Quantiles from past errors: a spread for each region and horizon, times the quantiles of error / spread."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from epicausal.arrays import Floats, Mask
from epicausal.forecasting.history import History
from epicausal.forecasting.rolling import TINY, approach, mean_where

LEVELS = np.array([0.01, 0.025, *(np.arange(1, 20) / 20), 0.975, 0.99])
MEDIAN = len(LEVELS) // 2
PRIOR_SHAPE = 1.2 * stdtrit(3, LEVELS)
PRIOR_ERRORS = 30.0
FAST, SLOW, LONG = 0.4, 0.1, 0.05
WF, WS, WL, WC, WN, WM, WK, WT = 0.25, 0.1, 0.15, 0.12, 0.6, 0.15, 0.03, 0.05
SKEW = 0.5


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
    def empty(cls, regions: int, horizon: int, week: int) -> "Calibration":
        fast, slow = np.zeros((2, regions))
        long, count = np.zeros((2, horizon, regions))
        kept = max(100 if week == 1 else 200, 500 // regions)
        return cls(fast, slow, long, count, np.full((horizon, kept, regions), np.nan))

    def learn(self, errors: Floats, spread: Floats, telling: Mask, week: int) -> None:
        """Take the errors (horizon, regions) that fell due, and the spreads that were given for them."""
        root = np.sqrt(np.abs(errors))
        self.count += ~np.isnan(errors)
        pace = week**-0.5
        self.fast = approach(self.fast, root[0], self.count[0], FAST * pace)
        self.slow = approach(self.slow, root[0], self.count[0], SLOW * pace)
        self.long = approach(self.long, root, self.count, LONG * pace)
        self.standard[:, self.position] = np.where(telling, errors / spread, np.nan)
        self.position = (self.position + 1) % self.standard.shape[1]

    def noise(self, history: History, counting: Floats) -> Floats:
        """The usual one-step error (regions,), never zero."""
        return (self.fast**2 + self.slow**2 + counting) / 2 + history.size * (1e-6 + 0.2 / (1 + self.count[0]))

    def spread(self, history: History, counting: Floats, change: Floats) -> Floats:
        """The spread (horizon, regions) of a forecast of `change`."""
        ahead, size, week = np.arange(1, len(change) + 1)[:, None], history.size, history.week
        prior = 0.3 * (ahead / week) ** 0.7 if history.log else size * ahead**0.7
        long = ((self.count * self.long + 2 * np.sqrt(prior)) / (self.count + 2)) ** 2
        common = size * mean_where(long / size, (history.gap == 0) & (history.levels[0] != 0))[:, None]
        moving = np.abs(history.levels[0] - history.levels[2 * week])
        recent = (WF * self.fast**2 + WS * self.slow**2 + WT * moving) * np.sqrt(ahead / week)
        rising = np.maximum(change, 0) if history.log else np.abs(change) / 2
        spread = recent + WL * long + WC * np.sqrt(common * long) + WN * counting + WM * rising + WK * prior
        return spread * (1 + history.gap / ahead) ** 0.75 + TINY

    def shape(self) -> Floats:
        """The quantiles (horizon, levels) of error / spread, about a median of zero.

        Few errors lean on a heavy-tailed prior, and half of their skew is put down to chance.
        """
        ordered = np.sort(self.standard.reshape(len(self.standard), -1), axis=1)
        count = (~np.isnan(ordered)).sum(1, keepdims=True)
        place = np.minimum(LEVELS * count, count - 1).astype(int)
        found = np.where(count > 0, ordered[np.arange(len(ordered))[:, None], place], 0.0)
        found -= found[:, [MEDIAN]]
        found = (1 + SKEW) / 2 * found - (1 - SKEW) / 2 * found[:, ::-1]
        evidence = np.sqrt(count * np.minimum(self.count.max(1, keepdims=True), self.standard.shape[1]))
        return (evidence * found + PRIOR_ERRORS * PRIOR_SHAPE) / (evidence + PRIOR_ERRORS)
