"""One outcome of a panel, as the rows that a Monitor takes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats
from epicausal.errors import EpicausalError
from epicausal.panel.calendar import show

LONGEST_BREAK = 366  # periods between a state's end and the new data


@dataclass(frozen=True)
class Series:
    """`values` is (times, regions). `reading` says what was done to the column, such as differencing."""

    outcome: str
    period: str
    regions: np.ndarray
    times: np.ndarray
    values: Floats
    reading: str

    @classmethod
    def of(cls, panel: xr.Dataset, outcome: str) -> "Series":
        """The periods from the outcome's first value to its last."""
        column = panel[outcome].transpose("time", "region")
        filled = np.flatnonzero(column.notnull().any("region"))
        if not len(filled):
            raise EpicausalError(f"'{outcome}' has no values in the chosen regions and periods. Choose others.")
        kept = slice(filled[0], filled[-1] + 1)
        reading = " as a running total" if "differenced" in column.attrs else ""
        reading += f" per {column.attrs['per']:,g} people" if "per" in column.attrs else ""
        regions, values = panel["region"].to_numpy().astype(str), np.ascontiguousarray(column[kept], dtype=float)
        return cls(outcome, panel.attrs["period"], regions, panel["time"].to_numpy()[kept], values, reading)

    @property
    def week(self) -> int:
        """The rows in a week: 7 for daily data. Any other period is treated as a week."""
        return 7 if self.period == "day" else 1

    @property
    def description(self) -> str:
        return f"'{self.outcome}'{self.reading}"

    def on(self, times: np.ndarray, regions: np.ndarray) -> Floats:
        """The values at other `times` and `regions`, and NaN where there is none."""
        return pd.DataFrame(self.values, self.times, self.regions).reindex(index=times, columns=regions).to_numpy()


def following(times: np.ndarray, count: int) -> np.ndarray:
    """The next `count` times on the grid of at least two `times`: even steps, or calendar months."""
    ahead = np.arange(1, count + 1)
    if times.dtype.kind == "M":
        dates = pd.DatetimeIndex(times)
        months = 12 * (dates[-1].year - dates[-2].year) + dates[-1].month - dates[-2].month
        if dates.is_month_end.all():
            return pd.DatetimeIndex([dates[-1] + pd.offsets.MonthEnd(months * n) for n in ahead]).to_numpy(times.dtype)
        if (dates.day == dates[0].day).all():
            return pd.DatetimeIndex([dates[-1] + pd.DateOffset(months=months * n) for n in ahead]).to_numpy(times.dtype)
    return times[-1] + ahead * (times[-1] - times[-2])


def extended(old: Series, new: Series) -> Series:
    """`old` until `new` starts, and `new` from then on. Periods between the two are missing."""
    grid = np.concatenate([old.times, following(old.times, len(new.times) + LONGEST_BREAK)])
    if not np.isin(new.times, grid).all():
        raise EpicausalError(
            f"The data's periods, from {show(new.times[0])}, do not continue the state's, which end at "
            f"{show(old.times[-1])}. Give periods dated in the same way, or use another --state file."
        )
    times, regions = grid[grid <= new.times[-1]], np.union1d(old.regions, new.regions)
    values = np.where((times < new.times[0])[:, None], old.on(times, regions), new.on(times, regions))
    return replace(old, regions=regions, times=times, values=np.ascontiguousarray(values))
