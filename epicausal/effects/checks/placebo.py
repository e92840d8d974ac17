"""Whether invented policies would seem to work as well as the real one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from epicausal.arrays import Floats
from epicausal.effects.checks.charts import Histogram
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Refit, Review
from epicausal.effects.uncertain import Uncertain
from epicausal.fit.dynamic.system import ROWS_BEFORE
from epicausal.model.design import SINGLE, changed, switches
from epicausal.model.series.grouped import mean_by
from epicausal.model.series.steps import filled
from epicausal.parallel import run_all

PLACEBO = Definition(
    "placebo",
    "Would any policy have seemed to work?",
    Histogram(
        "The real policy among invented ones",
        value="t",
        marked="real",
        axes=("Estimate, in standard errors", "Policies"),
        legend=("Invented policies", "The real policy"),
    ),
)
# With the real policy these make 100, so that its rank is a p-value in hundredths.
PERMUTATIONS = 99
# With this many, a policy that does nothing beats them all one time in six. Fewer would hardly be a test.
FEWEST_PLACEBOS = 5
# The share of placebos that may be as clear as the real policy: the level of the permutation test.
CHANCE = 0.1


def run(review: Review) -> Check:
    if review.average.sign == 0:
        return PLACEBO.skipped("There is no clear effect to set against invented policies.")
    base, design = (
        review.refit(review.study.without(review.study.mediators), course="constant"),
        review.finding.system.design,
    )
    treatment, periods = review.finding.treatment, len(base.study.times)
    if design.week_effects:
        kind, task = "policy histories shuffled between places", partial(_shuffled, base, review.seed)
        draws = range(PERMUTATIONS if design.clusters.max() >= FEWEST_PLACEBOS else 0)
    elif switches(treatment) >= SINGLE:
        kind, task = "shifts of the policy's dates", partial(_rotated, base)
        draws = range(base.horizon + 1, periods - base.horizon, periods // PERMUTATIONS + 1)
    else:
        change = int(changed(treatment).argmax())
        earlier = replace(
            base, study=replace(base.study.until(change), treatments=base.raised[:1]), raised=base.raised[:1]
        )
        kind, task = "invented earlier start dates", partial(_started, earlier)
        draws = range((ROWS_BEFORE + 2) * base.study.stride, change - base.horizon, change // PERMUTATIONS + 1)
    return among_placebos([base.average(), *run_all(task, draws, "Placebos")], kind)


def among_placebos(fitted: Sequence[Uncertain | None], kind: str, chance: float = CHANCE) -> Check:
    """The real policy's effect comes first in `fitted`, and then those of the invented ones of this `kind`."""
    averages = [each for each in fitted if each is not None]
    if fitted[0] is None or len(averages) <= FEWEST_PLACEBOS:
        return PLACEBO.skipped("There are too few places or earlier periods to invent policies.")
    table = pd.DataFrame(
        [(float(each.estimate), float(each.estimate / each.error)) for each in averages], columns=["estimate", "t"]
    )
    table.insert(0, "real", table.index == 0)
    as_clear, invented = int((table["t"].abs()[1:] >= abs(table["t"][0])).sum()), len(table) - 1
    sentence = f"{as_clear} of {invented} {kind} gave as clear an effect as the real policy."
    return PLACEBO.judged(as_clear > chance * invented, sentence, table, "invented policies seem to work as well")


def _with(base: Refit, treatments: list[Floats]) -> Uncertain | None:
    return replace(base, study=base.study.with_columns(dict(zip(base.raised, treatments, strict=True)))).average()


def _shuffled(base: Refit, seed: int, draw: int) -> Uncertain | None:
    """Each cluster takes another's mean history. Clusters are ranked by outcome, so that names do not matter."""
    study, clusters = base.study, base.study.clusters
    assert clusters is not None
    ranked = np.argsort(np.bincount(clusters, np.nansum(study.observed, axis=1)), kind="stable")
    donor = np.empty_like(ranked)
    donor[ranked] = np.random.default_rng([seed, draw]).permutation(ranked)
    return _with(base, [filled(mean_by(study.columns[name], clusters))[donor][clusters] for name in base.raised])


def _rotated(base: Refit, by: int) -> Uncertain | None:
    return _with(base, [np.roll(base.study.columns[name], by, axis=1) for name in base.raised])


def _started(base: Refit, start: int) -> Uncertain | None:
    return _with(base, [np.zeros_like(base.study.observed) + (np.arange(len(base.study.times)) >= start)])
