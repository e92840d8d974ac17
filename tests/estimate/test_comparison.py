"""Several treatments in one fit, deaths, days and the options on timing."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from statsmodels.stats.multitest import multipletests

import epicausal as ec
from epicausal.cli.main import main
from epicausal.effects.checks import chance
from epicausal.effects.uncertain import Uncertain
from epicausal.simulate.planted import plant

MEASURES = ["policy", "measure2", "measure3"]


def covers(part, truth):
    return part["lower"] < truth < part["upper"]


@pytest.fixture(scope="module")
def measures(simulate):
    return simulate(21, course="constant", companions=(-0.08, 0.0))


@pytest.fixture(scope="module")
def comparison(measures):
    return ec.estimate(measures.panel, treatment=MEASURES, outcome="cases", generation_time=(5, 2.5))


def test_each_measure_gets_its_own_effect(measures, comparison):
    truth = measures.true_response().sel(component="total", horizon=4).mean().item()
    for name, share in zip(MEASURES, (1, 0.08 / 0.175, 0), strict=True):
        assert comparison[name].summary["average"]["estimate"] == pytest.approx(share * truth, abs=0.15)
    assert comparison.ranking["treatment"].tolist() == MEASURES
    assert comparison["policy"].summary["held"] == MEASURES[1:]
    assert comparison["policy"].summary["reproduction"]["estimate"] == pytest.approx(-0.175, abs=0.04)
    assert "led to a fall" in comparison.summary["headline"]


def test_the_combined_effect_and_contrasts_add_up(comparison):
    averages = [comparison[name].summary["average"]["estimate"] for name in MEASURES]
    assert comparison.combined.summary["average"]["estimate"] == pytest.approx(sum(averages), abs=0.01)
    contrast = comparison.contrast("policy", "measure3")
    assert contrast["estimate"] == pytest.approx(averages[0] - averages[2]) and contrast["upper"] < 0


def test_lifting_all_measures_equals_lifting_the_only_one_in_force(measures):
    panel = measures.panel
    parts = panel.assign(a=panel["policy"] * (panel["measure2"] > 0), b=panel["policy"] * (panel["measure2"] == 0))
    found = ec.estimate(parts, treatment=["a", "b"], outcome="cases")
    early = {"start": panel["time"].values[10], "end": panel["time"].values[14]}
    together, one, other = (each.counterfactual(**early) for each in (found.combined, found["a"], found["b"]))
    ratios = [np.log(each["counterfactual"] / each["observed"]) for each in (together, one, other)]
    np.testing.assert_allclose(ratios[0], ratios[1] + ratios[2], atol=0.01)


def test_a_comparison_saves_loads_and_reports(comparison, tmp_path):
    comparison.write(tmp_path)
    loaded = ec.load(tmp_path / "result.nc")
    assert loaded.summary == comparison.summary == json.loads((tmp_path / "summary.json").read_text())
    assert loaded["measure2"].summary == comparison["measure2"].summary
    assert loaded.contrast("policy", "measure2") == comparison.contrast("policy", "measure2")
    assert "measure3" in ec.report(tmp_path, format="html")[0].read_text("utf-8")


def test_measures_that_move_together_are_a_package(measures):
    panel = measures.panel.assign(twin=measures.panel["policy"], idle=0 * measures.panel["policy"])
    found = ec.estimate(panel, treatment=["policy", "twin", "measure2", "idle"], outcome="cases")
    assert list(found) == ["policy + twin", "measure2"] and found["twin"] is found["policy"]
    with pytest.raises(ec.EpicausalError, match="no variation"):
        found["idle"]


def test_a_repeated_option_is_refused_unless_it_takes_several():
    words = ["estimate", "--treatment", "policy", "--outcome", "cases", "--outcome", "mobility"]
    done = CliRunner().invoke(main, words)
    assert done.exit_code == 2 and "--outcome is given more than once" in done.stderr


def test_deaths_get_their_own_delay_and_cases_as_a_signal(simulate):
    epidemic = simulate(22, course="constant", cases=5000, death_delay=20)
    summary = ec.estimate(epidemic.panel, treatment="policy", outcome="deaths").summary
    assert summary["signals"] == ["cases"] and covers(summary["reporting_delay"], 20)
    truth = epidemic.true_response("deaths").sel(component="total", horizon=4).mean().item()
    assert summary["average"]["estimate"] == pytest.approx(truth, abs=0.08)


@pytest.mark.parametrize("days", [4, 14])
def test_the_delay_is_learned_or_taken_as_given(simulate, fit, days):
    panel = simulate(23, reporting_delay=days, states=100).panel
    assert fit(panel).summary["reporting_delay"]["estimate"] == pytest.approx(days, abs=1.5)
    assert fit(panel, reporting_delay="9,4").summary["reporting_delay"]["estimate"] != pytest.approx(days, abs=0.1)


def test_days_give_the_weekly_growth():
    rng = np.random.default_rng(0)
    policy = (rng.random((40, 210)) < 0.02).cumsum(axis=1) % 2
    growth = np.roll(-0.2 / 7 * (policy - 0.5), 6, axis=1) + rng.normal(0, 0.01, policy.shape)
    cases = rng.poisson(300 * np.exp(growth.cumsum(axis=1)) * np.tile([1.5, 1, 1, 1, 1, 0.5, 0], 30))
    index = pd.MultiIndex.from_product([range(40), pd.date_range("2021-01-04", periods=210)], names=["region", "date"])
    frame = pd.DataFrame({"policy": policy.ravel(), "cases": cases.ravel()}, index).reset_index()
    summary = ec.estimate(frame, treatment="policy", outcome="cases", step="day", acts_on="growth").summary
    assert (summary["period"], summary["horizon"]) == ("day", 28)
    assert summary["growth"]["estimate"] == pytest.approx(-0.2, abs=0.03)
    assert summary["average"]["estimate"] == pytest.approx(-0.2 * 23 / 7, abs=0.06)


def test_an_effect_planted_in_waves_is_found(simulate, panel_of):
    waves = simulate(24, states=100, effect=0.0, waves=0.1, transmission_noise=0.05).panel["cases"].values
    errors = []
    for made in (plant(waves, "both", -0.1, seed) for seed in range(5)):
        result = ec.estimate(panel_of(policy=made.policy, cases=made.counts), treatment="policy", outcome="cases")
        errors.append(result.summary["average"]["estimate"] - made.truth.mean())
    assert np.sqrt(np.mean(np.square(errors))) < 0.07


def test_an_effect_that_shows_before_the_policy_has_no_size(simulate, tmp_path):
    panel = simulate(course="constant", cases=3000, reporting_noise=0.02).panel
    result = ec.estimate(panel.assign(policy=panel["policy"].shift(time=2)), treatment="policy", outcome="cases")
    summary = result.summary
    assert "no size" in summary["headline"] and result.response["total"].isnull().all()
    assert [summary[name]["estimate"] for name in ("average", "growth", "averted")] == [None] * 3
    result.write(tmp_path)
    assert "no size" in ec.report(tmp_path, format="html")[0].read_text("utf-8")


@given(st.lists(st.floats(-4, 4), min_size=2, max_size=8))
def test_chance_is_judged_as_statsmodels_judges_false_discoveries(scores):
    every = [Uncertain(np.array(score), np.ones(1), 1e9, 0) for score in scores]
    expected = multipletests(2 * norm.sf(np.abs(scores)), 0.05, "fdr_bh")[0]
    assert [chance.run(each, every).status == "pass" for each in every] == expected.tolist()
