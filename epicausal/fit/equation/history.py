"""What a series' own past says of its next change, as matrices that act on its earlier changes."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import toeplitz

from epicausal.arrays import Floats
from epicausal.fit.equation.bands import Banded
from epicausal.model.series.steps import like, rate_of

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
    _filters: dict[np.dtype, Banded] = field(default_factory=dict)

    @cached_property
    def priors(self) -> Floats:
        """(weight,) standard deviations."""
        return np.repeat([STEADY, CHANGING], [len(self.predictors), len(self.waves) * len(self.varying)])

    def filters(self, change: Floats) -> Banded:
        """(predictor, earlier row, row): the predictors as they act on a (series, row) `change`."""
        if change.dtype not in self._filters:
            self._filters[change.dtype] = Banded(like(self.predictors.swapaxes(1, 2), change))
        return self._filters[change.dtype]

    def matrix(self, weights: Floats) -> Floats:
        """(row, row): the prediction, from the changes."""
        steady, changing = np.split(weights, [len(self.predictors)])
        by_row = np.tile(steady, (self.predictors.shape[1], 1))
        by_row[:, self.varying] += self.waves.T @ changing.reshape(-1, len(self.varying))
        return (by_row[:, None] @ self.predictors.swapaxes(0, 1))[:, 0]


@lru_cache(maxsize=4)
def history(rows: int, lags: int, swings: int) -> History:
    """The last `lags` changes; their means over ever longer spans; and the level against its own mean and start."""
    predictors, means = _predictors(rows, lags), len(HALF_LIVES) + 2
    waves = np.cos(np.pi * np.arange(1, swings + 1)[:, None] * np.linspace(0, 1, rows))
    varying, noisy = [lags, lags + 1, lags + 2, lags + means], [*range(min(lags, 2)), lags, lags + 1]
    return History(predictors, varying, waves, noisy)


@lru_cache(maxsize=2)
def _predictors(rows: int, lags: int) -> Floats:
    age, row = np.arange(rows), np.arange(rows)[:, None]
    short, middle, long = (rate * (1 - rate) ** age for rate in map(rate_of, HALF_LIVES))
    twice = np.convolve(middle, middle)[:rows]
    weights = [*np.eye(lags, rows), short, middle, twice, np.convolve(twice, middle)[:rows], long]
    # The level against its mean is divided by 5, about the root of the rows in a study, to be of the others' size.
    whole = [(age < row) * age / np.maximum(row, 1) / 5, (age < row) / (row + 6)]
    return np.array([*(toeplitz(np.append(0, like(each, each)[:-1]), np.zeros(rows)) for each in weights), *whole])
