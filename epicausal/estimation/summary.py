"""The figures of an estimate as plain data: the content of `summary.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from epicausal import FORMAT_VERSION, __version__
from epicausal.effects.checks.record import Check
from epicausal.effects.counterfactual import SHOWN
from epicausal.effects.finding import Finding
from epicausal.effects.response import Response
from epicausal.effects.trend import find_trend, thirds
from epicausal.effects.uncertain import Uncertain
from epicausal.estimation.labelled import LIMITS
from epicausal.estimation.options import Options
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.regression import Part
from epicausal.generation import log_reproduction
from epicausal.model.delays import Growth
from epicausal.model.design import SINGLE, switches
from epicausal.model.drivers import BURDEN
from epicausal.panel import notes
from epicausal.panel.calendar import show
from epicausal.reporting.units import ENDS

FEWEST_FOR_TREND = 3


def summarise(
    panel: xr.Dataset, options: Options, finding: Finding, checks: Sequence[Check], log: list[str]
) -> dict[str, Any]:
    """Everything but the total averted, the checks and the sentences. `log` holds the study's notes."""
    study, system, response = finding.study, finding.system, finding.response
    present, design = system.present, system.design
    lowest, highest = float(np.nanmin(finding.treatment)), float(np.nanmax(finding.treatment))
    single = not design.week_effects and switches(finding.treatment) < SINGLE
    figures = response_figures(finding.graph, response, single)
    if figures["trend"]["detectable"] is not None:
        curved = system.outcome.equation.term(finding.raised[0]).knots > 1
        figures["trend"]["detectable"] = max(figures["trend"]["detectable"], finding.detectable) if curved else None
    return {
        **panel_figures(panel, study.outcome),
        "treatment": finding.name,
        "held": [name for name in study.treatments if name not in finding.raised],
        "mediators": system.order,
        "unsettled_order": system.unsettled,
        "covariates": list(study.covariates),
        "signals": list(study.signals),
        "method": options.method,
        "design": design.comparison,
        "acts_on": "growth" if system.settings.growth else "level",
        "scale": study.scale,
        "delay": study.delay,
        "lags": system.settings.lags,
        "horizon": study.delay + response.step,
        "regions": int(present.any(axis=1).sum()),
        "clusters": len(np.unique(design.clusters[present.any(axis=1)])),
        "uncertainty_from": design.uncertainty_from,
        "rows": {"fitted": int(present.sum()), "dropped": int(present.size - present.sum())},
        "treatment_range": [lowest, highest],
        "feedback": _feedback(finding, checks),
        "withheld": None,
        **figures,
        "overall": None if system.settings.growth else interval(response.average),
        "level": None,
        "course": options.course,
        **_growth(finding),
        "averted": None,
        "notes": [*notes(panel), *log, *_fit_notes(options, finding)],
    }


def panel_figures(panel: xr.Dataset, outcome: str) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "source": panel.attrs.get("source"),
        "credit": panel.attrs.get("credit"),
        "period": str(panel.attrs.get("period", "period")),
        "outcome": outcome,
        "per": panel[outcome].attrs.get("per") and float(panel[outcome].attrs["per"]),
    }


def response_figures(graph: DynamicGraph, response: Response, single: bool) -> dict[str, Any]:
    """The average effect, its routes and its trend. A `single` switch everywhere at once allows no verdict."""
    starts, means, trend = response.starts, response.mean(response.starts), find_trend(graph, response)
    (first, last), enough = thirds(starts), len(starts) >= FEWEST_FOR_TREND
    return {
        "average": {**interval(means[0]), **_span(graph.times[starts])},
        "direct": interval(means[1]),
        "indirect": interval(means[2]),
        "trend": {
            **(interval(trend.change) if len(starts) > 1 else dict.fromkeys(ENDS)),
            "verdict": None if single else trend.verdict if enough else "no clear change",
            "detectable": trend.detectable if enough and not single else None,
            "early": {**interval(trend.early), **_span(graph.times[first])},
            "late": {**interval(trend.late), **_span(graph.times[last])},
            "parts": {name: interval(getattr(trend, name)) for name in ("direct", "behaviour", "transmission")},
        },
    }


def averted_figures(averted: xr.Dataset, reference: float) -> dict[str, Any]:
    return {
        **{name: _number(averted[f"averted{limit}"]) for name, limit in zip(ENDS, LIMITS, strict=True)},
        "observed": _number(averted["observed_total"].sum()),
        "reference": reference,
        "start": _time(averted["time"].values[0]),
        "end": _time(averted["time"].values[-1]),
        "bounded_regions": int(averted["bounded"].sum()),
        "cautions": averted.attrs["cautions"].splitlines(),
    }


def interval(value: Uncertain) -> dict[str, float | None]:
    return dict(zip(ENDS, map(_number, value.interval()), strict=True))


def _growth(finding: Finding) -> dict[str, Any]:
    """The effect on growth and on R, and the learned delay. R's change is from an epidemic that holds steady."""
    timing, generation = finding.system.outcome.equation.timing, finding.system.settings.generation_time
    if finding.growth is None or not isinstance(timing, Growth):
        return dict.fromkeys(("growth", "reproduction", "reporting_delay", "generation_time"))
    ends = finding.coefficients(Part.TIMING)[0].interval()
    daily = np.array(finding.growth.interval()) / 7
    return {
        "growth": interval(finding.growth),
        "reproduction": generation and dict(zip(ENDS, map(_number, log_reproduction(daily, *generation)), strict=True)),
        "reporting_delay": {
            name: timing.waiting(np.array([end, 0.0]))[0] for name, end in zip(ENDS, ends, strict=True)
        },
        "generation_time": generation and list(generation),
    }


def _feedback(finding: Finding, checks: Sequence[Check]) -> list[str]:
    terms = [term.name for term in finding.system.outcome.equation.terms if term.cause == BURDEN]
    slowing = any(each.estimate < -SHOWN * each.error for each in (finding.coefficients(name)[0] for name in terms))
    return ["depletion"] * slowing + [
        check.name for check in checks if (check.name, check.status) == ("fatigue", "fail")
    ]


def _fit_notes(options: Options, finding: Finding) -> list[str]:
    study, system, present = finding.study, finding.system, finding.system.present
    found = [
        f"Policy may follow '{name}', which runs ahead of '{study.outcome}', so the model adjusts for its history."
        for name in study.signals
    ]
    if dropped := present.size - present.sum():
        absent = (~present.any(axis=1)).sum()
        found.append(
            f"{dropped:,} of {present.size:,} rows were dropped from the fit, since a value in or just before them "
            "is missing or is a reporting glitch, or the periods before had next to no cases"
            f"{f'; {absent:,} of {len(present):,} regions have no complete row' if absent else ''}."
        )
    if (reached := study.delay + finding.response.step) < finding.horizon:
        found.append(f"The data support a horizon of {reached} only, so the summary is for that horizon.")
    clusters = system.design.clusters
    if options.cluster is None and system.design.week_effects and clusters.max() + 1 < len(clusters):
        found.append(f"Regions that share a policy path move together, so they count as {clusters.max() + 1} clusters.")
    found += [
        f"The data do not settle whether '{a}' or '{b}' comes first within a period." for a, b in system.unsettled
    ]
    return found


def _span(times: Any) -> dict[str, Any]:
    return {"start": _time(times[0]), "end": _time(times[-1]), "periods": len(times)}


def _number(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def _time(time: np.generic) -> str | int:
    return show(time) if isinstance(time, np.datetime64) else int(time.item())
