"""Each check passes on a sound study, and fails on one with the fault that it looks for."""

from unittest.mock import patch

import numpy as np
import pytest

from epicausal.effects.checks import placebo
from epicausal.effects.checks.run import CHECKS


@pytest.fixture(scope="module")
def sound(epidemic, fit):
    other = np.random.default_rng(0).random(epidemic.panel["policy"].shape) < 0.05
    with patch.object(placebo, "PERMUTATIONS", 19):
        return fit(epidemic.panel.assign(masks=(("region", "time"), other.cumsum(axis=1) % 2.0)), checks=True)


def status(result, name):
    return next(check.status for check in result.checks if check.name == name)


def assert_fails(result, name):
    check = next(check for check in result.checks if check.name == name)
    assert check.status == "fail", check.sentence
    assert len(check.table) and check.caveat


@pytest.fixture
def linear(panel_of, fit):
    """Fit an outcome that is a function of a switching policy and of unit noise."""

    def run(outcome, regions=30, periods=32, **options):
        rng = np.random.default_rng(3)
        policy = (rng.random((regions, periods)) < 0.15).cumsum(axis=1) % 2
        panel = panel_of(policy=policy, cases=outcome(policy, rng.normal(size=policy.shape)))
        return fit(panel, mediators=[], **options)

    return run


@pytest.mark.parametrize("name", [name for name in CHECKS if name not in ("dose", "chance")])
def test_passes(sound, name):
    assert status(sound, name) == "pass"


def test_check_adds_the_slow_checks(epidemic, fit, monkeypatch):
    monkeypatch.setattr(placebo, "PERMUTATIONS", 6)
    result = fit(epidemic.panel)
    assert {check.name for check in result.checks} == set(CHECKS) - {"placebo", "specification", "chance"}
    assert {check.name for check in result.check()} == set(CHECKS) - {"chance"}
    assert len(result.summary["checks"]) == len(CHECKS) - 1


def test_a_failed_check_changes_the_headline(epidemic, fit, result):
    twinned = fit(epidemic.panel.assign(masks=epidemic.panel["policy"].shift(time=1)))
    assert_fails(twinned, "concurrent")
    assert twinned.summary["average"] == result.summary["average"]
    assert twinned.summary["headline"] != result.summary["headline"]


def test_comparison(simulate, fit):
    assert_fails(fit(simulate(rule="national").panel), "comparison")


def test_timing(panel_of, fit):
    """The policy follows the same period's outcome, and has no effect."""
    rng = np.random.default_rng(0)
    outcome = rng.normal(size=(30, 24))
    assert_fails(fit(panel_of(policy=outcome + rng.normal(size=(30, 24)) > 0, cases=outcome), mediators=[]), "timing")


def test_leads(simulate, fit):
    """The policy is recorded three weeks after it took force."""
    panel = simulate(course="constant", cases=3000, reporting_noise=0.02).panel
    assert_fails(fit(panel.assign(policy=panel["policy"].shift(time=3)), mediators=[]), "leads")


def test_placebo(panel_of, fit):
    """The series jumps every 18 periods, and one jump meets the policy."""
    time = np.arange(90)[None]
    outcome = 4.0 * (time // 18) + np.random.default_rng(0).normal(size=time.shape)
    assert_fails(fit(panel_of(policy=time >= 72, cases=outcome), mediators=[], checks=True), "placebo")


def test_specification(panel_of, fit):
    """Adjusting for the covariate reverses the sign."""
    rng = np.random.default_rng(0)
    driver = rng.normal(size=(30, 20))
    policy = driver + rng.normal(size=driver.shape)
    panel = panel_of(policy=policy, driver=driver, cases=4 * driver - policy + rng.normal(size=driver.shape))
    assert_fails(fit(panel, mediators=[], covariates=["driver"], lags=0, checks=True), "specification")


def test_influence(linear):
    """One region's huge response hides the others' common one."""
    size = np.where(np.arange(30) == 7, -60.0, 1.0)[:, None]
    result = linear(lambda policy, noise: size * policy + noise, lags=0)
    assert_fails(result, "influence")
    assert "r007" in next(check.sentence for check in result.checks if check.name == "influence")


def test_overlap(panel_of, fit):
    rng = np.random.default_rng(0)
    acts = np.arange(30)[:, None] < 15
    policy = acts * (np.arange(24) >= 12)
    outcome = 50 * acts * rng.uniform(1, 2, (30, 1)) - policy + rng.normal(size=policy.shape)
    assert_fails(fit(panel_of(policy=policy, cases=outcome), mediators=[]), "overlap")


def test_confounding(linear):
    assert_fails(linear(lambda policy, noise: 0.04 * policy + noise, regions=1500, periods=60, lags=0), "confounding")


def test_fit(linear):
    assert_fails(linear(lambda policy, noise: policy + noise.cumsum(axis=1), lags=0), "fit")


def test_fatigue(simulate, fit):
    result = fit(simulate(course="constant", fatigue=0.6).panel)
    assert_fails(result, "fatigue")
    assert result.summary["trend"]["verdict"] == "no clear change"


def test_regions_without_complete_rows_are_no_comparison(panel_of, fit):
    rng = np.random.default_rng(0)
    policy = (np.arange(30) >= rng.integers(10, 20, (30, 1))) * (np.arange(30) < 15)[:, None]
    mobility = rng.normal(size=policy.shape) - 2 * policy
    mobility[1:29] = np.nan
    panel = panel_of(policy=policy, mobility=mobility, cases=rng.normal(size=policy.shape))
    result = fit(panel, mediators=[], covariates=["mobility"])
    assert_fails(result, "comparison")
    assert "against 1 untreated place" in result.checks[0].sentence
    assert result.summary["uncertainty_from"] == "periods"
