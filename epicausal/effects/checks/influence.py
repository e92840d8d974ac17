"""Whether the estimate rests on one place, or on where the data end."""

from dataclasses import replace

import numpy as np

from epicausal.effects.checks.charts import Variants
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review, first_change
from epicausal.panel.log import counted

INFLUENCE = Definition(
    "influence",
    "Does one place or the end date decide it?",
    Variants("The estimate without the last periods, or the most influential place"),
)
# A cluster can decide the answer only if it makes this share of the variance.
DOMINANT = 0.5


def run(review: Review) -> Check:
    average, system, periods = review.average, review.finding.system, len(review.study.times)
    cuts = sorted({max(periods // 10, 1), max(periods // 5, 1)}) if review.thorough else []
    refits = {
        f"an end {counted(cut, review.period)} earlier": review.refit(review.study.until(periods - cut)) for cut in cuts
    }
    variants = review.averages(refits, "End dates")
    dominant = True
    if average.jackknife:
        moves = average.deviations[: average.jackknife].reshape(system.labels.max() + 1, -1)
        run = int(np.abs(moves.sum(axis=1)).argmax())
        members = sorted(review.study.regions[system.labels[system.position] == run].tolist())
        others = np.delete(average.deviations, np.s_[run * moves.shape[1] : (run + 1) * moves.shape[1]])
        label = f"'{members[0]}'{f' and {len(members) - 1} more' if len(members) > 1 else ''} left out"
        variants[label] = replace(average, estimate=average.estimate + moves[run].sum(), deviations=others)
        dominant = bool(moves[run].sum() ** 2 > DOMINANT * average.error**2)
    table = review.compare(variants)
    if len(table) == 1:
        return INFLUENCE.skipped("There are too few independent places to leave one out.")
    table.loc[table.index[-1], "material"] &= dominant
    failed = bool(table["material"].any())
    tried = " or ".join(["one place"] * bool(average.jackknife) + ["the end date"] * bool(cuts))
    sentence = (
        f"The estimate {f'changes materially: {first_change(table)}' if failed else f'does not rest on {tried}'}."
    )
    return INFLUENCE.judged(failed, sentence, table, "one place or the end date decides the estimate")
