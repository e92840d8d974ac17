import numpy as np
import pandas as pd
import pytest


def long_table(times, regions=("North", "South", "West"), seed=0):
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([regions, times], names=["region", "date"])
    starts = rng.integers(2, len(times) - 2, size=(len(regions), 1))
    columns = {
        "policy": (np.arange(len(times)) >= starts).astype(int).ravel(),
        "mobility": rng.normal(-10, 12, len(index)).round(2),
        "cases": rng.integers(200, 3000, len(index)),
    }
    return pd.DataFrame(columns, index).reset_index()


@pytest.fixture
def weekly():
    """Three regions over 30 weeks from a Monday."""
    return long_table(pd.date_range("2020-03-02", periods=30, freq="7D"))


@pytest.fixture
def daily():
    """Three regions from a Thursday to a Tuesday, with ten whole weeks between."""
    return long_table(pd.date_range("2020-02-27", "2020-05-12"))


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv", **options):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, **options)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def agrees():
    """Check a panel against pandas' pivot of a long table."""

    def agrees(panel, table, columns=("policy", "mobility", "cases")):
        for name in columns:
            expected = table.pivot(index="region", columns="date", values=name)
            assert panel[name].dims == ("region", "time")
            assert list(panel["region"].values) == list(expected.index)
            assert list(panel.indexes["time"]) == list(expected.columns)
            np.testing.assert_allclose(panel[name], expected.astype(float), atol=1e-12)

    return agrees
