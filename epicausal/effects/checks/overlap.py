"""Whether the regions that acted were like those that did not."""

import numpy as np
import pandas as pd

from epicausal.arrays import Floats, Ints
from epicausal.effects.checks.charts import Bars
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.model.design import levels
from epicausal.model.series.steps import shifted

OVERLAP = Definition(
    "overlap",
    "Are like compared with like?",
    Bars(
        "How alike the compared regions were",
        axis="Share of regions that acted and were like the others",
        rows="measure",
        share="overlap",
    ),
)
# Of the regions that acted, this share must lie within the others' range, against the share that like regions would.
LEAST_OVERLAP = 0.5


def run(review: Review) -> Check:
    system = review.finding.system
    if system.design.uncertainty_from == "periods":
        return OVERLAP.skipped("There are too few places with different policies to compare their outcomes.")
    series, periods, untreated = _tightenings(levels(system.outcome.equation.rows.mean(review.finding.treatment)))
    rows = []
    for name, values in review.once(_outcome_before).items():
        peers = values + untreated
        own, count = values[series, periods], len(peers) - np.isnan(peers).sum(axis=0, dtype=np.int32)[periods]
        adopters = np.isfinite(own) & (count >= 2)
        inside = (own >= np.fmin.reduce(peers)[periods]) & (own <= np.fmax.reduce(peers)[periods])
        # A like region falls inside the range of n others with probability (n - 1) / (n + 1).
        expected = (adopters * (count - 1) / (count + 1)).sum()
        rows.append((name, int(adopters.sum()), min((adopters & inside).sum() / max(expected, 1e-9), 1.0)))
    table = pd.DataFrame(rows, columns=["measure", "tightenings", "overlap"])
    if table["tightenings"].min() < 3:
        return OVERLAP.skipped("The policy was raised too rarely to compare those regions with the others.")
    sentence = (
        f"When regions raised the policy, {table['overlap'][0]:.0%} had a level and {table['overlap'][1]:.0%} a growth "
        "of the outcome like that of less strict regions."
    )
    failed = table["overlap"].min() < LEAST_OVERLAP
    return OVERLAP.judged(failed, sentence, table, "regions that acted were unlike those that did not")


def _tightenings(policy: Floats) -> tuple[Ints, Ints, Floats]:
    """The series and the period of each rise, and zero in the cells that are less strict then. The others are NaN."""
    before, after = policy[:, :-1], policy[:, 1:]
    series, periods = np.divmod(np.flatnonzero(after > before), after.shape[1])
    strictest = np.full(after.shape[1], -np.inf)
    np.maximum.at(strictest, periods, after[series, periods])
    untreated = np.pad((after <= before) & (after < strictest), ((0, 0), (1, 0)))
    return series, periods + 1, np.array([np.nan, 0.0]).take(untreated)


def _outcome_before(review: Review) -> dict[str, Floats]:
    """The outcome's level and growth in the period before each."""
    study, system = review.study, review.finding.system
    level = shifted(system.outcome.equation.level[system.position], -1)
    if study.scale == "log":
        level = level - np.log(np.bincount(system.position, study.capacity))[system.position, None]
    return {"level": level, "growth": np.diff(level, prepend=np.nan)}
