"""The marks and axes that an estimate's figures share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes

from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import outcome_of, rate_of
from epicausal.reporting.style import BLUE, INK, label
from epicausal.reporting.units import HIGHEST, LIMITS, Units
from epicausal.summaries.common import ENDS, Interval

OFF_CHART = "Intervals run off the top"
HIGHEST_SHOWN = 100 * np.expm1(HIGHEST)


def ribbon(
    ax: Axes, x: np.ndarray, units: Units, data: xr.Dataset, name: str, colour: str, legend: str, dashes: str = "-"
) -> None:
    """A line with its interval. Gaps stay blank, and a point between two gaps gets a bar."""
    middle, lower, upper = (units.shown(data[name + limit].values) for limit in LIMITS)
    ax.fill_between(x, lower, upper, color=colour, alpha=0.22, linewidth=0, label=legend)
    sized = units.sized(data[f"{name}_lower"].values, data[f"{name}_upper"].values)
    ax.plot(x, np.where(sized, middle, np.nan), color=colour, linestyle=dashes, linewidth=1.8, label=legend)
    if (np.isfinite(middle) & ~sized).any():
        ax.plot(x, middle, color=colour, linestyle=dashes, linewidth=0.8, alpha=0.5)
        remark(ax, "Faint line: size unknown")
    known = np.pad(np.isfinite(middle), 1)
    if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
        ax.vlines(x[alone], lower[alone], upper[alone], color=colour, alpha=0.6)
        ax.plot(x[alone], middle[alone], "o", color=colour, markersize=4)


def remark(ax: Axes, text: str) -> None:
    ax.set_title(text, loc="right", fontsize=8.5, color=INK, style="italic")


def name_y(ax: Axes, text: str, below: str = "") -> None:
    """An axis title that fits the figure's height."""
    letters = int(11 * (ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi))
    ax.set_ylabel(f"{label(text, max(letters, 14), 2 if below else 3)}\n{below}".strip(), fontsize=9)


def effect_axis(view: EstimateView, ax: Axes, estimates: np.ndarray, when: str | None = None) -> None:
    summary, units, (lowest, highest) = view.summary, view.units, ax.dataLim.intervaly
    ax.set_ylim(effect_limits(units, estimates, lowest, highest))
    if highest > ax.get_ylim()[1]:
        remark(ax, ax.get_title("right") or OFF_CHART)
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.yaxis.set_major_formatter(effect_ticks(units))
    when = words.after(summary) if when is None and not summary.level else when or ""
    name_y(ax, f"Change in {outcome_of(summary) if units.log else rate_of(summary)}", when)


def outcome_axis(view: EstimateView, ax: Axes, values: np.ndarray, title: str) -> None:
    """A ratio scale where counts span over a factor of thirty. It is linear near zero, since zeros are data."""
    positive = values[values > 0]
    ratio = view.units.log and len(positive) > 0 and positive.max() > 30 * np.quantile(positive, 0.1)
    if ratio:
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(np.quantile(positive, 0.01))), linscale=0.5)
        ax.yaxis.set_minor_locator(ticker.NullLocator())
        if positive.max() < 300 * np.nanmin(values):
            ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
    if view.units.log:
        ax.set_ylim(0.7 * np.nanmin(values) * ratio, positive.max(initial=1e-9) * 1.05)
    ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
    name_y(ax, title, "(ratio scale)" * bool(ratio))


def effect_limits(units: Units, estimates: np.ndarray, lowest: float, highest: float) -> tuple[float, float]:
    """Limits that hold zero and the intervals, but for rises so large that they would flatten the rest."""
    lowest, highest = float(np.fmin(lowest, 0)), float(np.fmax(highest, 0))
    if units.log:
        highest = min(highest, float(np.clip(2 * np.nanmax(estimates, initial=0), 100, HIGHEST_SHOWN)))
    margin = 0.06 * (highest - lowest) or 1.0
    return (max(lowest - margin, -102) if units.log else lowest - margin), highest + margin


def effect_ticks(units: Units) -> ticker.Formatter:
    return ticker.FuncFormatter(lambda value, _: f"{value:+,.6g}{'%' * units.log}" if value else "0")


def forest(ax: Axes, units: Units, names: Iterable[str], table: pd.DataFrame) -> None:
    """A row for each interval. Those that include zero have open markers."""
    rows = np.arange(len(table))
    middle, lower, upper = (units.shown(table[end].to_numpy(float)) for end in ENDS)
    left, right = effect_limits(units, middle, np.nanmin(lower, initial=0), np.nanmax(upper, initial=0))
    ax.hlines(rows, lower, np.minimum(upper, right), color=BLUE)
    faces = [BLUE if Interval.of(row).sign else "white" for row in table[list(ENDS)].to_numpy(float)]
    ax.scatter(middle, rows, s=24, facecolors=faces, edgecolors=BLUE, zorder=3)
    if (cut := upper > right).any():
        ax.plot(np.full(cut.sum(), right), rows[cut], ">", color=BLUE, markersize=4, clip_on=False)
    by_row(ax, names, (left, right))
    ax.xaxis.set_major_formatter(effect_ticks(units))


def by_row(ax: Axes, names: Iterable[str], limits: tuple[float, float], lines: int = 1) -> None:
    labels = [label(name, 28 if lines == 1 else 22, lines) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set(xlim=limits, ylim=(len(labels) - 0.5, -0.5))
    ax.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.grid(visible=False)
