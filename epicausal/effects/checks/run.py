"""Running the checks."""

from epicausal.effects.checks import design, model, placebo, sensitivity
from epicausal.effects.checks.record import Check
from epicausal.effects.checks.subject import Subject


def run_checks(subject: Subject, seed: int) -> list[Check]:
    """The cheap checks, and for a `thorough` subject the rest. The gravest come first."""
    slow = [placebo.placebo(subject, seed), sensitivity.specification(subject)] if subject.thorough else []
    return [
        design.comparison(subject),
        sensitivity.timing(subject),
        placebo.leads(subject),
        design.concurrent(subject),
        *slow,
        sensitivity.influence(subject),
        design.overlap(subject),
        sensitivity.confounding(subject),
        model.fit(subject),
        model.fatigue(subject),
    ]
