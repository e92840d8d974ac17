"""Forecasts, flags and backtests in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from epicausal.forecasting.scale import LEVEL_GROWTH
from epicausal.panel.calendar import show
from epicausal.panel.log import counted
from epicausal.reporting.labels import name as words_for
from epicausal.reporting.units import number
from epicausal.summaries.forecast import BacktestSummary, ForecastDetails

MOST_ROWS, MOST_NAMED = 15, 3
PROBABLE = 0.9  # the least chance of a rise that is called probable


def name_of(details: ForecastDetails, column: str | None = None) -> str:
    """The user's words for a column, by default the outcome, or else its name without underscores."""
    return words_for(details, column or details.outcome)


def place(region: str) -> str:
    """A bare code would read as a figure."""
    return f"region {region}" if region.isdigit() else region


def growth_unit(details: ForecastDetails) -> str:
    return "week" if details.period == "day" else details.period


def signed(growth: float, details: ForecastDetails) -> str:
    """In per cent on the log scale, and otherwise in the outcome's unit."""
    if np.isnan(growth):
        return "missing"
    if details.scale != "log":
        return "+" * bool(growth > 0) + number(growth)
    change = np.expm1(min(growth, 50))
    return f"{change:+,.1%}" if abs(change) < 0.01 else f"{change:+,.0%}"


def growth_phrase(row: Mapping[Any, Any], details: ForecastDetails) -> str:
    """`+35% a week (95% interval +20% to +52%; doubling in 2.3 weeks; R 1.24)`."""
    unit = growth_unit(details)
    parts = [f"95% interval {signed(row['lower'], details)} to {signed(row['upper'], details)}"]
    if row["lower"] * row["upper"] > 0 and details.scale == "log":
        parts.append(f"{'doubling' if row['growth'] > 0 else 'halving'} in {abs(row['doubling']):.1f} {unit}s")
    if "reproduction" in row:
        parts.append(f"R {row['reproduction']:.2f}")
    return f"{signed(row['growth'], details)} a {unit} ({'; '.join(parts)})"


def directions(growth: pd.DataFrame) -> np.ndarray:
    """What each row's interval says of the direction. It is clear where the interval leaves out zero."""
    estimate, lower, upper = growth[["growth", "lower", "upper"]].to_numpy().T
    probable = estimate > (estimate - lower) * ndtri(PROBABLE) / ndtri(0.975)
    return np.select([lower > 0, probable, upper < 0], ["clear rise", "probable rise", "clear fall"], "unclear")


def growth_sentences(growth: pd.DataFrame, details: ForecastDetails) -> list[str]:
    """The regions that are clearly or probably growing, fastest first."""
    if growth.empty:
        return []
    name, verdicts = name_of(details), directions(growth)
    rising, probable = growth[verdicts == "clear rise"], growth[verdicts == "probable rise"]
    falling = (verdicts == "clear fall").sum()
    if len(growth) == 1:
        cautions = {"unclear": " The data cannot tell a rise from a fall.", "probable rise": " A rise is probable."}
        return [f"Growth in {name} is now {growth_phrase(growth.iloc[0], details)}.{cautions.get(verdicts[0], '')}"]
    fall = f"A fall is clear in {falling:,} of {len(growth):,}." if falling else "None shows a clear fall."
    if len(rising):
        tally = f"The rise is clear in {len(rising):,} of {len(growth):,} regions"
        tally += f" and probable in {len(probable):,} more" * bool(len(probable))
        fall = f"A fall is clear in {falling:,}." if falling else fall
        return [f"Of the clear rises in {name}, the fastest is in {_fastest(rising, details)}.", f"{tally}. {fall}"]
    if len(probable):
        where = f"{len(probable):,} of {len(growth):,} regions"
        return [
            f"A rise in {name} is probable in {where}, and fastest in {_fastest(probable, details)}.",
            f"No rise is clear yet. {fall}",
        ]
    return [f"No region shows a clear rise in {name}. {fall}"]


def _fastest(growth: pd.DataFrame, details: ForecastDetails) -> str:
    first, *others = growth.head(MOST_NAMED).to_dict("records")
    then = " and ".join(f"{place(row['region'])} ({signed(row['growth'], details)})" for row in others)
    return f"{place(first['region'])}, at {growth_phrase(first, details)}" + f". Next: {then}" * bool(then)


def total_sentences(sums: xr.DataArray, growth: pd.DataFrame, details: ForecastDetails) -> list[str]:
    last = sums.isel(region=0, horizon=-1)
    median, lower, upper = (number(round(value)) for value in last.sel(quantile=[0.5, 0.025, 0.975]).values)
    pace = "".join(f" Its trend is {growth_phrase(row, details)}." for row in growth.to_dict("records"))
    return [f"The total is forecast at {median} by then (95% interval {lower} to {upper}).{pace}"]


def completeness_sentence(completed: xr.DataArray, observed: xr.DataArray, details: ForecastDetails) -> str:
    """Whether the last periods were completed, left out, or taken as they are."""
    period, depth, end = details.period, completed.sizes["horizon"], show(observed["time"].to_numpy()[-1])
    last = f"The last {period} was" if depth == 1 else f"The last {depth} {period}s were"
    if details.latest == "left out":
        return f"{last} left out as incomplete, and estimated from the {period}s before. The data end at {end}."
    taken = f"The last {period}s, up to {end}, were taken as they are"
    if details.latest == "settled":
        return f"{taken}, since earlier releases show no pattern of late reports."
    if details.latest == "as reported":
        return f"{taken}. If reports come late, growth and forecasts are too low."
    final, reported = completed.sel(quantile=0.5).isel(horizon=-1), observed.isel(time=-1)
    both = final.notnull() & reported.notnull()
    whole, part = float(final[both].sum()), float(reported[both].sum())
    short = details.scale == "log" and 0 <= part < 0.99 * whole
    newest = f"The newest, {end}, is about {part / whole:.0%} reported." if short else f"The data end at {end}."
    return f"{last} completed from how earlier reports came in. {newest}"


def nowcast_sentences(sums: xr.DataArray, details: ForecastDetails) -> list[str]:
    """The total's newest period once complete, beside the one before if that has a nowcast too."""
    last = sums.isel(region=0).sel(horizon=slice(-1, 0), quantile=[0.5, 0.025, 0.975]).dropna("horizon")
    if details.latest != "completed" or 0 not in last["horizon"]:
        return []
    *earlier, (median, lower, upper) = ([number(round(value)) for value in row] for row in last.values)
    before = "".join(f", after {row[0]} the {details.period} before" for row in earlier)
    return [f"The newest total should reach {median} (95% interval {lower} to {upper}){before}."]


def outlook_sentences(table: pd.DataFrame, targets: xr.DataArray, details: ForecastDetails) -> list[str]:
    when = f"In {counted(len(targets), details.period)} ({show(targets.to_numpy()[-1])})"
    when += f", the forecast of {name_of(details)}"
    if len(table) == 1:
        row = table.iloc[0]
        interval = f"{number(row['lower'])} to {number(row['upper'])}"
        return [f"{when} is {number(row['median'])} (95% interval {interval})."]
    higher, lower = ((table["direction"] == f"likely {side}").sum() for side in ("higher", "lower"))
    if higher == lower == 0:
        return [f"{when} allows a rise or a fall in each of the {len(table):,} regions."]
    counts = {"a rise": higher, "a fall": lower}
    (side, count), *other = [pair for pair in counts.items() if pair[1]]
    likely = f"{side} likely in {count:,} of {len(table):,} regions" + "".join(f" and {s} in {n:,}" for s, n in other)
    rest = len(table) - higher - lower
    return [f"{when} makes {likely}." + f" In {rest:,} the direction is unclear." * bool(rest)]


def regime_sentences(regime: pd.Series, labels: xr.DataArray, details: ForecastDetails) -> list[str]:
    """The current `regime`, a row of the regime table, given each period's label. A lone regime needs no words."""
    current = labels.to_numpy() == regime.name
    if current.all():
        return []
    start = np.flatnonzero(~current)[-1] + 1
    seen = "which has been seen before" if current[:start].any() else "which had not been seen before"
    pace = f" Over all periods in this regime, the total was {pace_of(regime['growth'], details)} on average."
    return [f"Since {show(labels['time'].to_numpy()[start])} the data are in regime {regime.name}, {seen}.{pace}"]


def shift_sentences(shifts: pd.DataFrame, details: ForecastDetails) -> list[str]:
    """A heading, and a sentence for each of the flags with the fastest growth."""
    if shifts.empty:
        return ["No new shift in growth is flagged."]
    shown = shifts.nlargest(MOST_ROWS, "growth_after")
    some = f", of which these {len(shown)} have the fastest growth" if len(shifts) > len(shown) else ""
    lines = [
        f"{place(region)} (flagged {show(time)}): {pace_of(after, details)} from about {show(onset)}. "
        f"Before that, {pace_of(before, details)}."
        for region, time, onset, before, after in zip(*(shown[name].to_numpy() for name in shown), strict=True)
    ]
    return [f"{counted(len(shifts), 'new shift')} in growth{some}:", *lines]


def pace_of(growth: float, details: ForecastDetails) -> str:
    """Weekly `growth` on the model's scale, as a percentage with its doubling or halving time, or in units."""
    unit = growth_unit(details)
    verb = "rising" if growth > 0 else "falling"
    if details.scale != "log":
        return f"{verb} by {number(abs(growth))} a {unit}"
    if abs(growth) < LEVEL_GROWTH:
        return "about level"
    time = f"{'doubling' if growth > 0 else 'halving'} in {np.log(2) / abs(growth):.1f} {unit}s"
    return f"{verb} {abs(np.expm1(growth)):.0%} a {unit} ({time})"


def backtest_sentences(summary: BacktestSummary) -> list[str]:
    method, scores = next(iter(summary.scores.items()))
    data = "each made from the release of its day" if summary.vintages else "made from the data as now revised"
    sentences = [f"Scored {counted(summary.forecasts, 'forecast')} from {counted(summary.origins, 'origin')}, {data}."]
    if "relative_wis" in scores:
        logs = f" ({scores['relative_wis_log']:.2f} on the log scale)" if "relative_wis_log" in scores else ""
        sentences.append(
            f"The WIS of {method} is {scores['relative_wis']:.2f} times persistence's{logs}. Lower is better."
        )
    return [*sentences, f"Its 95% intervals held {scores['coverage_95']:.1%} of the outcomes."]
