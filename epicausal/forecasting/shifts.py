"""Shifts in each region's growth: a bend in the line through its recent weekly levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.scale import Scale
from epicausal.forecasting.state.rolling import TINY, approach
from epicausal.numerics.glitches import glitches

WEEKS = 14
SPANS = np.arange(2, 7)  # weeks since the bend
WEEKS_BEFORE = 4
# A bend must remove this many noise variances more than a line does, than one bad week does, and than a jump does.
THRESHOLD, GLITCH_MARGIN, JUMP_MARGIN = 9.0, np.where(SPANS == 2, 8.0, 2.0), -4.0
DAILY_EXTRA = 2.0
SMALLEST_CHANGE = 0.1
GLITCH = 3.5  # in noise standard deviations
NOISE_RATE = 1 / 30

_TIME = -np.arange(WEEKS, dtype=float)
_BENDS = np.maximum(_TIME + SPANS[:, None], 0)
_SHAPES = np.vstack([_BENDS, _BENDS > 0])
_SHAPE_SQUARES, _ONES = _SHAPES**2, np.ones(WEEKS)


class Flag(NamedTuple):
    """`step` and `onset` count rows from 0. Growth is per week, on the model's scale."""

    region: int
    step: int
    onset: int
    growth_before: float
    growth_after: float


class Completeness(NamedTuple):
    """How far the newest row may yet be revised. An `incomplete` one can show only that a rise has quickened."""

    variance: Floats | float  # on the model's scale
    incomplete: bool


COMPLETE = Completeness(0.0, False)


def flag_array(flags: Sequence[Flag]) -> Floats:
    """The flags as (flags, fields)."""
    return np.fromiter(chain.from_iterable(flags), float).reshape(-1, len(Flag._fields))


@dataclass(frozen=True)
class Bends:
    """How much of the residual sum of squares about a line each explanation removes. Arrays end in (regions,)."""

    count: Floats  # weeks used
    after: Floats  # (spans, regions) those of them after the bend
    total: Floats
    bend: Floats  # (spans, regions), and likewise the two slopes
    before: Floats
    change: Floats
    glitch: Floats  # the best single week
    jump: Floats  # the best lasting step in level


def fit_bends(levels: Floats, used: Floats) -> Bends:
    """Least squares on `levels` (WEEKS, regions), newest first, in the weeks where `used` is 1. Others must be 0."""
    count = np.maximum(_ONES @ used, 1.0)
    time = (_TIME[:, None] - _TIME @ used / count) * used
    time_squares = time * time
    spread = np.maximum(_ONES @ time_squares, 0.5)
    centred = levels - _ONES @ levels / count * used
    slope = _ONES @ (centred * time) / spread
    residual = centred - slope * time
    squares, along, sums = residual * residual, _SHAPES @ time, _SHAPES @ used
    norm = np.maximum(_SHAPE_SQUARES @ used - sums * sums / count - along * along / spread, 1e-6)
    size = _SHAPES @ residual / norm
    gain, spans = size * size * norm, len(SPANS)
    glitch = (squares / np.maximum(1 - 1 / count - time_squares / spread, 1e-6)).max(0)
    before = slope - along[:spans] * size[:spans] / spread
    return Bends(count, sums[spans:], _ONES @ squares, gain[:spans], before, size[:spans], glitch, gain[spans:].max(0))


def _detrended(levels: Floats) -> Floats:
    """`levels` (WEEKS, regions) less their median growth, which would hide a glitch from a running median."""
    steps = levels[:-1] - levels[1:]
    return levels - _TIME[:, None] * np.sort(np.where(np.isnan(steps), 0.0, steps), axis=0)[len(steps) // 2]


@dataclass
class ShiftDetector:
    """Arrays are (regions,)."""

    roughness: Floats  # the usual size of a second difference of weekly levels
    count: Floats  # second differences seen
    age: Floats  # periods since the last bend

    @classmethod
    def empty(cls, regions: int) -> ShiftDetector:
        return cls(np.zeros(regions), np.zeros(regions), np.full(regions, 1e9))

    def update(
        self, recent: Floats, scale: Scale, week: int, step: int, completeness: Completeness = COMPLETE
    ) -> list[Flag]:
        """The flags that the newest of the `recent` values (rows, regions) raises."""
        if week > 1:
            totals = scale.usable(recent[: WEEKS * week]).reshape(WEEKS, week, -1).sum(1)
            recent = totals if scale.log else totals / week
        levels = scale.forward(recent[:WEEKS])
        self.age += 1
        noise = self._noise(levels, week)
        usual = np.fmin(levels[0], np.fmax(levels[2], levels[4]))
        floor = scale.counting_noise(usual) if scale.log else 1e-9 * np.abs(usual) + TINY
        used = ~np.isnan(levels) & (-week * _TIME[:, None] <= self.age)
        used &= ~glitches(_detrended(levels).T, lambda _: GLITCH * np.maximum(noise, floor)[:, None]).T
        fit = fit_bends(np.where(used, levels, 0.0), used.astype(float))

        gains = fit.bend * ((fit.after <= fit.count - WEEKS_BEFORE) & (used[0] & used[1]))
        # The noise variance pools the region's earlier weeks with this window's, by their degrees of freedom.
        earlier = np.minimum(self.count / (2 * week), 0.5 / NOISE_RATE)
        freedom = earlier + np.maximum(fit.count - 3, 1.0)
        variance = (
            np.maximum((earlier * noise**2 + fit.total - gains.max(0)) / freedom, floor**2) + completeness.variance
        )
        threshold = (THRESHOLD + DAILY_EXTRA * (week > 1)) * (1 + 4 / freedom)
        rival = np.maximum(threshold * variance, fit.jump + JUMP_MARGIN * variance)
        gains *= gains > np.maximum(rival, fit.glitch + GLITCH_MARGIN[:, None] * variance)
        if completeness.incomplete:
            gains *= (fit.change > 0) & (fit.before + fit.change > 0)
        return self._flags(fit, gains, scale.log, week, step) if gains.any() else []

    def _flags(self, fit: Bends, gains: Floats, log: bool, week: int, step: int) -> list[Flag]:
        """Flag each region's best bend among those with a gain, and start its window there."""
        regions = np.flatnonzero(gains.any(0))
        best = gains[:, regions].argmax(0)
        if log:
            large = np.abs(fit.change[best, regions]) >= SMALLEST_CHANGE
            regions, best = regions[large], best[large]
        self.age[regions] = SPANS[best] * week
        before = fit.before[best, regions]
        onsets, after = step + 1 - SPANS[best] * week, before + fit.change[best, regions]
        return list(map(Flag, regions.tolist(), repeat(step), onsets.tolist(), before.tolist(), after.tolist()))

    def _noise(self, levels: Floats, week: int) -> Floats:
        """Update and return the standard deviation of reporting noise. A glitch moves it only a little."""
        size = np.abs(levels[0] - 2 * levels[1] + levels[2])
        self.count += ~np.isnan(size)
        settled = (self.count > 4 * week) & (self.roughness > 0)
        size = np.where(settled, np.minimum(size, 3.5 * self.roughness), size)
        self.roughness = approach(self.roughness, size, self.count, NOISE_RATE / week)
        return self.roughness * np.sqrt(np.pi / 12)
