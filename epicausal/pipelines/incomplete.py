"""Leaving out of an estimate the last periods, whose counts are still being reported."""

import json
from typing import Any

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel.calendar import show
from epicausal.panel.log import counted, noted, source_notes
from epicausal.panel.names import require
from epicausal.panel.request import make_request
from epicausal.pipelines.data import Data


def complete_part(
    panel: xr.Dataset,
    outcome: str,
    data: Data,
    incomplete: int | None,
    group: dict[str, str] | None = None,
    **options: Any,
) -> xr.Dataset:
    """`panel`, read from `data` or a `group` of its rows with `options`, up to the outcome's last complete period.

    `incomplete` is the user's word on how many are not. Otherwise the releases tell, if there are any. What is dropped
    of the outcome and the treatments is kept in an attribute, for `with_left_out`.
    """
    outcome = require(outcome, map(str, panel.data_vars))
    filled = np.flatnonzero(panel[outcome].notnull().any("region"))
    if not len(filled):
        return panel
    periods = int(filled[-1]) + 1
    if incomplete is None:
        where = {**make_request(options).where, **(group or {})}
        count = _still_reported(panel, outcome, data, options | {"where": where})
    elif isinstance(incomplete, int | np.integer) and 0 <= incomplete < periods:
        count = int(incomplete)
    else:
        raise EpicausalError(
            f"--incomplete must be a whole number of periods, fewer than the data's {periods}, not {incomplete}."
        )
    if not count:
        return panel
    note = (
        f"Left out {counted(count, panel.attrs['period'])} from {show(panel['time'].values[periods - count])} on, in "
        f"which '{outcome}' is still being reported{', as its releases show' * (incomplete is None)}."
    )
    names = [outcome, *(require(name, map(str, panel.data_vars)) for name in options.get("averaged", ()))]
    tail = panel[names].isel(time=slice(periods - count, periods)).transpose("region", "time")
    kept: dict[str, Any] = {"time": tail["time"].values.astype(str).tolist(), "region": tail["region"].values.tolist()}
    kept["values"] = {name: tail[name].values.tolist() for name in names}
    return noted(panel.isel(time=slice(periods - count)), note).assign_attrs(left_out=json.dumps(kept))


def with_left_out(panel: xr.Dataset) -> tuple[xr.Dataset, int]:
    """An estimate's panel with the periods that `complete_part` dropped, as they were reported, and their number."""
    if "left_out" not in panel.attrs:
        return panel, 0
    kept = json.loads(panel.attrs["left_out"])
    coords = {"region": kept["region"], "time": np.array(kept["time"]).astype(panel["time"].dtype)}
    whole = panel.reindex(time=np.concatenate([panel["time"], coords["time"]]))
    for name in kept["values"].keys() & whole.data_vars.keys():
        tail = xr.DataArray(kept["values"][name], coords, tuple(coords)).reindex_like(whole[name])
        whole[name] = whole[name].fillna(tail)
    return whole, len(coords["time"])


def _still_reported(panel: xr.Dataset, outcome: str, data: Data, options: dict[str, Any]) -> int:
    """The data are read a second time only if the log says that they hold releases."""
    if not any("several releases" in note for note in source_notes(panel)):
        return 0
    from epicausal.pipelines.forecast_data import incomplete_periods

    return incomplete_periods(panel, outcome, data, **options)
