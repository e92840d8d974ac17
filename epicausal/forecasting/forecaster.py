"""The forecast that is learnt from the series itself: its members' points, their combination, and its quantiles."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.forecasting.calibration import Calibration
from epicausal.forecasting.members.member import Lesson, Member
from epicausal.forecasting.members.modeplait.model import ModePlait
from epicausal.forecasting.members.modeplait.regime import Regime
from epicausal.forecasting.members.pooled import Pooled
from epicausal.forecasting.members.trend import Persistence, Trend
from epicausal.forecasting.scale import Scale, softened
from epicausal.forecasting.state.history import History

MEMBERS = 4
CENTRE, BELOW, ABOVE = range(MEMBERS, MEMBERS + 3)
LOSS_RATE = 0.02
OWN_SHARE = 0.3
FEWEST_VALUES = 4
LONGEST_GAP = 8  # weeks
PEAK_WEEKS = 13
ROOM, SOFT = 1.1, 0.6  # on the log scale, where upper quantiles start to be compressed, and how gently
RISE, FASTEST = 0.3, 1.5  # weekly log growth: always allowed, and the most that is carried forward


@dataclass
class Forecaster:
    scale: Scale
    combined: bool
    history: History
    modeplait: ModePlait
    pooled: Pooled
    calibration: Calibration
    issued: Floats  # (origins, horizon, members + 3, regions) a ring of the members' levels, CENTRE, and the spreads
    losses: Floats  # (horizon, members, regions) running means of relative absolute errors
    step: int = 0

    @classmethod
    def empty(cls, regions: int, horizon: int, week: int, scale: Scale, combined: bool) -> Forecaster:
        history = History.empty(regions, scale.log, week)
        return cls(
            scale,
            combined,
            history,
            ModePlait.empty(history, horizon),
            Pooled.empty(regions, horizon, week),
            Calibration.empty(regions, horizon, week),
            np.full((horizon, horizon, ABOVE + 1, regions), np.nan),
            np.ones((horizon, MEMBERS, regions)),
        )

    @property
    def members(self) -> tuple[Member, ...]:
        return (self.modeplait, self.pooled, Trend(), Persistence()) if self.combined else (self.modeplait,)

    def update(self, values: Floats) -> None:
        """Score the forecasts that `values` (regions,) bring due, learn from them, and forecast again."""
        history, horizon = self.history, len(self.issued)
        level = self.scale.forward(values)
        ahead = np.arange(horizon)
        due = self.issued[(self.step - 1 - ahead) % horizon, ahead]
        # A forecast from the first few values is a guess, whose error says little about later ones.
        due = np.where((history.count - ahead[:, None] >= FEWEST_VALUES)[:, None], due, np.nan)
        history.append(level, np.where(np.isnan(due[0, CENTRE]), history.levels[0], due[0, CENTRE]))
        errors = level - due[:, :BELOW]
        # A run of equal values, such as zeros before an outbreak, says nothing about the other regions' errors.
        same = history.levels[1 : horizon + 2] == level
        telling = ~np.isnan(errors[:, CENTRE]) & ~(same[:-1] & same[1:])
        self.calibration.learn(errors[:, CENTRE], due[:, BELOW:], telling, history.week)

        counting = self.scale.counting_noise(history.levels[0])
        noise = self.calibration.noise(history, counting)
        now = self.issued[self.step % horizon]
        now[:, :CENTRE] = history.levels[0]
        misses = np.where(telling[:, None], np.abs(errors[:, :CENTRE]), np.nan)
        spread = np.maximum(due[:, BELOW] + due[:, ABOVE], noise) / 2
        for place, member in enumerate(self.members):
            now[:, place] += member.update(Lesson(history, noise, misses[:, place], spread))
        if self.combined:
            self._score(misses, spread, telling)
        if self.scale.log:
            now[:, :CENTRE] = np.minimum(np.maximum(now[:, :CENTRE], 0.0), self._reach()[:, None])
        now[:, CENTRE] = self._combine(now[:, :CENTRE]) if self.combined else now[:, 0]
        change = now[:, CENTRE] - history.levels[0]
        now[:, BELOW:] = self.calibration.spreads(history, counting, change)
        now[..., (history.count < history.week) | (history.gap > LONGEST_GAP * history.week)] = np.nan
        self.step += 1

    def quantiles(self, regions: Ints | slice = slice(None)) -> Floats:
        """The forecast (horizon, regions, levels) in the data's units. A region with no recent value has NaN."""
        now = self.issued[(self.step - 1) % len(self.issued)][..., regions]
        levels = now[:, CENTRE, :, None] + self.calibration.offsets(now[:, BELOW:])
        if self.scale.log:
            # Erratic reports give a wide spread on the log scale, which far above the recent peak means nothing.
            peak = self._peak() + self.history.held.clip(0)
            top = np.maximum(peak[regions], now[:, CENTRE])[..., None] + ROOM
            levels = softened(levels, top, SOFT)
        return self.scale.back(levels)

    def settled_regimes(self) -> list[Regime]:
        return self.modeplait.settled(self.history)

    def _combine(self, members: Floats) -> Floats:
        """The mean of `members` (horizon, members, regions), weighted by the inverse eighth power of recent losses."""
        losses = OWN_SHARE * self.losses + self.losses.sum(2, keepdims=True) * ((1 - OWN_SHARE) / members.shape[2])
        prior = np.array([member.prior[not self.scale.log or self.history.week > 1] for member in self.members])
        weights = prior[:, None] / np.square(np.square(np.square(losses + 1e-12)))
        return (weights * members).sum(1) / weights.sum(1)

    def _score(self, misses: Floats, spread: Floats, telling: Mask) -> None:
        relative = 2 * misses / (misses.sum(1) / MEMBERS + spread)[:, None]
        self.losses += LOSS_RATE * self.history.week**-0.5 * np.where(telling[:, None], relative - self.losses, 0.0)

    def _peak(self) -> Floats:
        return self.history.levels[: PEAK_WEEKS * self.history.week].max(0)

    def _reach(self) -> Floats:
        """The highest level (horizon, regions) to forecast: the recent peak, grown as fast as two weeks have shown."""
        levels, week = self.history.levels, self.history.week
        growth = np.minimum(levels[0] - levels[week], levels[week] - levels[2 * week])
        weeks = np.arange(1, len(self.issued) + 1)[:, None] / week
        return self._peak() + weeks * (np.minimum(np.maximum(growth, 0.0), FASTEST) + RISE)
