"""Figures of how an effect differs by region, by group and by dose."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from epicausal.reporting.estimate import sentences as words
from epicausal.reporting.estimate.difference_sentences import contrasts
from epicausal.reporting.estimate.drawing import effect_axis, forest
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.labels import capital, policy_of
from epicausal.reporting.style import BLUE, ORANGE, key, label
from epicausal.summaries.common import ENDS

NAMED_REGIONS = 12


def regions(view: EstimateView, ax: Axes) -> None:
    """Each region's average effect, shrunk toward the common one, in order."""
    table = view.differences["by_region"].to_dataframe().dropna().sort_values("estimate", kind="stable")
    units, common = view.units, view.summary.average.estimate
    if len(table) <= NAMED_REGIONS:
        forest(ax, units, table.index, table)
        ax.set_xlabel(f"Average change {words.after(view.summary)}, with 95% interval", fontsize=9)
        mark = ax.axvline
    else:
        places, name = np.arange(1, len(table) + 1), "Each region (95% interval)"
        middle, lower, upper = (units.shown(table[end].to_numpy()) for end in ENDS)
        ax.fill_between(places, lower, upper, step="mid", color=BLUE, alpha=0.22, linewidth=0, label=name)
        ax.plot(places, middle, color=BLUE, drawstyle="steps-mid", label=name)
        effect_axis(view, ax, middle)
        ax.set_xlabel(f"{len(table):,} regions, in order of their effect", fontsize=9)
        mark = ax.axhline  # type: ignore[assignment]
    if common is not None:
        mark(units.shown(common), color=ORANGE, linestyle="--", linewidth=1.2, label="All regions")
        key(ax)


def groups(view: EstimateView, ax: Axes) -> None:
    """How the effect differs with each modifier."""
    found = contrasts(view.summary)
    forest(ax, view.units, found, pd.DataFrame(list(found.values())))
    ax.set_yticks(range(len(found)), [label(capital(where), 36, 2) for where in found], fontsize=8.5)
    ax.set_xlabel("Difference in the effect, with 95% interval", fontsize=9)


def dose(view: EstimateView, ax: Axes) -> None:
    """The average effect of rising from the lowest level to each dose."""
    table, units, name = view.differences["dose_curve"], replace(view.units, dose=1.0), "Estimate and 95% interval"
    levels, (middle, lower, upper) = table["dose"].values, (units.shown(table[end].values) for end in ENDS)
    ax.fill_between(levels, lower, upper, color=BLUE, alpha=0.22, linewidth=0, label=name)
    ax.plot(levels, middle, color=BLUE, label=name)
    effect_axis(view, ax, middle)
    ax.set_xlabel(label(f"Level of {policy_of(view.summary)}", 60), fontsize=9)
    key(ax)
