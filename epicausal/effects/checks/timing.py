"""Whether the estimate rests on the delay from the policy to the outcome."""

from dataclasses import replace

import numpy as np

from epicausal.effects.checks.charts import Variants
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review, first_change
from epicausal.fit.equation.regression import Part
from epicausal.model.terms.delays import Growth
from epicausal.panel.log import counted

TIMING = Definition("timing", "Does timing decide it?", Variants("The estimate under other delays and lags"))
# A learned delay is implausible this many prior standard deviations from its mean, or if surely this short.
IMPLAUSIBLE = 3.0
SHORTEST_DAYS = 2.0


def run(review: Review) -> Check:
    """The delay is learned, so the estimate is tried at both ends of what the data and the prior leave of it."""
    finding, fit = review.finding, review.finding.system.outcome
    if not isinstance(family := fit.equation.timing, Growth):
        return _later(review)
    average, learned = review.average, finding.coefficients(Part.TIMING)[0]
    slope = average.deviations @ learned.deviations / max(float(learned.error) ** 2, 1e-300)
    given = average - learned.linear(lambda values: slope * values)
    variants = {}
    for end in learned.interval()[1:]:
        days = family.waiting(np.array([end, 0.0]))[0]
        variants[f"a delay of {counted(round(days), 'day')}"] = replace(given, estimate=given.estimate + slope * end)
    table, days = review.compare(variants), round(family.waiting(fit.coefficients[Part.TIMING])[0])
    longest = family.waiting(np.array([learned.interval()[2], 0.0]))[0]
    if abs(learned.estimate) > IMPLAUSIBLE or longest < min(SHORTEST_DAYS, family.mean / 2):
        sentence = (
            f"The change shows after {counted(days, 'day')}, where {family.mean:.0f} would be expected from infection "
            "to this outcome. The policy's dates may be off, or the change may have another cause."
        )
        return TIMING.judged(True, sentence, table, "the change does not come when the policy should have caused it")
    failed = bool(table["material"].any())
    sentence = (
        f"The estimate changes materially: {first_change(table)}."
        if failed
        else f"The estimate holds over the delays that fit the data, around {counted(days, 'day')}."
    )
    return TIMING.judged(failed, sentence, table, "the estimate changes with the assumed timing")


def _later(review: Review) -> Check:
    """A change of level has no delay to learn. With none, the policy may follow the outcome within a period."""
    study = review.study
    if study.delay or not review.finding.response.step:
        return TIMING.skipped("A change of level has no delay to learn.")
    label = f"a delay of {counted(1, review.period)}"
    table = review.compare(review.averages({label: review.refit(replace(study, delay=1))}, "Timing"))
    if len(table) == 1:
        return TIMING.skipped("There are too few periods to try another timing.")
    failed = bool(table["material"].any())
    sentence = f"The estimate changes materially: {first_change(table)}." if failed else f"It holds with {label}."
    return TIMING.judged(failed, sentence, table, "the estimate changes with the assumed timing")
