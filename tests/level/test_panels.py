"""Designs that compare regions, against statsmodels and the simulator's truth."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from epicausal.errors import EpicausalError
from epicausal.fit.level.evaluate import Method
from epicausal.simulate.staggered import simulate_rollout


def arrays(seed, **settings):
    rollout = simulate_rollout(seed, **settings)
    return rollout.panel["cases"].values, rollout.panel["policy"].values, rollout


def dummies(shape, *columns):
    regions, periods = np.indices(shape).reshape(2, -1)
    return np.column_stack([np.eye(shape[0])[regions], np.eye(shape[1])[periods, 1:], *map(np.ravel, columns)])


def test_imputation_is_least_squares_on_the_untreated_cells(level):
    rng = np.random.default_rng(0)
    cases, policy, _ = arrays(0, regions=20, periods=12, treated=12)
    heat, weights = rng.normal(size=cases.shape), rng.uniform(1, 5, 20)
    outcome = np.where(rng.random(cases.shape) < 0.08, np.nan, np.log(cases) + 0.3 * heat)
    fit = level(outcome, policy, covariates=[heat], weights=weights, phase_in=2)

    columns, each, fitted = dummies(cases.shape, heat), weights.repeat(12), (policy == 0) & np.isfinite(outcome)
    reference = sm.WLS(outcome[fitted], columns[fitted.ravel()], each[fitted.ravel()]).fit()
    gaps, since = outcome - reference.predict(columns).reshape(cases.shape), policy.cumsum(axis=1) - 1

    def mean(cells):
        cells = cells & np.isfinite(gaps)
        return np.average(gaps[cells], weights=each[cells.ravel()])

    events = fit.curve.events
    assert fit.design == "imputation"
    assert fit.curve.overall[0] == pytest.approx(mean(since >= 2))
    assert fit.curve.slopes == pytest.approx(reference.params[-1:])
    assert events.estimate[events.since >= 0] == pytest.approx(
        [mean(since == age) for age in range(events.since[-1] + 1)]
    )


def test_two_large_groups_have_the_error_of_a_two_sample_comparison(level):
    rng = np.random.default_rng(1)
    adopts = np.arange(50) < 20
    outcome = rng.normal(size=(50, 8)).cumsum(axis=1) * np.where(adopts, 2, 1)[:, None]
    change = outcome[:, 5:].mean(axis=1) - outcome[:, :5].mean(axis=1)
    reference = sm.OLS(change, sm.add_constant(1.0 * adopts)).fit(cov_type="HC2")
    found = level(outcome, np.outer(adopts, np.arange(8) >= 5), clusters=np.arange(50)).curve.overall
    assert found == pytest.approx((reference.params[1], reference.bse[1]), rel=0.01)


@pytest.mark.parametrize(
    ("settings", "design"),
    [
        ({}, "imputation"),
        ({"periods": 5}, "imputation"),
        ({"regions": 20, "treated": 18}, "imputation"),
        ({"regions": 100, "cases": 0.7}, "imputation"),
        ({"regions": 16, "districts": 6, "cases": 1000}, "imputation"),
        ({"treated": 1, "cases": 1000}, "synthetic"),
        ({"regions": 3, "treated": 1, "cases": 1000}, "synthetic"),
    ],
)
def test_effects_that_differ_are_unbiased_and_covered(level, overall, settings, design):
    errors, reaches = [], []
    for seed in range(5000, 5040):
        cases, policy, rollout = arrays(seed, **settings)
        fit = level(cases, policy, log=True, year=12)
        estimate, reach = overall(fit)
        errors.append(estimate - rollout.overall())
        reaches.append(reach)
    assert fit.design == design
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(40)
    assert np.mean(np.abs(errors) < reaches) >= 0.85
    assert np.median(reaches) < 4 * np.std(errors)


def test_a_synthetic_control_follows_the_regions_that_are_alike(level, overall):
    rng = np.random.default_rng(2)
    period, alike = np.arange(30), np.arange(25) < 6
    policy = np.outer(np.arange(25) == 0, period >= 20)
    outcome = np.outer(alike, period / 10 + np.sin(period)) + rng.normal(0, 0.1, (25, 30)) - policy
    fit = level(outcome, policy)
    weights = fit.curve.donors
    assert overall(fit)[0] == pytest.approx(-1, abs=0.15)
    assert (weights[0], weights.sum(), weights[alike].sum()) == pytest.approx((0, 1, 1), abs=0.15)
    assert fit.errors_from == "placebos"


def test_a_policy_that_is_lifted_is_measured_from_the_regions_that_keep_it(level, overall):
    cases, lifted, rollout = arrays(3, cases=5000)
    assert overall(level(cases, 1 - lifted, log=True))[0] == pytest.approx(-rollout.overall(), abs=0.03)


def test_doses_are_compared_by_two_way_least_squares(level, overall):
    rng = np.random.default_rng(4)
    dose = rng.normal(size=(40, 10)).cumsum(axis=1)
    outcome = np.where(rng.random(dose.shape) < 0.1, np.nan, 0.5 * dose + rng.normal(size=dose.shape))
    fit, seen = level(outcome, dose, course="constant"), np.isfinite(outcome)
    reference = sm.OLS(outcome[seen], dummies(dose.shape, dose)[seen.ravel()]).fit()
    assert fit.design == "regression"
    assert overall(fit)[0] == pytest.approx(reference.params[-1])
    assert overall(fit)[1] == pytest.approx(2 * reference.bse[-1], rel=0.4)


@pytest.mark.parametrize("method", ["basis", "dynamo"])
def test_a_changing_link_are_recovered(level, method):
    rng = np.random.default_rng(5)
    dose, effect = rng.normal(size=(60, 30)), 1 + np.sin(np.arange(30) / 5)
    outcome = effect * dose + rng.normal(0, 0.3, dose.shape)
    graph = level(outcome, dose, method=Method(method)).graph
    np.testing.assert_allclose(graph.weights[:, 0, 0, 1], effect, atol=0.12)


@pytest.mark.parametrize("regions", [1, 40])
def test_routes_split_the_same_total(level, regions):
    rng = np.random.default_rng(6)
    policy = np.arange(60) >= np.where(np.arange(regions) < 25, rng.integers(25, 45, regions), 60)[:, None]
    smoking = -2 * policy + rng.normal(0, 0.3, policy.shape)
    outcome = smoking - policy + rng.normal(0, 0.1, policy.shape)
    fit, bare = level(outcome, policy, mediators=[smoking]), level(outcome, policy)
    links = fit.graph.weights[:, 0]
    assert fit.mass @ links[:, [0, 1, 0], [1, 2, 2]] == pytest.approx([-2, 1, -1], abs=0.35)
    np.testing.assert_allclose(links[:, 0, 2] + links[:, 0, 1] * links[:, 1, 2], bare.graph.weights[:, 0, 0, 1])


@settings(max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    regions=st.sampled_from([1, 2, 3, 9, 25]),
    periods=st.sampled_from([5, 8, 30]),
    rule=st.sampled_from(["adopt", "switch", "doses", "everywhere"]),
    cases=st.sampled_from([1.0, 200.0]),
    missing=st.sampled_from([0.0, 0.15]),
)
def test_order_and_units_change_nothing(level, overall, seed, regions, periods, rule, cases, missing):
    rng, shape = np.random.default_rng(seed), (regions, periods)
    policy = {
        "adopt": np.arange(periods) >= rng.integers(2, periods + 2, (regions, 1)),
        "switch": (rng.random(shape) < 0.25).cumsum(axis=1) % 2,
        "doses": rng.random(shape).cumsum(axis=1),
        "everywhere": np.broadcast_to(np.arange(periods) >= periods // 2, shape),
    }[rule] * 1.0
    outcome = np.where(rng.random(shape) < missing, np.nan, rng.poisson(cases * rng.lognormal(0, 0.2, shape)))
    heat, order = rng.normal(size=shape), rng.permutation(regions)
    try:
        expected = overall(level(outcome, policy, log=True, covariates=[heat]))
    except EpicausalError:
        return
    found = level(outcome[order], 40 * policy[order] - 7, log=True, covariates=[300 + heat[order] / 9])
    assert expected[1] > 0
    np.testing.assert_allclose(40 * overall(found), expected, rtol=2e-3, atol=1e-5)


@pytest.mark.parametrize("regions", [3, 12])
def test_a_few_cases_among_zeros_prove_nothing(level, overall, regions):
    policy = np.outer(np.arange(regions) == 0, np.arange(12) >= 8)
    for rng in map(np.random.default_rng, range(10)):
        cases = rng.poisson(np.where(np.arange(regions) == 0, 0.7, 0.3 / regions)[:, None], policy.shape)
        estimate, reach = overall(level(cases, policy, log=True, year=12))
        assert abs(estimate) < reach


def test_too_many_periods_are_refused_at_once(level):
    policy = np.outer([1, 0, 0], np.arange(5000) >= 3000)
    with pytest.raises(EpicausalError, match="1,500 periods"):
        level(np.random.default_rng(0).normal(size=policy.shape), policy)
