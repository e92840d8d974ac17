"""The figures of an estimate as typed records: most of `summary.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from epicausal import FORMAT_VERSION, __version__
from epicausal.effects.checks.record import Check
from epicausal.effects.feedback import SHOWN
from epicausal.effects.finding import Finding
from epicausal.effects.response import Response
from epicausal.effects.trend import find_trend, thirds
from epicausal.effects.uncertain import Uncertain
from epicausal.estimation.options import Options
from epicausal.fit.equation.regression import Part
from epicausal.fit.graph import DynamicGraph
from epicausal.generation import log_reproduction
from epicausal.model.design import SINGLE, switches
from epicausal.model.terms.delays import Growth
from epicausal.model.terms.drivers import BURDEN
from epicausal.panel import notes
from epicausal.panel.calendar import show
from epicausal.reporting.units import LIMITS
from epicausal.summaries.common import UNKNOWN, Interval, Time
from epicausal.summaries.estimate import Average, Averted, Figures, Rows, Trend

FEWEST_FOR_TREND = 3


def summarise(
    panel: xr.Dataset, options: Options, finding: Finding, checks: Sequence[Check], log: list[str], command: str
) -> Figures:
    """Everything but the total averted, the checks and the sentences. `log` holds the study's notes."""
    study, system, response = finding.study, finding.system, finding.response
    present, design = system.present, system.design
    lowest, highest = float(np.nanmin(finding.treatment)), float(np.nanmax(finding.treatment))
    single = not design.week_effects and switches(finding.treatment) < SINGLE
    average, direct, indirect = mean_effects(finding.graph, response, response.mean(response.starts))
    trend = trend_figures(finding.graph, response, single)
    if trend.detectable is not None:
        curved = system.outcome.equation.term(finding.raised[0]).knots > 1
        trend = trend.replace(detectable=max(trend.detectable, finding.detectable) if curved else None)
    figures = Figures(
        **panel_figures(panel, study.outcome),
        treatment=finding.name,
        held=[name for name in study.treatments if name not in finding.raised],
        mediators=system.order,
        unsettled_order=[list(pair) for pair in system.unsettled],
        covariates=list(study.covariates),
        signals=list(study.signals),
        method=options.method,
        design=design.comparison,
        acts_on="growth" if system.settings.growth else "level",
        scale=study.scale,
        delay=study.delay,
        lags=system.settings.lags,
        horizon=study.delay + response.step,
        regions=int(present.any(axis=1).sum()),
        clusters=len(np.unique(design.clusters[present.any(axis=1)])),
        uncertainty_from=design.uncertainty_from,
        rows=Rows(fitted=int(present.sum()), dropped=int(present.size - present.sum())),
        treatment_range=[lowest, highest],
        feedback=_feedback(finding, checks),
        withheld=None,
        average=average,
        direct=direct,
        indirect=indirect,
        trend=trend,
        overall=None if system.settings.growth else interval(response.average),
        level=None,
        course=options.course,
        growth=None,
        reproduction=None,
        reporting_delay=None,
        generation_time=None,
        averted=None,
        notes=[*notes(panel), *log, *_fit_notes(options, finding)],
        command=command,
    )
    return _with_growth(figures, finding)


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


def mean_effects(graph: DynamicGraph, response: Response, means: Uncertain) -> tuple[Average, Interval, Interval]:
    """The total, direct and indirect `means`."""
    return _average(means[0], graph.times[response.starts]), interval(means[1]), interval(means[2])


def trend_figures(graph: DynamicGraph, response: Response, single: bool) -> Trend:
    """A `single` switch everywhere at once allows no verdict."""
    starts, trend = response.starts, find_trend(graph, response)
    (first, last), enough = thirds(starts), len(starts) >= FEWEST_FOR_TREND
    return Trend(
        **(interval(trend.change) if len(starts) > 1 else UNKNOWN),
        verdict=None if single else trend.verdict if enough else "no clear change",
        detectable=trend.detectable if enough and not single else None,
        early=_average(trend.early, graph.times[first]),
        late=_average(trend.late, graph.times[last]),
        parts={name: interval(getattr(trend, name)) for name in ("direct", "behaviour", "transmission")},
    )


def averted_figures(averted: xr.Dataset, reference: float) -> Averted:
    return Averted(
        **Interval.of(averted[f"averted{limit}"].item() for limit in LIMITS),
        observed=float(np.nansum(averted["observed_total"].values)),
        reference=reference,
        start=_time(averted["time"].values[0]),
        end=_time(averted["time"].values[-1]),
        bounded_regions=int(averted["bounded"].values.sum()),
        cautions=averted.attrs["cautions"].splitlines(),
    )


def interval(value: Uncertain) -> Interval:
    return Interval.of(value.interval())


def _with_growth(figures: Figures, finding: Finding) -> Figures:
    """With the effect on growth and on R, and the learned delay. R's change is from an epidemic that holds steady."""
    timing, generation = finding.system.outcome.equation.timing, finding.system.settings.generation_time
    if finding.growth is None or not isinstance(timing, Growth):
        return figures
    ends = finding.coefficients(Part.TIMING)[0].interval()
    daily = np.array(finding.growth.interval()) / 7
    return figures.replace(
        growth=interval(finding.growth),
        reproduction=generation and Interval.of(log_reproduction(daily, *generation)),
        reporting_delay=Interval.of(timing.waiting(np.array([end, 0.0]))[0] for end in ends),
        generation_time=generation and list(generation),
    )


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


def _average(value: Uncertain, times: np.ndarray) -> Average:
    return Average(**interval(value), start=_time(times[0]), end=_time(times[-1]), periods=len(times))


def _time(time: np.generic) -> Time:
    return show(time) if isinstance(time, np.datetime64) else int(time.item())
