"""How strong a hidden confounder would have to be to erase the effect."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.charts import Bars
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.effects.uncertain import Uncertain

CONFOUNDING = Definition(
    "confounding",
    "How strong a hidden confounder would erase it?",
    Bars(
        "How strong a hidden factor would have to be",
        axis="Share that a hidden factor must explain",
        rows="erases",
        share="share",
        prefix="to erase ",
    ),
)
# A hidden factor is weak if it explains less than this share of the remaining variation.
WEAK_CONFOUNDER = 0.03


def run(review: Review) -> Check:
    return robustness(review.average, review.finding.system.outcome.freedom)


def robustness(average: Uncertain, rows: float) -> Check:
    """Cinelli and Hazlett's (2020) robustness value, from the reported standard error of a fit to so many `rows`."""
    if average.sign == 0:
        return CONFOUNDING.skipped("There is no clear effect to explain away.")
    ratio = abs(average.estimate) / average.error
    strength = np.array([ratio, ratio - average.quantile()]) ** 2 / rows
    shares = 2 / (1 + np.sqrt(1 + 4 / strength))
    table = pd.DataFrame({"erases": ["the estimate", "its significance"], "share": shares})
    sentence = (
        f"To erase the effect, a hidden factor would have to explain {shares[0]:.0%} of the remaining variation "
        "in both the policy and the outcome."
    )
    return CONFOUNDING.judged(shares[0] < WEAK_CONFOUNDER, sentence, table, "a weak hidden factor could explain it")
