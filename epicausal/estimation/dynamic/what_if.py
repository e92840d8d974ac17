"""Counterfactuals: from a user's policy path to a labelled result."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats, Mask
from epicausal.effects.counterfactual import counterfactual
from epicausal.errors import EpicausalError
from epicausal.estimation.labelled import with_limits
from epicausal.fit.graph import DynamicGraph
from epicausal.model.series.steps import filled, shifted, zeroed
from epicausal.model.study import Study
from epicausal.panel.calendar import show
from epicausal.panel.names import require
from epicausal.panel.read import read
from epicausal.panel.request import make_request

# Where no population bounds it, a count over this many times all observed cases is left missing.
ABSURD = 1000.0


def policy_path(panel: xr.Dataset, treatment: str, policy: Any, shift: int, first: int) -> Floats:
    """(region, period). A number holds from period `first` on. Whatever is left open stays as observed."""
    actual = filled(panel[treatment].values)
    path = actual.copy()
    if isinstance(policy, Real) and np.isfinite(float(policy)):
        path[:, first:] = float(policy)
    elif policy is not None:
        given = _as_array(panel, treatment, policy)
        path = np.where(np.isnan(given), actual, given)
    if not isinstance(shift, int | np.integer) or abs(shift) >= path.shape[1]:
        raise EpicausalError(f"The shift must be a whole number of periods, fewer than {path.shape[1]}, not {shift}.")
    return filled(shifted(path, -shift))


def lifted(panel: xr.Dataset, study: Study, graph: DynamicGraph, supported: Mask) -> xr.Dataset:
    """The outcome over the supported periods, with each of the graph's treatments at its lowest value."""
    first, last = np.searchsorted(study.times, graph.times[supported][[0, -1]])
    paths = {name: policy_path(panel, name, float(panel[name].min()), 0, first) for name in graph.raised}
    return what_if(panel, study, graph, supported, paths, (first, last), None)


def position(study: Study, time: Any, name: str) -> int:
    """Which period `time` is."""
    index = pd.Index(study.times)
    found = index.get_indexer([pd.to_datetime(time, errors="coerce") if study.times.dtype.kind == "M" else time])[0]
    if found < 0:
        raise EpicausalError(
            f"The {name} {time} is none of the periods, {show(study.times[0])} to {show(study.times[-1])}."
        )
    return int(found)


def what_if(
    panel: xr.Dataset,
    study: Study,
    graph: DynamicGraph,
    supported: Mask,
    paths: Mapping[str, Floats],
    window: tuple[int, int],
    depletion: float | None,
) -> xr.Dataset:
    """The outcome under the treatments' `paths`, over the periods of `window`, ends included."""
    (first, last), population = window, study.population
    outcome = panel[study.outcome].values[:, : last + 1]
    observed: Floats = np.where(outcome < 0, np.nan, outcome) if study.scale == "log" else outcome
    room: Floats = np.full(len(observed), np.inf)
    if population is not None:
        room = np.fmax(np.nan_to_num(population, nan=np.inf), np.nansum(observed, axis=1))
        room -= np.nansum(observed[:, : study.delay], axis=1)
    found = counterfactual(study, graph, supported, paths, last, room, depletion)

    total = np.nansum(observed, axis=0)
    limit = ABSURD * total.sum() + room[np.isfinite(room)].sum() if study.scale == "log" else np.inf

    def sane(values: Floats) -> Floats:
        return np.where(values > limit, np.nan, values)

    known = np.isfinite(observed).any(axis=0)
    changes = [zeroed(path - filled(study.columns[name])).any(axis=0) for name, path in paths.items()]
    differs = np.any(changes, axis=0)[: max(last + 1 - study.delay, 0)]
    highest = np.nansum(panel[study.outcome].values, axis=0).max()
    beyond = np.flatnonzero(total + found.by_period[0] > highest)
    leaves = "period " * (study.times.dtype.kind != "M") + show(study.times[beyond.min(initial=last)])
    variables = {
        "observed": (("region", "time"), observed),
        "observed_total": ("time", np.where(known, total, np.nan)),
        **with_limits("counterfactual", ("region", "time"), sane(observed + found.cells)),
        **with_limits("counterfactual_total", ("time",), sane(np.where(known, total + found.by_period, np.nan))),
        **with_limits("averted_by_region", ("region",), sane(found.by_region)),
        **with_limits("averted", (), sane(found.total)),
        "bounded": ("region", found.bounded),
    }
    cautions = {
        f"The path rises above anything in the data from {leaves} on, so it is an extrapolation.": len(beyond) > 0,
        f"The path reaches the population of {found.bounded.sum()} of {len(observed)} regions, and stops there.": (
            found.bounded.any()
        ),
        "The policy goes outside its observed range.": any(
            np.nanmin(path) < np.nanmin(study.columns[name]) or np.nanmax(path) > np.nanmax(study.columns[name])
            for name, path in paths.items()
        ),
        "The policy differs in periods that the data do not support, where the effect comes from nearby periods.": (
            (differs & ~np.isin(study.times, graph.times[supported])[: len(differs)]).any()
        ),
    }
    attrs = {"cautions": "\n".join(caution for caution, applies in cautions.items() if applies)}
    whole = xr.Dataset(variables, coords={"region": study.regions, "time": study.times[: last + 1]}, attrs=attrs)
    return whole.isel(time=slice(first, None))


def _as_array(panel: xr.Dataset, treatment: str, policy: Any) -> Floats:
    like = panel[treatment]
    if isinstance(policy, str):
        policy = panel[require(policy, map(str, panel.data_vars))]
    elif isinstance(policy, pd.DataFrame | xr.Dataset):
        other = read([policy], make_request({"averaged": [treatment]}))
        policy = other[require(treatment, map(str, other.data_vars))]
    elif isinstance(policy, pd.Series):
        policy = xr.DataArray(policy.to_numpy(), coords={"time": policy.index.to_numpy()})
    try:
        if isinstance(policy, xr.DataArray):
            if "region" in policy.coords:
                policy = policy.assign_coords(region=policy["region"].astype(str))
            if strangers := [
                label for dim in policy.indexes for label in policy.indexes[dim].difference(like.indexes[dim])
            ]:
                raise ValueError(f"{strangers[0]} is not in the panel")
            policy = policy.reindex_like(like).broadcast_like(like).transpose(*like.dims)
        values = np.broadcast_to(np.asarray(policy, dtype=float), like.shape)
        if np.isinf(values).any() or np.isnan(values).all():
            raise ValueError("it is infinite or empty")
    except (KeyError, TypeError, ValueError) as error:
        raise EpicausalError(
            f"The policy does not fit the panel of {like.shape[0]} regions x {like.shape[1]} periods ({error}). "
            "Give a number, a column's name, a long table, or an array over time or over (region, time)."
        ) from error
    return values
