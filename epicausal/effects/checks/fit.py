"""Whether the model leaves a pattern over time in its residuals."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.charts import Scores
from epicausal.effects.checks.record import Check, Definition
from epicausal.effects.checks.review import Review

FIT = Definition(
    "fit",
    "Does the model fit?",
    Scores("Patterns left unexplained. One fails the check only if it is also large", rows="measure", value="value"),
)
AUTOCORRELATION_LAGS = 4
# Autocorrelation matters where it is this large and this many standard errors.
LARGE, CLEAR = 0.2, 3.0


def run(review: Review) -> Check:
    return review.once(_autocorrelation)


def _autocorrelation(review: Review) -> Check:
    outcome = review.finding.system.outcome
    residuals, count = outcome.residuals, outcome.equation.usable.sum()
    scale, rows = max(float(np.vdot(residuals, residuals)), 1e-300), []
    for lag in range(1, AUTOCORRELATION_LAGS + 1):
        products = residuals[:, lag:] * residuals[:, :-lag]
        value, error = float(products.sum()) / scale, float(np.linalg.norm(products)) / scale
        rows.append((f"autocorrelation at lag {lag}", value, max(error, count**-0.5)))
    table = pd.DataFrame(rows, columns=["measure", "value", "error"])
    worst = table["value"].abs().max()
    failed = bool((table["value"].abs() > np.maximum(LARGE, CLEAR * table["error"])).any())
    sentence = (
        f"The residuals show {'a' if failed else 'no clear'} pattern over time (autocorrelation up to {worst:.2f})."
    )
    return FIT.judged(failed, sentence, table, "the model does not fit the data well")
