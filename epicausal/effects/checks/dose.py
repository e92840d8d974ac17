"""Whether a graded policy's effect is in proportion to its dose."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.charts import DoseCurve
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review
from epicausal.effects.differences import dose_curve
from epicausal.fit.equation.posterior import Priors

DOSE = Definition(
    "dose",
    "Is the effect in proportion to the dose?",
    DoseCurve("The average effect of rising to each dose, where it may bend"),
)


def run(review: Review) -> Check:
    finding = review.finding
    if finding.system.settings.dose_curve and dose_curve(finding):
        return DOSE.skipped("The dose has a curve of its own in this model.")
    freed: dict[str, Priors] = {
        name: {
            term.name: (np.zeros(1), np.array([[term.prior]]))
            for term in fit.equation.terms
            if term.bends(finding.name)
        }
        for name, fit in finding.system.fits.items()
    }
    if not any(freed.values()) or not (curve := dose_curve(finding.with_priors(freed))):
        return DOSE.skipped("The policy has too few levels, or the data too few places, to show a dose curve.")
    table = pd.DataFrame(
        {"dose": curve.doses, **dict(zip(("estimate", "lower", "upper"), curve.effects.interval(), strict=True))}
    )
    sentence = (
        "The effect is not in proportion to the dose, so one slope misleads at some levels. Use --method vae."
        if curve.bent
        else "The effect shows no clear departure from being in proportion to the dose."
    )
    return DOSE.judged(curve.bent, sentence, table, "the effect is not in proportion to the dose")
