"""Files of earlier formats, brought up to the present one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from epicausal.forecasting import total
from epicausal.forecasting.growth import current_growth
from epicausal.forecasting.scale import scale_of
from epicausal.results.forecast_arrays import TOTAL, growth_table, summed, table_group
from epicausal.results.storage import Stored


def estimate_of_version_1(details: Mapping[str, Any]) -> dict[str, Any]:
    """Its graphs have one driver, which closes 11% of its gap each period. Its summaries lack the newer figures."""
    figures = details["figures"]
    wear = {"kind": "wear", "treatment": figures["treatment"], "number": np.log(0.5) / np.log(0.89)}
    unknown = dict.fromkeys(("per", "withheld", "growth", "reproduction", "reporting_delay", "generation_time"))
    acts_on = "growth" if figures["scale"] == "log" and figures["lags"] else "level"
    return {
        **details,
        "drivers": [wear],
        "figures": {
            **figures,
            **unknown,
            "overall": None,
            "level": None,
            "held": [],
            "signals": [],
            "acts_on": acts_on,
        },
    }


def migrated_forecast(stored: Stored) -> Stored:
    """With the growth of its history, and a total under the correlation that is assumed where none is measured."""
    if "pace" in stored.groups:
        return stored
    details, history, quantiles = stored.details, stored.groups["history"], stored.groups["forecast"]["value"]
    values, week = history["observed"].to_numpy().T, 7 if details["period"] == "day" else 1
    scale = scale_of(values, details["scale"])
    counted = "--per" not in details.get("command", "")
    parts = total.parts(values) & quantiles.notnull().all(["horizon", "quantile"]).to_numpy() & counted
    correlations = np.full(quantiles.sizes["horizon"], total.PRIOR_CORRELATION)

    def growth(values: np.ndarray, regions: np.ndarray) -> xr.Dataset:
        found = current_growth(values, np.zeros_like(values), scale, week)
        table = growth_table(found, regions, history["time"].to_numpy()[-1], scale.log, None, 7)
        return table_group(table)

    groups = {
        "history": history.assign(in_total=("region", parts)),
        "completed": quantiles.isel(horizon=slice(0)).to_dataset(),
        "sums": summed(quantiles, parts, correlations, scale.log).to_dataset(),
        "pace": growth(values, history["region"].to_numpy()),
        "total_pace": growth(total.sum_over_gaps(values[:, parts]), np.array([TOTAL])),
    }
    member = "adaptive" if details["options"]["method"] == "combined" else "modeplait"
    added = {"latest": "as reported", "incomplete": 0, "members": {member: 1.0}, "correlations": correlations.tolist()}
    added |= {"indicators": [], "labels": {}, "generation_time": None, "upper": None}
    return replace(stored, groups={**stored.groups, **groups}, details={**added, **details})
