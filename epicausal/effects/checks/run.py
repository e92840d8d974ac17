"""All checks by name, and the order in which those of the dynamic model run."""

from dataclasses import replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.effects.checks import (
    chance,
    comparison,
    concurrent,
    confounding,
    dose,
    fatigue,
    fit,
    influence,
    leads,
    model,
    overlap,
    placebo,
    specification,
    timing,
)
from epicausal.effects.checks.record import Check
from epicausal.effects.checks.review import Review
from epicausal.effects.uncertain import Uncertain
from epicausal.model.study import Study

CHECKS = {
    each.name: each
    for each in (
        chance.CHANCE,
        comparison.COMPARISON,
        concurrent.CONCURRENT,
        confounding.CONFOUNDING,
        dose.DOSE,
        fatigue.FATIGUE,
        fit.FIT,
        influence.INFLUENCE,
        leads.EARLY_MOVEMENT,
        model.MODEL,
        overlap.OVERLAP,
        placebo.PLACEBO,
        specification.SPECIFICATION,
        timing.TIMING,
    )
}
# An interval around zero still informs if, over the treatment's range, it rules out this change in the log outcome.
SMALL = 0.1


def run_checks(review: Review) -> list[Check]:
    """The cheap checks, and for a `thorough` review the rest. The gravest come first."""
    slow = [placebo.run(review), specification.run(review)] if review.thorough else []
    on_the_estimate = [
        timing.run(review),
        leads.run(review),
        concurrent.run(review),
        *slow,
        influence.run(review),
        overlap.run(review),
        confounding.run(review),
        fit.run(review),
        fatigue.run(review),
        dose.run(review),
    ]
    telling = informs(review.average, review.study, review.finding.treatment)
    return [comparison.run(review), *earned(on_the_estimate, telling)]


def earned(checks: list[Check], telling: bool) -> list[Check]:
    """An estimate that tells nothing passes nothing."""
    return checks if telling else [*map(_unearned, checks)]


def informs(average: Uncertain, study: Study, treatment: Floats) -> bool:
    unit = 1.0 if study.scale == "log" else np.nanstd(study.observed)
    reach = np.abs(average.interval()[1:]).max() * (np.nanmax(treatment) - np.nanmin(treatment))
    return bool(average.sign or reach < SMALL * unit)


def _unearned(check: Check) -> Check:
    if check.status != "pass":
        return check
    sentence = f"{check.sentence} The estimate is too uncertain for this to count as a pass."
    return replace(check, status="not applicable", sentence=sentence)
