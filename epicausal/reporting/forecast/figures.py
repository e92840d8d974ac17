"""Fan charts, and growth by region."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from epicausal.errors import EpicausalError
from epicausal.reporting.forecast.sentences import directions, growth_unit, name_of
from epicausal.reporting.forecast.tables import reproduction_cells
from epicausal.reporting.labels import capital
from epicausal.reporting.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    key,
    label,
    new_figure,
    styled,
    time_axis,
)
from epicausal.summaries.forecast import ForecastDetails

SHOWN_PERIODS = {"day": 120}
SHOWN_OTHERWISE = 26
BANDS = ((0.25, 0.75, 0.35, "50% interval"), (0.025, 0.975, 0.18, "95% interval"))
SHADES = {"rising": ORANGE, "falling": GREEN}
VERDICTS = {"clear rise": RED, "probable rise": ORANGE, "unclear": GREY, "clear fall": GREEN}
MOST_BARS = 20


def fan(
    paths: Mapping[str, xr.DataArray],
    completed: xr.DataArray,
    history: xr.DataArray,
    labels: xr.DataArray,
    regimes: pd.DataFrame,
    shifts: pd.DataFrame,
    details: ForecastDetails,
    ax: Axes | None = None,
) -> Axes:
    """One region's recent values, its nowcast, and its forecast or its scenarios, each over (horizon, quantile).

    Rising and falling regimes are shaded, by each period's number in `labels`, and flags are marked.
    """
    ax = styled(ax)
    shown = max(SHOWN_PERIODS.get(details.period, SHOWN_OTHERWISE), 3 * max(map(len, paths.values())))
    times, observed = history["time"].to_numpy()[-shown:], history.to_numpy()[-shown:]
    _shade_regimes(ax, times, labels.to_numpy()[-shown:], regimes)
    ax.plot(times, observed, color=INK, linewidth=1.1, marker=".", markersize=3, label="Reported", zorder=2.5)

    # Each fan opens from the period before it, so that a single horizon has width too.
    start = times[-1:], np.full((1, completed.sizes["quantile"]), observed[-1])
    if depth := len(completed):
        before = slice(-depth - 1, -depth)
        start = _bands(
            ax, (times[before], observed[before, None] + 0 * completed.values[:1]), completed, "Nowcast", PURPLE
        )
    for (name, path), colour in zip(paths.items(), (BLUE, RED), strict=False):
        _bands(ax, start, path, name, colour)

    faster = shifts["growth_after"] > shifts["growth_before"]
    for chosen, marker, colour, name in (
        (faster, "^", RED, "Flag: growth up"),
        (~faster, "v", GREEN, "Flag: growth down"),
    ):
        if (flagged := np.isin(times, shifts["time"][chosen])).any():
            ax.scatter(times[flagged], observed[flagged], marker=marker, color=colour, s=30, zorder=3, label=name)

    ax.set_title(label(history["region"].item(), 30, lines=1), loc="left", fontsize=10)
    per = f" per {details.period}" * (details.scale == "log" and details.upper is None)
    ax.set_ylabel(label(capital(name_of(details) + per), 24), fontsize=9)
    ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
    ax.margins(x=0)
    if details.scale == "log":
        ax.set_ylim(bottom=0)
    time_axis(ax, times)
    ax.legend(**fan_key([ax], 7), loc="best")
    return ax


def fan_key(axes: Sequence[Axes], size: float) -> dict[str, Any]:
    """The arguments of one legend for these fans. Each path has a column, with its two bands under it."""
    drawn = [pair for ax in axes for pair in zip(*ax.get_legend_handles_labels(), strict=True)]
    entries = {(handle.get_gid(), text): handle for handle, text in drawn}
    order = sorted(entries, key=lambda entry: entry[0] is None)
    blanks = -len(order) % (1 + len(BANDS))
    return {
        "handles": [entries[each] for each in order] + [Patch(visible=False)] * blanks,
        "labels": [text for _, text in order] + [""] * blanks,
        "ncols": (len(order) + blanks) // (1 + len(BANDS)),
        "fontsize": size,
        "frameon": False,
        "columnspacing": 1,
        "handlelength": 1.4,
    }


def _bands(
    ax: Axes, start: tuple[np.ndarray, np.ndarray], quantiles: xr.DataArray, name: str, colour: str
) -> tuple[np.ndarray, np.ndarray]:
    """Draw `quantiles` on from `start`, a time and its quantiles, and return where they end."""
    times, values = np.concatenate([start[0], quantiles["time"]]), np.vstack([start[1], quantiles])
    path = dict(zip(quantiles["quantile"].values, values.T, strict=True))
    ax.plot(times, path[0.5], color=colour, linewidth=1.6, label=name, gid=name)
    for lower, upper, opacity, band in BANDS:
        ax.fill_between(times, path[lower], path[upper], color=colour, alpha=opacity, linewidth=0, label=band, gid=name)
    return times[-1:], values[-1:]


def growth_chart(growth: pd.DataFrame, details: ForecastDetails, ax: Axes | None = None) -> Axes:
    """The fastest regions' growth with its 95% interval, and R beside each where it is known."""
    shown, log = growth.head(MOST_BARS), details.scale == "log"
    limits = shown[["growth", "lower", "upper"]].to_numpy()
    ax = _bars(shown, 100 * np.expm1(limits) if log else limits, 0, ax)
    ax.set_xlabel(f"Growth{' in per cent' * log} a {growth_unit(details)}, with its 95% interval", fontsize=9)
    if "reproduction" in shown:
        right = ax.secondary_yaxis("right")
        right.set_ticks(range(len(shown)), [f"R {text}" for text in reproduction_cells(shown)], fontsize=8.5)
        right.spines["right"].set_visible(False)
        right.tick_params(length=0)
    return ax


def reproduction_chart(growth: pd.DataFrame, _: ForecastDetails, ax: Axes | None = None) -> Axes:
    """The fastest regions' R with its 95% interval."""
    if "reproduction" not in growth:
        raise EpicausalError("This forecast has no R. Forecast counts or rates again with --generation-time.")
    shown = growth.head(MOST_BARS)
    ax = _bars(shown, shown[["reproduction", "reproduction_lower", "reproduction_upper"]].to_numpy(), 1, ax)
    ax.set_xlabel("R, with its 95% interval", fontsize=9)
    return ax


CHARTS = {"growth": growth_chart, "reproduction": reproduction_chart}


def _bars(growth: pd.DataFrame, limits: np.ndarray, level: float, ax: Axes | None) -> Axes:
    """A dot and a line for each region's `limits` (regions, 3), coloured by how sure its direction is."""
    ax, places = styled(ax, (7.0, growth_height(growth))), np.arange(len(growth))
    estimate, lower, upper = limits.T
    verdicts = directions(growth)
    for name, colour in VERDICTS.items():
        if (chosen := verdicts == name).any():
            ax.hlines(places[chosen], lower[chosen], upper[chosen], color=colour, linewidth=1.4)
            ax.plot(estimate[chosen], places[chosen], "o", color=colour, markersize=4, label=name.capitalize())
    ax.axvline(level, color=INK, linewidth=0.8)
    ax.set_yticks(places, [label(name, 26, lines=1) for name in growth["region"]])
    ax.set_ylim(len(growth) - 0.4, -0.6)
    if len(growth):
        key(ax, columns=4)
    return ax


def growth_height(growth: pd.DataFrame) -> float:
    """In inches."""
    return 1.1 + 0.2 * min(len(growth), MOST_BARS)


def fan_grid(regions: Sequence[str], draw: Callable[[str, Axes], Axes]) -> Figure:
    """`draw` each region on its own axes, over one legend."""
    columns = min(len(regions), 2)
    rows = -(-len(regions) // columns)
    figure = new_figure(7.0 if columns == 1 else 10.0, 1.0 + 2.5 * rows)
    axes = [draw(region, figure.add_subplot(rows, columns, place)) for place, region in enumerate(regions, start=1)]
    for ax in axes:
        ax.legend().remove()
    figure.legend(**fan_key(axes, 8), loc="outside lower center")
    return figure


def _shade_regimes(ax: Axes, times: np.ndarray, labels: np.ndarray, regimes: pd.DataFrame) -> None:
    """Shade each spell in which the total of all regions rose or fell."""
    phases = regimes.set_index("regime")["phase"].loc[labels].to_numpy()
    starts = np.flatnonzero(np.append(True, phases[1:] != phases[:-1])).tolist()
    named = set()
    for start, end in zip(starts, [*starts[1:], len(labels)], strict=True):
        if (phase := phases[start]) in SHADES and len(regimes) > 1:
            name = None if phase in named else f"Total {phase}"
            named.add(phase)
            ax.axvspan(
                times[max(start - 1, 0)], times[end - 1], color=SHADES[phase], alpha=0.1, linewidth=0, label=name
            )
