"""One robust autoregression for all regions, fitted directly for each horizon."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.members.member import Lesson
from epicausal.forecasting.state.history import DEPTH, History
from epicausal.forecasting.state.rolling import push, ridge

FORGET = 0.995
SEASON_LAGS = np.array([52, 50, 54, 104])
SEASON_MEANS = np.array([[1, 0, 0], [0, 0.5, 0], [0, 0.5, 0], [0, 0, 1]])
SEASONAL_TERMS = 3
SOLVE_SLOWER_EVERY = 160  # periods, since one more row comes to matter less
CLIP = 1.25
ROUGH = 0.4


def region_weights(history: History, noise: Floats) -> Floats:
    """Weights (regions,) whose product with a quantity is its precise mean over regions, in units of `size`."""
    size = history.size
    weight = ((history.gap == 0) & (history.count > 1)) / (noise / size + (0.2 if history.log else 1.0)) ** 2
    return weight / (weight.sum() or 1.0) / size


def recent_terms(history: History, noise: Floats, weight: Floats) -> Floats:
    """The predictors (terms, regions) that serve every horizon, in the order of `priors`."""
    steps, levels, size, lags = history.steps, history.levels, history.size, _lags(history.week)
    limit = CLIP * (noise + np.sort(np.abs(steps[:5]), axis=0)[2])
    own = np.minimum(np.maximum(steps[:lags], -limit), limit)
    excess = steps[:2] - own[:2]
    rough = noise / (noise + ROUGH * size)
    common = own @ weight
    common = common[:4] if history.week == 1 else common[:14].reshape(2, -1).sum(1)
    height = levels[0] - history.mean
    common_height = height @ weight * size
    single = [
        np.maximum(excess[0], 0),
        rough * (levels[1:4].sum(0) / 3 - levels[0]),
        height - common_height,
        common_height,
    ]
    return np.concatenate([own, np.minimum(excess, 0), rough * own[:2], common[:, None] * size, single])


def seasonal_terms(history: History, weight: Floats, horizon: int) -> Floats:
    """The common change over the same weeks of earlier years (2, horizon, SEASONAL_TERMS).

    The first part is for the forecasts now due, and the second for those made now. The terms are last year's change,
    the mean of those two weeks earlier and later, and the year before's. Each is zero where the data do not reach.
    """
    if history.week > 1:
        return np.zeros((2, horizon, SEASONAL_TERMS))
    starts, ends = _seasonal_rows(horizon)
    common = history.levels @ weight
    return ((common[ends] - common[starts]) * (starts < history.count.max() - 1)) @ SEASON_MEANS


@cache
def _seasonal_rows(horizon: int) -> tuple[Ints, Ints]:
    """How many rows ago each earlier change starts and ends. Both are 0 for one that is not in the origin's memory."""
    ahead = np.arange(1, horizon + 1)[:, None]
    origins = np.array([ahead, 0 * ahead])
    starts = origins + SEASON_LAGS
    kept = (starts < DEPTH) & (starts - ahead > origins)
    return starts * kept, (starts - ahead) * kept


@cache
def priors(horizon: int, week: int, log: bool) -> tuple[Floats, Floats]:
    """The penalty (terms,) and the prior mean (horizon, terms) of the coefficients.

    Weekly counts start from what several diseases share: growth fades by 30% a week, noise is undone, and a high level
    slows growth. Other data start from no change.
    """
    ahead = np.arange(1, horizon + 1)
    reach, flat, none = (1 - 0.7**ahead) / 0.3, np.ones(horizon), np.zeros(horizon)
    if week == 1:
        own = [(15 * lag, share * reach) for lag, share in enumerate([0.2, 0.15, 0.07, 0, 0, 0], start=1)]
        common = [(30 * lag, share * reach) for lag, share in enumerate([0.3, 0.06, 0, 0], start=1)]
    else:
        own, common = [(10, none)] * _lags(week), [(30, none), (60, none)]
    terms = [
        *own,
        *[(50, -0.2 * flat), (50, none)],  # falls beyond the clip
        *[(30, -0.2 * flat), (30, none)],  # steps in noisy regions
        *common,
        (50, none),  # a rise beyond the clip
        (30, 0.5 * flat),  # a noisy dip
        *[(100, -0.04 * np.minimum(ahead, 8)), (100, -0.015 * np.minimum(ahead, 8))],  # own and common height
        *[(100, none)] * SEASONAL_TERMS,
    ]
    penalty, mean = (np.array(each, dtype=float) for each in zip(*terms, strict=True))
    return penalty, mean.T * (log and week == 1)


def _lags(week: int) -> int:
    return 6 if week == 1 else 15


@dataclass
class Pooled:
    """It is favoured on weekly counts, since it has a prior for them."""

    name: ClassVar[str] = "autoregression"
    prior: ClassVar[tuple[float, float]] = (7.0, 1.0)

    gram: Floats  # (horizon, terms + 1, terms + 1), the change first
    waiting: Floats  # (horizon, recent terms, regions) the predictors of the last origins, newest first
    coefficients: Floats  # (horizon, terms)
    step: int = 0

    @classmethod
    def empty(cls, regions: int, horizon: int, week: int) -> Pooled:
        width = len(priors(horizon, week, True)[0])
        gram, waiting = np.zeros((horizon, width + 1, width + 1)), np.zeros((horizon, width - SEASONAL_TERMS, regions))
        return cls(gram, waiting, np.zeros((horizon, width)))

    def update(self, lesson: Lesson) -> Floats:
        """Learn the changes that ended in the newest row, with Huber's weights, and forecast from that row."""
        history, noise = lesson.history, lesson.noise
        precision = np.fmax(1 / (lesson.spread * np.maximum(lesson.misses, lesson.spread / 2)), 0.0)
        horizon, size, weight = len(self.gram), history.size, region_weights(history, noise)
        change = history.levels[0] - history.levels[1 : horizon + 1]
        season_then, season_now = seasonal_terms(history, weight, horizon)
        rows = np.concatenate([change[:, None], self.waiting, season_then[:, :, None] * size], axis=1)
        # Regions move together, so n of them count as the square root of n.
        share = np.maximum((precision > 0).sum(1, keepdims=True), 1) ** -0.5 / history.week
        rows *= np.sqrt(precision * share)[:, None]
        self.gram *= FORGET ** (1 / history.week if history.log else 0.2)
        self.gram += rows @ rows.swapaxes(1, 2)

        push(self.waiting, recent_terms(history, noise, weight))
        if self.step % min(1 + self.step // SOLVE_SLOWER_EVERY, 8) == 0:
            self.coefficients = ridge(self.gram, *priors(horizon, history.week, history.log))
        self.step += 1
        season = np.vecdot(self.coefficients[:, -SEASONAL_TERMS:], season_now)
        return self.coefficients[:, :-SEASONAL_TERMS] @ self.waiting[0] + season[:, None] * size
