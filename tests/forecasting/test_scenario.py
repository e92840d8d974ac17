import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main
from epicausal.forecasting import scenario as moves
from epicausal.forecasting.quantiles import SCORES
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.renewal import BURN_IN
from epicausal.simulate.scenarios import Scenario

WEEKS, HORIZON = 30, 6


@pytest.fixture(scope="module")
def epidemic():
    return simulate_epidemic(Scenario(states=30, weeks=WEEKS + HORIZON, course="constant"), 3)


@pytest.fixture(scope="module")
def estimate(epidemic):
    return ec.estimate(epidemic.panel.isel(time=slice(WEEKS)), treatment="policy", outcome="cases")


@pytest.fixture(scope="module")
def imposed(estimate):
    return ec.scenario(estimate, {"policy": 1}, horizon=HORIZON)


def test_both_scenarios_hold_their_paired_runs(epidemic, imposed):
    totals = []
    for quantiles, policy in ((imposed.quantiles, epidemic.policy[WEEKS - 1]), (imposed.changed, np.ones(30))):
        state, cases = epidemic.states[WEEKS], np.zeros((30, HORIZON))
        for ahead in range(HORIZON):
            state, _, cases[:, ahead] = epidemic.world.advance(state, BURN_IN + WEEKS + ahead, policy)
        assert ((quantiles.sel(quantile=0.025) <= cases) & (cases <= quantiles.sel(quantile=0.975))).mean() >= 0.88
        totals.append(cases.sum(0))
    assert imposed.summary["effect"]["estimate"] == pytest.approx(np.log(totals[1] / totals[0])[-1], abs=0.15)
    added = imposed.summary["difference"]
    assert added["lower"] < (totals[1] - totals[0]).sum() < added["upper"] < 0


def test_a_region_that_has_the_policy_already_does_not_change(epidemic, imposed):
    already = epidemic.policy[WEEKS - 1] == 1
    xr.testing.assert_allclose(imposed.changed[already], imposed.quantiles[already])
    assert imposed.summary["changed_regions"] == (~already).sum()


def test_a_later_start_delays_the_effect(estimate, imposed):
    start = imposed.quantiles["time"].to_index()[2]
    later, midweek = (
        ec.scenario(estimate, {"policy": 1}, start=day, horizon=HORIZON)
        for day in (start, start + pd.Timedelta(days=3))
    )
    xr.testing.assert_allclose(later.changed[:, :2], later.quantiles[:, :2])
    assert imposed.effect["estimate"].iloc[-1] < later.effect["estimate"].iloc[-1] < midweek.effect["estimate"].iloc[-1]


def test_independent_errors_add_their_variances():
    effect = moves.Effect.of(
        [np.array([-1.0, -1 - 0.4 * SCORES[-2], -1 + 0.4 * SCORES[-2]]).reshape(3, 1, 1)], log=True
    )
    found = moves.changed(np.exp(8 + 0.3 * SCORES)[None, None], effect)
    np.testing.assert_allclose(np.log(found[0, 0]), 7 + 0.5 * SCORES, atol=0.01)


def test_the_footprint_is_the_convolution_of_policy_and_response():
    policy, pulses = np.random.default_rng(0).random(20), np.append([0, -0.1], np.full(22, -0.2))
    expected = np.convolve(np.append(policy, [policy[-1]] * 4) - policy.mean(), pulses)[:24]
    found = moves.footprint(policy[:, None], np.tile(pulses[:5].cumsum(), (3, 1)), 4)
    np.testing.assert_allclose(found[0, :, 0], expected - expected[19], atol=1e-12)


def test_an_estimate_without_a_comparison_passes_its_caveat_on():
    panel = simulate_epidemic(Scenario(states=6, rule="national", course="constant"), 0).panel
    made = ec.scenario(ec.estimate(panel, treatment="policy", outcome="cases"), {"policy": 1.5}, horizon=4)
    assert made.sentences()[0].startswith("If the estimate holds")
    assert "no comparison group" in repr(made)
    assert "1.5 extrapolates" in repr(made)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"masks": 1}, {}, "no estimated treatment"),
        ("policy=strict", {}, "COL=VALUE"),
        ({"policy": 1}, {"start": "2021-02-01"}, "within the data"),
        ({"policy": 1}, {"start": "2030-01-01"}, "after the last period"),
        ({"policy": 1}, {"start": "soon"}, "must be a date"),
        ({"policy": 1}, {"horizon": 40}, "too few"),
    ],
)
def test_refusals(estimate, changes, options, message):
    with pytest.raises(ec.EpicausalError, match=message):
        ec.scenario(estimate, changes, **options)


def test_the_command_reads_a_saved_estimate(estimate, imposed, tmp_path):
    estimate.save(tmp_path / "result.nc")
    words = ["scenario", tmp_path, "--set", "policy=1", "--from", "2021-08-02", "--horizon", HORIZON, "--out", tmp_path]
    done = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert done.stdout.strip() == repr(imposed) == repr(ec.load(tmp_path / "scenario.nc"))
    rows = pd.read_csv(tmp_path / "scenario.csv")
    assert rows.groupby("scenario").size().to_dict() == dict.fromkeys(("change", "no change"), 31 * HORIZON * 23)


def test_an_estimate_without_a_size_gives_no_scenario(estimate):
    withheld = estimate.with_figures(withheld="the outcome moved first")
    with pytest.raises(ec.EpicausalError, match="has no size: the outcome moved first"):
        ec.scenario(withheld, {"policy": 1})


def test_weeks_that_the_estimate_left_out_are_nowcast_with_their_policy(epidemic, imposed, tmp_path):
    panel = epidemic.panel.isel(time=slice(WEEKS)).copy(deep=True)
    panel["policy"][{"time": slice(-2, None)}] = 1
    ec.estimate(panel, treatment="policy", outcome="cases", incomplete=2).save(tmp_path / "result.nc")
    made = ec.scenario(tmp_path, {"policy": 1}, horizon=HORIZON)
    assert made.quantiles["time"].equals(imposed.quantiles["time"])
    assert made.summary["changed_regions"] == 0
    assert {"Nowcast", "No change", "With the change"} <= set(made.plot("total").get_legend_handles_labels()[1])


def test_measures_of_a_comparison_add_up(epidemic):
    panel = epidemic.panel.isel(time=slice(WEEKS))
    panel = panel.assign(other=panel["policy"].roll(region=7).astype(float))
    both = ec.estimate(panel, treatment=["policy", "other"], outcome="cases")
    ratios = [
        np.log(made.changed / made.quantiles).sel(quantile=0.5)
        for made in (ec.scenario(both, each, horizon=4) for each in ("policy=1", "other=1", ["policy=1", "other=1"]))
    ]
    assert ratios[0].min() < -0.1
    np.testing.assert_allclose(ratios[0] + ratios[1], ratios[2], atol=1e-6)
