"""Whether one clear result among several measures could be chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from epicausal.arrays import Mask
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.uncertain import LEVEL, Uncertain

CHANCE = Definition("chance", "Could it be chance, among so many measures?")


def run(average: Uncertain, every: Sequence[Uncertain]) -> Check:
    """`every` holds all the measures' averages. This is Benjamini and Hochberg's test, at 5%."""
    if average.sign == 0:
        return CHANCE.skipped("There is no clear effect that chance could explain.")

    counts = np.arange(1, len(every) + 1)

    def clear(each: Uncertain) -> Mask:
        """For each count of discoveries, whether this would be one."""
        return np.abs(each.estimate) > each.quantile(1 - (1 - LEVEL) * counts / len(every) / 2) * each.error

    found = counts[np.sum([*map(clear, every)], axis=0) >= counts].max(initial=0)
    failed = not (found and clear(average)[found - 1])
    sentence = (
        f"Among {len(every)} measures, a result this clear {'can' if failed else 'does not often'} arise by chance."
    )
    return CHANCE.judged(failed, sentence, pd.DataFrame(), f"among {len(every)} measures this could be chance")
