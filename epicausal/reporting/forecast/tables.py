"""Forecasts and backtests as plain tables."""

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.panel.log import counted
from epicausal.reporting.forecast.sentences import MOST_ROWS, growth_unit, signed
from epicausal.reporting.units import number
from epicausal.summaries.forecast import ForecastDetails

LIKELY = 0.8


def outlook(quantiles: xr.DataArray, values: xr.DataArray, growth: pd.DataFrame, period: str) -> pd.DataFrame:
    """The regions that have a forecast, fastest growth first. A direction has a chance of at least LIKELY.

    `latest` is the last of the `values`, and for daily data the last on the target's weekday.
    """
    final = quantiles.isel(horizon=-1).to_pandas()
    back = -quantiles.sizes["horizon"] % 7 if period == "day" else 0
    newest_first = values.transpose("time", "region").to_pandas().iloc[::-1]
    latest = newest_first.iloc[back :: 7 if period == "day" else 1].bfill().head(1).max()
    sides = [final[round(1 - LIKELY, 2)] > latest, final[LIKELY] < latest]
    table = pd.DataFrame({"latest": latest, "median": final[0.5], "lower": final[0.025], "upper": final[0.975]})
    table["direction"] = np.select(sides, ["likely higher", "likely lower"], "unclear")
    pace = (
        growth.set_index("region")
        .drop(columns="time")
        .rename(columns={"lower": "growth_lower", "upper": "growth_upper"})
    )
    table = table.dropna(subset="median").join(pace).rename_axis("region")
    return table.sort_values(["growth", "median"], ascending=False, kind="stable").reset_index()


def outlook_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The outlook's forecast, with its numbers as text."""
    columns = {
        "region": table["region"],
        "latest": table["latest"].map(number),
        "median": table["median"].map(number),
        "95% interval": table["lower"].map(number) + " to " + table["upper"].map(number),
        "direction": table["direction"],
    }
    return pd.DataFrame(columns)


def reproduction_cells(table: pd.DataFrame) -> list[str]:
    values = table[["reproduction", "reproduction_lower", "reproduction_upper"]].to_numpy()
    return ["missing" if np.isnan(row[0]) else "{:.2f} ({:.2f} to {:.2f})".format(*row) for row in values]


def outlook_text(table: pd.DataFrame, details: ForecastDetails) -> str:
    """The fastest regions, with their growth, as aligned text."""
    top = table.head(MOST_ROWS)
    paces = [[signed(each, details) for each in row] for row in top[["growth", "growth_lower", "growth_upper"]].values]
    columns = outlook_columns(top)
    columns.insert(1, f"growth a {growth_unit(details)}", ["{} ({} to {})".format(*row) for row in paces])
    if "reproduction" in top:
        columns.insert(2, "R", reproduction_cells(top))
    more = f"\nand {counted(len(table) - MOST_ROWS, 'slower region')}" if len(table) > MOST_ROWS else ""
    return columns.to_string(index=False, col_space=dict.fromkeys(columns, 7)) + more


def score_table(table: pd.DataFrame) -> str:
    return table.dropna(axis="columns", how="all").to_string(index=False, float_format=number)
