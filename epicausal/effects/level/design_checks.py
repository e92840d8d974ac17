"""Checks on what a level design compares with what."""

from dataclasses import replace

import numpy as np
import pandas as pd

from epicausal.arrays import Floats
from epicausal.effects.checks.comparison import COMPARISON
from epicausal.effects.checks.concurrent import CONCURRENT, MOST_MOVING, NEARBY, are_tied, near_a_change, tied_names
from epicausal.effects.checks.leads import EARLY_MOVEMENT, OTHER_WAY, SAME_WAY
from epicausal.effects.checks.overlap import LEAST_OVERLAP, OVERLAP
from epicausal.effects.checks.record import Check
from epicausal.effects.level.evaluation import Evaluation
from epicausal.effects.uncertain import Uncertain
from epicausal.fit.level.algebra import carried, centred, ratio
from epicausal.fit.level.system import variables_of
from epicausal.model.series.grouped import sum_by
from epicausal.panel.log import counted

FEWEST_PLACES = 3
LEADS = 6
# An earlier movement is a fault if it is clear at this level, and at least this share of the effect.
CLEAR, MATERIAL = 0.995, 0.25
# So is a drift that would make this share of the effect.
MOSTLY = 0.5


def comparison(evaluation: Evaluation) -> Check:
    fit, period = evaluation.fit, evaluation.period
    programme = fit.programme
    dose = np.where(programme.seen, programme.dose, 0.0).T
    spread = np.sqrt(
        ratio((centred(dose, programme.seen.T) ** 2 * programme.seen.T).sum(axis=1), programme.seen.sum(0))
    )
    table = pd.DataFrame({"time": fit.graph.times, "variation": spread.round(12), "supported": fit.supported})
    if fit.design == "series":
        if controls := len(programme.controls):
            sentence = f"The outcome is compared with {controls} control series, which the policy must not touch."
            return COMPARISON.judged(False, sentence, table, "")
        sentence = (
            "The policy changed at the same time everywhere, and there is no control series. "
            "Anything else that changed then is mixed in with it."
        )
        return COMPARISON.judged(True, sentence, table, "there is no comparison group, so this is no proof of cause")

    with_policy = int(programme.treated.any(axis=0).sum())
    compared = int((fit.supported & programme.treated.any(axis=0)).sum())
    sentence = f"Regions can be compared in {compared} of the {counted(with_policy, period)} with the policy"
    few = fit.errors_from == "periods"
    if fit.design != "regression":
        peers = (sum_by(programme.untreated & fit.used, fit.clusters) > 0).sum(axis=0)
        places = round(float(peers @ fit.mass))
        sentence += f", against {counted(places, 'untreated place')} on average"
        few |= places < FEWEST_PLACES
    partial = 2 * compared < with_policy
    caveat = (
        f"only {compared} of {counted(with_policy, period)} have a comparison"
        if partial
        else "the comparison rests on very few places"
    )
    return COMPARISON.judged(few or partial, f"{sentence}.", table, caveat)


def leads(evaluation: Evaluation) -> Check:
    found = _leads(evaluation)
    if found is None:
        return EARLY_MOVEMENT.skipped("There are too few periods before the policy to test them.")
    before, each, summed = found
    table = pd.DataFrame(dict(zip(("estimate", "lower", "upper"), each.interval(), strict=True)))
    table.insert(0, "periods before", before)
    table, overall = table.sort_values("periods before", ignore_index=True), evaluation.overall
    size = abs(float(summed.estimate))
    span = f"in the {counted(len(before), evaluation.period)} before the policy"
    if size > summed.quantile(CLEAR) * summed.error and size > MATERIAL * abs(overall.estimate):
        side = "below" if summed.estimate * np.nanmean(evaluation.fit.programme.dose) < 0 else "above"
        caveat = SAME_WAY if summed.estimate * overall.sign > 0 else OTHER_WAY
        return EARLY_MOVEMENT.judged(True, f"The outcome was already {side} its expected path {span}.", table, caveat)
    return _drifting(evaluation, table) or EARLY_MOVEMENT.judged(
        False, f"The outcome kept to its expected path {span}, as far as the data show.", table, ""
    )


def _drifting(evaluation: Evaluation, table: pd.DataFrame) -> Check | None:
    """Whether the adopters' own straight trend was taken out of the effect, or would make much of it."""
    curve, overall = evaluation.fit.curve, evaluation.overall
    if curve and curve.detrended:
        sentence = (
            "The regions that changed policy were already drifting from the others. The estimate leaves that drift "
            "out, and takes it to have gone on in a straight line."
        )
        return EARLY_MOVEMENT.judged(True, sentence, table, "the regions that acted were already drifting")
    if curve and overall.sign and (share := float(curve.drift / overall.estimate)) > MOSTLY:
        sentence = (
            "The regions that changed policy may have been drifting from the others. Carried on, that drift gives "
            f"{'all' if share > 1 else f'{share:.0%}'} of the difference."
        )
        return EARLY_MOVEMENT.judged(True, sentence, table, "an earlier drift may explain it")
    return None


def _leads(evaluation: Evaluation) -> tuple[list[int], Uncertain, Uncertain] | None:
    """How many periods before the policy, the outcome's departure in each, and their mean."""
    fit = evaluation.fit
    if fit.curve is None:
        programme = fit.programme
        coming = np.pad(programme.dose[:, 1:], ((0, 0), (0, 1)), constant_values=np.nan)
        held = np.concatenate([programme.covariates, programme.dose[None]])
        lead = evaluation.refit(replace(programme, dose=coming, covariates=held, course="constant", phase_in=0))
        return None if lead is None else ([1], lead[None], lead)
    events = fit.curve.events
    earlier = np.flatnonzero(events.since < 0) if events else np.zeros(0, int)
    if events is None or len(earlier) < 1 + (fit.design == "imputation"):
        return None
    whole, last = Uncertain(events.estimate, events.deviations, fit.graph.freedom, 0), earlier[-LEADS:]
    if fit.design == "imputation":
        # A region's residuals sum to zero, so the last ones are measured from those before them.
        last = earlier[-min(LEADS, len(earlier) // 2) :]
        rest = earlier[: -len(last)]
        shares = events.regions[rest] / events.regions[rest].sum()
        whole = whole.linear(lambda values: values - (values[..., rest] @ shares)[..., None])
    each = whole.linear(lambda values: values[..., last])
    return (-events.since[last]).tolist(), each, each.linear(lambda values: values.mean(axis=-1))


def concurrent(evaluation: Evaluation) -> Check:
    steps, rows = _steps(evaluation.study.columns[evaluation.treatment]), []
    covariates = {name: evaluation.study.columns[name] for name in evaluation.study.covariates}

    def variation(values: Floats) -> Floats:
        left = values - values.mean(axis=None if evaluation.fit.design == "series" else 0)
        return left / max(float(np.linalg.norm(left)), 1e-6)

    for name, values in sorted({**evaluation.others, **covariates}.items()):
        moves = _steps(values)
        is_policy = 0 < np.mean(moves != 0) < MOST_MOVING
        if (is_policy or name in covariates) and not _follows_the_calendar(moves):
            near = near_a_change(moves != 0, NEARBY) & is_policy
            share, chance = np.abs(steps * near).sum() / np.abs(steps).sum(), near.mean()
            correlation = float((variation(steps) * variation(moves)).sum())
            rows.append((name, name in covariates, share, correlation, are_tied(share, chance, correlation)))
    if not rows:
        return CONCURRENT.skipped("The data hold no other measure, so none could be ruled out.")
    table = pd.DataFrame(rows, columns=["column", "adjusted for", "switches shared", "correlation", "tied"])
    sentence = (
        f"{names} changed within {counted(NEARBY, evaluation.period)} of the policy, and may share the credit."
        if (names := tied_names(table))
        else "No other measure or covariate in the data changed along with the policy."
    )
    return CONCURRENT.judged(bool(names), sentence, table, "other measures changed at the same time")


def _steps(values: Floats) -> Floats:
    return np.round(np.diff(carried(values)) / ((np.nanmax(values) - np.nanmin(values)) or 1.0), 7)


def _follows_the_calendar(moves: Floats) -> bool:
    """Whether a column, such as a trend, the year or a season, takes the same steps everywhere in a fixed cycle."""
    path = moves[0]
    cycles = range(1, len(path) // 2 + 1)
    return bool(np.ptp(moves, axis=0).max() == 0) and any(
        np.allclose(path[cycle:], path[:-cycle], atol=1e-6) and path[cycle:].any() for cycle in cycles
    )


def overlap(evaluation: Evaluation) -> Check:
    fit = evaluation.fit
    programme = fit.programme
    adopts = (programme.treated & fit.used).any(axis=1)
    early = programme.untreated & (np.arange(programme.dose.shape[1]) < programme.treated.any(axis=0).argmax())
    known = early.sum(axis=1) >= 2
    adopters, peers = known & adopts, known & ~adopts
    if fit.design != "imputation" or min(adopters.sum(), peers.sum()) < FEWEST_PLACES:
        return OVERLAP.skipped("There are too few regions with and without the policy to compare their outcomes.")
    values = np.where(early, variables_of(programme, np.empty((0, *early.shape)))[-1], 0.0)
    time = centred(np.arange(early.shape[1]) * np.ones(early.shape), early) * early
    measures = {
        "level": ratio(values.sum(axis=1), early.sum(axis=1)),
        "trend": ratio((values * time).sum(axis=1), (time**2).sum(axis=1)),
    }
    # A like region falls inside the range of n others with probability (n - 1) / (n + 1).
    expected = (peers.sum() - 1) / (peers.sum() + 1)
    inside = [
        np.mean((each[adopters] >= each[peers].min()) & (each[adopters] <= each[peers].max()))
        for each in measures.values()
    ]
    table = pd.DataFrame({"measure": list(measures), "overlap": np.minimum(np.array(inside) / expected, 1)})
    sentence = (
        f"Before the policy, {table['overlap'][0]:.0%} of the regions that adopted it had a level, and "
        f"{table['overlap'][1]:.0%} a trend, like those of the regions that never did."
    )
    failed = bool(table["overlap"].min() < LEAST_OVERLAP * expected)
    return OVERLAP.judged(failed, sentence, table, "regions that acted were unlike those that did not")
