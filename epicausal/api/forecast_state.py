"""The file that carries a forecast from one week to the next.

Its `history` group, the values seen so far, is enough to rebuild all the rest. The `model` group saves that work,
and is used only if it comes from the same model, options and values.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from epicausal.api import storage
from epicausal.api.stream import restored_monitor, stored_monitor
from epicausal.errors import EpicausalError
from epicausal.files import PathLike
from epicausal.forecasting.monitor import Settings
from epicausal.forecasting.run import Run
from epicausal.forecasting.series import Series, extended
from epicausal.forecasting.shifts import Flag, flag_array


@dataclass(frozen=True)
class State:
    series: Series
    flags: list[Flag]
    run: Run | None

    def resumable(self, series: Series, settings: Settings) -> Run | None:
        """The saved run, if one pass over `series` with `settings` would go through it."""
        old = self.series
        same = (
            np.array_equal(series.regions, old.regions)
            and np.array_equal(series.times[: len(old.times)], old.times)
            and np.array_equal(series.values[: len(old.times)], old.values, equal_nan=True)
        )
        return self.run if same and self.run and self.run.monitor.settings == settings else None

    def joined(self, new: Series) -> Series:
        """`new`, after the saved periods that come before it."""
        old = self.series
        remedy = "Use the same data and options as before, or another --state file."
        if (new.outcome, new.reading) != (old.outcome, old.reading):
            raise EpicausalError(f"The state follows {old.description}, and the data give {new.description}. {remedy}")
        if new.times.dtype.kind != old.times.dtype.kind or (len(new.times) > 1 and new.period != old.period):
            raise EpicausalError(f"The state and the data have different kinds of period. {remedy}")
        if not np.isin(new.regions, old.regions).any():
            raise EpicausalError(f"The state and the data have no region in common. {remedy}")
        if new.times[-1] < old.times[-1]:
            raise EpicausalError(f"The data end before the state does, so its later periods would be lost. {remedy}")
        return new if new.times[0] <= old.times[0] else extended(old, new)


def read_state(path: PathLike) -> State | None:
    """The state at `path`, or None if there is no file yet."""
    if not Path(path).exists():
        return None
    stored = storage.read(path)
    if stored.kind != "state" or "history" not in stored.groups:
        raise EpicausalError(f"{path} was not written by --state, and would be overwritten. Choose another file.")
    history, details = stored.groups["history"], stored.details
    regions, values = np.array(details["regions"]), history["observed"].to_numpy()
    series = Series(details["outcome"], details["period"], regions, history["time"].values, values, details["reading"])
    flags = [Flag(int(r), int(t), int(onset), *growth) for r, t, onset, *growth in history["flags"].values.tolist()]
    monitor = restored_monitor(stored)
    return State(series, flags, Run(monitor, list(flags), history["regime"].values.tolist()) if monitor else None)


def write_state(path: PathLike, series: Series, run: Run) -> None:
    model, details = stored_monitor(run.monitor)
    history = xr.Dataset(
        {
            "observed": (("time", "region"), series.values),
            "regime": ("time", run.regimes),
            "flags": (("flag", "field"), flag_array(run.flags)),
        },
        {"time": series.times, "field": list(Flag._fields)},
    )
    details |= {name: getattr(series, name) for name in ("outcome", "period", "reading")}
    details["regions"] = series.regions.tolist()
    storage.write(path, storage.Stored("state", {"history": history, "model": model}, details))
