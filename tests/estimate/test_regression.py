"""The numerical parts of a fit, each against an independent reference."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import median_filter
from scipy.stats import gamma, norm

from epicausal.fit.equation.columns import Scaled
from epicausal.fit.equation.grams import Groups, group_grams
from epicausal.fit.equation.mixture import mixture_prior
from epicausal.fit.equation.posterior import Likelihood, Posterior
from epicausal.fit.penalised import FREE, fit_penalised
from epicausal.model.series.absorb import absorb
from epicausal.model.series.counts import log_counts
from epicausal.model.terms.delays import Growth
from epicausal.model.terms.rows import Rows


def flat_posterior(columns, target, weights, labels, week_effects):
    rows = target.shape[1]
    groups = Groups(np.flatnonzero(np.diff(labels, prepend=-1, append=-1)), np.array([0, rows]))
    grams = group_grams([Scaled(each, np.ones((1, rows))) for each in columns], target, weights, groups, week_effects)
    zero = np.zeros(len(columns))
    return Posterior(Likelihood(grams, zero), {"all": (zero, 1e4 * np.eye(len(columns)))})


def test_coefficients_equal_those_of_statsmodels_with_week_dummies():
    rng = np.random.default_rng(0)
    columns, target = rng.normal(size=(3, 300, 20)), rng.normal(size=(300, 20))
    weights = rng.uniform(0.5, 2, target.shape) * (rng.random(target.shape) < 0.9)
    design = np.column_stack([*columns.reshape(3, -1), np.tile(np.eye(20), (300, 1))])
    expected = sm.WLS(target.ravel(), design, weights.ravel()).fit()
    found = flat_posterior(columns, target, weights, np.arange(300) // 7, True)
    np.testing.assert_allclose(found.mean, expected.params[:3], rtol=1e-6)
    np.testing.assert_allclose(found.modelled().T @ found.modelled(), expected.normalized_cov_params[:3, :3], rtol=1e-6)


def test_the_jackknife_equals_refits_without_each_group():
    rng = np.random.default_rng(0)
    columns, target, labels = rng.normal(size=(2, 12, 9)), rng.normal(size=(12, 9)), np.arange(12) // 3
    found = flat_posterior(columns, target, np.ones((12, 9)), labels, False)
    for group, move in enumerate(found.jackknife()):
        kept = labels != group
        refit = np.linalg.lstsq(columns[:, kept].reshape(2, -1).T, target[kept].ravel())[0]
        np.testing.assert_allclose(found.mean + move, refit, atol=1e-6)


@given(st.floats(-4, 4))
def test_the_mixtures_prior_gives_the_mean_of_the_spike_and_slab(seen):
    mean, root = mixture_prior(np.eye(1), np.array([seen]), [(0.3, np.ones((1, 1, 1)))], np.array([2.0]), np.inf, True)
    slab = 0.3 * norm.pdf(seen, scale=np.sqrt(5))
    variance = (root**2).sum()
    found = (mean[0] + variance * seen) / (1 + variance)
    assert found == pytest.approx(slab / (slab + 0.7 * norm.pdf(seen)) * 0.8 * seen, abs=1e-9)


def test_the_response_is_the_mean_over_simulated_delays():
    waits = gamma.ppf((np.arange(4000) + 0.5) / 4000, 4, scale=9 / 4)
    days = np.arange(42)[:, None] + 0.5
    expected = ((days - waits + 2.5) * (days > waits)).mean(axis=1).reshape(6, 7).mean(axis=1) / 7
    found = Growth(9.0, 4.0, 0.5, (4.0, 2.0), 7.0, 1).response(np.zeros(2), 6)
    np.testing.assert_allclose(found, expected, atol=2e-3)


@given(st.integers(0, 10**6), st.sampled_from([1, 7]))
def test_a_rows_change_is_that_of_the_convolved_series(seed, stride):
    rng = np.random.default_rng(seed)
    rows, series = Rows(30, stride), rng.normal(size=30)
    response = np.append(rng.random(5), np.full(75, 0.3)).cumsum()
    level = np.convolve(np.diff(np.append(np.full(40, series[0]), series), prepend=0), response)[40:70]
    np.testing.assert_allclose(rows.change(response)[1:] @ series, np.diff(rows.mean(level)), atol=1e-9)


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(2, 7))
def test_absorb_equals_weighted_dummies(seed, regions, periods):
    rng = np.random.default_rng(seed)
    loading = rng.uniform(0.5, 2, (regions, periods)) * (rng.random((regions, periods)) < 0.8)
    values = rng.normal(size=(regions, periods)) * (loading > 0)
    dummies = np.hstack([np.kron(np.eye(regions), np.ones((periods, 1))), np.tile(np.eye(periods), (regions, 1))])
    dummies *= loading.reshape(-1, 1)
    expected = values.ravel() - dummies @ np.linalg.lstsq(dummies, values.ravel(), rcond=1e-9)[0]
    np.testing.assert_allclose(absorb(values[None].copy(), loading).ravel(), expected, atol=1e-8)


def test_absorb_solves_a_panel_whose_regions_barely_overlap():
    rng = np.random.default_rng(0)
    step = np.arange(122) - np.arange(120)[:, None]
    loading = ((step >= 0) & (step < 3)) * np.exp(rng.normal(size=step.shape))
    effects = (rng.normal(size=(120, 1)) + rng.normal(size=122).cumsum()) * loading
    np.testing.assert_allclose(absorb(effects[None], loading), 0, atol=1e-8)


@pytest.mark.parametrize("parts", [1, 2])
def test_absorbing_twice_changes_nothing(parts):
    rng = np.random.default_rng(0)
    loading = rng.uniform(0.5, 2, (3000, 20)) * (np.indices((3000, 20)).sum(axis=0) % parts == 0)
    once = absorb((1e6 + rng.normal(size=(2, 3000, 20))) * loading, loading)
    np.testing.assert_allclose(absorb(once.copy(), loading), once, atol=1e-4)
    assert once.std() == pytest.approx(np.sqrt((loading**2).mean()), rel=0.1)


def test_penalty_is_the_variance_ratio_of_a_random_intercept_model():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(15), 8)
    outcome = 2 + rng.normal(size=15)[group] + rng.normal(size=120)
    design = np.column_stack([np.ones(120), np.eye(15)[group]])
    found = fit_penalised(design.T @ design, design.T @ outcome, outcome @ outcome, 120, np.array([FREE, *[0] * 15]))
    # With equal groups, REML has the closed form of the analysis of variance.
    by_group = outcome.reshape(15, 8)
    inside = by_group.var(axis=1, ddof=1).mean()
    assert found.variance == pytest.approx(inside, rel=0.01)
    assert found.penalty[1] == pytest.approx(inside / (by_group.mean(axis=1).var(ddof=1) - inside / 8), rel=0.03)


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_a_glitch_is_judged_against_the_median_of_five_periods(seed, periods):
    counts = np.random.default_rng(seed).choice([0.0, 900.0, 1000.0, 50_000.0], (3, periods))
    logs = np.log(counts + 0.5)
    usual = median_filter(logs, (1, 5), mode="nearest")
    glitch = np.abs(logs - usual) > 1 + 5 * np.exp(-usual / 2)
    np.testing.assert_array_equal(log_counts(counts).glitches, glitch)


@pytest.mark.parametrize("rate", [0.7, 2.0, 8.0, 100.0])
def test_log_rate_follows_a_change_in_small_counts(rate):
    rates = np.full((40_000, 16), rate)
    rates[20_000:, -1] *= np.exp(-0.3)
    last = log_counts(np.random.default_rng(0).poisson(rates).astype(float)).logs[:, -1]
    assert np.nanmean(last[20_000:]) - np.nanmean(last[:20_000]) == pytest.approx(-0.3, abs=0.045)
