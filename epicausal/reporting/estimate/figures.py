"""Figures of an estimate's effect, its data and its graph. Each draws on one Axes."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.drawing import effect_axis, outcome_axis, ribbon
from epicausal.reporting.estimate.tables import components
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.graph.figures import plot_graph
from epicausal.reporting.labels import capital, name, policy_of, rate_of
from epicausal.reporting.style import BLUE, GREEN, GREY, ORANGE, key, label, shaded_rows, time_axis

COLOURS = {"total": BLUE, "indirect": GREEN, "direct": ORANGE}
DASHES = {"total": "-", "indirect": "--", "direct": ":"}
NAMED_REGIONS = 8
# Past this many points, the regions' lines are stored as one picture.
MOST_VECTOR_POINTS = 5000
MOST_LINES = 200


def effect(view: EstimateView, ax: Axes) -> None:
    """The total effect at the summary's horizon, by the period of the change."""
    curve, units = view.curve, view.units
    times = curve["time"].values
    if view.summary.withheld:
        ax.text(0.5, 0.5, "No size is given for the effect.", ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return
    ribbon(ax, times, units, curve, "total", BLUE, "Estimate and 95% interval")
    lower, upper = units.shown(curve["band_lower"]), units.shown(curve["band_upper"])
    ax.fill_between(times, lower, upper, color=BLUE, alpha=0.12, linewidth=0, label="95% band for the whole curve")
    if not view.single_switch:
        ahead = xr.concat([curve[list(view.projection)].dropna("time").tail(time=1), view.projection], "time")
        ribbon(ax, ahead["time"].values, units, ahead, "total", GREY, "Projection, not an estimate", "--")
    effect_axis(view, ax, units.shown(curve["total"].values))
    _curve_axis(view, ax)


def routes(view: EstimateView, ax: Axes) -> None:
    """The mediated and the direct effect, by the period of the change."""
    curve, shown = view.curve, components(view)
    parts = [part for part in shown if part != "total"] or ["total"]
    for part in parts:
        ribbon(ax, curve["time"].values, view.units, curve, part, COLOURS[part], f"{shown[part]} (95%)", DASHES[part])
    effect_axis(view, ax, view.units.shown(curve[parts].to_dataarray().values))
    _curve_axis(view, ax)


def response(view: EstimateView, ax: Axes) -> None:
    """The total effect by periods since the change, for the first and the last change that can be followed."""
    summary, drawn = view.summary, []
    starts = [summary.average.start, summary.average.end][: 1 if view.single_switch else 2]
    for start, colour, dashes in zip(dict.fromkeys(starts), (BLUE, ORANGE), ("-", "--"), strict=False):
        path = view.response.sel(time=start, horizon=slice(summary.horizon))
        when = f"on {start}" if isinstance(start, str) else f"in {summary.period} {start}"
        ribbon(ax, path["horizon"].values, view.units, path, "total", colour, f"Change {when} (95%)", dashes)
        drawn.append(view.units.shown(path["total"].values))
    effect_axis(view, ax, np.array(drawn), when="")
    time_axis(ax, view.response["horizon"].values)
    ax.set_xlabel(f"{summary.period.capitalize()}s since the policy change", fontsize=9)
    key(ax)


def outcome(view: EstimateView, ax: Axes) -> None:
    """Each region's outcome as reported, and their median."""
    values = view.panel[view.summary.outcome].transpose("region", "time")
    values = values.where(values >= 0) if view.units.log else values
    times, several = values["time"].values, len(values) > 1
    median = values.to_pandas().median()
    ax.plot(times, median, color=BLUE, zorder=3, label="Median region")
    if several:
        step = -(-len(values) // MOST_LINES)
        drawn = values.values[np.argsort(values.sum("time").values, kind="stable")[::-step]]
        points = np.stack(np.broadcast_arrays(ax.convert_xunits(times), drawn), axis=-1)
        look = {"color": GREY, "alpha": float(np.clip(3 / np.sqrt(len(drawn)), 0.2, 0.8)), "linewidth": 0.6}
        each = "Each region" if step == 1 else f"One region in {step}"
        lines = LineCollection(list(points), label=each, **look)  # type: ignore[arg-type]
        ax.add_collection(lines).set_rasterized(values.size > MOST_VECTOR_POINTS)
        key(ax)
    outcome_axis(view, ax, values.values, capital(rate_of(view.summary)))
    time_axis(ax, times)


def policy(view: EstimateView, ax: Axes) -> None:
    """The treatment by region and period, the regions with most of it at the top. Missing values are blank."""
    table = view.panel[view.summary.treatment].transpose("region", "time").to_pandas()
    table = table.loc[table.mean(axis="columns").sort_values(kind="stable").index]
    shaded_rows(ax, table, label(capital(policy_of(view.summary)), 22))
    if len(table) <= NAMED_REGIONS:
        ax.set_yticks(np.arange(len(table)) + 0.5, [label(region, 16, lines=1) for region in table.index])
    else:
        ax.set(yticks=[], ylabel=f"{len(table):,} regions")


def graph(view: EstimateView, ax: Axes, third: str) -> None:
    """The clear same-period links in the `early` or the `late` third."""
    links = view.links.sel(third=third)
    settled = xr.ones_like(links, dtype=bool)
    for pair in view.summary.unsettled_order:
        settled.loc[pair, pair] = False
    named = {end: [name(view.summary, column) for column in links[end].values] for end in ("cause", "effect")}
    plot_graph(links.assign_coords(named), settled=settled.assign_coords(named), ax=ax)
    if not links.any():
        ax.text(0, 0, "No clear link", ha="center", va="center", fontsize=8, style="italic")
    span = view.summary.trend.early if third == "early" else view.summary.trend.late
    ax.set_title(
        f"{third.capitalize()}: {words.span(view.summary, span)}",
        fontsize=9,
    )


def _curve_axis(view: EstimateView, ax: Axes) -> None:
    """Span every fitted period, so that those without support show as blank."""
    times = view.curve["time"].values
    ax.update_datalim([(x, 0) for x in ax.convert_xunits(times[[0, -1]])], updatey=False)
    ax.autoscale_view(scaley=False)
    time_axis(ax, times)
    ax.set_xlabel(view.clock, fontsize=9)
    key(ax)
