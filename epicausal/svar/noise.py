"""The noise in an epidemic's growth, and the filter that whitens it.

Growth in log counts has three kinds of noise: lasting shocks to transmission (AR(1)), passing ones, and the difference
of two periods' reporting errors. After quasi-differencing, the covariance has two bands, so LAPACK whitens every region
and column in one call (Ansley 1979). A gap starts the series afresh.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpbtrf, dtbtrs

from epicausal.arrays import Floats, Mask


@dataclass(frozen=True)
class Noise:
    """Variances relative to that of the lasting shocks. The default is white noise."""

    persistence: float = 0.0
    passing: float = 0.0
    reporting: float = 0.0
    sampling: float = 0.0  # multiplies a count's own sampling variance


@dataclass(frozen=True)
class Filter:
    """Turns noise into independent errors of equal variance, using only the past."""

    present: Mask  # (region, period)
    carry: Floats  # (region, period) the weight of the period before, in quasi-differences
    factor: Floats | None  # LAPACK's lower band Cholesky factor over all rows, or None for white noise

    @property
    def precision(self) -> Floats:
        """One over each row's standard deviation given its past, and zero where it is absent."""
        return self.present / (1.0 if self.factor is None else self.factor[0].reshape(self.present.shape))

    def whiten(self, columns: Floats) -> Floats:
        """Filter (column, region, period) `columns`, which are zero where absent, and overwrite them."""
        if self.factor is None:
            return columns
        flat, carry = columns.reshape(len(columns), -1), self.carry.ravel()[1:]
        for column in flat:
            column[1:] -= carry * column[:-1]
        solved, _ = dtbtrs(self.factor, flat.T, uplo="L", overwrite_b=True)
        return solved.T.reshape(columns.shape)

    @cached_property
    def level(self) -> Floats:
        """The whitened constant, through which a region effect acts."""
        return self.whiten(self.present[None].astype(float))[0]

    @cached_property
    def level_weights(self) -> Floats:
        """The inverse covariance times a constant: each row's weight in its region effect, up to a factor."""
        if self.factor is None:
            return self.level
        solved, _ = dtbtrs(self.factor, self.level.reshape(-1, 1), uplo="L", trans="T")
        weights = solved.reshape(self.present.shape)
        weights[:, :-1] -= self.carry[:, 1:] * weights[:, 1:]
        return weights


def make_filter(noise: Noise, present: Mask, sampling: Floats) -> Filter:
    """`sampling` is (region, 1 + period): the counts' sampling variances, from the one before the first growth."""
    linked = np.zeros(present.shape)
    if noise == Noise():
        return Filter(present, linked, None)
    linked[:, 1:] = present[:, 1:] & present[:, :-1]
    carry = noise.persistence * linked
    error = noise.reporting + noise.sampling * sampling
    own = (noise.passing + error[:, 1:] + error[:, :-1]).ravel()
    shared = (-error[:, :-1] * linked).ravel()
    weight = carry.ravel()
    bands = np.zeros((3, present.size), order="F")
    bands[0] = 1 - weight**2 + own - 2 * weight * shared
    bands[0, 1:] += weight[1:] ** 2 * own[:-1]
    bands[1, :-1] = shared[1:] - weight[1:] * (own[:-1] - weight[:-1] * shared[:-1])
    bands[2, :-2] = -weight[2:] * shared[1:-1]
    return Filter(present, carry, dpbtrf(bands, lower=True, overwrite_ab=True)[0])
