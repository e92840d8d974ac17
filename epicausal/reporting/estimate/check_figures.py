"""The kinds of chart that checks ask for, drawn from a check's table."""

from dataclasses import replace
from functools import singledispatch

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes

from epicausal.effects.checks.charts import Bars, Chart, DoseCurve, Forest, Histogram, OverTime, Scores, Variants
from epicausal.effects.checks.review import DIRECTIONS
from epicausal.effects.checks.run import CHECKS
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.drawing import by_row, effect_ticks, forest
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import name, relabelled
from epicausal.reporting.style import BLUE, GREY, RED, key, time_axis

CHARTS = {check.name: check.chart for check in CHECKS.values() if check.chart}
MOST_ROWS = 16


def chart_height(chart: Chart, table: pd.DataFrame) -> float:
    """In inches. Most charts give each row of the table a line."""
    return 1.9 if isinstance(chart, DoseCurve | Histogram | OverTime) else 0.65 + 0.24 * min(len(table), MOST_ROWS)


@singledispatch
def draw_chart(chart: Chart, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    raise NotImplementedError(type(chart))


@draw_chart.register
def _over_time(chart: OverTime, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    times = table["time"].to_numpy()
    ax.plot(times, table[chart.value], color=GREY, linewidth=1)
    used = table[chart.value].where(table[chart.marked])
    ax.plot(times, used, "o", color=BLUE, markersize=3, label=f"{view.summary.period.capitalize()}s that are used")
    ax.set_ylim(*np.array([-0.08, 1.1]) * (table[chart.value].max() or 1))
    ax.set_ylabel(chart.axis, fontsize=9)
    time_axis(ax, times)
    key(ax)


@draw_chart.register
def _variants(chart: Variants, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    """A fit on another scale has another unit, so only its conclusion is shown."""
    table = table.head(MOST_ROWS)
    rescaled = table["variant"].isin(["the linear scale", "the log scale"]).to_numpy()
    conclusions = table["sign"].map(DIRECTIONS)
    names = [relabelled(view.summary.labels, variant) for variant in table["variant"]]
    forest(ax, view.units, names, table[["estimate", "lower", "upper"]][~rescaled].reindex(table.index))
    for row in np.flatnonzero(rescaled).tolist():
        note = f"{conclusions.iloc[row]}, in another unit"
        ax.text(0.02, row, note, transform=ax.get_yaxis_transform(), va="center", fontsize=8.5, backgroundcolor="white")
    ax.set_xlabel(f"Average change {words.after(view.summary)}, with 95% interval", fontsize=9)


@draw_chart.register
def _forest(chart: Forest, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    forest(ax, view.units, chart.rows(table, view.summary.period), table)
    ax.set_xlabel(chart.axis, fontsize=9)


@draw_chart.register
def _histogram(chart: Histogram, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    values, marked = table[chart.value], table[chart.marked]
    ax.hist(values[~marked], bins=15, color=GREY, histtype="stepfilled", label=chart.legend[0])
    ax.axvline(values[marked].item(), color=BLUE, linewidth=2, label=chart.legend[1])
    ax.yaxis.set_major_locator(ticker.MaxNLocator(4, integer=True))
    ax.set_xlabel(chart.axes[0], fontsize=9)
    ax.set_ylabel(chart.axes[1], fontsize=9)
    key(ax)


@draw_chart.register
def _bars(chart: Bars, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    colours = BLUE
    if chart.flagged:
        table = table.sort_values([chart.flagged, chart.share], ascending=False, kind="stable").head(MOST_ROWS)
        colours = np.where(table[chart.flagged], RED, BLUE).tolist()
    bars = ax.barh(np.arange(len(table)), table[chart.share], height=0.6, color=colours)
    ax.bar_label(bars, fmt="{:.0%}", fontsize=8.5, padding=2)
    by_row(ax, [chart.prefix + name(view.summary, row) for row in table[chart.rows]], (0, 1.13))
    ax.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    ax.set_xlabel(chart.axis, fontsize=9)


@draw_chart.register
def _scores(chart: Scores, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    scores = table[chart.value] / table["error"]
    ax.axvspan(-2, 2, color=GREY, alpha=0.15, linewidth=0)
    ax.plot(scores, np.arange(len(scores)), "o", color=BLUE, markersize=5)
    reach = 1.15 * np.fmax(scores[np.isfinite(scores)].abs().max(), 3)
    by_row(ax, [name(view.summary, row) for row in table[chart.rows]], (-reach, reach))
    ax.set_xlabel("Standard errors (grey: the range of chance)", fontsize=9)


@draw_chart.register
def _dose_curve(chart: DoseCurve, view: EstimateView, table: pd.DataFrame, ax: Axes) -> None:
    units, levels = replace(view.units, dose=1.0), table["dose"] + view.summary.treatment_range[0]
    ax.fill_between(levels, units.shown(table["lower"]), units.shown(table["upper"]), color=BLUE, alpha=0.2, lw=0)
    ax.plot(levels, units.shown(table["estimate"]), color=BLUE)
    ax.yaxis.set_major_formatter(effect_ticks(units))
    ax.set_xlabel("The policy's level (shaded: 95% interval)", fontsize=9)
