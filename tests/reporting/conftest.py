from unittest.mock import patch

import numpy as np
import pytest

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario
from epicausal.simulate.staggered import simulate_rollout

ROLES = {"treatment": "policy", "outcome": "cases", "mediators": ["mobility"]}
REGIONS = [
    "<script>alert(1)</script>",
    "#import $x_1$ ]",
    "=1+1",
    "_hidden",
    "Санкт-Петербург",
    "Landkreis_Neustadt_an_der_Aisch_Bad_Windsheim_und_Umgebung",
    "a\\$b & c",
    '"quoted"',
]


@pytest.fixture(scope="session")
def panel():
    return simulate_epidemic(Scenario(states=12, weeks=26), 3).panel


@pytest.fixture(scope="session")
def result(panel):
    return ec.estimate(panel, **ROLES)


@pytest.fixture(scope="session")
def national():
    return ec.estimate(simulate_epidemic(Scenario(states=1, rule="national", course="constant"), 1).panel, **ROLES)


@pytest.fixture(scope="session")
def rollout():
    panel = simulate_rollout(seed=1, regions=12, periods=30, treated=7).panel
    return ec.estimate(panel, treatment="policy", outcome="cases")


@pytest.fixture(scope="session")
def measures(panel):
    """The true policy, and seven that other regions or weeks had."""
    policy = panel["policy"]
    others = {f"measure_{step}": policy.roll(region=step, time=step) for step in range(1, 8)}
    return ec.estimate(panel.assign(others), treatment=["policy", *others], outcome="cases", mediators=[])


@pytest.fixture(scope="session")
def odd_names():
    return {"policy": "<script>#p$o_l$]", "cases": "_$n$ #cases] of_a_very_long_name_with_no_space", "mobility": "*m*"}


@pytest.fixture(scope="session")
def odd(panel, odd_names, tmp_path_factory):
    """The folder of a full report, from a file whose names are all markup and whose times are whole numbers."""
    folder = tmp_path_factory.mktemp("private folder")
    data = panel[list(odd_names)].isel(region=slice(len(REGIONS))).assign_coords(region=REGIONS, time=np.arange(26))
    data.rename(odd_names).to_dataframe().reset_index().to_csv(folder / "odd.csv", index=False)
    treatment, outcome, mediator = odd_names.values()
    with patch("epicausal.effects.checks.placebo.PERMUTATIONS", 10):
        ec.estimate(folder / "odd.csv", treatment=treatment, outcome=outcome, mediators=[mediator], checks=True).save(
            folder / "result.nc"
        )
    ec.forecast(folder / "odd.csv", outcome=outcome).save(folder / "forecast.nc")
    ec.report(folder)
    return folder
