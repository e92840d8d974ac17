"""Level designs through `estimate`: the choice of model, the options, the totals and the stored result."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario
from epicausal.simulate.staggered import simulate_rollout

ROLES = {"treatment": "policy", "outcome": "cases"}
ENDS = ("estimate", "lower", "upper")


def ends(part):
    return np.array([part[end] for end in ENDS])


def named(result, name):
    return next(check for check in result.checks if check.name == name)


@pytest.fixture(scope="module")
def rollout():
    return simulate_rollout(1, regions=24, periods=24, treated=15, cases=400)


@pytest.fixture(scope="module")
def staggered(rollout):
    return ec.estimate(rollout.panel, **ROLES)


@pytest.fixture(scope="module")
def monthly():
    """A step of -0.3 after four years, and a change of coding at the same time that other causes share."""
    rng, month = np.random.default_rng(0), np.arange(72)
    shared = rng.normal(0, 0.05, 72).cumsum() + 0.3 * (month >= 48)
    causes = {f"icd_{name}": rng.poisson(900 * np.exp(shared)) for name in "abcd"}
    cases = rng.poisson(900 * np.exp(shared + 0.2 * np.cos(month * np.pi / 6) - 0.3 * (month >= 48)))
    dates = pd.date_range("2010", periods=72, freq="MS")
    return pd.DataFrame({"date": dates, "policy": 1 * (month >= 48), "cases": cases, **causes})


def test_the_summary_says_which_model_and_why(staggered, rollout):
    summary = staggered.summary
    assert (summary["acts_on"], summary["level"]["design"], summary["delay"]) == ("level", "imputation", 0)
    assert any("because periods of a month" in sentence for sentence in summary["sentences"])
    assert summary["overall"]["lower"] < rollout.overall() < summary["overall"]["upper"] < 0
    assert ends(summary["overall"]) == pytest.approx(ends(summary["average"]))


def test_agreement_with_did2s():
    pyfixest = pytest.importorskip("pyfixest", reason="needs the bench extra")
    widths = []
    for seed in range(2, 5):
        panel = simulate_rollout(seed, regions=150, periods=12, treated=90, cases=2000).panel
        frame = panel.to_dataframe().reset_index()
        frame = frame.assign(log=np.log(frame["cases"] + 0.5), period=frame.groupby("time").ngroup())
        theirs = pyfixest.did2s(frame, "log", "~ 0 | region + period", "~ policy", "policy", "region").tidy().iloc[0]
        ours = ec.estimate(panel, **ROLES).summary["overall"]
        assert ours["estimate"] == pytest.approx(theirs["Estimate"], abs=1e-5)
        widths.append((ours["upper"] - ours["lower"]) / (theirs["97.5%"] - theirs["2.5%"]))
    # Their errors count differences between cohorts' effects as noise. Ours grow where the adopters may have a trend.
    assert 0.5 < np.median(widths) < 1.1


@pytest.mark.parametrize("phase_in", [0, 3])
def test_the_total_prevented(rollout, phase_in):
    result, panel = ec.estimate(rollout.panel, **ROLES, phase_in=phase_in), rollout.panel
    found, people = result.summary["averted"], panel["population"][panel["policy"].any("time"), 0].sum().item()
    assert found["lower"] < (panel["cases"].values * np.expm1(-rollout.effects)).sum() < found["upper"]
    assert ends(found["per_100000"]) == pytest.approx(ends(found) * 1e5 / people)
    assert result.counterfactual(0)["averted"] == pytest.approx(found["estimate"])
    last = result.expected.isel(time=-1)
    assert [-last[f"running_gap{end}"] for end in ("", "_upper", "_lower")] == pytest.approx(ends(found))
    assert result.summary["overall"]["estimate"] == pytest.approx(rollout.overall(phase_in), abs=0.03)


def test_the_tables_for_figures(staggered, rollout):
    panel, events = rollout.panel, staggered.event_study
    adopts, since = panel["policy"].any("time").values, panel["policy"].cumsum("time").values - 1
    truth = [rollout.effects[since == age].mean() if age >= 0 else 0 for age in events["since"].values]
    assert np.mean((events["lower"] < truth) & (truth < events["upper"])) > 0.8 and events["since"][0] < 0
    np.testing.assert_allclose(staggered.expected["observed"], panel["cases"][adopts].sum("region"))
    np.testing.assert_allclose(staggered.expected["expected"][:4], staggered.expected["observed"][:4], rtol=0.05)
    np.testing.assert_allclose(staggered.cohorts["observed_comparison"], panel["cases"][~adopts].mean("region"))


def test_a_saved_result_is_whole_and_can_be_checked(staggered, tmp_path):
    staggered.save(tmp_path / "result.nc")
    loaded = ec.load(tmp_path / "result.nc")
    assert loaded.summary == json.loads(json.dumps(staggered.summary))
    assert loaded.event_study.equals(staggered.event_study) and loaded.expected.equals(staggered.expected)
    assert {check.name: check.status for check in loaded.check()}["placebo"] == "pass"


def test_names_order_and_units_change_nothing(staggered, rollout):
    frame = rollout.panel.to_dataframe().reset_index().sample(frac=1, random_state=0)
    frame = frame.assign(region=frame["region"].str[::-1], policy=10 - 4 * frame["policy"])
    found = ec.estimate(frame, **ROLES).summary
    assert np.sort(-4 * ends(found["overall"])) == pytest.approx(np.sort(ends(staggered.summary["overall"])))
    assert ends(found["averted"]) == pytest.approx(ends(staggered.summary["averted"]))


def test_weights_and_the_horizon_choose_what_is_averaged(panel_of):
    rng, since = np.random.default_rng(0), np.arange(12) - np.where(np.arange(30) < 20, 6, 12)[:, None]
    large = (np.arange(30) % 2)[:, None] * np.ones(12)
    outcome = (since >= 0) * (1 + large) * (1 + since) + rng.normal(0, 0.01, since.shape)
    panel = panel_of(policy=since >= 0, cases=outcome, size=1 + 2 * large)
    for options, truth in (({}, 1.5 * 3.5), ({"weights": "size"}, 1.75 * 3.5), ({"horizon": 2}, 1.5 * 2)):
        found = ec.estimate(panel, **ROLES, scale="linear", **options).summary["overall"]["estimate"]
        assert found == pytest.approx(truth, abs=0.02)


def test_controls_take_out_a_shared_change(monthly, tmp_path):
    monthly.to_csv(path := tmp_path / "causes.csv", index=False)
    arguments = ["estimate", str(path), "--treatment", "policy", "--outcome", "cases", "--control", "ICD_*", "--json"]
    summary = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert summary["level"]["controls"] == ["icd_a", "icd_b", "icd_c", "icd_d"]
    assert summary["overall"]["lower"] < -0.3 < summary["overall"]["upper"] < -0.15
    assert ec.estimate(monthly, **ROLES, controls=["icd_*"]).control_weights.sum() == pytest.approx(1, abs=0.2)
    assert ec.estimate(monthly, **ROLES).summary["overall"]["upper"] > 0


def test_a_population_is_an_offset(monthly):
    people = 1000 * monthly.filter(like="icd").mean(axis=1).round()
    found = ec.estimate(monthly.assign(population=people), **ROLES).summary["overall"]
    assert found["lower"] < -0.3 < found["upper"] < -0.15


def test_numbered_months_get_their_seasons_and_a_trend_is_no_measure(monthly):
    numbered = monthly.assign(date=np.arange(72), trend=np.arange(72))
    result = ec.estimate(numbered, **ROLES, time="date", controls=["icd_*"], covariates=["trend"])
    assert result.summary["level"]["seasons"] and named(result, "concurrent").status == "not applicable"


@pytest.mark.parametrize("regions", [1, 12])
def test_a_disease_that_is_eliminated(panel_of, regions):
    policy = np.arange(48) >= np.where(np.arange(regions) < 6, 30 + np.arange(regions), 48)[:, None]
    panel = panel_of(policy=policy, cases=np.random.default_rng(0).poisson(40.0 * ~policy))
    summary = ec.estimate(panel, **ROLES, acts_on="level").summary
    assert summary["overall"]["upper"] < np.log(0.2)
    assert summary["averted"]["lower"] < 40 * policy.sum() < summary["averted"]["upper"]
    assert summary["averted"]["estimate"] == pytest.approx(40 * policy.sum(), rel=0.25)


@pytest.mark.parametrize(("slope", "dates"), [(-0.15, 5), (-0.15, 1), (0.15, 5), (0, 5)])
def test_an_earlier_drift_is_taken_out_of_the_effect(panel_of, slope, dates):
    adopts, period = (np.arange(40) < 20)[:, None], np.arange(20)
    policy = adopts & (period >= 10 + np.arange(40)[:, None] % dates)
    outcome = slope * period * adopts - 2 * policy + np.random.default_rng(0).normal(0, 0.3, policy.shape)
    result = ec.estimate(panel_of(policy=policy, cases=outcome), **ROLES)
    overall = result.summary["overall"]
    assert -2.5 < overall["lower"] < -2 < overall["upper"] < -1.5
    assert named(result, "leads").status == ("fail" if slope else "pass")
    assert ("led to" in result.summary["headline"]) == (not slope)


def test_a_fall_that_starts_before_the_policy_leaves_no_size(panel_of):
    since = np.arange(50) - np.r_[25:45, [99] * 20][:, None]
    outcome = np.random.default_rng(0).normal(0, 0.3, since.shape) - 2 * (since >= -4)
    result = ec.estimate(panel_of(policy=since >= 0, cases=outcome), **ROLES)
    assert result.summary["overall"]["estimate"] is None and result.expected["running_gap"].isnull().all()


def test_a_surge_long_after_the_policy_is_not_put_down_to_it(panel_of):
    month = np.arange(72)
    cases = np.random.default_rng(0).poisson(np.where(month < 60, 5.0, 60.0))
    panel = panel_of(policy=month[None] >= 48, cases=cases[None])
    panel["time"] = pd.date_range("2010", periods=72, freq="MS")
    summary = ec.estimate(panel, **ROLES, incident=["cases"]).summary
    assert summary["overall"]["lower"] < 0 and any("--delay 12" in note for note in summary["notes"])
    assert ec.estimate(panel, **ROLES, incident=["cases"], delay=12).summary["overall"]["lower"] > np.log(5)


def test_weekly_counts_show_the_other_model():
    panel = simulate_epidemic(Scenario(states=15, weeks=30, rule="staggered"), 3).panel
    growth, level = (ec.estimate(panel, **ROLES, mediators=[], acts_on=each) for each in ("auto", "level"))
    assert growth.summary["acts_on"] == "growth" and growth.event_study is None
    assert named(level, "model").table["estimate"][1] == pytest.approx(growth.summary["average"]["estimate"])
    assert "suits them better" in named(level, "model").sentence


def test_a_policy_that_follows_the_outcome_gets_the_dynamic_model(panel_of):
    rng, outcome = np.random.default_rng(0), np.zeros((40, 30))
    for period in range(1, 30):
        outcome[:, period] = 0.7 * outcome[:, period - 1] + rng.normal(size=40)
    summary = ec.estimate(panel_of(policy=np.roll(outcome > 0.5, 1, axis=1), cases=outcome), **ROLES).summary
    assert summary["level"] is None and summary["overall"]["lower"] < 0 < summary["overall"]["upper"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"acts_on": "growth", "phase_in": 2}, "--phase-in is for a change of level"),
        ({"reporting_delay": 9}, "--reporting-delay is for a change of growth"),
        ({"lags": 2, "controls": ["icd_a"]}, "has no --control"),
        ({"controls": ["code_*"]}, "matches 'code_"),
        ({"controls": ["cases"]}, "has another role"),
        ({"phase_in": 24}, "leaves nothing"),
    ],
)
def test_an_option_is_used_or_refused(monthly, options, reason):
    with pytest.raises(ec.EpicausalError, match=reason):
        ec.estimate(monthly, **ROLES, **options)
