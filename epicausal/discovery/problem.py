"""What every discovery method is given, and what it returns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.fit.svar.lagged import Lagged


@dataclass(frozen=True)
class Problem(Lagged):
    """The data, and what is known of the graph."""

    allowed: Mask  # (1 + lags, cause, effect)
    required: Mask  # likewise
    equal_variances: bool = False  # whether the noise variances, in the data's units, are known to be equal

    @property
    def comparable(self) -> Mask:
        """(period + 1, 1 + lags, cause, effect): where both ends differ between regions, so an edge can be seen."""
        differs = (np.einsum("tvv->tv", self.products) > 1e-18 * len(self.values)) | (not self.is_panel)
        differs = np.vstack([differs, differs[-1]]).reshape(-1, 1 + self.lags, self.variables)
        return differs[..., None] & differs[:, :1, None]

    @property
    def reversible(self) -> Mask:
        """(cause, effect): the same-period edges whose direction the constraints leave open."""
        return self.allowed[0].T & ~self.required[0]

    def with_lags(self, lags: int) -> Problem:
        if lags == self.lags:
            return self
        return replace(self, lags=lags, allowed=self.allowed[: lags + 1], required=self.required[: lags + 1])

    def in_units(self, weights: Floats) -> Floats:
        """Standardised (period, cause, effect) to (period, 1 + lags, cause, effect) in the data's units."""
        return weights.reshape(-1, *self.allowed.shape) * self.unit / self.unit[:, None]


@dataclass(frozen=True)
class Found:
    """Arrays are (period + 1, 1 + lags, cause, effect), in the data's units. The last period is a prediction."""

    weights: Floats  # zero where there is no edge
    errors: Floats  # their standard errors
    confidence: Floats  # from 0 to 1
    settled: Mask  # False for a same-period edge that the data would allow to be reversed
    settings: dict[str, Any]  # what was chosen from the data
    curved: tuple[int, ...] = ()  # the variables that were given a nonlinear scale
    cut_short: bool = False  # whether the search stopped before it had tested every direction
