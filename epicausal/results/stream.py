"""Forecasts and flags, one period at a time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from epicausal.arrays import Floats
from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike
from epicausal.forecasting import tables
from epicausal.forecasting.quantiles import LEVELS, MEDIAN
from epicausal.forecasting.series import middle_of_week
from epicausal.forecasting.state import snapshot
from epicausal.forecasting.state.monitor import Monitor, Settings
from epicausal.results import storage

STEPS = {"week": 1, "day": 7}


@dataclass(frozen=True)
class Shift:
    """A flag. `time` and `onset` count updates from 0, and growth is per week."""

    region: str
    time: int
    onset: int
    growth_before: float
    growth_after: float


@dataclass(frozen=True)
class Outlook:
    """What one update gives. `quantiles` is (region, horizon, level), and NaN for a region with no recent value."""

    quantiles: Floats
    shifts: list[Shift]
    regime: int

    levels = LEVELS

    @property
    def median(self) -> Floats:
        return self.quantiles[..., MEDIAN]


class Stream:
    """A forecaster that takes one row at a time, in constant time and memory.

    Args:
        regions: Their names, or their number.
        horizon: How many periods ahead.
        method: `combined`, or `modeplait` alone.
        scale: `log`, `linear` or `auto`, as in `forecast`.
        step: The length of a period: `week` or `day`.
        start: The date of the first week, which lets the forecast use the season.

    Example:
        >>> stream = ec.Stream(["north", "south"], horizon=2)
    """

    def __init__(
        self,
        regions: int | Iterable[str],
        *,
        horizon: int = 4,
        method: str = "combined",
        scale: str = "auto",
        step: str = "week",
        start: Any = None,
    ) -> None:
        names = [regions] if isinstance(regions, str) else regions if isinstance(regions, Iterable) else range(regions)
        self.regions = [str(name) for name in names]
        if not self.regions or len(set(self.regions)) < len(self.regions):
            raise EpicausalError("A stream needs at least one region, and each name only once.")
        if step not in STEPS:
            raise unknown_name("step", step, STEPS)
        first_day = np.nan
        if start is not None:
            if pd.isna(date := pd.to_datetime(str(start), errors="coerce", format="ISO8601")):
                raise EpicausalError(f"The start must be a date such as 2024-01-06, not {start}.")
            first_day = middle_of_week(date.to_datetime64(), None)
        self._monitor = Monitor.empty(len(self.regions), Settings(horizon, method, scale, STEPS[step]), first_day)

    def update(self, x: ArrayLike | Mapping[str, float] | pd.Series) -> Outlook:
        """Take the next period's values, and forecast from them.

        Args:
            x: One value for each region, in their order or by name. NaN, or a name left out, is missing.

        Example:
            >>> stream.update({"north": 120, "south": 45}).median.shape
            (2, 2)
        """
        flags = self._monitor.update(self._row(x))
        monitor = self._monitor
        shifts = [Shift(self.regions[flag.region], *flag[1:]) for flag in flags]
        return Outlook(monitor.quantiles().swapaxes(0, 1), shifts, monitor.forecaster.modeplait.current + 1)

    @property
    def regimes(self) -> pd.DataFrame:
        """The stored regimes: phase, periods and mean weekly growth."""
        return tables.regime_table(self._monitor.forecaster)

    @property
    def modes(self) -> pd.DataFrame:
        """Each regime's modes, as doubling or halving times and periods."""
        return tables.mode_table(self._monitor.forecaster, np.array(self.regions))

    @property
    def edges(self) -> pd.DataFrame:
        """Each regime's causal graph."""
        return tables.edge_table(self._monitor.forecaster, np.array(self.regions))

    def save(self, path: PathLike) -> None:
        """Write the stream to a NetCDF file, which `epicausal.load` opens.

        Args:
            path: The file, which is replaced if it exists.

        Example:
            >>> stream.save("stream.nc")
        """
        model, details = stored_monitor(self._monitor)
        storage.write(path, storage.Stored("state", {"model": model}, {**details, "regions": self.regions}))

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Stream:
        monitor = restored_monitor(stored)
        if monitor is None:
            raise EpicausalError(
                "This stream was saved by a release with another model. Feed its rows to a new Stream."
            )
        stream = cls(stored.details["regions"])
        stream._monitor = monitor
        return stream

    def _row(self, x: Any) -> Floats:
        if isinstance(x, Mapping | pd.Series):
            named = {str(name): value for name, value in x.items()}
            if strangers := named.keys() - set(self.regions):
                raise unknown_name("region", min(strangers), self.regions)
            x = [named.get(name) for name in self.regions]
        try:
            return np.array(x, dtype=float).reshape(len(self.regions))
        except (TypeError, ValueError) as error:
            raise EpicausalError(
                f"An update takes one number for each of the stream's regions ({len(self.regions)}). Use NaN for a gap."
            ) from error


def stored_monitor(monitor: Monitor) -> tuple[xr.Dataset, dict[str, Any]]:
    """A monitor's arrays end to end, since HDF5 is slow with many small ones, and its layout and other values."""
    flat = snapshot.flatten(monitor)
    arrays = {name: flat.pop(name) for name in list(flat) if isinstance(flat[name], np.ndarray)}
    layout = [(name, array.dtype.name, array.shape) for name, array in arrays.items()]
    group = xr.Dataset({"arrays": ("place", np.concatenate(list(arrays.values()), axis=None, dtype=float))})
    return group, {"model_version": snapshot.MODEL_VERSION, "model": flat, "layout": layout}


def restored_monitor(stored: storage.Stored) -> Monitor | None:
    """The monitor in a state file, or None if its model is of a later release."""
    if stored.details["model_version"] > snapshot.MODEL_VERSION:
        return None
    layout = stored.details["layout"]
    parts = np.split(stored.groups["model"]["arrays"].to_numpy(), np.cumsum([prod(shape) for *_, shape in layout])[:-1])
    arrays = {name: part.reshape(shape).astype(kind) for (name, kind, shape), part in zip(layout, parts, strict=True)}
    return snapshot.restore(snapshot.migrated({**stored.details["model"], **arrays}))
