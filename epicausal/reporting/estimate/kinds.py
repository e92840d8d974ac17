"""Which figures an estimate has, by name, and which of them carries its answer."""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epicausal.reporting.estimate import difference_figures, expected_figures, figures
from epicausal.reporting.estimate.check_figures import CHARTS, draw_chart
from epicausal.reporting.estimate.view import EstimateView
from epicausal.reporting.style import headed, new_figure, styled
from epicausal.summaries.common import UNKNOWN

type Drawing = Callable[[Axes], None]


def drawings(view: EstimateView) -> dict[str, Drawing]:
    """Every figure that this estimate has the numbers for."""
    summary, level, sized = view.summary, view.level, not view.summary.withheld
    gaps = view.has_total and (bool(level) or (summary.averted or UNKNOWN).estimate is not None)
    offered: dict[str, tuple[Callable[[EstimateView, Axes], None], object]] = {
        "effect": (figures.effect, True),
        "routes": (figures.routes, sized),
        "response": (figures.response, sized),
        "counterfactual": (expected_figures.counterfactual, sized),
        "expected": (expected_figures.expected if level else expected_figures.counterfactual, sized),
        "gap": (expected_figures.gap, gaps),
        "running": (expected_figures.running, gaps),
        "events": (expected_figures.events, "event_study" in level),
        "cohorts": (expected_figures.cohorts, "cohorts" in level),
        "regions": (difference_figures.regions, "by_region" in view.differences),
        "groups": (difference_figures.groups, sized and summary.modifiers),
        "outcome": (figures.outcome, True),
        "policy": (figures.policy, True),
        "timeline": (figures.policy, True),
        "early": (partial(figures.graph, third="early"), True),
        "late": (partial(figures.graph, third="late"), True),
        "dose": (difference_figures.dose, "dose_curve" in view.differences),
    }
    checks = {
        name: partial(draw_chart, CHARTS[name], view, table)
        for name, table in view.tables.items()
        if len(table) and name in CHARTS
    }
    return checks | {name: partial(draw, view) for name, (draw, applies) in offered.items() if applies}


def lead(view: EstimateView) -> str:
    """The figure for page one. Where the effect has no size, it shows why, or else the data."""
    offered = drawings(view)
    if view.summary.withheld:
        return next(kind for kind in ("events", "leads", "outcome") if kind in offered)
    if view.summary.level and view.has_total and view.summary.level.design in ("series", "synthetic"):
        return "expected"
    if "events" in offered:
        return "events"
    return "effect" if view.has_curve else "outcome"


def titled(view: EstimateView) -> Figure:
    """Page one's figure under its headline, so that the picture cannot travel without its caveats."""
    figure = new_figure(7.5, 4.8)
    drawings(view)[lead(view)](styled(figure.add_subplot()))
    return headed(figure, view.summary.headline)
