"""What every discovery method is given, and what it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.discovery.fixed_effects import FixedEffects
from epicausal.fit.rows import complete_rows


@dataclass(frozen=True)
class Problem:
    """In the arrays derived here, cause number `lag * variables + i` is variable i at that lag.

    Arrays over rows are in Fortran order, so that one column's regions in one period lie together in memory.
    """

    values: Floats  # (region, time, variable), NaN where missing
    allowed: Mask  # (1 + lags, cause, effect)
    required: Mask  # likewise
    equal_variances: bool = False  # whether the noise variances, in the data's units, are known to be equal
    intercept_terms: int = 1  # of the spline that is one series' intercept

    @property
    def lags(self) -> int:
        return len(self.allowed) - 1

    @property
    def variables(self) -> int:
        return int(self.values.shape[2])

    @property
    def periods(self) -> int:
        """Those that are fitted."""
        return int(self.values.shape[1]) - self.lags

    @property
    def is_panel(self) -> bool:
        return len(self.values) > 1

    @cached_property
    def unit(self) -> Floats:
        """(variable,) standard deviations."""
        return np.array([each[np.isfinite(each)].std() for each in np.moveaxis(self.values, 2, 0)])

    @cached_property
    def present(self) -> Mask:
        """(region, period): the rows that have every variable at every lag. The first `lags` times are history."""
        return np.asfortranarray(complete_rows(self.values, self.lags))

    @cached_property
    def fixed_effects(self) -> FixedEffects:
        return FixedEffects(self.present)

    @cached_property
    def causes(self) -> Floats:
        """(region, period, cause), in standard deviations and centred."""
        return self.centre(self.with_history(self.values / self.unit))

    def of_causes(self, chosen: list[int]) -> Floats:
        """A copy of the `chosen` causes, in the same memory order."""
        return self.causes.T[chosen].T

    @cached_property
    def cause_squares(self) -> Floats:
        """(period, cause): the sums over regions of the causes' squares."""
        return np.vecdot(self.causes.T, self.causes.T).T

    def with_history(self, values: Floats) -> Floats:
        """(region, time, column) to (region, period, (1 + lags) * column). Rows that are not present are zero."""
        series, periods = np.array(values.T, order="C"), self.periods
        series[~np.isfinite(series)] = 0
        rows = np.empty((1 + self.lags, len(series), *self.present.T.shape))
        for lag, part in enumerate(rows):
            np.multiply(series[:, self.lags - lag :][:, :periods], self.present.T, out=part)
        return rows.reshape(-1, *self.present.T.shape).T

    def centre(self, rows: Floats) -> Floats:
        """Take from `rows` (region, period, column), in place, each period's mean, or a robust mean in one series.

        A weight that moves, times a cause's distance from its centre, is an intercept that moves. Clipping keeps
        that small in the quiet periods of a series that surges.
        """
        if self.is_panel:
            means = rows.sum(axis=0) / np.maximum(self.present.sum(axis=0), 1)[:, None]
        else:
            seen = rows[self.present]
            means = np.clip(seen, *np.quantile(seen, [0.2, 0.8], axis=0)).mean(axis=0)
        rows -= np.asfortranarray(means)
        rows *= self.present[..., None]
        return rows

    @property
    def comparable(self) -> Mask:
        """(period + 1, 1 + lags, cause, effect): where both ends differ between regions, so an edge can be seen."""
        differs = (np.maximum(self.causes.max(axis=0), -self.causes.min(axis=0)) > 1e-9) | (not self.is_panel)
        differs = np.vstack([differs, differs[-1]]).reshape(-1, 1 + self.lags, self.variables)
        return differs[..., None] & differs[:, :1, None]

    @property
    def reversible(self) -> Mask:
        """(cause, effect): the same-period edges whose direction the constraints leave open."""
        return self.allowed[0].T & ~self.required[0]

    def directed(self, edges: Mask, settled: Mask) -> Mask:
        """False at the `edges` (period, 1 + lags, cause, effect) that are same-period and not `settled`."""
        loose = np.zeros_like(edges)
        loose[:, 0] = edges[:, 0] & ~settled
        return ~loose

    def with_lags(self, lags: int) -> Problem:
        if lags == self.lags:
            return self
        return replace(self, allowed=self.allowed[: lags + 1], required=self.required[: lags + 1])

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
