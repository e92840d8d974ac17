"""Faults of input that users of other tools reported, through each analysis."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main

ANALYSES = {
    "estimate": lambda data: ec.estimate(data, treatment="policy", outcome="cases").to_frame(),
    "forecast": lambda data: ec.forecast(data, outcome="cases", horizon=1).to_frame(),
    "discover": lambda data: ec.discover(data, lags=1).to_frame(),
}
each_analysis = pytest.mark.parametrize("analyse", ANALYSES.values(), ids=ANALYSES)


@pytest.fixture(scope="module")
def table():
    """Ten regions, among them 01 and NA, in weeks that start on Wednesday."""
    frame = ec.load_dataset("example").isel(region=slice(10)).drop_vars("population").to_dataframe().reset_index()
    return frame.replace({"R01": "01", "R02": "NA"}).assign(time=frame["time"] + pd.Timedelta(days=2))


@each_analysis
def test_a_shuffled_file_with_absent_weeks_equals_a_sorted_frame_with_blanks(analyse, table, save):
    absent = table["time"].isin(table["time"].unique()[20:24])
    blanked = table.assign(**{name: table[name].mask(absent) for name in ("policy", "mobility", "cases")})
    result = analyse(save(table[~absent].sample(frac=1, random_state=0)))
    pd.testing.assert_frame_equal(result, analyse(blanked), check_dtype=False)
    assert set(result["time"].dt.day_name()) == {"Wednesday"}
    assert "region" not in result or {"01", "NA"} <= set(result["region"])


@each_analysis
def test_a_duplicate_is_named(analyse, table):
    with pytest.raises(ec.EpicausalError, match="region '01' at 2021-01-06"):
        analyse(pd.concat([table, table[:1].assign(cases=0)]))


@pytest.mark.parametrize("name", ["estimate", "forecast"])
def test_a_cumulative_outcome_gives_the_result_of_its_new_cases(name, table):
    totals = table.assign(cases=table.groupby("region")["cases"].cumsum())
    new = table.assign(cases=table["cases"].mask(table["time"] == table["time"].min()))
    pd.testing.assert_frame_equal(ANALYSES[name](ec.read_panel(totals, cumulative="cases")), ANALYSES[name](new))
    with pytest.raises(ec.EpicausalError, match="cumulative"):
        ANALYSES[name](totals.assign(cases=totals["cases"] + 10**6 * np.tile(range(40), 10)))


def test_an_estimate_runs_on_a_join_and_carries_its_log(shared, tmp_path):
    names = ("jhu_time_series_covid19_confirmed_global", "oxcgrt_timeseries_StringencyIndex_v1")
    files, joined = [str(shared / f"formats/{name}.csv") for name in names], str(tmp_path / "joined.csv")
    assert CliRunner().invoke(main, ["panel", *files, "--out", joined]).exit_code == 0
    result = CliRunner().invoke(main, ["estimate", joined, "--treatment", "stringency_index", "--outcome", "cases"])
    assert result.exit_code == 0
    assert "by country code" in result.stderr
