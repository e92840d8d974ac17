"""Forecasts, flags and backtests in words and plain tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.forecasting.scale import LEVEL_GROWTH
from epicausal.panel.calendar import show
from epicausal.panel.log import counted
from epicausal.reporting.units import number

MOST_ROWS = 15
LIKELY = 0.8


def outlook(quantiles: xr.DataArray, observed: xr.DataArray, period: str) -> pd.DataFrame:
    """The regions that have a forecast, largest first. A direction is given where its chance is at least LIKELY.

    `latest` is the last value, and for daily data the last on the target's weekday.
    """
    final = quantiles.isel(horizon=-1).to_pandas()
    back = -quantiles.sizes["horizon"] % 7 if period == "day" else 0
    latest = observed.to_pandas().T.iloc[::-1].iloc[back :: 7 if period == "day" else 1].bfill().head(1).max()
    sides = [final[round(1 - LIKELY, 2)] > latest, final[LIKELY] < latest]
    table = pd.DataFrame({"latest": latest, "median": final[0.5], "lower": final[0.025], "upper": final[0.975]})
    table["direction"] = np.select(sides, ["likely higher", "likely lower"], "unclear")
    return table.dropna(subset="median").sort_values("median", ascending=False, kind="stable").reset_index()


def outlook_sentences(table: pd.DataFrame, targets: xr.DataArray, details: Mapping[str, Any]) -> list[str]:
    when = f"In {counted(len(targets), details['period'])} ({show(targets.to_numpy()[-1])}), '{details['outcome']}'"
    if len(table) == 1:
        row = table.iloc[0]
        interval = f"{number(row['lower'])} to {number(row['upper'])}"
        return [f"{when} is forecast at {number(row['median'])} (95% interval {interval})."]
    higher, lower = ((table["direction"] == f"likely {side}").sum() for side in ("higher", "lower"))
    if higher == lower == 0:
        return [f"{when} could be higher or lower than now in each of the {len(table):,} regions."]
    return [
        f"{when} is likely to be higher than now in {higher:,} of {len(table):,} regions and lower in {lower:,}. "
        f"In {len(table) - higher - lower:,} the direction is unclear."
    ]


def outlook_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The outlook with its numbers as text."""
    columns = {
        "region": table["region"],
        "latest": table["latest"].map(number),
        "median": table["median"].map(number),
        "95% interval": table["lower"].map(number) + " to " + table["upper"].map(number),
        "direction": table["direction"],
    }
    return pd.DataFrame(columns)


def outlook_table(table: pd.DataFrame) -> str:
    """The largest regions, as aligned text."""
    more = f"\nand {counted(len(table) - MOST_ROWS, 'smaller region')}" if len(table) > MOST_ROWS else ""
    return outlook_columns(table.head(MOST_ROWS)).to_string(index=False) + more


def regime_sentences(regime: pd.Series, labels: xr.DataArray, details: Mapping[str, Any]) -> list[str]:
    """The current `regime`, a row of the regime table, given each period's label. A lone regime needs no words."""
    current = labels.to_numpy() == regime.name
    if current.all():
        return []
    start = np.flatnonzero(~current)[-1] + 1
    seen = "which has been seen before" if current[:start].any() else "which is new"
    pace = f" On average in this regime, the total has been {pace_of(regime['growth'], details)}."
    return [f"Since {show(labels['time'].to_numpy()[start])} the data are in regime {regime.name}, {seen}.{pace}"]


def shift_sentences(shifts: pd.DataFrame, details: Mapping[str, Any]) -> list[str]:
    """A heading, and a sentence for each of the flags with the fastest growth."""
    if shifts.empty:
        return ["No new shift in growth is flagged."]
    shown = shifts.nlargest(MOST_ROWS, "growth_after")
    some = f", of which these {len(shown)} have the fastest growth" if len(shifts) > len(shown) else ""
    lines = [
        f"{region} (flagged {show(time)}): {pace_of(after, details)} from about {show(onset)}. "
        f"Before that, {pace_of(before, details)}."
        for region, time, onset, before, after in zip(*(shown[name].to_numpy() for name in shown), strict=True)
    ]
    return [f"{counted(len(shifts), 'new shift')} in growth{some}:", *lines]


def pace_of(growth: float, details: Mapping[str, Any]) -> str:
    """Weekly `growth` on the model's scale, as a percentage with its doubling or halving time, or in units."""
    unit = "week" if details["period"] == "day" else details["period"]
    verb = "rising" if growth > 0 else "falling"
    if details["scale"] != "log":
        return f"{verb} by {number(abs(growth))} a {unit}"
    if abs(growth) < LEVEL_GROWTH:
        return "about level"
    time = f"{'doubling' if growth > 0 else 'halving'} in {np.log(2) / abs(growth):.1f} {unit}s"
    return f"{verb} {abs(np.expm1(growth)):.0%} a {unit} ({time})"


def backtest_sentences(summary: Mapping[str, Any]) -> list[str]:
    method, scores = next(iter(summary["scores"].items()))
    data = "each made from the release of its day" if summary["vintages"] else "made from the data as now revised"
    sentences = [
        f"Scored {counted(summary['forecasts'], 'forecast')} from {counted(summary['origins'], 'origin')}, {data}."
    ]
    if "relative_wis" in scores:
        logs = f" ({scores['relative_wis_log']:.2f} on the log scale)" if "relative_wis_log" in scores else ""
        sentences.append(
            f"The WIS of {method} is {scores['relative_wis']:.2f} times persistence's{logs}. Lower is better."
        )
    return [*sentences, f"Its 95% intervals held {scores['coverage_95']:.1%} of the outcomes."]


def score_table(table: pd.DataFrame) -> str:
    return table.dropna(axis="columns", how="all").to_string(index=False, float_format=number)
