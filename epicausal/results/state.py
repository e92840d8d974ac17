"""The file that carries a forecast from one week to the next.

Its `history` group, the values seen so far, and its `reports` group, what each earlier run saw of the last periods,
are enough to rebuild all the rest. The `model` group saves that work, and is used only if it comes from the same model,
options and values.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.files import PathLike
from epicausal.forecasting.late_reports.releases import Triangle
from epicausal.forecasting.prediction import Evidence, Prediction
from epicausal.forecasting.series import Series, updated
from epicausal.forecasting.shifts import Flag, flag_array
from epicausal.forecasting.state import snapshot
from epicausal.forecasting.state.monitor import Settings
from epicausal.forecasting.state.run import Run
from epicausal.results import storage
from epicausal.results.stream import restored_monitor, stored_monitor

_REMEDY = "Use the same data and options as before, or another --state file."


@dataclass(frozen=True)
class State:
    """`run` is there only if it took the values as they are stored, with none completed."""

    evidence: Evidence
    flags: list[Flag]
    run: Run | None

    def resumable(self, series: Series, settings: Settings) -> Run | None:
        """The saved run, if one pass over `series` with `settings` would go through it."""
        old = self.evidence.series
        same = (
            np.array_equal(series.regions, old.regions)
            and np.array_equal(series.times[: len(old.times)], old.times)
            and np.array_equal(series.values[: len(old.times)], old.values, equal_nan=True)
            and np.array_equal(series.first_day, old.first_day, equal_nan=True)
        )
        return self.run if same and self.run and self.run.monitor.settings == settings else None

    def is_restated(self, new: Series) -> bool:
        """Whether `new` reports most of the last saved period again, so that late reports would show."""
        old = self.evidence.series
        return bool(np.isfinite(new.on(old.times[-1:], old.regions)).mean() > 0.5)

    def joined(self, new: Evidence) -> Evidence:
        """The saved values, with those of `new` put in, and the saved runs as earlier releases."""
        old = self.evidence
        _check(old.series, new.series)
        series = updated(old.series, new.series)
        known = {each.outcome: each for each in old.indicators}
        indicators = tuple(updated(known.get(each.outcome, each), each) for each in new.indicators)
        triangle = Triangle.of(series, age=new.triangle.age)
        triangle = triangle.after(new.triangle, new.series, series).after(old.triangle, old.series, series)
        return replace(new, series=series, triangle=triangle, indicators=indicators)


def _check(old: Series, new: Series) -> None:
    if (new.outcome, new.reading) != (old.outcome, old.reading):
        raise EpicausalError(f"The state follows {old.description}, and the data give {new.description}. {_REMEDY}")
    # A few scattered rows do not show the length of their periods. They only have to fall on the state's dates.
    telling = len(new.times) > (1 if {old.period, new.period} == {"day", "week"} else 4)
    if new.times.dtype.kind != old.times.dtype.kind or (telling and new.period != old.period):
        raise EpicausalError(f"The state and the data have different kinds of period. {_REMEDY}")
    if not np.isin(new.regions, old.regions).any():
        raise EpicausalError(f"The state and the data have no region in common. {_REMEDY}")
    whole = new.times[0] <= old.times[0] and np.isfinite(new.values).mean() > 0.5 and len(new.times) > 1
    if whole and new.times[-1] < old.times[-1] and np.isin(old.regions, new.regions).all():
        raise EpicausalError(
            "The data end before the state does, and look like an older copy of its history, which would undo later "
            "corrections. Give the newest data or only the corrected rows, or use another --state file."
        )


def read_state(path: PathLike) -> State | None:
    """The state at `path`, or None if there is no file yet."""
    if not Path(path).expanduser().exists():
        return None
    stored = storage.read(path)
    if stored.kind != "state" or "history" not in stored.groups:
        raise EpicausalError(f"{path} was not written by --state, and would be overwritten. Choose another file.")
    history, details = stored.groups["history"], stored.details
    series = _series(history, details)
    indicators = tuple(
        _series(stored.groups[f"indicator{place}"], each) for place, each in enumerate(details.get("indicators", []))
    )
    reports = stored.groups.get("reports")
    triangle = Triangle.of(series) if reports is None else Triangle(reports["value"].to_numpy(), details["age"])
    flags = [Flag(int(r), int(t), int(onset), *growth) for r, t, onset, *growth in history["flags"].values.tolist()]
    usable = details["model_version"] == snapshot.MODEL_VERSION and details["untouched"]
    monitor = restored_monitor(stored) if usable else None
    run = Run(monitor, list(flags), history["regime"].values.tolist()) if monitor else None
    return State(Evidence(series, triangle, indicators), flags, run)


def write_state(path: PathLike, evidence: Evidence, prediction: Prediction) -> None:
    model, details = stored_monitor(prediction.run.monitor)
    history = _group(evidence.series).assign(
        regime=("time", prediction.regimes), flags=(("flag", "field"), flag_array(prediction.run.flags))
    )
    groups = {
        "history": history.assign_coords(field=list(Flag._fields)),
        "reports": xr.Dataset({"value": (("period", "lag", "region"), evidence.triangle.values)}),
        "model": model,
        **{f"indicator{place}": _group(each) for place, each in enumerate(evidence.indicators)},
    }
    details |= _described(evidence.series) | {"indicators": [_described(each) for each in evidence.indicators]}
    details |= {"age": evidence.triangle.age, "untouched": prediction.completion.untouched}
    storage.write(path, storage.Stored("state", groups, details))


_FIELDS = ("outcome", "period", "reading", "week_date", "upper", "additive")


def _group(series: Series) -> xr.Dataset:
    return xr.Dataset({"observed": (("time", "region"), series.values)}, {"time": series.times})


def _described(series: Series) -> dict[str, object]:
    return {name: getattr(series, name) for name in _FIELDS} | {"regions": series.regions.tolist()}


def _series(group: xr.Dataset, details: Mapping[str, Any]) -> Series:
    """Files of format version 1 lack the later fields, which then take their defaults."""
    arrays: dict[str, Any] = {
        "regions": np.array(details["regions"]),
        "times": group["time"].values,
        "values": group["observed"].values,
    }
    return Series(**{name: details[name] for name in _FIELDS if name in details}, **arrays)
