"""The pure functions, against second implementations."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from epicausal.forecasting import shifts
from epicausal.forecasting.evaluation.scores import persistence, weighted_interval_score
from epicausal.forecasting.members.trend import damped_trend
from epicausal.forecasting.quantiles import LEVELS
from epicausal.forecasting.scale import Scale
from epicausal.forecasting.series import following
from epicausal.forecasting.state.history import History
from epicausal.forecasting.state.rolling import ridge

seeds = st.integers(0, 10_000)


def test_levels_are_the_hubs_literals():
    text = ".01 .025 .05 .1 .15 .2 .25 .3 .35 .4 .45 .5 .55 .6 .65 .7 .75 .8 .85 .9 .95 .975 .99"
    assert LEVELS.tolist() == [float(each) for each in text.split()]


@given(seeds)
def test_wis_equals_the_weighted_sum_of_interval_scores(seed):
    rng = np.random.default_rng(seed)
    quantiles, y = np.sort(rng.normal(size=23)), rng.normal(0, 2)
    total = abs(y - quantiles[11]) / 2
    for alpha, lower, upper in zip(2 * LEVELS[:11], quantiles, quantiles[::-1], strict=False):
        total += alpha / 2 * (upper - lower + 2 / alpha * (max(lower - y, 0) + max(y - upper, 0)))
    assert weighted_interval_score(quantiles, np.array(y)) == pytest.approx(total / 11.5)


def test_persistence_surrounds_the_last_value_with_past_changes():
    values = np.random.default_rng(0).normal(size=(2000, 2)).cumsum(0)
    changes = values[2:, 1] - values[:-2, 1]
    expected = values[-1, 1] + np.quantile(np.concatenate([changes, -changes]), LEVELS)
    np.testing.assert_allclose(persistence(values, 2, Scale(log=False), 2000)[1, 1], expected, atol=0.03)


@given(seeds)
def test_ridge_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    rows, prior = rng.normal(size=(30, 4)), rng.normal(size=3)
    fitted = Ridge(5.0, fit_intercept=False).fit(rows[:, 1:], rows[:, 0] - rows[:, 1:] @ prior)
    np.testing.assert_allclose(ridge(rows.T @ rows, np.full(3, 5.0), prior), prior + fitted.coef_, atol=1e-8)


@given(seeds)
def test_bends_match_least_squares(seed):
    rng = np.random.default_rng(seed)
    levels, used = rng.normal(size=shifts.WEEKS), ~np.isin(np.arange(shifts.WEEKS), rng.integers(2, shifts.WEEKS, 3))
    fit = shifts.fit_bends((levels * used)[:, None], used[:, None].astype(float))
    time = -np.arange(shifts.WEEKS)

    def regress(*extra):
        return sm.OLS(levels[used], np.column_stack([np.ones(len(time)), time, *extra])[used]).fit()

    line = regress()
    for place, span in enumerate(shifts.SPANS):
        bent = regress(np.maximum(time + span, 0))
        found = [fit.bend[place, 0], fit.before[place, 0], fit.change[place, 0]]
        np.testing.assert_allclose(found, [line.ssr - bent.ssr, *bent.params[1:]], atol=1e-8)
    assert fit.glitch[0] == pytest.approx(line.ssr - min(regress(time == week).ssr for week in time[used]))
    assert fit.jump[0] == pytest.approx(line.ssr - min(regress(time > -span).ssr for span in shifts.SPANS))


def test_the_trend_fades_and_keeps_the_weekday_pattern():
    pattern, history = np.array([3.0, 1, 0, 0, 0, -2, -2]), History.empty(1, log=False, week=7)
    for day in range(35):
        history.append(np.array([day / 7 + pattern[day % 7]]), history.levels[0])
    last_week = np.arange(28, 35) / 7 + pattern
    expected = np.concatenate([last_week + 0.75, last_week + 0.75 + 0.75**2])
    np.testing.assert_allclose(history.levels[0, 0] + damped_trend(history, 14)[:, 0], expected)


@pytest.mark.parametrize(
    ("given_times", "expected"),
    [
        (["2021-12-22", "2021-12-29"], ["2022-01-05", "2022-01-12"]),
        (["2021-12-01", "2022-01-01"], ["2022-02-01", "2022-03-01"]),
        (["2021-11-30", "2021-12-31"], ["2022-01-31", "2022-02-28"]),
    ],
)
def test_targets_follow_the_calendar(given_times, expected):
    found = following(np.array(given_times, "datetime64[ns]"), 2)
    np.testing.assert_array_equal(found, np.array(expected, "datetime64[ns]"))
