"""Figures of what was observed against what would have happened without the policy."""

import numpy as np
import xarray as xr
from matplotlib import ticker
from matplotlib.axes import Axes

from epicausal.panel.log import counted
from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.drawing import OFF_CHART, effect_axis, name_y, outcome_axis, remark
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import capital, rate_of
from epicausal.reporting.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, key, label, time_axis
from epicausal.reporting.units import LIMITS
from epicausal.summaries.common import ENDS, UNKNOWN

# A counterfactual is drawn up to this many times its highest estimate, or its square times the highest observed value.
FARTHEST = 30
COHORTS = (BLUE, ORANGE, GREEN, PURPLE)


def counterfactual(view: EstimateView, ax: Axes) -> None:
    """The outcome summed over regions, as observed and with no policy."""
    paths, summary = view.averted, view.summary
    times, other = paths["time"].values, paths["counterfactual_total"]
    lower, upper = paths["counterfactual_total_lower"], paths["counterfactual_total_upper"]
    ax.plot(times, paths["observed_total"], color=INK, marker=".", markersize=3, label="Observed")
    name = f"{label(capital(words.other_path(summary)), 26, 1)} (95% interval)"
    ax.plot(times, other, "--", color=RED, label=name)
    if view.units.log:
        # A missing limit is one too large to mean anything.
        ceiling = FARTHEST * min(
            np.nanmax([paths["observed_total"], other]), FARTHEST * paths["observed_total"].max().item()
        )
        upper = upper.fillna(np.inf).clip(max=ceiling)
        if (upper.where(paths["observed_total"].notnull()) == ceiling).any():
            remark(ax, OFF_CHART)
    ax.fill_between(times, lower, upper, color=RED, alpha=0.15, linewidth=0, label=name)
    shown = [paths["observed_total"], other.where(other <= upper), upper.where(np.isfinite(lower))]
    outcome_axis(view, ax, np.concatenate(shown), _total_of(view, summary.regions))
    time_axis(ax, times)
    key(ax)


def expected(view: EstimateView, ax: Axes) -> None:
    """A level design's fit before the change, and what it expects after it with no change."""
    table, times = view.level["expected"], view.level["expected"]["time"].values
    after = table["expected_lower"].notnull()
    ax.plot(times, table["observed"], color=INK, linewidth=1, marker=".", markersize=3, label="Observed", zorder=3)
    if (fitted := table["expected"].where(after.cumsum() == 0)).notnull().any():
        ax.plot(times, fitted, color=BLUE, linewidth=1.3, label="Fit before the change")
    name = "Expected with no change (95% interval)"
    ax.plot(times, table["expected"].where(after), "--", color=RED, label=name)
    ax.fill_between(times, table["expected_lower"], table["expected_upper"], color=RED, alpha=0.15, lw=0, label=name)
    _mark_change(ax, table, "First change of policy")
    shown = np.concatenate([table[each] for each in ("observed", "expected", "expected_upper")])
    outcome_axis(view, ax, shown, _total_of(view, level.treated_regions if (level := view.summary.level) else 1))
    time_axis(ax, times)
    key(ax)


def gap(view: EstimateView, ax: Axes) -> None:
    """Observed less expected, by period."""
    table = gaps(view)
    _difference(view, ax, table, "gap", "Observed less expected")
    if view.level:
        _mark_change(ax, table)


def running(view: EstimateView, ax: Axes) -> None:
    """The gap's running total. A model of growth has limits only for the whole."""
    table = gaps(view).dropna("time", subset=["running_gap"])
    _difference(view, ax, table, "running_gap", "Running total")


def gaps(view: EstimateView) -> xr.Dataset:
    """`gap` and `running_gap`, with their limits, by period."""
    if view.level:
        return view.level["expected"]
    paths, total = view.averted, view.summary.averted or UNKNOWN
    table = xr.Dataset({"observed": paths["observed_total"], "expected": paths["counterfactual_total"]})
    last = table["time"] == table["time"][-1]
    for limit, other, end in zip(LIMITS, ("", "_upper", "_lower"), ("estimate", "upper", "lower"), strict=True):
        table[f"gap{limit}"] = table["observed"] - paths[f"counterfactual_total{other}"]
        table[f"running_gap{limit}"] = xr.where(last, -total[end], np.nan) if limit else table["gap"].cumsum()
    return table


def events(view: EstimateView, ax: Axes) -> None:
    """The event study: the gap by periods since adoption, which should be zero before it."""
    table, units = view.level["event_study"], view.units
    since, (middle, lower, upper) = table["since"].values, (units.shown(table[end].values) for end in ENDS)
    size = float(np.clip(150 / len(since), 1.5, 4))
    for chosen, colour, name in ((since < 0, GREY, "Before"), (since >= 0, BLUE, "After")):
        if chosen.any():
            bars = np.abs([middle - lower, upper - middle])[:, chosen]
            look = {"color": colour, "markersize": size, "elinewidth": size / 4, "label": f"{name} (95% interval)"}
            ax.errorbar(since[chosen], middle[chosen], bars, fmt="o", **look)  # type: ignore[arg-type]
    ax.axvline(-0.5, color=INK, linewidth=0.8, linestyle=":")
    effect_axis(view, ax, middle)
    time_axis(ax, since)
    ax.set_xlabel(f"{view.summary.period.capitalize()}s since the policy changed", fontsize=9)
    key(ax)


def cohorts(view: EstimateView, ax: Axes) -> None:
    """The mean outcome of the regions that changed policy, and of those that never did."""
    table = view.level["cohorts"]
    times, treated, sizes = table["time"].values, table["observed_treated"], table["regions"]
    if len(treated) > len(COHORTS):
        drawn = [treated.weighted(sizes).mean("adoption")]
        ax.plot(times, drawn[0], color=BLUE, label=f"{counted(int(sizes.sum()), 'region')} that acted")
        ax.axvspan(*table["adoption"].values[[0, -1]], color=BLUE, alpha=0.1, linewidth=0, label="When they acted")
    else:
        drawn = list(treated)
        for path, size, start, colour in zip(drawn, sizes.values, table["adoption"].values, COHORTS, strict=False):
            ax.plot(times, path, color=colour, label=f"{counted(int(size), 'region')}, from the dotted line")
            ax.axvline(start, color=colour, linewidth=1, linestyle=":")
    if others := int(table.attrs["comparison_regions"]):
        drawn.append(table["observed_comparison"])
        ax.plot(times, drawn[-1], "--", color=INK, label=f"{counted(others, 'comparison region')}")
    outcome_axis(view, ax, np.concatenate(drawn), f"Mean {rate_of(view.summary)}")
    time_axis(ax, times)
    key(ax)


def _total_of(view: EstimateView, regions: int) -> str:
    return f"Total {rate_of(view.summary)}" if regions > 1 else capital(rate_of(view.summary))


def _mark_change(ax: Axes, table: xr.Dataset, name: str = "") -> None:
    first = table["time"].values[table["gap_lower"].notnull().values.argmax()]
    ax.axvline(first, color=INK, linewidth=0.9, linestyle=":", label=name)


def _difference(view: EstimateView, ax: Axes, table: xr.Dataset, variable: str, name: str) -> None:
    times, (middle, lower, upper) = table["time"].values, (table[variable + limit].values for limit in LIMITS)
    name += " (95%)"
    ax.plot(times, middle, color=BLUE, linewidth=1.3, label=name)
    if np.isfinite(lower).sum() > 1:
        ax.fill_between(times, lower, upper, color=BLUE, alpha=0.22, linewidth=0, label=name)
    else:
        ax.vlines(times, lower, upper, color=BLUE, alpha=0.4, linewidth=4)
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
    name_y(ax, capital(rate_of(view.summary)))
    time_axis(ax, times)
    key(ax)
