"""Checks that fit a level design again: with other timing, models, places or invented policies."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from epicausal.arrays import Floats, Mask
from epicausal.effects.checks.influence import INFLUENCE
from epicausal.effects.checks.placebo import CHANCE, FEWEST_PLACEBOS, PLACEBO, among_placebos
from epicausal.effects.checks.record import Check
from epicausal.effects.checks.review import DIRECTIONS
from epicausal.effects.checks.specification import SPECIFICATION
from epicausal.effects.checks.timing import TIMING
from epicausal.effects.level.evaluation import Evaluation
from epicausal.effects.uncertain import Uncertain
from epicausal.fit.level.algebra import carried, ratio
from epicausal.fit.level.programme import Programme
from epicausal.model.series.grouped import sum_by
from epicausal.panel.log import counted
from epicausal.parallel import run_all

# With the real policy they make 60, so that 5% and 10% are whole numbers of them.
PLACEBOS = 59
# The share of earlier dates that may be as clear as the real one. They are few and alike, so it is below `CHANCE`.
CHANCE_OF_DATES = 0.05
# A place is left out, to see, if it makes this share of the variance.
DOMINANT = 0.25
SHORTEST_HISTORY = 6
# The periods of change can be left out of a dose that changes in fewer than this share of them.
MOST_CHANGES = 0.3


def timing(evaluation: Evaluation) -> Check:
    programme, period = evaluation.fit.programme, evaluation.period
    if evaluation.fit.design == "regression":
        later = np.pad(programme.dose[:, :-1], ((0, 0), (1, 0)), constant_values=np.nan)
        variants = {f"a delay of {evaluation.study.delay + 1}": replace(programme, dose=later)}
        if np.mean((later != programme.dose)[:, 1:]) < MOST_CHANGES:
            variants = {
                f"the {period} of each change left out": _without(programme, later != programme.dose)
            } | variants
    else:
        if min(programme.untreated.any(axis=0).sum(), evaluation.fit.supported.sum()) < 3:
            return TIMING.skipped("There are too few periods to leave any out.")
        variants = {f"the {period} before adoption left out": _without(programme, programme.since == -1)}
    table = _compared(evaluation, variants, "Timing")
    if len(table) == 1:
        return TIMING.skipped("There are too few periods to try another timing.")
    dissent = _dissent(evaluation, table) if _dissenting(evaluation, table).iloc[1:].all() else ""
    sentence = (
        f"The conclusion changes: {dissent}." if dissent else f"The estimate holds with {_held(evaluation, table)}."
    )
    return TIMING.judged(bool(dissent), sentence, table, "the conclusion changes with the assumed timing")


def specification(evaluation: Evaluation) -> Check:
    programme = evaluation.fit.programme
    variants = {}
    if evaluation.fit.design in ("series", "regression"):
        course = "an effect that varies" if programme.constant else "a constant effect"
        variants[course] = replace(programme, course="varying" if programme.constant else "constant")
    for place, name in enumerate(evaluation.study.covariates):
        variants[f"no '{name}'"] = replace(programme, covariates=np.delete(programme.covariates, place, axis=0))
    if np.ptp(programme.weights) > 0:
        variants["equal weights"] = replace(programme, weights=np.ones_like(programme.weights))
    if programme.log:
        rate = programme.outcome / np.exp(programme.offset)
        variants["the linear scale"] = replace(programme, outcome=rate, log=False, offset=0 * programme.offset)
    first = int(programme.treated.any(axis=0).argmax())
    if first >= 2 * SHORTEST_HISTORY:
        early = np.arange(programme.dose.shape[1]) < first // 2
        variants["half the history"] = _without(programme, early & programme.untreated)
    table = _compared(evaluation, variants, "Specifications")
    if len(table) == 1:
        return SPECIFICATION.skipped("The data allow no other model.")
    others, differing = len(table) - 1, table[table["sign"] != table["sign"][0]]
    failed = len(differing) > others / 2 or bool((differing["sign"] * table["sign"][0] < 0).any())
    sentence = f"{others - len(differing)} of {counted(others, 'other model')} reach the same conclusion"
    sentence += "." if differing.empty else f"; {_said(differing.iloc[0])}."
    return SPECIFICATION.judged(failed, sentence, table, "other reasonable models disagree")


def influence(evaluation: Evaluation, thorough: bool) -> Check:
    fit, regions = evaluation.fit, evaluation.study.regions
    programme, variants, tried = fit.programme, {}, []
    donors = None if fit.curve is None else fit.curve.donors
    if fit.design == "series" and donors is not None and len(donors) > 1:
        paths = carried(programme.controls).mean(axis=1)
        heaviest = int(np.argmax(np.abs(donors) * (np.log1p(paths) if programme.log else paths).std(axis=1)))
        rest = np.delete(programme.controls, heaviest, axis=0)
        variants[f"'{evaluation.controls[heaviest]}' left out"] = replace(programme, controls=rest)
        tried.append("one control series")
    pulls = fit.pulls if fit.design != "synthetic" or donors is None else np.bincount(fit.clusters, donors)
    if pulls is not None and len(pulls) > 2:
        tried.append("one place")
        if (pulls**2).max() > DOMINANT * (pulls**2).sum():
            members = fit.clusters == np.abs(pulls).argmax()
            name, *more = sorted(regions[members].tolist())
            variants[f"'{name}'{f' and {len(more)} more' * bool(more)} left out"] = _without(
                programme, members[:, None]
            )
    if thorough and (cut := int(fit.supported.sum()) // 4):
        end = np.flatnonzero(fit.supported)[-cut]
        variants[f"an end {counted(cut, evaluation.period)} earlier"] = _without(
            programme, np.arange(programme.dose.shape[1]) >= end
        )
        tried.append("the end date")
    if not tried:
        return INFLUENCE.skipped("There are too few independent places to leave one out.")
    table = _compared(evaluation, variants, "Influence")
    dissent = _dissent(evaluation, table, 0.5)
    sentence = f"The conclusion {f'changes: {dissent}' if dissent else 'does not rest on ' + ' or '.join(tried)}."
    return INFLUENCE.judged(bool(dissent), sentence, table, "one place, control or end date decides the conclusion")


def placebo(evaluation: Evaluation, seed: int) -> Check:
    real, programme = evaluation.overall, evaluation.fit.programme
    if real.sign == 0:
        return PLACEBO.skipped("There is no clear effect to set against invented policies.")
    periods, first = programme.dose.shape[1], int(programme.in_force.any(axis=0).argmax())
    if evaluation.fit.design != "series":
        kind, task = "policy histories shuffled between places", partial(_shuffled, evaluation, seed)
        draws = range(PLACEBOS if evaluation.fit.clusters.max() >= FEWEST_PLACEBOS else 0)
    else:
        kind, task = "invented earlier start dates", partial(_started, evaluation, first)
        history = max(SHORTEST_HISTORY, int(programme.year))
        draws = range(history, first - min(periods - first, history // 2) + 1, first // PLACEBOS + 1)
    chance = CHANCE_OF_DATES if evaluation.fit.design == "series" else CHANCE
    return among_placebos([real, *run_all(task, draws, "Placebos")], kind, chance)


def _shuffled(evaluation: Evaluation, seed: int, draw: int) -> Uncertain | None:
    """With the effect taken out, each cluster takes another's history. Ranking by outcome keeps names out of it."""
    programme, clusters = evaluation.fit.programme, evaluation.fit.clusters
    dose = carried(programme.dose)
    change = evaluation.overall.estimate * dose
    outcome = programme.outcome * np.exp(-change) if programme.log else programme.outcome - change
    histories = ratio(sum_by(dose, clusters), np.bincount(clusters)[:, None])
    ranked = np.argsort(np.bincount(clusters, np.nansum(programme.outcome, axis=1)), kind="stable")
    donor = np.empty_like(ranked)
    donor[ranked] = np.random.default_rng([seed, draw]).permutation(ranked)
    return evaluation.refit(replace(programme, outcome=outcome, dose=histories[donor][clusters], clusters=clusters))


def _started(evaluation: Evaluation, first: int, start: int) -> Uncertain | None:
    """The same path from `start` on, in the periods before the real one."""
    programme = evaluation.fit.programme
    dose: Floats = np.full(programme.dose.shape, np.nan)
    dose[:, :start], dose[:, start:first] = (
        0.0,
        np.pad(programme.dose[:, first:], ((0, 0), (0, first)), constant_values=np.nan)[:, : first - start],
    )
    return evaluation.refit(replace(programme, dose=dose, phase_in=min(programme.phase_in, (first - start) // 2)))


def _without(programme: Programme, cells: Mask) -> Programme:
    return replace(programme, outcome=np.where(cells, np.nan, programme.outcome))


def _compared(evaluation: Evaluation, variants: Mapping[str, Programme], label: str) -> pd.DataFrame:
    """One row for this estimate, then one for each variant that can be fitted."""
    found = zip(variants, run_all(evaluation.refit, variants.values(), label), strict=True)
    rows = [
        (name, *map(float, each.interval()), each.sign)
        for name, each in [("as reported", evaluation.overall), *found]
        if each is not None
    ]
    return pd.DataFrame(rows, columns=["variant", "estimate", "lower", "upper", "sign"])


def _dissenting(evaluation: Evaluation, table: pd.DataFrame, errors: float = 1.0) -> pd.Series:
    """Which variants reach another conclusion, with an estimate that is over so many standard errors away."""
    moved = (table["estimate"] - table["estimate"][0]).abs() > errors * float(evaluation.overall.error)
    return moved & (table["sign"] != table["sign"][0])


def _dissent(evaluation: Evaluation, table: pd.DataFrame, errors: float = 1.0) -> str:
    rows = table[_dissenting(evaluation, table, errors)]
    return "" if rows.empty else _said(rows.iloc[0])


def _held(evaluation: Evaluation, table: pd.DataFrame) -> str:
    return str(table["variant"][~_dissenting(evaluation, table)].iloc[1])


def _said(row: pd.Series) -> str:
    return f"with {row['variant']} the data show {DIRECTIONS[row['sign']]}"
