"""Other ways to evaluate a programme. Each returns a change in the log outcome, and its 95% limits."""

import warnings

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import lars_path

MOST_CONTROLS = 5


def waves(months):
    angle = 2 * np.pi * np.arange(months) / 12
    return np.column_stack([wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos)])


def textbook(cases, start):
    """Quasi-Poisson regression on a step, a trend and two pairs of harmonics (Lopez Bernal et al., 2017)."""
    month = np.arange(len(cases))
    columns = np.column_stack([month >= start, np.ones(len(month)), month, waves(len(month))])
    found = sm.GLM(cases, columns, sm.families.Poisson()).fit(scale="X2")
    return found.params[0], *found.conf_int()[0]


def state_space(cases, start, controls=None):
    """CausalImpact's model: a local level, seasons and a few controls, fitted before the change and run forward.

    A lasso on the monthly changes, stopped by BIC, stands in for its spike-and-slab choice of controls.
    """
    logs, columns = np.log(cases + 0.5), waves(len(cases))
    if controls is not None:
        paths = np.log(controls + 0.5)
        columns = np.column_stack([columns, paths[:, _chosen(logs[:start], paths[:start])]])
    model = sm.tsa.UnobservedComponents(logs[:start], "local level", exog=columns[:start], mle_regression=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = model.fit(disp=False)
    ahead = len(cases) - start
    design = np.r_[1.0, columns[start:].mean(axis=0)]
    passing, lasting = found.params
    walked = lasting * (np.arange(1, ahead) ** 2).sum() / ahead**2
    error = np.sqrt(design @ found.predicted_state_cov[..., -1] @ design + passing / ahead + walked)
    effect = logs[start:].mean() - design @ found.predicted_state[:, -1]
    return effect, effect - 1.96 * error, effect + 1.96 * error


def _chosen(logs, paths):
    seasons = np.column_stack([np.ones(len(logs) - 1), waves(len(logs) - 1)])
    steps = np.diff(np.column_stack([logs, paths]), axis=0)
    steps -= seasons @ np.linalg.lstsq(seasons, steps)[0]
    steps /= steps.std(axis=0) + 1e-12
    order = list(lars_path(steps[:, 1:], steps[:, 0], max_iter=MOST_CONTROLS)[1])
    return min(
        (order[:size] for size in range(1, len(order) + 1)),
        key=lambda some: sm.OLS(steps[:, 0], steps[:, 1:][:, some]).fit().bic,
    )


def with_logs(frame):
    return frame.assign(log=np.log(frame["cases"] + 0.5), period=frame.groupby("time").ngroup())


def two_stage(panel):
    """pyfixest's did2s, on the periods that have an untreated region."""
    periods = with_logs(panel.to_dataframe().reset_index()).groupby("period")
    return two_stage_of(periods.filter(lambda rows: (rows["policy"] == 0).any()).reset_index(drop=True))


def two_stage_of(frame):
    import pyfixest

    found = pyfixest.did2s(frame, "log", "~ 0 | region + period", "~ policy", "policy", "region").tidy().iloc[0]
    return found["Estimate"], found["2.5%"], found["97.5%"]


def two_way(panel):
    """pyfixest's regression with region and period effects, and errors clustered by region."""
    import pyfixest

    frame = with_logs(panel.to_dataframe().reset_index())
    found = pyfixest.feols("log ~ policy | region + period", frame, vcov={"CRV1": "region"}).tidy().iloc[0]
    return found["Estimate"], found["2.5%"], found["97.5%"]
