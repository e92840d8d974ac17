"""The labelled tables of a level design."""

from dataclasses import replace

import numpy as np
import xarray as xr

from epicausal.arrays import Floats
from epicausal.effects.level.evaluation import Evaluation, response_of
from epicausal.effects.level.impact import Impact
from epicausal.effects.uncertain import Uncertain
from epicausal.estimation.labelled import with_limits
from epicausal.fit.level.algebra import carried, ratio
from epicausal.fit.level.counts import LARGE
from epicausal.model.series.steps import filled
from epicausal.model.study import Study


def effect_table(evaluation: Evaluation) -> xr.Dataset:
    """What totals are made from: each period's total effect over all its treated regions, phase-in included."""
    fit, response = evaluation.fit, evaluation.response
    if fit.programme.phase_in and fit.design in ("imputation", "regression"):
        response = response_of(evaluation.refitted(replace(fit.programme, phase_in=0)))
    total = response.values[0, :, 0]
    variables = {"effect": (("time",), total.estimate), "deviations": (("direction", "time"), total.deviations)}
    if (sizes := _sizes(evaluation, total.estimate)) is not None:
        variables["sizes"] = (("region", "time"), sizes)
        if fit.design in ("imputation", "synthetic"):
            # The few cases that are left make the ratio uncertain, but not the number prevented.
            again = evaluation.refitted(replace(fit.programme, phase_in=0, thinning=False))
            variables["deviations"] = (("direction", "time"), response_of(again).values[0, :, 0].deviations)
    return xr.Dataset(variables, coords={"time": fit.graph.times}, attrs={"freedom": total.freedom})


def impact_of(study: Study, effects: xr.Dataset, path: Floats, window: tuple[int, int]) -> Impact:
    """Of the treatment's `path`, over the outcome's periods in `window`. A period with no effect takes a nearby one."""
    (first, last), values = window, study.observed[:, window[0] : window[1] + 1]
    source = np.maximum(np.arange(first, last + 1) - study.delay, 0)
    change = np.nan_to_num(path - filled(study.columns[study.treatments[0]]))[:, source]
    effect, deviations = (carried(effects[name].values)[..., source] for name in ("effect", "deviations"))
    sizes = effects["sizes"].values[:, source] if "sizes" in effects else values if study.scale == "log" else 1.0
    return Impact(
        Uncertain(effect, deviations, float(effects.attrs["freedom"]), 0),
        change * (np.arange(first, last + 1) >= study.delay),
        values,
        np.nan_to_num(np.where(np.isnan(values), 0, sizes)),
        study.scale == "log",
    )


def level_what_if(study: Study, effects: xr.Dataset, path: Floats, window: tuple[int, int]) -> xr.Dataset:
    """As `what_if`, for a change of level."""
    impact, actual = impact_of(study, effects, path, window), study.columns[study.treatments[0]]
    observed = impact.observed
    total = _summed(observed)
    variables = {
        "observed": (("region", "time"), observed),
        "observed_total": ("time", total),
        **with_limits("counterfactual", ("region", "time"), observed + impact.cells()),
        **with_limits("counterfactual_total", ("time",), total + impact.by_period()),
        **with_limits("averted_by_region", ("region",), impact.by_region()),
        **with_limits("averted", (), impact.total()),
        "bounded": ("region", np.zeros(len(observed), bool)),
    }
    unknown = np.isnan(effects["effect"].values)[np.maximum(np.arange(window[0], window[1] + 1) - study.delay, 0)]
    cautions = {
        "The policy goes outside its observed range.": (
            np.nanmin(path) < np.nanmin(actual) or np.nanmax(path) > np.nanmax(actual)
        ),
        "The policy differs in periods that the data do not support, where the effect comes from nearby periods.": (
            (impact.change * np.isfinite(observed))[:, unknown].any()
        ),
    }
    return xr.Dataset(
        variables,
        coords={"region": study.regions, "time": study.times[window[0] : window[1] + 1]},
        attrs={"cautions": "\n".join(caution for caution, applies in cautions.items() if applies)},
    )


def event_table(evaluation: Evaluation) -> xr.Dataset | None:
    curve = evaluation.fit.curve
    if curve is None or (events := curve.events) is None:
        return None
    limits = Uncertain(events.estimate, events.deviations, curve.freedom, 0).interval()
    variables = dict(zip(("estimate", "lower", "upper", "regions"), (*limits, events.regions), strict=True))
    since = events.since + evaluation.study.delay
    return xr.Dataset({name: ("since", each) for name, each in variables.items()}, coords={"since": since})


def weight_table(evaluation: Evaluation) -> xr.Dataset | None:
    """The weight of each control series, or of each other region in a synthetic control. The largest come first."""
    fit = evaluation.fit
    if fit.curve is None or fit.curve.donors is None:
        return None
    names, weights = np.array(evaluation.controls), fit.curve.donors
    if fit.design == "synthetic":
        donors = fit.used.any(axis=1) & ~fit.programme.treated.any(axis=1)
        names, weights = evaluation.study.regions[donors], weights[donors]
    order = np.argsort(-np.abs(weights), kind="stable")
    return xr.Dataset({"weight": ("control", weights[order])}, coords={"control": names[order]})


def expected_table(evaluation: Evaluation, impact: Impact, first: int) -> xr.Dataset:
    """The regions that had the policy, summed, against what they would have had without it. See `Estimate.expected`."""
    study, fit = evaluation.study, evaluation.fit
    acted = fit.programme.in_force.any(axis=1)
    window = slice(first, first + impact.change.shape[1])
    observed = _summed(study.observed[acted])
    gap, running = np.full((2, 3, len(study.times)), np.nan)
    gap[:, window], running[:, window] = (-each[[0, 2, 1]] for each in (impact.by_period(), impact.running()))
    cells = _predicted(evaluation)[acted]
    lacking = (np.isnan(cells) & np.isfinite(study.observed[acted])).any(axis=0) | np.isnan(observed)
    predicted = np.where(lacking, np.nan, np.nansum(cells, axis=0))
    gap[0, :first] = (observed - predicted)[:first]
    gap[:, np.isnan(observed)] = np.nan
    variables = {
        "observed": ("time", observed),
        **with_limits("expected", ("time",), observed - gap[[0, 2, 1]]),
        **with_limits("gap", ("time",), gap),
        **with_limits("running_gap", ("time",), running),
        "predicted": ("time", predicted),
    }
    return xr.Dataset(variables, coords={"time": study.times})


def cohort_table(evaluation: Evaluation) -> xr.Dataset | None:
    """The mean outcome of the regions that adopted in each period, and of those that never did."""
    study, programme = evaluation.study, evaluation.fit.programme
    if evaluation.fit.design not in ("imputation", "synthetic"):
        return None
    acted = programme.in_force.any(axis=1)
    starts = np.where(acted, programme.in_force.argmax(axis=1), len(study.times))
    known = np.isfinite(study.observed) * programme.weights[:, None]
    cohorts = np.unique(starts)
    members = starts == cohorts[:, None]
    means = np.where(
        members @ known > 0, ratio(members @ (known * np.nan_to_num(study.observed)), members @ known), np.nan
    )
    treated, never = cohorts < len(study.times), np.full(len(study.times), np.nan) if acted.all() else means[-1]
    variables = {
        "observed_treated": (("adoption", "time"), means[treated]),
        "observed_comparison": ("time", never),
        "regions": ("adoption", members.sum(axis=1)[treated]),
    }
    coords = {"adoption": study.times[cohorts[treated]], "time": study.times}
    return xr.Dataset(variables, coords=coords, attrs={"comparison_regions": int((~acted).sum())})


def _predicted(evaluation: Evaluation) -> Floats:
    """(region, period) the outcome that the untreated cells predict, in its own unit. In those, both have one sum."""
    study, fit = evaluation.study, evaluation.fit
    predicted = np.full(study.observed.shape, np.nan)
    if fit.curve is None or (shape := fit.curve.predicted) is None:
        return predicted
    shape = np.exp(shape) if fit.programme.log else shape
    known = fit.programme.untreated & np.isfinite(shape)
    actual, fitted = (
        np.where(known, each, 0).sum(axis=1, keepdims=True) for each in (study.observed[:, study.delay :], shape)
    )
    if fit.programme.log:
        predicted[:, study.delay :] = shape * ratio(actual, fitted)
    else:
        predicted[:, study.delay :] = shape + ratio(actual - fitted, known.sum(axis=1, keepdims=True))
    return predicted


def _sizes(evaluation: Evaluation, effect: Floats) -> Floats | None:
    """Where the policy leaves hardly any cases, those observed cannot be scaled up. Expected ones stand in."""
    study, programme = evaluation.study, evaluation.fit.programme
    if not programme.log or not programme.outcome[programme.treated].mean() < LARGE:
        return None
    predicted = _predicted(evaluation)[:, study.delay :]
    observed, cells = study.observed[:, study.delay :], programme.treated & np.isfinite(predicted + effect)
    if not observed[cells].sum() < predicted[cells].sum() / 2:
        return None
    return np.where(cells, predicted * np.exp(effect * programme.dose), observed)


def _summed(values: Floats) -> Floats:
    return np.where(np.isfinite(values).any(axis=0), np.nansum(values, axis=0), np.nan)
