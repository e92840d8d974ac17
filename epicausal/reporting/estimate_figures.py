"""Figures of an estimate."""

import xarray as xr
from matplotlib.axes import Axes

from epicausal.reporting.estimate_sentences import Summary, shown
from epicausal.reporting.style import BLUE, GREY, styled, time_axis


def effect_curve(summary: Summary, response: xr.Dataset, ax: Axes | None = None) -> Axes:
    """The total effect at the summary's horizon, by the period of the change."""
    ax = styled(ax)
    curve, times = shown(summary, response.sel(horizon=summary["horizon"])), response["time"].values
    ax.fill_between(times, curve["total_lower"], curve["total_upper"], color=BLUE, alpha=0.25, linewidth=0)
    ax.plot(times, curve["total"], color=BLUE)
    ax.axhline(0, color=GREY, linewidth=0.8)
    time_axis(ax, times)
    return ax
