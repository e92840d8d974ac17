"""Discovered graphs in words, and as a table of edges."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.panel.calendar import show
from epicausal.summaries.discovery import DiscoverySummary

MOST_ROWS = 20


def period_label(time: Any) -> str:
    """`show`, for a time in any container."""
    return show(np.asarray(time).flat[0])


def edge_label(cause: str, effect: str, lag: int, settled: bool) -> str:
    return f"{cause} {'->' if settled else '--'} {effect}" + (f" (lag {lag})" if lag else "")


def edge_table(edges: xr.Dataset) -> pd.DataFrame:
    """One row for each edge that ever appears. Edges between variables come first, the strongest at the top.

    `early` and `late` are the mean weights in the first and the last third of the periods.
    """
    weight, third = edges["weight"], max(edges.sizes["time"] // 3, 1)
    table = xr.Dataset(
        {
            "periods": (weight != 0).sum("time"),
            "early": weight[:third].mean("time"),
            "late": weight[-third:].mean("time"),
            "confidence": edges["confidence"].max("time"),
            "settled": edges["settled"].all("time"),
            "strength": abs(weight).mean("time") * edges["standard"],
        }
    ).to_dataframe(["cause", "effect", "lag"])
    table = table[table["periods"] > 0].reset_index()
    table["own"] = table["cause"] == table["effect"]
    return table.sort_values(["own", "strength"], ascending=[True, False]).drop(columns=["own", "strength"])


def describe(edges: xr.Dataset, summary: DiscoverySummary) -> str:
    table, times = edge_table(edges), edges["time"].values
    where = f"{summary.regions:,} regions" if summary.regions > 1 else "one series"
    smoothness = f"bandwidth {summary.bandwidth:g}" if summary.bandwidth else f"{summary.basis_size} splines"
    lines = [
        f"Graphs of {len(summary.variables)} variables in {where}, for {len(times):,} periods from "
        f"{period_label(times[0])} to {period_label(times[-1])} "
        f"(method {summary.method}, lags {summary.lags}, {smoothness}).",
        "",
        _rows(table, len(times)) if len(table) else "No edge is clear. That does not show that there is none.",
        "",
    ]
    remarks = {
        "logged": "On the log scale: {}.",
        "curved": "On a learned nonlinear scale, with weights as mean slopes in the data's units: {}.",
        "left_out": "Not judged, because they do not vary over time or not differently between regions: {}.",
    }
    lines += [remark.format(", ".join(summary[key])) for key, remark in remarks.items() if summary[key]]
    if summary.nonlinear:
        lines.append("Weights are root mean square slopes, so they have no sign.")
    if not table["settled"].all():
        lines.append("a -- b: the two are linked, but the data do not settle which causes which.")
    lines.append(
        "An edge is causal only if no common cause is missing from the data. "
        "For a policy's effect, use `epicausal estimate`."
    )
    return "\n".join(lines + ([f"Data: {summary.credit}"] if summary.credit else []))


def _rows(table: pd.DataFrame, periods: int) -> str:
    shown = table.head(MOST_ROWS)
    labels = [edge_label(row.cause, row.effect, row.lag, row.settled) for row in shown.itertuples()]
    columns = {
        "periods": [f"{count} of {periods}" for count in shown["periods"]],
        "first third": shown["early"].map("{:.3g}".format).to_numpy(),
        "last third": shown["late"].map("{:.3g}".format).to_numpy(),
        "peak confidence": shown["confidence"].map(lambda value: f"{min(value, 0.99):.2f}").to_numpy(),
    }
    text = pd.DataFrame(columns, index=labels).to_string(col_space=12)
    return text + (f"\n... and {len(table) - MOST_ROWS} more edges." if len(table) > MOST_ROWS else "")
