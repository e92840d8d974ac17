"""Time `read_panel` on daily files of 3,100 regions x 1,100 days, beside `pandas.read_csv` and a weekly groupby.

Run: python benchmarks/loading.py
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from epicausal import read_panel

REGIONS, DAYS, REPEATS = 3_100, 1_100, 3


def write_daily(path: Path) -> None:
    """Counties by five-digit code, with a count, an on/off policy and a mobility index."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-06", periods=DAYS).strftime("%Y-%m-%d")
    pd.DataFrame(
        {
            "region": np.repeat([f"{code:05}" for code in range(1001, 1001 + REGIONS)], DAYS),
            "date": np.tile(days, REGIONS),
            "cases": rng.poisson(rng.lognormal(3, 1, (REGIONS, 1)), (REGIONS, DAYS)).ravel(),
            "policy": (np.arange(DAYS) > rng.integers(DAYS, size=(REGIONS, 1))).astype(int).ravel(),
            "mobility": rng.normal(-10, 15, REGIONS * DAYS).round(2),
        }
    ).to_csv(path, index=False)


def with_pandas(path: Path) -> pd.DataFrame:
    """The same weeks, with no checks."""
    daily = pd.read_csv(path, dtype={"region": str}, parse_dates=["date"])
    monday = daily["date"] - pd.to_timedelta(daily["date"].dt.day_of_week, unit="D")
    return daily.groupby(["region", monday]).agg({"cases": "sum", "policy": "mean", "mobility": "mean"})


def write_wide(path: Path) -> None:
    """The same counts, with a column for each day."""
    write_daily(path)
    pd.read_csv(path, dtype={"region": str}).pivot(index="region", columns="date", values="cases").to_csv(path)


def wide_with_pandas(path: Path) -> pd.DataFrame:
    daily = pd.read_csv(path, dtype={"region": str}, index_col="region").T
    days = pd.to_datetime(daily.index)
    return daily.groupby(days - pd.to_timedelta(days.day_of_week, unit="D")).sum().unstack().to_frame("cases")


def seconds(job: Callable[[Path], object], path: Path) -> float:
    """Processor time of all threads."""
    start = process_time()
    job(path)
    return process_time() - start


def compare(layout: str, write: Callable[[Path], None], peer: Callable[[Path], pd.DataFrame]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        write(path)
        panel, reference = read_panel(path), peer(path)
        for name in reference:
            whole_weeks = reference[name].unstack().iloc[:, : DAYS // 7]
            np.testing.assert_allclose(panel[name], whole_weeks, atol=1e-9)
        ours, theirs = np.min([[seconds(job, path) for job in (read_panel, peer)] for _ in range(REPEATS)], 0)
        print(f"{layout}: {path.stat().st_size / 1e6:.0f} MB, best of {REPEATS}")
    print(f"read_panel {ours:.2f} s, pandas {theirs:.2f} s, ratio {ours / theirs:.2f}")


def main() -> None:
    compare("long", write_daily, with_pandas)
    compare("wide", write_wide, wide_with_pandas)


if __name__ == "__main__":
    main()
