"""Every variable at every lag, as regressors.

Arrays over rows are (period, column, region), and zero where a row is absent. Cause number `lag * variables + i` is
variable i at that lag.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epicausal.arrays import Floats, Mask
from epicausal.fit.rows import complete_rows
from epicausal.fit.svar.intercepts import FixedEffects, SplineIntercept

# So many numbers (128 kB) stay in the processor's cache. It changes no result.
BLOCK_CELLS = 16_000


@dataclass(frozen=True)
class Lagged:
    values: Floats  # (region, time, variable), NaN where missing
    lags: int
    intercept_terms: int = field(default=1, kw_only=True)  # of the spline that is one series' intercept

    @property
    def variables(self) -> int:
        return int(self.values.shape[2])

    @property
    def periods(self) -> int:
        """Those that are fitted. The first `lags` times are history."""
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
        """(period, region): the rows that have every variable at every lag."""
        return np.ascontiguousarray(complete_rows(self.values, self.lags).T)

    @cached_property
    def rows(self) -> Floats:
        """(period,): how many are present."""
        return np.asarray(self.present.sum(axis=1), dtype=float)

    @cached_property
    def intercepts(self) -> FixedEffects | SplineIntercept:
        return FixedEffects(self.present) if self.is_panel else SplineIntercept(self.present, self.intercept_terms)

    @property
    def free_rows(self) -> float:
        """Rows left once the intercepts are fitted."""
        return float(self.rows.sum() - self.intercepts.count)

    @cached_property
    def causes(self) -> Floats:
        """(period, cause, region), in standard deviations and centred."""
        if not (self.is_panel and self.present.all()):
            return self.intercepts.centre(self.with_history(self.values / self.unit))
        # Every lag of a balanced panel has the same period means, so the lags can share one copy of the data.
        return _lags_of((self.values - self.values.mean(axis=0)) / self.unit, self.lags)

    @cached_property
    def products(self) -> Floats:
        """(period, cause, cause)."""
        return products_of(self.causes)

    def with_history(self, values: Floats) -> Floats:
        """(region, time, column) to (period, (1 + lags) * column, region)."""
        known = np.where(np.isfinite(values), values, 0.0)
        return np.multiply(_lags_of(known, self.lags), self.present[:, None], order="C")


def products_of(columns: Floats) -> Floats:
    """(period, column, column): each period's cross-products."""
    return columns @ columns.mT


def period_blocks(rows: Floats) -> list[slice]:
    """Runs of the periods of `rows`, for passes that would otherwise wait on memory."""
    step = max(BLOCK_CELLS // max(rows[0].size, 1), 1)
    return [slice(start, start + step) for start in range(0, len(rows), step)]


def _lags_of(values: Floats, lags: int) -> Floats:
    """A read-only view. With the newest time stored first, a period's lags follow it in memory."""
    regions, _, columns = values.shape
    newest_first = np.ascontiguousarray(values.transpose(1, 2, 0)[::-1]).reshape(-1, regions)
    return sliding_window_view(newest_first, (1 + lags) * columns, axis=0)[::-columns].mT
