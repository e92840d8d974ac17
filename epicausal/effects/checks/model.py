"""Checks on the model's form."""

import numpy as np
import pandas as pd

from epicausal.effects.checks.record import Check, judged, skipped
from epicausal.effects.checks.subject import Subject

AUTOCORRELATION_LAGS = 4
# Autocorrelation matters where it is both this large and this many standard errors.
LARGE, CLEAR = 0.2, 3.0


def fit(subject: Subject) -> Check:
    solution = subject.fit.solutions[0]
    residuals, present = solution.residuals(), solution.regression.present
    # Region effects alone leave residuals this negatively correlated.
    expected = -present.any(axis=1).sum() / present.sum()
    scale, rows = max(float((residuals**2).sum()), 1e-300), []
    for lag in range(1, AUTOCORRELATION_LAGS + 1):
        products = residuals[:, lag:] * residuals[:, :-lag] / scale
        error = max(np.sqrt((products**2).sum()), present.sum() ** -0.5)
        rows.append((f"autocorrelation at lag {lag}", products.sum() - expected, error))
    table = pd.DataFrame(rows, columns=["measure", "value", "error"])
    worst = table["value"].abs().max()
    failed = bool((table["value"].abs() > np.maximum(LARGE, CLEAR * table["error"])).any())
    sentence = (
        f"The residuals show {'a' if failed else 'no clear'} pattern over time (autocorrelation up to {worst:.2f})"
    )

    separate = subject.total_only.average() if subject.thorough and subject.study.mediators else None
    if separate is not None:
        average = subject.response.average
        gap, error = float(average.estimate - separate.estimate), float(max(average.error, separate.error))
        table.loc[len(table)] = ["direct + indirect, less a total fitted alone", gap, error]
        apart = abs(gap) > average.quantile() * error
        failed |= bool(apart)
        sentence += f", and the two paths {'do not add' if apart else 'add'} up to a total fitted without mediators"
    return judged("fit", failed, f"{sentence}.", table, "the model does not fit the data well")


def fatigue(subject: Subject) -> Check:
    evidence = [found for found in subject.fit.evidence if found.extra == "fatigue"]
    if not evidence:
        return skipped("fatigue", "Time since adoption cannot be told from calendar time in this design.")
    rows = [(subject.study.names[found.target], found.estimate, found.error) for found in evidence]
    table = pd.DataFrame(rows, columns=["equation", "estimate", "error"])
    shown = evidence[0].kept
    sentence = (
        "The effect changes the longer the policy has been in force. The curve is for a newly adopted policy, "
        "and the counterfactual allows for the change."
        if shown
        else "The effect shows no clear change with the time that the policy has been in force."
    )
    return judged("fatigue", shown, sentence, table, "the effect changes the longer the policy is in force")
