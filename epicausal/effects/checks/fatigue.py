"""Whether the effect changes with the time that the policy has been in force."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.charts import Scores
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.fit.equation.regression import Part

FATIGUE = Definition(
    "fatigue",
    "Does the effect hold up with time since adoption?",
    Scores("Change with time since adoption, in each equation", rows="equation", value="estimate"),
)
# A change matters where it is this share of the effect and this many standard errors.
LARGE, CLEAR = 0.2, 3.0


def run(review: Review) -> Check:
    """Each equation's estimate is the share by which the effect differs once a policy has long been in force."""
    finding = review.finding
    if not finding.system.outcome.equation.shares:
        return FATIGUE.skipped("Time since adoption cannot be told from calendar time in this design.")
    names = (review.study.outcome, *review.study.mediators)
    shares = [finding.coefficients(Part.SHARES, name).linear(lambda values: values.sum(axis=-1)) for name in names]
    rows = [(name, float(share.estimate), float(share.error)) for name, share in zip(names, shares, strict=True)]
    table = pd.DataFrame(rows, columns=["equation", "estimate", "error"])
    shown = bool((table["estimate"].abs() > np.maximum(LARGE, CLEAR * table["error"])).any())
    sentence = (
        "The effect changes the longer the policy has been in force. The curve is for a newly adopted policy, "
        "and the counterfactual allows for the change."
        if shown
        else "The effect shows no clear change with the time that the policy has been in force."
    )
    return FATIGUE.judged(shown, sentence, table, "the effect changes the longer the policy is in force")
