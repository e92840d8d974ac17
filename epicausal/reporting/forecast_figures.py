"""Fan charts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epicausal.reporting.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    new_figure,
    plain,
    styled,
    time_axis,
)

SHOWN_PERIODS = {"day": 120}
SHOWN_OTHERWISE = 52
BANDS = ((0.025, 0.975, 0.2, "95% interval"), (0.25, 0.75, 0.4, "50% interval"))
SHADES = {"rising": (ORANGE, RED), "falling": (GREEN, SKY), "unclassified": (GREY, PURPLE, SKY, ORANGE, GREEN, RED)}


def fan(
    quantiles: xr.DataArray,
    history: xr.Dataset,
    regimes: pd.DataFrame,
    shifts: pd.DataFrame,
    details: Mapping[str, Any],
    ax: Axes | None = None,
) -> Axes:
    """One region's recent values and its forecast (horizon, quantile), with regimes shaded and flags marked."""
    ax = styled(ax)
    recent = history.tail(time=max(SHOWN_PERIODS.get(details["period"], SHOWN_OTHERWISE), 3 * len(quantiles)))
    times, observed = recent["time"].to_numpy(), recent["observed"].to_numpy()
    _shade_regimes(ax, times, recent["regime"].to_numpy(), regimes)
    ax.plot(times, observed, color=INK, linewidth=1.1, marker=".", markersize=3, label="Observed")

    # The fan opens from the last value, so that a single horizon has width too.
    ahead = np.concatenate([times[-1:], quantiles["time"]])
    path = {level: np.append(observed[-1], quantiles.sel(quantile=level)) for level in quantiles["quantile"].values}
    ax.plot(ahead, path[0.5], color=BLUE, linewidth=1.6, label="Median forecast")
    for lower, upper, opacity, label in BANDS:
        ax.fill_between(ahead, path[lower], path[upper], color=BLUE, alpha=opacity, linewidth=0, label=label)

    faster = shifts["growth_after"] > shifts["growth_before"]
    for chosen, marker, colour, label in (
        (faster, "^", RED, "Flag: growth up"),
        (~faster, "v", GREEN, "Flag: growth down"),
    ):
        if (flagged := np.isin(times, shifts["time"][chosen])).any():
            ax.scatter(times[flagged], observed[flagged], marker=marker, color=colour, s=36, zorder=3, label=label)

    ax.set_title(plain(quantiles["region"].item()), loc="left", fontsize=10)
    ax.set_ylabel(
        plain(f"{details['outcome']} per {details['period']}" if details["scale"] == "log" else details["outcome"])
    )
    ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
    ax.margins(x=0)
    if details["scale"] == "log":
        ax.set_ylim(bottom=0)
    time_axis(ax, times)
    ax.legend(fontsize=7, frameon=False)
    return ax


def fan_grid(regions: Sequence[str], draw: Callable[[str, Axes], Axes]) -> Figure:
    """`draw` each region on its own axes, over one legend."""
    columns = min(len(regions), 2)
    rows = -(-len(regions) // columns)
    figure = new_figure(7.0 if columns == 1 else 10.0, 1.0 + 2.5 * rows)
    entries: dict[str, Artist] = {}
    for place, region in enumerate(regions, start=1):
        ax = draw(region, figure.add_subplot(rows, columns, place))
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        ax.legend().remove()
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside lower center",
        ncols=2 + 2 * columns,
        fontsize=8,
        frameon=False,
    )
    return figure


def _shade_regimes(ax: Axes, times: np.ndarray, labels: np.ndarray, regimes: pd.DataFrame) -> None:
    """Shade and number each spell. Warm colours are rising regimes, and cool ones falling."""
    if len(regimes) == 1:
        return
    table = regimes.assign(rank=regimes.groupby("phase").cumcount()).set_index("regime")
    starts = np.flatnonzero(np.diff(labels, prepend=0)).tolist()
    named = set()
    for start, end in zip(starts, [*starts[1:], len(labels)], strict=True):
        phase, rank = table.loc[labels[start], ["phase", "rank"]]
        label = None if phase in named or phase == "unclassified" else f"Regime: total {phase}"
        named.add(phase)
        left, right = times[max(start - 1, 0)], times[end - 1]
        ax.axvspan(left, right, color=SHADES[phase][rank % len(SHADES[phase])], alpha=0.1, linewidth=0, label=label)
        if end - start > len(times) / 25:
            top = ax.get_xaxis_transform()
            ax.text(left + (right - left) / 2, 0.96, str(labels[start]), transform=top, ha="center", color=GREY, size=7)
