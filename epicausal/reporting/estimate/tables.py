"""An estimate's tables, in words and rounded numbers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.panel.calendar import show
from epicausal.reporting.estimate import difference_sentences
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import outcome_of, policy_of, rate_of
from epicausal.reporting.units import CANNOT_TELL, HIGHEST, LIMITS, amount, interval_of, number
from epicausal.summaries.common import ENDS, Interval

ROWS = 5


def measure(view: EstimateView) -> str:
    """What the curve shows: `Change in cases after 4 weeks, for a rise in masks from 0 to 1`."""
    summary = view.summary
    when = f"in each {summary.period}" if summary.level else words.after(summary)
    dose = f"with {policy_of(summary)}"
    dose = dose if summary.switch else f"for a rise in {policy_of(summary)} {view.units.rise}"
    dose += " and the other measures held as they were" * bool(summary.held)
    return f"Change in {outcome_of(summary) if view.units.log else rate_of(summary)} {when}, {dose}"


def components(view: EstimateView) -> dict[str, str]:
    """The response's variables that are worth showing, with their names."""
    split = view.summary.mediators and all(map(view.units.known, (view.summary.direct, view.summary.indirect)))
    return {"total": "Total"} | ({"indirect": "Mediated", "direct": "Direct"} if split else {})


def curve_table(view: EstimateView) -> pd.DataFrame:
    """A few evenly spaced periods, then the end of the projection."""
    curve = view.curve.dropna("time", subset=["total"])
    places = np.unique(np.linspace(0, curve.sizes["time"] - 1, ROWS).round().astype(int))
    rows = [_row(view, curve.isel(time=place), "") for place in places]
    if not view.single_switch:
        rows.append(_row(view, view.projection.isel(time=-1), " (projection)"))
    table = pd.DataFrame(rows).fillna("")
    return table.head(1).assign(**{view.clock: "any"}) if (table["Total"] == CANNOT_TELL).all() else table


def trend_table(view: EstimateView) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The two thirds, their difference and its parts: as shown, and unrounded."""
    summary, trend = view.summary, view.summary.trend
    rows: dict[str, Interval] = {
        f"First third, {words.span(summary, trend.early)}": trend.early,
        f"Last third, {words.span(summary, trend.late)}": trend.late,
        "Difference": trend,
    }
    if len(components(view)) > 1:
        rows |= {f"Part from {name}": trend.parts[part] for part, name in words.part_names(summary).items()}
    shown = pd.DataFrame({"Measure": list(rows), "Change": map(view.units.cell, rows.values())})
    numbers = pd.DataFrame([{"measure": name, **{end: row[end] for end in ENDS}} for name, row in rows.items()])
    return shown, numbers


def region_table(view: EstimateView) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each region's total, what the counterfactual adds to it, and its own effect: as shown, and unrounded."""
    paths, outcome = view.averted, view.panel[view.summary.outcome]
    columns = {"observed": (paths.get("observed", outcome)).sum("time", min_count=1)}
    if view.has_total:
        columns |= {end: paths[f"averted_by_region{limit}"] for end, limit in zip(ENDS, LIMITS, strict=True)}
    if (own := view.differences.get("by_region")) is not None:
        columns |= {f"effect{limit}": own[end] for end, limit in zip(ENDS, LIMITS, strict=True)}
    numbers = pd.DataFrame({name: each.to_series() for name, each in columns.items()})
    numbers = numbers.sort_values("observed", ascending=False, kind="stable").reset_index()
    rows, units = numbers.to_dict("records"), view.units
    regions = numbers["region"].astype(str)
    if "name" in view.panel.coords and view.panel["name"].dims == ("region",):
        regions += " " + view.panel["name"].sel(region=numbers["region"].to_numpy()).values.astype(str)
    shown = {"Region": regions, "Observed total": numbers["observed"].map(number)}
    if view.has_total:
        shown[f"Added {words.other_path(view.summary)}"] = pd.Series([_difference(view, row) for row in rows])
    if own is not None and difference_sentences.regions(view.summary):
        shown["Average effect"] = pd.Series([units.cell(interval_of(row, "effect")) for row in rows])
    told = {name: cells for name, cells in shown.items() if not (cells == CANNOT_TELL).all()}
    return pd.DataFrame(told), numbers


def _difference(view: EstimateView, total: Mapping[str, float]) -> str:
    if total["lower"] == total["upper"] == 0:
        return "none"
    if np.isnan(total["lower"]):
        return CANNOT_TELL
    estimate, lower, upper = (f"{'-' if total[end] < 0 else '+'}{amount(total[end], 2)}" for end in ENDS)
    highest = np.exp(HIGHEST) * max(total["observed"], 1) if view.units.log else np.inf
    if total["upper"] < highest:
        return f"{estimate} ({lower} to {upper})"
    return f"at least {lower}" if 0 < total["lower"] < highest else CANNOT_TELL


def _row(view: EstimateView, point: xr.Dataset, remark: str) -> dict[str, str]:
    shown = {label: name for name, label in components(view).items() if name in point}
    cells = {label: view.units.cell(interval_of(point, name)) for label, name in shown.items()}
    return {view.clock: show(point["time"].values.flat[0]) + remark, **cells}
