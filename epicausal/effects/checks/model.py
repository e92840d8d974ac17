"""Whether a change of growth and a change of level lead to the same conclusion."""

from dataclasses import dataclass, replace

import pandas as pd

from epicausal.effects.checks.charts import Variants
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.uncertain import Uncertain
from epicausal.model.acts_on import Choice
from epicausal.summaries.common import Interval

MODEL = Definition(
    "model",
    "Does the choice of growth or level decide it?",
    Variants("The estimate as a change of growth, and as one of level"),
)


@dataclass(frozen=True)
class Alternative:
    """The same data under the other model."""

    acts_on: str
    average: Uncertain
    finding: str  # that effect in words
    suited: Choice  # the model that the data call for


def run(reported: Interval, other: Alternative) -> Check:
    """The two must agree, unless the data clearly call for this model."""
    own, theirs = reported.sign, other.average.sign
    rows = [
        ("as reported", *reported.ends, own),
        (f"a change of {other.acts_on}", *map(float, other.average.interval()), theirs),
    ]
    table = pd.DataFrame(rows, columns=["variant", "estimate", "lower", "upper", "sign"])
    sentence, better = (
        f"As a change of {other.acts_on}, the data show {other.finding}.",
        other.suited.acts_on == other.acts_on,
    )
    if better or own != theirs:
        sentence += f" That model suits them {'better' if better else 'less'}, because {other.suited.reason}."
    failed = own != theirs if better else own * theirs < 0 and other.acts_on == "growth"
    caveat = f"a model of the outcome's {other.acts_on} reaches another conclusion"
    check = MODEL.judged(failed, sentence, table, caveat)
    return check if failed or own else replace(check, status="not applicable")
