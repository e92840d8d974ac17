"""Effects as labelled arrays."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats
from epicausal.effects.projection import AHEAD, project
from epicausal.effects.response import COMPONENTS, Response
from epicausal.fit.graph import DynamicGraph
from epicausal.model.study import Study
from epicausal.reporting.units import LIMITS


def with_limits(name: str, dims: tuple[str, ...], values: Floats | tuple[Floats, ...]) -> dict[str, Any]:
    """`name`, `name_lower` and `name_upper` as Dataset variables."""
    return {name + limit: (dims, each) for limit, each in zip(LIMITS, values, strict=True)}


def response_dataset(study: Study, graph: DynamicGraph, response: Response) -> xr.Dataset:
    dims, steps = ("time", "horizon"), response.values.estimate.shape[-1]
    variables: dict[str, Any] = {}
    for index, component in enumerate(COMPONENTS):
        variables |= with_limits(component, dims, response.values[index].interval())
    lower, upper = np.stack([response.values[0, :, step].band() for step in range(steps)], axis=-1)
    variables |= {"band_lower": (dims, lower), "band_upper": (dims, upper), "supported": ("time", response.supported)}
    return xr.Dataset(variables, coords={"time": graph.times, "horizon": study.delay + np.arange(steps)})


def projection_dataset(study: Study, graph: DynamicGraph, response: Response, period: str) -> xr.Dataset:
    last = graph.times[response.starts[-1]]
    times = last + np.arange(1, AHEAD + 1) * (study.times[1] - study.times[0])
    if times.dtype.kind == "M" and (months := {"month": 1, "quarter": 3, "year": 12}.get(period)):
        steps = [pd.DateOffset(months=months * (ahead + 1)) for ahead in range(AHEAD)]
        times = np.array([pd.Timestamp(last) + step for step in steps], times.dtype)
    label = {"kind": "projection: the recent trend carried forward, not an estimate"}
    return xr.Dataset(with_limits("total", ("time",), project(response)), coords={"time": times}, attrs=label)


def effects_frame(response: xr.Dataset) -> pd.DataFrame:
    """The long table of `effects.csv`."""
    index = pd.MultiIndex.from_product(
        [response["time"].values, response["horizon"].values, COMPONENTS], names=["time", "horizon", "component"]
    )
    columns = {
        column: np.stack([response[component + limit].values for component in COMPONENTS], axis=-1).ravel()
        for column, limit in zip(("estimate", "lower", "upper"), LIMITS, strict=True)
    }
    return pd.DataFrame(columns, index=index).reset_index()
