import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def waves():
    """Make counts (periods, regions) that rise and fall, out of step with each other."""

    def make(periods=60, regions=4, seed=0):
        rng = np.random.default_rng(seed)
        angle = np.arange(periods)[:, None] / 5 + rng.uniform(0, 1.5, regions)
        level = rng.uniform(5, 8, regions) + 1.5 * np.sin(angle) + rng.normal(0, 0.05, (periods, regions))
        return rng.poisson(np.exp(level)).astype(float)

    return make


@pytest.fixture(scope="session")
def long():
    """Make a long table of values (periods, regions), by default in weeks dated by their Saturdays."""

    def make(values, times=None, names=None):
        times = pd.date_range("2022-01-01", periods=len(values), freq="7D") if times is None else times
        names = names or [f"{number + 1:02}" for number in range(values.shape[1])]
        wide = pd.DataFrame(values, pd.Index(times, name="date"), names)
        return wide.melt(ignore_index=False, var_name="region", value_name="cases").reset_index()

    return make
