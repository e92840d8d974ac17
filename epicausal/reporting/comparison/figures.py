"""Figures of several estimates: the forest plot, the timeline of measures, and each effect over time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from epicausal.reporting.comparison.text import Named, caption
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.drawing import by_row, effect_limits, effect_ticks, ribbon
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import capital, policy_of
from epicausal.reporting.style import BLUE, INK, ORANGE, headed, label, new_figure, shaded_rows, styled, time_axis
from epicausal.reporting.units import LIMITS, Units
from epicausal.summaries.estimate import Summary

MARKERS = {
    "Clear": (BLUE, BLUE),
    "Clear, but no proof of cause": (ORANGE, ORANGE),
    "Cannot tell": ("#666666", "white"),
}
ROW, COLUMNS = 0.3, 3


def axes_for(rows: int, ax: Axes | None) -> Axes:
    """The caller's axes, or new ones tall enough for so many rows."""
    return styled(ax, (7.0, max(2.4, 1.2 + ROW * rows)))


def forest(named: Named, ax: Axes, rows: Sequence[str] = (), beside: Sequence[Summary] = ()) -> None:
    """Each estimate's average effect with its interval.

    `rows` may include names that have none. The axis also has room for the estimates `beside` these.
    """
    rows, units = rows or list(named), Units.of(next(iter(named.values())))
    middles, lowers, uppers = np.array([*filter(None, map(_shown, [*named.values(), *beside]))] or [[0, 0, 0]]).T
    limits = effect_limits(units, middles, lowers.min(), uppers.max())
    for row, title in enumerate(rows):
        if title not in named or not (shown := _shown(named[title])):
            look = {"fontsize": 8, "style": "italic", "va": "center", "backgroundcolor": "white"}
            ax.text(0.03, row, "no size" if title in named else "no estimate", look, transform=ax.get_yaxis_transform())
            continue
        (middle, lower, upper), (colour, face) = shown, MARKERS[_verdict(named[title])]
        ax.plot([lower, upper], [row, row], color=colour, linewidth=1.4)
        ax.plot(middle, row, "D" if named[title].combined else "o", color=colour, mfc=face, markersize=5.5)
        if upper > limits[1]:
            ax.plot(limits[1], row, ">", color=colour, markersize=4, clip_on=False)
    by_row(ax, map(capital, rows), limits, lines=2)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    ax.xaxis.set_major_formatter(effect_ticks(units))
    ax.tick_params(axis="y", length=0, labelsize=8.5)
    ax.set_xlabel(label(f"{caption(list(named.values()))}, with 95% interval", 44, 3), fontsize=8.5)


def forest_with_key(named: Named, ax: Axes) -> None:
    forest(named, ax)
    ax.legend(handles=_marks(named.values()), loc="lower right", bbox_to_anchor=(1, 1), ncols=3, **_KEY)


def forests(panels: Sequence[tuple[str, Named]], width: float) -> Figure:
    """A titled forest plot for each outcome, side by side. One alone has its numbers beside it."""
    rows = list(dict.fromkeys(title for _, named in panels for title in named))
    figure = new_figure(width, 1.25 + ROW * len(rows))
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    estimates = [each for _, named in panels for each in named.values()]
    one_scale = all(each.scale == "log" for each in estimates)
    for ax, (title, named) in zip(axes, panels, strict=True):
        forest(named, styled(ax), rows, estimates * one_scale)
        if len(panels) > 1:
            ax.set_title(label(capital(title), 48 // len(panels)), fontsize=9.5, weight="bold")
        ax.set_xlabel(label(_when(named), 56 // len(panels)), fontsize=8.5)
    if len(panels) == 1:
        cells = [Units.of(each) for each in panels[0][1].values()]
        numbers = [
            replace(units, unit="").cell(each.average) for units, each in zip(cells, named.values(), strict=True)
        ]
        beside = axes[0].secondary_yaxis("right")
        beside.set_yticks(range(len(rows)), [label(each, 28) for each in numbers], fontsize=8.5)
        beside.tick_params(length=0, pad=9)
        beside.spines["right"].set_visible(False)
    figure.legend(handles=_marks(estimates), loc="outside lower center", ncols=3, **_KEY)
    return figure


def titled_forest(named: Named, headline: str) -> Figure:
    figure = forests([("", named)], 7.5)
    figure.axes[0].set_xlabel(label(f"{caption(list(named.values()))}, with 95% interval", 56, 3), fontsize=8.5)
    figure.set_figheight(figure.get_figheight() + 1)
    return headed(figure, headline)


def timeline(views: Sequence[EstimateView], ax: Axes) -> None:
    """When each measure was in force: its mean over the regions, as a share of its range."""
    rows, whole = {}, True
    for view in (view for view in views if not view.summary.combined):
        lowest, highest = view.summary.treatment_range
        mean = view.panel[view.summary.treatment].transpose("region", "time").to_pandas().mean()
        rows[policy_of(view.summary)] = (mean - lowest) / (highest - lowest)
        whole &= (lowest, highest) == (0, 1)
    table = pd.DataFrame(rows).T.iloc[::-1]
    shaded_rows(
        ax, table, "In force, as a mean\nover regions" if whole else "Mean level, as a\nshare of its range", True
    )
    ax.set_yticks(np.arange(len(table)) + 0.5, [label(capital(title), 28, 2) for title in table.index], fontsize=8.5)
    ax.hlines(np.arange(1, len(table)), *ax.get_xlim(), color="white", linewidth=2)


def curves(views: Mapping[str, EstimateView], width: float) -> Figure:
    """Each effect over time, on one scale."""
    columns = min(COLUMNS, len(views))
    figure = new_figure(width, 0.4 + 1.35 * (rows := -(-len(views) // columns)))
    # Shared axes would make each one's ticks wait on all the others'.
    axes = [styled(figure.add_subplot(rows, columns, place + 1)) for place in range(len(views))]
    for ax, (title, view) in zip(axes, views.items(), strict=True):
        times = view.curve["time"].values
        ribbon(ax, times, view.units, view.curve, "total", BLUE, "")
        ax.set_title("", loc="right")
        ax.set_title(label(capital(title), 78 // columns, 1 if columns == 1 else 2), fontsize=8.5)
        ax.update_datalim([(x, 0) for x in ax.convert_xunits(times[[0, -1]])])
        ax.autoscale_view()
        time_axis(ax, times)
    middles = np.concatenate([_sized(view) for view in views.values()])
    ends = np.array([ax.dataLim.intervaly for ax in axes])
    for place, (ax, view) in enumerate(zip(axes, views.values(), strict=True)):
        ax.set_ylim(effect_limits(view.units, middles, ends.min(), ends.max()))
        ax.axhline(0, color=INK, linewidth=0.8)
        ax.yaxis.set(major_formatter=effect_ticks(view.units), major_locator=ticker.MaxNLocator(3, steps=[1, 2, 5, 10]))
        ax.tick_params(labelsize=7.5, labelleft=place % columns == 0)
        ax.xaxis.get_offset_text().set_fontsize(7.5)
        if view.single_switch:
            ax.set_xlabel(view.clock, fontsize=7.5)
    return figure


_KEY = {"fontsize": 8.5, "frameon": False, "handletextpad": 0.4, "columnspacing": 1.2}


def _shown(summary: Summary) -> list[float]:
    """The average effect and its limits, or nothing if it has no size."""
    units, average = Units.of(summary), summary.average
    return [*map(units.shown, average.ends)] if units.known(average) else []


def _sized(view: EstimateView) -> np.ndarray:
    """The curve's values that have a size. The others must not stretch the axis that all share."""
    total, lower, upper = (view.curve[f"total{limit}"].values for limit in LIMITS)
    return view.units.shown(total[view.units.sized(lower, upper) & np.isfinite(total)])


def _verdict(summary: Summary) -> str:
    clear, doubtful, unclear = MARKERS
    return unclear if not summary.average.sign else clear if words.shows_cause(summary) else doubtful


def _marks(estimates: Iterable[Summary]) -> list[Line2D]:
    used = set(map(_verdict, estimates))
    return [
        Line2D([], [], color=colour, marker="o", markerfacecolor=face, markersize=5.5, label=verdict)
        for verdict, (colour, face) in MARKERS.items()
        if verdict in used
    ]


def _when(named: Named) -> str:
    horizons, unit = {words.after(each) for each in named.values()}, Units.of(next(iter(named.values()))).unit
    return f"Change{unit} {horizons.pop() if len(horizons) == 1 else ''}".strip()
