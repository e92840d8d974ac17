"""What every discovery method is given, and what it returns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epicausal.arrays import Floats, Mask
from epicausal.svar.rows import complete_rows

# The probability that some edge must reach before its lag is worth a period of data.
SURE_LAG = 0.95


@dataclass(frozen=True)
class Problem:
    """In the arrays derived here, cause number `lag * variables + i` is variable i at that lag."""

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
    def is_panel(self) -> bool:
        return len(self.values) > 1

    @cached_property
    def unit(self) -> Floats:
        """(variable,) standard deviations."""
        return np.nanstd(self.values, axis=(0, 1))

    @cached_property
    def present(self) -> Mask:
        """(region, period): the rows that have every variable at every lag. The first `lags` times are history."""
        return complete_rows(self.values, self.lags)

    @cached_property
    def causes(self) -> Floats:
        """(region, period, cause), in standard deviations and centred."""
        return self.centred(self.with_history(self.values / self.unit))

    def with_history(self, values: Floats) -> Floats:
        """(region, time, column) to (region, period, (1 + lags) * column). Rows that are not present are zero."""
        windows = sliding_window_view(np.nan_to_num(values), self.lags + 1, axis=1)
        return windows[..., ::-1].swapaxes(2, 3).reshape(*self.present.shape, -1) * self.present[..., None]

    def centred(self, rows: Floats) -> Floats:
        """`rows` (region, period, column) less each period's mean in a panel, or less a robust mean in one series.

        A weight that moves, times a cause's distance from its centre, is an intercept that moves. Clipping keeps
        that small in the quiet periods of a series that surges.
        """
        present = self.present[..., None]
        if not self.is_panel:
            seen = rows[self.present]
            return rows - present * np.clip(seen, *np.quantile(seen, [0.2, 0.8], axis=0)).mean(axis=0)
        return rows - present * rows.sum(axis=0) / np.maximum(present.sum(axis=0), 1)

    @property
    def comparable(self) -> Mask:
        """(period + 1, 1 + lags, cause, effect): where both ends differ between regions, so an edge can be seen."""
        differs = (np.abs(self.causes).max(axis=0) > 1e-9) | (not self.is_panel)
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

    def with_lags(self, lags: int) -> "Problem":
        return replace(self, allowed=self.allowed[: lags + 1], required=self.required[: lags + 1])

    def fewest_lags(self, support: Floats) -> int:
        """The deepest lag with a required edge, or a sure one. `support` is each edge's probability."""
        return int(
            np.flatnonzero(((support.reshape(self.allowed.shape) > SURE_LAG) | self.required).any(axis=(1, 2))).max(
                initial=0
            )
        )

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
    settings: dict[str, object]  # what was chosen from the data
    curved: tuple[int, ...] = ()  # the variables that were given a nonlinear scale
