"""A forecast's arrays with their labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats, Mask
from epicausal.forecasting import total
from epicausal.forecasting.growth import Growth
from epicausal.forecasting.quantiles import LEVELS
from epicausal.generation import log_reproduction

TOTAL = "total"
COLUMNS = ["region", "time", "horizon", "quantile", "value"]


def labelled(quantiles: Floats, regions: Sequence[str] | np.ndarray, times: np.ndarray, first: int = 1) -> xr.DataArray:
    """`quantiles` (periods, regions, levels) as (region, horizon, quantile). The last observed period is horizon 0."""
    coords = {"region": regions, "horizon": first + np.arange(len(times)), "quantile": LEVELS}
    array = xr.DataArray(quantiles.swapaxes(0, 1), coords, tuple(coords), name="value")
    return array.assign_coords(time=("horizon", times))


def summed(array: xr.DataArray, parts: Mask, correlations: Floats, positive: bool) -> xr.DataArray:
    """The sum of a labelled `array` over the regions in `parts`. It is missing wherever one of them is."""
    values = array.to_numpy()[parts].swapaxes(0, 1)
    known = ~np.isnan(values).any((1, 2)) & parts.any()
    sums = np.full(values.shape[::2], np.nan)
    if known.any():
        sums[known] = total.total(values[known], correlations[known], positive)
    return array.isel(region=[0]).copy(data=sums[None]).assign_coords(region=[TOTAL])


def long(array: xr.DataArray) -> pd.DataFrame:
    """One row for each value of a labelled `array` that is not missing."""
    return array.to_dataframe().dropna().reset_index()[COLUMNS]


def table_group(table: pd.DataFrame) -> xr.Dataset:
    """As a group of a stored file."""
    return xr.Dataset.from_dataframe(table.rename_axis("row"))


def growth_table(
    growth: Growth, regions: np.ndarray, time: np.generic, log: bool, generation: Sequence[float] | None, days: float
) -> pd.DataFrame:
    """Fastest first. `growth` is over so many `days`, and `doubling` is in such spans: negative for halving."""
    estimate, lower, upper = growth.limits
    doubling = np.log(2) / np.where(log & (estimate != 0), estimate, np.nan)
    columns = {
        "region": regions,
        "time": time,
        "growth": estimate,
        "lower": lower,
        "upper": upper,
        "doubling": doubling,
    }
    if generation:
        names = ("reproduction", "reproduction_lower", "reproduction_upper")
        columns |= zip(names, np.exp(log_reproduction(growth.limits / days, *generation)), strict=True)
    table = pd.DataFrame(columns).dropna(subset="growth").astype({"region": str})
    return table.sort_values("growth", ascending=False, kind="stable", ignore_index=True)
