"""Simpler models of the four-week effect. Each returns estimate, lower and upper by the week of the change."""

import warnings

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

LAGS, STEPS, DRAWS = 4, 4, 400
LIMITS = ["estimate", "lower", "upper"]


def with_lags(frame):
    """Next week's log cases as `y`, with `y0`.. and `a0`.. for this week's and earlier log cases and policies."""
    frame = frame.assign(log_cases=np.log(frame["cases"] + 0.5))
    by_region = frame.groupby("region")
    columns = {"y": by_region["log_cases"].shift(-1)}
    for lag in range(LAGS):
        columns |= {f"y{lag}": by_region["log_cases"].shift(lag), f"a{lag}": by_region["policy"].shift(lag)}
    return frame.assign(**columns).dropna(subset=list(columns))


def sustained(policy_weights, outcome_weights):
    """The response after `STEPS` weeks, from (..., step, lag) weights."""
    path = []
    for step in range(STEPS):
        carried = sum(outcome_weights[..., step, lag] * earlier for lag, earlier in enumerate(path[::-1]))
        path.append(policy_weights[..., step, : step + 1].sum(axis=-1) + carried)
    return path[-1]


def limits(coefficients, covariance, effect):
    draws = np.random.default_rng(0).multivariate_normal(coefficients, covariance, DRAWS, check_valid="ignore")
    return np.stack([effect(coefficients), *np.quantile(effect(draws), [0.025, 0.975], axis=0)], axis=-1)


def constant_effect_panel(frame):
    """pyfixest: four lags, region and week effects (no week effects for a national policy), clustered errors."""
    import pyfixest

    rows = with_lags(frame)
    terms = [f"{letter}{lag}" for letter in "ay" for lag in range(LAGS)]
    effects = "region + time" if rows.groupby("time")["a0"].nunique().max() > 1 else "region"
    with warnings.catch_warnings(action="ignore"):
        fit = pyfixest.feols(f"y ~ {' + '.join(terms)} | {effects}", rows, vcov={"CRV1": "region"})

    def effect(coefficients):
        weights = np.repeat(coefficients[..., None, :], STEPS, axis=-2)
        return sustained(weights[..., :LAGS], weights[..., LAGS:])

    found = limits(fit.coef().to_numpy(), fit._vcov, effect)
    return pd.DataFrame([found] * frame["time"].nunique(), index=frame["time"].unique(), columns=LIMITS)


def no_intercept_splines(frame):
    """The basis-VAE paper's specification by least squares: one lag, six quadratic B-splines, no intercept or delay.

    It gets the log scale, so that its effect can be scored against the same truth.
    """
    rows = frame.assign(y=np.log(frame["cases"] + 0.5))
    rows = rows.assign(a1=rows.groupby("region")["policy"].shift(), y1=rows.groupby("region")["y"].shift()).dropna()
    times = np.sort(frame["time"].unique())
    knots = np.pad(np.linspace(0, len(times) - 1, 5), 2, mode="edge")
    basis = BSpline.design_matrix(np.arange(len(times)), knots, 2).toarray()
    terms = rows[["policy", "a1", "y1"]].to_numpy()
    design = (terms[:, :, None] * basis[np.searchsorted(times, rows["time"])][:, None]).reshape(len(rows), -1)
    inverse = np.linalg.pinv(design.T @ design)
    fitted = inverse @ design.T @ rows["y"].to_numpy()

    def effect(coefficients):
        same, lagged, own = np.moveaxis(coefficients.reshape(*coefficients.shape[:-1], 3, -1) @ basis.T, -2, 0)
        change, starts = same[..., :-STEPS], np.arange(len(times) - STEPS)
        for step in range(1, STEPS + 1):
            change = (same + lagged)[..., starts + step] + own[..., starts + step] * change
        return change

    found = limits(fitted, inverse * np.var(rows["y"] - design @ fitted), effect)
    return pd.DataFrame(found, index=times[:-STEPS], columns=LIMITS)
