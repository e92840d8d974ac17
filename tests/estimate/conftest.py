import numpy as np
import pytest
import xarray as xr

import epicausal as ec
from epicausal.simulate.epidemic import simulate_epidemic
from epicausal.simulate.scenarios import Scenario


@pytest.fixture(scope="session")
def panel_of():
    """Make a panel from (region, period) arrays."""

    def make(**columns):
        regions, periods = next(iter(columns.values())).shape
        return xr.Dataset(
            {name: (("region", "time"), np.asarray(values, dtype=float)) for name, values in columns.items()},
            coords={"region": [f"r{number:03}" for number in range(regions)], "time": np.arange(periods)},
        )

    return make


@pytest.fixture(scope="session")
def fit():
    """`ec.estimate` with the simulator's column names."""

    def run(data, **options):
        return ec.estimate(data, **{"treatment": "policy", "outcome": "cases", "mediators": ["mobility"], **options})

    return run


@pytest.fixture(scope="session")
def simulate():
    return lambda seed=11, **settings: simulate_epidemic(Scenario(**settings), seed)


@pytest.fixture(scope="session")
def epidemic(simulate):
    return simulate()


@pytest.fixture(scope="session")
def result(epidemic, fit):
    return fit(epidemic.panel)
