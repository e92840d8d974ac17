"""Whether other reasonable models give much the same estimate."""

from epicausal.effects.checks.charts import Variants
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review, first_change
from epicausal.panel.log import counted

SPECIFICATION = Definition("specification", "Does the model decide it?", Variants("The estimate under other models"))


def run(review: Review) -> Check:
    study, settings = review.study, review.finding.system.settings
    refits = {
        f"no '{name}'": review.refit(study.without([name]))
        for name in (*study.mediators, *study.covariates, *study.signals)
    }
    if review.finding.system.design.varying:
        courses = {"a constant effect": "constant", "a changing effect": "varying"}
        refits |= {label: review.refit(course=course) for label, course in courses.items() if course != settings.course}
    if review.finding.system.design.learned:
        refits |= {counted(lags, "lag"): review.refit(lags=lags) for lags in (1, 6) if lags != settings.lags}
    table = review.compare(review.averages(refits, "Specifications"))
    if (others := len(table) - 1) == 0:
        return SPECIFICATION.skipped("These data allow no other model.")
    differing = int(table["material"].sum())
    failed = differing > others / 2 or bool((table["sign"] * table["sign"].iloc[0] < 0).any())
    sentence = f"{others - differing} of {counted(others, 'other model')} give much the same estimate"
    sentence += f"; {first_change(table)}." if differing else "."
    return SPECIFICATION.judged(failed, sentence, table, "other reasonable models disagree")
