"""One series, alone and with control series."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import poisson

from epicausal.fit.level import counts
from epicausal.fit.level.one_series.courses import Course, average
from epicausal.fit.level.one_series.noise import Sample, learn_sizes

MONTH = np.arange(84)
BAN = MONTH >= 60


def admissions(rng, effect=0.0, cases=800.0, wander=0.0):
    usual = 0.003 * MONTH + 0.2 * np.cos(MONTH * np.pi / 6) + rng.normal(0, 0.02, 84) + wander
    return rng.poisson(cases * np.exp(usual + effect))


def test_one_course_is_least_squares():
    rng = np.random.default_rng(0)
    doses, others, outcome = rng.normal(size=(30, 6)), rng.normal(size=(30, 2)), rng.normal(size=30)
    mean, covariance = average([Course(1.0, np.ones(6), np.empty((6, 0)))], outcome, doses, others)
    reference = sm.OLS(outcome, np.column_stack([doses.sum(axis=1), others])).fit()
    np.testing.assert_allclose(mean[5:], reference.params, rtol=1e-6)
    np.testing.assert_allclose(covariance[5:, 5:], reference.normalized_cov_params, rtol=1e-6)


def test_the_sizes_of_noise_and_of_a_random_walk_are_learned():
    rng, time = np.random.default_rng(1), np.arange(1.0, 41)
    values = rng.normal(0, 3, (200, 40)) + rng.normal(0, 0.5, (200, 40)).cumsum(axis=1)
    patterns = np.array([np.eye(40), np.minimum(time[:, None], time)])
    assert learn_sizes([Sample(time > 0, values)], np.zeros((40, 40)), patterns) == pytest.approx([9, 0.25], rel=0.15)


@pytest.mark.parametrize("mean", [0.05, 0.7, 3, 40])
def test_the_working_response_is_unbiased_for_the_log_rate(mean):
    cases = np.arange(200.0)
    assert poisson.pmf(cases, mean) @ counts.working(cases, np.log([mean]))[0] == pytest.approx(np.log(mean), abs=2e-3)


@pytest.mark.parametrize(
    "effect",
    [
        -0.2 * BAN,
        -0.4 * np.clip((MONTH - 59) / 18, 0, 1),
        -0.3 * (BAN & (MONTH < 72)),
        -0.4 * BAN * 0.85 ** np.abs(MONTH - 60),
    ],
    ids=["step", "gradual", "ends", "fades"],
)
def test_the_mean_effect_and_its_course_are_found(level, overall, effect):
    fits = [level(admissions(np.random.default_rng(seed), effect), BAN, log=True, year=12) for seed in range(12)]
    estimates, reaches = np.transpose([overall(fit) for fit in fits])
    assert estimates.mean() == pytest.approx(effect[BAN].mean(), abs=0.035)
    assert np.mean(np.abs(estimates - effect[BAN].mean()) < reaches) > 0.8 and np.median(reaches) < 0.15
    assert np.abs(np.mean([fit.curve.effect for fit in fits], axis=0) - effect)[BAN].mean() < 0.04


def test_a_steep_trend_is_no_effect_after_under_a_year(level, overall):
    month, covered = np.arange(22), []
    for rng in map(np.random.default_rng, range(20)):
        logs = 9 - 0.04 * month + 0.3 * np.cos(np.pi * month / 6 + rng.uniform(0, 7)) + rng.normal(0, 0.02, 22)
        estimate, reach = overall(level(rng.poisson(np.exp(logs)), month >= 11, log=True, year=12))
        covered.append(abs(estimate) < reach)
    assert np.mean(covered) >= 0.85


@pytest.mark.parametrize("dose", [(MONTH // 14) % 2, np.abs(np.sin(MONTH / 4.0 + 0.1))], ids=["on and off", "graded"])
def test_other_paths_of_the_treatment(level, overall, dose):
    fit = level(admissions(np.random.default_rng(2), -0.3 * dose), dose, log=True, year=12)
    assert overall(fit)[0] == pytest.approx(-0.3, abs=0.05)


def test_the_offset_and_the_phase_in_are_left_out(level, overall):
    people, effect = np.where(MONTH >= 58, 0.4, 0.0), np.where(MONTH >= 66, -0.3, 0.5 * BAN)
    cases = admissions(np.random.default_rng(3), effect + people)
    assert overall(level(cases, BAN, log=True, year=12, offset=people[None], phase_in=6))[0] == pytest.approx(
        -0.3, abs=0.06
    )


def test_controls_remove_a_shared_shock_and_sparse_ones_do_no_harm(level, overall):
    rng = np.random.default_rng(4)
    shared = rng.normal(0, 0.04, 84).cumsum() + 0.25 * (MONTH >= 61)
    cases = admissions(rng, -0.2 * BAN, wander=shared)
    controls = [admissions(rng, wander=shared) for _ in range(4)] + list(rng.poisson(0.5, (30, 84)))
    fit = level(cases, BAN, log=True, year=12, controls=controls)
    assert overall(fit)[0] == pytest.approx(-0.2, abs=0.05)
    assert fit.curve.donors[:4].sum() == pytest.approx(1, abs=0.2) and np.abs(fit.curve.donors[4:]).max() < 0.02
    assert overall(level(cases, BAN, log=True, year=12))[0] > -0.1


def test_regions_with_one_date_are_one_series(level, overall):
    cases = np.array([admissions(np.random.default_rng(seed), -0.2 * BAN) for seed in range(5)], float)
    whole = overall(level(cases.sum(axis=0), BAN, log=True, year=12))
    np.testing.assert_allclose(overall(level(cases, BAN, log=True, year=12)), whole, rtol=1e-5)
    cases[0, 60:] = np.nan
    assert overall(level(cases, BAN, log=True, year=12))[0] == pytest.approx(whole[0], abs=0.02)


def test_a_long_daily_series(level, overall):
    day = np.arange(1500)
    usual = 0.3 * np.sin(day / 58.13) + 0.2 * (day % 7 == 0)
    cases = np.random.default_rng(5).poisson(30 * np.exp(usual - 0.2 * (day >= 1100)))
    assert overall(level(cases, day >= 1100, log=True, year=365.25))[0] == pytest.approx(-0.2, abs=0.05)


def test_steps_planted_in_real_admissions(level, overall, shared):
    table, found = pd.read_csv(shared / "originals/S1-Brazil.csv.gz"), []
    for seed in range(7000, 7060):
        rng = np.random.default_rng(seed)
        causes = table[table["age_group"] == rng.integers(9)].iloc[:, 3:].dropna(axis=1)
        name, start = rng.choice(causes.columns[causes.mean() > 50]), rng.integers(36, 109)
        policy = np.arange(start + 24) >= start
        cases = np.round(causes[name].to_numpy()[: start + 24] * np.exp(-0.2 * policy))
        controls = causes.drop(columns=name).to_numpy()[: start + 24].T
        found.append(overall(level(cases, policy, log=True, year=12, controls=controls)))
    estimates, reaches = np.transpose(found)
    assert np.median(np.abs(estimates + 0.2)) < 0.045
    assert np.mean(np.abs(estimates + 0.2) < reaches) > 0.87 and np.mean(estimates + reaches < 0) > 0.5
