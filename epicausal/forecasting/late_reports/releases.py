"""What was known of each recent period as time went by: the reporting triangle."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicausal.arrays import Floats
from epicausal.forecasting.series import Series

# By the rows in a week: how many periods are remembered, and for how many each is followed.
PERIODS, LAGS = {1: 80, 7: 140}, {1: 13, 7: 43}


@dataclass(frozen=True)
class Triangle:
    """`values` is (periods, lags, regions) for the last periods of a series, with NaN where there was no release.

    Lag 0 is a period's first report. `age` is the lag that the last period has reached.
    """

    values: Floats
    age: int = 0

    @classmethod
    def of(cls, series: Series, releases: Mapping[pd.Timestamp, Series] | None = None, age: int = 0) -> Triangle:
        """From `series`, as it now stands, and its `releases` by day.

        Of several releases in a period, the one that is at the same point of it as the newest is used.
        """
        times = series.times[-PERIODS[series.week] :]
        values = np.full((len(times), LAGS[series.week], len(series.regions)), np.nan)
        known = {0: series}
        if releases and len(times) > 1 and times.dtype.kind == "M":
            step = (times[-1] - times[0]) / (len(times) - 1)
            back = {day: float((max(releases) - day).to_timedelta64() / step) for day in releases}
            nearest_last = sorted(back, key=lambda day: -abs(back[day] - round(back[day])))
            known = {round(back[day]): releases[day] for day in nearest_last} | known
            age = max(ago - round((times[-1] - each.times[-1]) / step) for ago, each in known.items())
        for ago, release in known.items():
            lags = np.arange(len(times))[::-1] + age - ago
            if (kept := (lags >= 0) & (lags < values.shape[1])).any():
                values[kept, lags[kept]] = release.on(times[kept], series.regions)
        return cls(values, age)

    @property
    def revisable(self) -> bool:
        """Whether any period was seen more than once."""
        return bool((np.isfinite(self.values).sum(1) > 1).any())

    def after(self, earlier: Triangle, old: Series, new: Series) -> Triangle:
        """This triangle of `new`, with its gaps filled from the `earlier` one of `old`."""
        rows = pd.Index(new.times[-len(self.values) :]).get_indexer(old.times[-len(earlier.values) :])
        columns = pd.Index(new.regions).get_indexer(old.regions)
        before = np.full_like(self.values, np.nan)
        before[np.ix_(rows[rows >= 0], np.arange(before.shape[1]), columns)] = earlier.values[rows >= 0]
        return Triangle(np.where(np.isnan(self.values), before, self.values), self.age)
