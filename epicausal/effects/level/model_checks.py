"""Checks on the form of a level model, and on the strength of its finding."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.confounding import robustness
from epicausal.effects.checks.fatigue import FATIGUE
from epicausal.effects.checks.fit import FIT
from epicausal.effects.checks.record import Check
from epicausal.effects.level.evaluation import Evaluation
from epicausal.effects.uncertain import Uncertain

LAGS = 4
FEWEST_ERRORS = 12
# Autocorrelation matters where it is this many standard errors, and this large: in a series' forecast errors, or in a
# regression's residuals, whose intervals allow for it unless the policy reacts to them.
CLEAR, LARGE, LARGE_IN_REGRESSION = 3.0, 0.2, 0.7


def confounding(evaluation: Evaluation) -> Check:
    used = evaluation.fit.used
    rows = used.any(axis=0).sum() if evaluation.fit.design in ("series", "synthetic") else used.sum()
    return robustness(evaluation.overall, int(rows))


def fit(evaluation: Evaluation) -> Check:
    found = evaluation.fit
    if found.residuals is not None:
        errors, large = found.residuals, LARGE_IN_REGRESSION
    elif found.curve is not None and found.curve.shocks is not None:
        errors, large = found.curve.shocks[None], LARGE
    else:
        return FIT.skipped("The comparison of regions assumes no pattern of noise over time, so there is none to test.")
    if (number := np.count_nonzero(errors)) < FEWEST_ERRORS:
        return FIT.skipped("There are too few periods to look for a pattern in the errors.")
    lags = range(1, min(LAGS, errors.shape[1] - 1) + 1)
    values = np.array([(errors[:, lag:] * errors[:, :-lag]).sum() / (errors**2).sum() for lag in lags])
    table = pd.DataFrame(
        {"measure": [f"autocorrelation at lag {lag}" for lag in lags], "value": values, "error": number**-0.5}
    )
    largest = float(np.abs(values).max())
    failed = largest > max(large, CLEAR * number**-0.5)
    sentence = (
        f"The errors show {'a' if failed else 'no'} strong pattern over time (autocorrelation up to {largest:.2f})."
    )
    return FIT.judged(failed, sentence, table, "the model does not fit the data well")


def fatigue(evaluation: Evaluation) -> Check:
    """The last third of the times since adoption against the first."""
    found = evaluation.fit
    events = found.curve.events if found.curve and found.design == "imputation" else None
    ages = np.flatnonzero(events.since >= found.programme.phase_in) if events else np.zeros(0, int)
    if events is None or len(ages) < 3:
        return FATIGUE.skipped("Time since adoption cannot be told from calendar time in this design.")
    thirds = np.zeros((len(events.since), 2))
    for column, third in enumerate((ages[: len(ages) // 3], ages[-(len(ages) // 3) :])):
        thirds[third, column] = events.regions[third] / events.regions[third].sum()
    means = Uncertain(events.estimate @ thirds, events.deviations @ thirds, found.graph.freedom, 0)
    change = means[1] - means[0]
    table = pd.DataFrame(
        {"equation": [evaluation.study.outcome], "estimate": [float(change.estimate)], "error": [float(change.error)]}
    )
    direction = change.sign * max(means[0], means[1], key=lambda third: float(np.abs(third.estimate))).sign
    course = {-1: "weakens", 0: "shows no clear change", 1: "builds up"}[direction]
    sentence = f"The effect {course} with the time that the policy has been in force."
    return FATIGUE.judged(direction < 0, sentence, table, "the effect weakens the longer the policy is in force")
