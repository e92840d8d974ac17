"""The networks, their mix, and indicators."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import epicausal as ec
from epicausal.forecasting.members.inputs import inputs
from epicausal.forecasting.members.network import KNOTS, REACH, networks
from epicausal.forecasting.quantiles import LEVELS


def test_the_arrays_give_what_torch_gives(waves):
    import torch

    values = np.vstack([waves(60), np.full((64, 4), np.nan)])
    given, network = inputs(values, 19_000 - 7.0 * np.arange(124)), networks()["seasonal"]
    units = torch.tensor(given.table, dtype=torch.float32).expand(len(network.layers[0]), -1, -1)
    for place, layer in enumerate(map(torch.tensor, network.layers)):
        units = torch.baddbmm(layer[:, :1], units.relu() if place else units, layer[:, 1:])
    raw = units.view(len(units), 4, REACH, len(KNOTS))
    quartile = (raw[..., 4] + raw[..., 5].abs()).mean(0).T.numpy()
    found = network.forecast(given, REACH)[..., LEVELS == 0.75][..., 0]
    np.testing.assert_allclose(found, np.exp(given.level + quartile) - given.offset, rtol=1e-4)


def test_a_forecast_does_not_import_torch():
    code = "import sys, epicausal; epicausal.Stream(1).update([5]); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_seasonal_network_loses_its_weight_in_the_other_hemisphere(shared):
    rows = pd.read_csv(shared / "seasons/flusight-2024-25/truth.csv.gz", parse_dates=["date"])
    rows = rows.query("'2023-01-01' < date < '2025-01-01' and location < 20")
    north, south = (
        ec.forecast(rows.assign(date=rows["date"] + pd.Timedelta(weeks=weeks)), outcome="value").details["members"]
        for weeks in (0, 26)
    )
    assert south["seasonal"] < 0.15 < 0.7 < north["seasonal"]


def test_the_horizon_changes_no_nearer_forecast(waves, long):
    short, far = (ec.forecast(long(waves(40)), outcome="cases", horizon=each).quantiles for each in (2, 12))
    xr.testing.assert_allclose(short, far.isel(horizon=slice(2)), rtol=1e-5)
    assert (far.diff("quantile") >= 0).all()


def test_many_regions_are_scored_on_a_sample_and_a_state_still_equals_one_pass(waves, long, tmp_path):
    table = long(waves(36, 130), names=[f"R{number:03}" for number in range(130)])
    ec.forecast(table[table["date"] < "2022-08-20"], outcome="cases", state=tmp_path / "state.nc")
    resumed = ec.forecast(table, outcome="cases", state=tmp_path / "state.nc")
    xr.testing.assert_allclose(resumed.quantiles, ec.forecast(table, outcome="cases").quantiles, rtol=1e-12)


@pytest.fixture(scope="module")
def led(long):
    """Visits see each change two weeks before the cases do."""
    rng = np.random.default_rng(0)
    level = 7 + rng.normal(0, 0.2, (62, 12)).cumsum(0)
    table = long(rng.poisson(np.exp(level[:-2])))
    table["visits"] = long(np.exp(level[2:]) / 1234)["cases"]
    return table.assign(rain=rng.lognormal(0, 0.3, len(table)))


def test_an_indicator_that_leads_helps_and_one_that_does_not_is_harmless(led):
    def score(*indicators):
        made = ec.backtest(led, outcome="cases", horizon=2, origins=12, indicators=indicators)
        return made.summary["scores"]["combined"]

    alone, helped = score(), score("visits")
    assert helped["wis_log"] < 0.6 * alone["wis_log"]
    assert helped["coverage_95"] > 0.9
    assert score("rain")["wis_log"] == pytest.approx(alone["wis_log"], rel=0.04)
    with pytest.raises(ec.EpicausalError, match="own --indicator"):
        score("cases")


def test_a_state_remembers_its_indicator(led, tmp_path):
    options, last = {"outcome": "cases", "indicators": "visits"}, led["date"] >= led["date"].unique()[-2]
    ec.forecast(led[~last], state=tmp_path / "state.nc", **options)
    resumed = ec.forecast(led[last], state=tmp_path / "state.nc", **options)
    xr.testing.assert_allclose(resumed.quantiles, ec.forecast(led, **options).quantiles, rtol=1e-9)


@pytest.mark.parametrize(("name", "bound"), [("percent_positive", 100), ("share_positive", 1)])
def test_a_share_stays_within_its_bounds(long, name, bound):
    shares = bound / (1 + np.exp(5 - 0.4 * np.arange(20)[:, None] + np.random.default_rng(0).normal(0, 0.2, (20, 3))))
    made = ec.forecast(long(shares).rename(columns={"cases": name}), outcome=name, horizon=8)
    assert 0 <= made.quantiles.min() < made.quantiles.max() == bound
    assert made.total.empty
