"""A panel to an estimate by a level design."""

from dataclasses import replace

import numpy as np
import xarray as xr

from epicausal.effects.level.evaluation import Evaluation
from epicausal.effects.level.run import run_level_checks
from epicausal.estimation.dynamic.analysis import other_policies
from epicausal.estimation.labelled import projection_dataset, response_dataset
from epicausal.estimation.level import tables as level_tables
from epicausal.estimation.level.data import LevelData
from epicausal.estimation.options import Options
from epicausal.estimation.record import EstimateData
from epicausal.estimation.summary import averted_figures, interval, mean_effects, panel_figures, trend_figures
from epicausal.estimation.withhold import withhold
from epicausal.fit.level.evaluate import Method, evaluate
from epicausal.panel import notes
from epicausal.panel.calendar import show
from epicausal.summaries.common import Interval
from epicausal.summaries.estimate import Averted, Figures, LevelDesign, Rows

PEOPLE = 100_000


def evaluation_of(panel: xr.Dataset, options: Options, data: LevelData) -> Evaluation:
    study = data.study
    names, times = (*study.treatments, *study.mediators, study.outcome), study.times[: len(study.times) - study.delay]
    method = Method(options.method, options.ordered, options.seed, options.device, options.method != "basis")
    others = {name: each for name, each in other_policies(panel, options).items() if name not in data.controls}
    fit = evaluate(data.programme, data.mediators, names, times, method)
    return Evaluation(study, fit, data.controls, others, str(panel.attrs.get("period", "period")))


def estimate_level(panel: xr.Dataset, options: Options, data: LevelData, checks: bool, command: str) -> EstimateData:
    evaluation = evaluation_of(panel, options, data)
    study, fit, response = evaluation.study, evaluation.fit, evaluation.response
    treatment, effects = study.columns[evaluation.treatment], level_tables.effect_table(evaluation)
    dose = data.programme.dose
    reference = float(treatment[:, : dose.shape[1]].flat[np.nanargmin(np.abs(dose))])
    first, last = (study.delay + np.flatnonzero(np.isfinite(effects["effect"].values))[[0, -1]]).tolist()
    path = np.full(treatment.shape, reference)
    if options.horizon is not None:
        followed = np.pad(data.programme.seen, ((0, 0), (0, study.delay)))
        path = np.where(followed, path, np.nan)
    averted = level_tables.level_what_if(study, effects, path, (first, last))
    impact = level_tables.impact_of(study, effects, path, (first, last))
    tables = {
        "effects": effects,
        "event_study": level_tables.event_table(evaluation),
        "control_weights": level_tables.weight_table(evaluation),
        "expected": level_tables.expected_table(evaluation, impact, first),
        "cohorts": level_tables.cohort_table(evaluation),
    }
    result = EstimateData(
        panel=panel,
        options=options,
        graph=fit.graph,
        response=response_dataset(study, fit.graph, response),
        projection=projection_dataset(study, fit.graph, response, evaluation.period),
        averted=averted,
        figures=_figures(
            panel, options, evaluation, _averted(panel, evaluation, averted, reference), data.notes, command
        ),
        depletion=None,
        checks=run_level_checks(evaluation, checks, options.seed),
        level={name: table for name, table in tables.items() if table is not None},
    )
    return withhold(result)


def _figures(
    panel: xr.Dataset, options: Options, evaluation: Evaluation, averted: Averted, log: list[str], command: str
) -> Figures:
    study, fit, response = evaluation.study, evaluation.fit, evaluation.response
    treatment, present = study.columns[evaluation.treatment], fit.used.any(axis=1)
    counted = np.where(fit.mass > 0, 1.0, np.nan)[:, None]
    average, direct, indirect = mean_effects(fit.graph, response, evaluation.parts)
    trend = trend_figures(
        fit.graph, replace(response, values=response.values.linear(lambda each: each * counted)), single=False
    )
    if fit.programme.constant:
        trend = trend.replace(verdict="no clear change", detectable=None)
    return Figures(
        **panel_figures(panel, study.outcome),
        treatment=evaluation.treatment,
        held=[],
        mediators=[study.mediators[place] for place in fit.order],
        unsettled_order=_unsettled(evaluation),
        covariates=list(study.covariates),
        signals=[],
        method=options.method,
        design="before-after" if fit.design == "series" else "cross-region",
        acts_on="level",
        scale=study.scale,
        delay=study.delay,
        lags=0,
        horizon=study.delay,
        regions=int(present.sum()),
        clusters=len(np.unique(fit.clusters[present])),
        uncertainty_from=fit.errors_from,
        rows=Rows(fitted=int(fit.used.sum()), dropped=int(fit.used.size - fit.used.sum())),
        treatment_range=[float(np.nanmin(treatment)), float(np.nanmax(treatment))],
        feedback=[],
        withheld=None,
        average=average,
        direct=direct,
        indirect=indirect,
        trend=trend,
        overall=interval(evaluation.overall),
        course=options.course,
        growth=None,
        reproduction=None,
        reporting_delay=None,
        generation_time=None,
        level=LevelDesign(
            design=fit.design,
            treated_regions=int((fit.used & fit.programme.treated).any(axis=1).sum()),
            controls=list(evaluation.controls),
            phase_in=fit.programme.phase_in,
            weights=options.weights,
            course=options.course,
            seasons=fit.design == "series" and fit.programme.year >= 2,
            error_before=_error_before(evaluation),
        ),
        averted=averted,
        notes=[*notes(panel), *log, *_notes(options, evaluation)],
        command=command,
    )


def _error_before(evaluation: Evaluation) -> float | None:
    """The root mean square of the treated regions' gaps before the policy, on the model's scale."""
    fit = evaluation.fit
    if fit.curve is None or fit.curve.gaps is None:
        return None
    gaps = fit.curve.gaps[fit.programme.since < 0]
    return float(np.sqrt(np.nanmean(gaps**2))) if np.isfinite(gaps).any() else None


def _averted(panel: xr.Dataset, evaluation: Evaluation, averted: xr.Dataset, reference: float) -> Averted:
    """The total, and the same for each 100,000 people in the regions that had the policy."""
    study, fit, figures = evaluation.study, evaluation.fit, averted_figures(averted, reference)
    acted = (fit.programme.in_force & fit.supported).any(axis=1) & np.isfinite(averted["observed"].values).any(axis=1)
    observed = float(averted["observed"][acted].sum())
    people = np.nan
    if study.population is not None and not panel[study.outcome].attrs.get("per"):
        sizes = np.exp(fit.programme.offset[:, fit.supported]).mean(axis=1) if fit.programme.log else study.population
        people = np.where(np.isnan(study.population), np.nan, sizes)[acted].sum()
    per_head = Interval.of(end * PEOPLE / float(people) for end in figures.ends) if people > 0 else None
    return figures.replace(observed=observed, per_100000=per_head)


def _unsettled(evaluation: Evaluation) -> list[list[str]]:
    names, fit = evaluation.study.mediators, evaluation.fit
    pairs = [(a, b) for place, a in enumerate(fit.order) for b in fit.order[place + 1 :]]
    return [[names[a], names[b]] for a, b in pairs if not fit.settled[a, b]]


def _notes(options: Options, evaluation: Evaluation) -> list[str]:
    fit = evaluation.fit
    programme, found = fit.programme, []
    if options.horizon is None and (dropped := int((~programme.seen).sum())):
        found.append(f"{dropped:,} of {fit.used.size:,} rows were dropped from the fit, since a value is missing.")
    if alone := int((programme.treated & ~(fit.used & fit.supported)).sum()):
        found.append(f"{alone:,} of the {programme.treated.sum():,} rows with the policy have no comparison or no fit.")
    if options.cluster is None and fit.design != "series" and fit.clusters.max() + 1 < len(fit.clusters):
        found.append(
            f"Regions that share a policy path move together, so they count as {fit.clusters.max() + 1} clusters."
        )
    if fit.curve and (surge := fit.curve.surge) is not None:
        study, start = evaluation.study, int(programme.in_force.any(axis=0).argmax())
        found.append(
            f"'{study.outcome}' surged from {show(study.times[surge + study.delay])}, well after the policy, as it "
            "would with a new code or an outbreak. Half of that counts as the effect, and the interval spans none to "
            f"all of it. If the policy caused it, give --delay {surge - start + study.delay}. If not, end earlier."
        )
    unsettled = _unsettled(evaluation)
    return found + [f"The data do not settle whether '{a}' or '{b}' comes first within a period." for a, b in unsettled]
