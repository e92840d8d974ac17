"""Whether the policy differs between regions, in enough places and periods to compare them."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.charts import OverTime
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.model.clusters import equal_shares
from epicausal.model.design import dissent
from epicausal.model.series.absorb import within

COMPARISON = Definition(
    "comparison",
    "Is there a comparison?",
    OverTime(
        "How much the policy differs between regions, by period",
        value="variation",
        marked="supported",
        axis="Policy's spread\nbetween regions",
    ),
)


def run(review: Review) -> Check:
    study, system, treatment = review.study, review.finding.system, review.finding.treatment
    rows, design = system.periods, system.design
    left = within(np.where(system.present, treatment[:, rows], np.nan))
    table = pd.DataFrame(
        {
            "time": study.times[rows],
            "variation": np.sqrt((left**2).mean(axis=0)).round(12),
            "clusters apart": dissent(treatment[:, rows], design.clusters),
            "supported": review.finding.supported,
        }
    )
    if not design.week_effects:
        sentence = (
            "The policy changed at the same time everywhere, so there is no comparison group. "
            "Anything else that changed then is mixed in with it."
        )
        return COMPARISON.judged(True, sentence, table, "there is no comparison group, so this is no proof of cause")
    places = round(equal_shares(left, design.clusters))
    sentence = (
        f"The policy differs between regions in {table['supported'].sum()} of {len(table)} {review.period}s, "
        f"and the comparison rests on the equivalent of {places} independent place{'s' * (places != 1)}."
    )
    few = design.uncertainty_from == "periods"
    return COMPARISON.judged(few, sentence, table, "the comparison rests on very few places")
