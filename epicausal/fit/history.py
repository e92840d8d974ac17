"""What a series' own past says of its next change, as matrices that act on its earlier changes."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import toeplitz

from epicausal.arrays import Floats
from epicausal.model.series import like, rate_of

# Slow cosines in calendar time by which the longer predictors' weights may vary, as they do over a wave.
SWINGS = 4
# The priors' standard deviations: of a weight, and of its change over time or with a series' noise.
STEADY, CHANGING = 1.0, 0.4
# In rows, of the weighted means of earlier changes. The middle one is also taken twice and three times over.
HALF_LIVES = (1.0, 3.0, 10.0)


@dataclass(frozen=True)
class History:
    """Each predictor has a weight. So has each of the `varying` ones times each of the `waves`."""

    predictors: Floats  # (predictor, row, row), strictly lower triangles
    varying: list[int]  # the predictors whose weights vary over time
    waves: Floats  # (wave, row)
    noisy: list[int]  # the predictors whose weights vary with how noisy a series is
    _filters: dict[np.dtype, Floats] = field(default_factory=dict)

    @cached_property
    def priors(self) -> Floats:
        """(weight,) standard deviations."""
        return np.repeat([STEADY, CHANGING], [len(self.predictors), len(self.waves) * len(self.varying)])

    def filters(self, precision: np.dtype) -> Floats:
        """(predictor, earlier row, row): the predictors as they act on a (series, row) array."""
        if precision not in self._filters:
            self._filters[precision] = like(self.predictors.swapaxes(1, 2), np.empty(0, precision))
        return self._filters[precision]

    def matrix(self, weights: Floats) -> Floats:
        """(row, row): the prediction, from the changes."""
        steady, changing = np.split(weights, [len(self.predictors)])
        by_row = np.tile(steady, (self.predictors.shape[1], 1))
        by_row[:, self.varying] += self.waves.T @ changing.reshape(-1, len(self.varying))
        return (by_row[:, None] @ self.predictors.swapaxes(0, 1))[:, 0]


@lru_cache(maxsize=4)
def history(rows: int, lags: int, swings: int) -> History:
    """The last `lags` changes; their means over ever longer spans; and the level against its own mean and start."""
    age, row = np.arange(rows), np.arange(rows)[:, None]

    def mean(half_life: float) -> Floats:
        rate = rate_of(half_life)
        return toeplitz(rate * (1 - rate) ** age, np.zeros(rows))

    back, earlier, (short, middle, long) = np.eye(rows, k=-1), age < row, map(mean, HALF_LIVES)
    means = [back @ each for each in (short, middle, middle @ middle, middle @ middle @ middle, long)]
    # The level against its mean is divided by 5, about the root of the rows in a study, to be of the others' size.
    whole = [earlier * age / np.maximum(row, 1) / 5, earlier / (row + 6)]
    predictors = np.array([*(np.eye(rows, k=-lag) for lag in range(1, lags + 1)), *means, *whole])
    return History(
        predictors=predictors,
        varying=[lags, lags + 1, lags + 2, lags + len(means)],
        waves=np.cos(np.pi * np.arange(1, swings + 1)[:, None] * np.linspace(0, 1, rows)),
        noisy=[*range(min(lags, 2)), lags, lags + 1],
    )
