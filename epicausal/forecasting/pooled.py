"""One robust autoregression for all regions, fitted directly for each horizon."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.history import DEPTH, History
from epicausal.forecasting.rolling import push, ridge

FORGET = 0.995
YEAR = 52
SEASONAL_TERMS = 3
CLIP = 1.25
ROUGH = 0.4
OWN, COMMON, LEVEL, LEVEL2, SEASON, NOISY, EXC, FAR = 10.0, 10.0, 30.0, 100.0, 50.0, 30.0, 10.0, 300.0
PRIOR, PRIORC, PRIORD, SHARE = 0.2, 0.2, 0.5, 0.5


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
        levels[lags] - levels[2 * lags],
        height - common_height,
        common_height,
    ]
    return np.concatenate([own, np.minimum(excess, 0), rough * own[:2], common[:, None] * size, single])


def seasonal_terms(history: History, weight: Floats, back: Ints) -> Floats:
    """For each horizon's origin, `back` rows ago, the common change over the same weeks of earlier years.

    The terms (horizon, SEASONAL_TERMS) are last year's, the mean of two weeks before and after that, and the year
    before's. Each is zero where the data do not reach.
    """
    if history.week > 1:
        return np.zeros((len(back), SEASONAL_TERMS))
    starts = back[:, None] + np.array([YEAR, YEAR - 2, YEAR + 2, 2 * YEAR])
    ends = starts - np.arange(1, len(back) + 1)[:, None]
    common = history.levels @ weight
    known = (starts < min(history.count.max() - 1, DEPTH)) & (ends > back[:, None])
    last, early, late, old = ((common.take(ends, mode="clip") - common.take(starts, mode="clip")) * known).T
    return np.array([last, (early + late) / 2, old]).T


def priors(horizon: int, week: int, log: bool) -> tuple[Floats, Floats]:
    """The penalty (terms,) and the prior mean (horizon, terms) of the coefficients.

    Before the data speak, weekly growth of counts fades by 30% a week, and a noisy dip is half undone.
    """
    lags, commons = np.arange(1, _lags(week) + 1), np.arange(1, 5 if week == 1 else 3)
    own = OWN * (lags if week == 1 else np.ones(len(lags)))
    penalty = np.concatenate(
        [own, [EXC, EXC, NOISY, NOISY], COMMON * commons, [EXC, NOISY, FAR, LEVEL, LEVEL2], [SEASON] * SEASONAL_TERMS]
    )
    mean = np.zeros((horizon, len(penalty)))
    if log and week == 1:
        reach = (1 - 0.7 ** np.arange(1, horizon + 1)) / 0.3
        mean[:, [0, 1, len(lags) + 4]] = reach[:, None] * [PRIOR, PRIOR / 2, PRIORC]
        mean[:, len(lags) + 5 + len(commons)] = PRIORD
    return penalty.astype(float), mean


def _lags(week: int) -> int:
    return 6 if week == 1 else 15


@dataclass
class Pooled:
    gram: Floats  # (horizon, terms + 1, terms + 1), the change first
    waiting: Floats  # (horizon, recent terms, regions) the predictors of the last origins, newest first

    @classmethod
    def empty(cls, regions: int, horizon: int, week: int) -> "Pooled":
        width = len(priors(horizon, week, True)[0])
        return cls(np.zeros((horizon, width + 1, width + 1)), np.zeros((horizon, width - SEASONAL_TERMS, regions)))

    def update(self, history: History, noise: Floats, precision: Floats) -> Floats:
        """Learn the changes that ended in the newest row, with the weights `precision` (horizon, regions).

        Return the changes (horizon, regions) forecast from that row.
        """
        horizon, size, weight = len(self.gram), history.size, region_weights(history, noise)
        change = history.levels[0] - history.levels[1 : horizon + 1]
        seasonal = seasonal_terms(history, weight, np.arange(1, horizon + 1))[:, :, None] * size
        rows = np.concatenate([change[:, None], self.waiting, seasonal], axis=1)
        # Regions move together, so n of them count as the square root of n.
        share = np.maximum((precision > 0).sum(1, keepdims=True), 1) ** -SHARE / history.week
        rows *= np.sqrt(precision * share)[:, None]
        self.gram *= FORGET ** (1 / history.week if history.log else 0.2)
        self.gram += rows @ rows.swapaxes(1, 2)

        push(self.waiting, recent_terms(history, noise, weight))
        coefficients = ridge(self.gram, *priors(horizon, history.week, history.log))
        season = (coefficients[:, -SEASONAL_TERMS:] * seasonal_terms(history, weight, np.zeros(horizon, int))).sum(1)
        return coefficients[:, :-SEASONAL_TERMS] @ self.waiting[0] + season[:, None] * size
