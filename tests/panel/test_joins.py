"""Several sources, policies by their dates, and panels written to files."""

import csv

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from epicausal import EpicausalError, read_panel
from epicausal.cli.main import main
from epicausal.panel import notes
from epicausal.panel.io.saved import write_panel
from epicausal.pipelines.data import open_panel, open_releases
from epicausal.spreadsheet import guard, unguard


def only(table, *columns):
    return table[["region", "date", *columns]]


def test_country_names_match_codes_and_the_rest_are_listed(weekly):
    cases = only(weekly, "cases").replace({"North": "Korea, South", "South": "Namibia", "West": "Narnia"})
    policy = only(weekly, "policy").replace({"North": "KR", "South": "NA", "West": "FR"})
    panel = read_panel([cases, policy])
    assert list(panel["region"].values) == ["Korea, South", "Namibia"]
    np.testing.assert_array_equal(panel["policy"].values.ravel(), weekly["policy"][:60])
    assert all(any(name in note for note in notes(panel)) for name in ("'Narnia'", "'FR'"))


def test_days_are_gathered_into_the_weeks_of_a_weekly_source(weekly, daily):
    saturdays = only(weekly, "cases").assign(date=weekly["date"] + pd.Timedelta(days=5))
    panel = read_panel([only(daily, "mobility"), saturdays])
    expected = daily.query("region == 'South' and '2020-03-08' <= date <= '2020-03-14'")["mobility"].mean()
    assert panel["mobility"].sel(region="South", time="2020-03-14") == pytest.approx(expected)


def test_a_sunday_may_start_or_end_its_week(weekly, agrees):
    sundays = only(weekly, "policy").assign(date=weekly["date"] + pd.Timedelta(days=6))
    sources = [only(weekly, "cases", "mobility"), sundays]
    with pytest.raises(EpicausalError, match="--week-date"):
        read_panel(sources)
    agrees(read_panel(sources, week_date="end"), weekly)
    agrees(read_panel([sources[0], sundays.rename(columns={"date": "week_ending"})]), weekly)


def test_files_with_the_same_columns_are_stacked(daily):
    parts = [daily[daily["date"] < "2020-04-01"], daily[daily["date"] >= "2020-03-31"]]
    assert read_panel(parts).equals(read_panel(daily))
    with pytest.raises(EpicausalError, match="different values of 'cases' for region 'North' at 2020-03-31"):
        read_panel([parts[0], parts[1].assign(cases=0)])


def test_a_states_policy_holds_in_its_counties_but_its_cases_do_not(weekly):
    counties = only(weekly, "cases").assign(state=weekly["region"].map({"North": "TX", "South": "TX", "West": "OH"}))
    states = weekly[weekly["region"] != "South"].replace({"North": "Texas", "West": "Ohio"})
    for sources in ([counties, only(states, "policy")], [only(states, "policy"), counties]):
        np.testing.assert_array_equal(read_panel(sources)["policy"].sel(region="South"), weekly["policy"][:30])
    with pytest.raises(EpicausalError, match="No region"):
        read_panel([counties, only(states, "cases").rename(columns={"cases": "deaths"})])


@pytest.mark.parametrize(
    "table",
    [
        "region,masks_start,masks_end\nNorth,2020-03-04,2020-03-17\nSouth,,\nWest,2020-03-16,\n",
        "region;policy;Start date;End date\nNorth;masks;04/03/2020;10/03/2020\nNorth;masks;10/03/2020;17/03/2020\n"
        "South;curfew;02/03/2020;\nWest;masks;16/03/2020;ongoing\n",
    ],
)
def test_policies_by_their_dates(table, weekly, save):
    panel = open_panel([only(weekly, "cases"), save(table)], averaged=["masks"])
    np.testing.assert_allclose(panel["masks"][:, [0, 1, 2, 3, -1]], [[5 / 7, 1, 1 / 7, 0, 0], [0] * 5, [0, 0, 1, 1, 1]])


def test_a_policy_with_levels(weekly, save):
    table = "region,start,end,level\nNorth,2020-03-02,2020-03-09,1\nNorth,2020-03-09,2020-03-16,3\nWest,,,\n"
    np.testing.assert_array_equal(
        read_panel([only(weekly, "cases"), save(table)])["policy"][:, :3], [[1, 3, 0], [0, 0, 0]]
    )


def test_a_national_policy_and_a_table_of_populations(weekly, save):
    people = pd.DataFrame({"region": ["West", "North", "South"], "population": [3e5, 1e5, 2e5]})
    panel = read_panel([only(weekly, "cases"), save("start,end\n2020-03-09,2020-03-16\n"), people], per=1e5)
    np.testing.assert_array_equal(panel["policy"][:, :3], [[0, 1, 0]] * 3)
    np.testing.assert_allclose(panel["cases_per_100000"], panel["cases"] / np.array([[1], [2], [3]]))


def test_a_policy_that_ends_before_it_starts(weekly, save):
    with pytest.raises(EpicausalError, match=r"row 2 of data\.csv ends before it starts"):
        read_panel([only(weekly, "cases"), save("region,start,end\nNorth,2020-04-01,2020-03-01\n")])


def test_releases_hold_only_what_was_known(weekly, agrees):
    early = weekly[weekly["date"] < "2020-06-01"].assign(as_of="2020-06-02", cases=lambda each: each["cases"] // 2)
    table = pd.concat([weekly.assign(as_of="2020-10-01"), early])
    releases = open_releases(table, counts=["cases"])
    assert list(releases) == [pd.Timestamp("2020-06-02"), pd.Timestamp("2020-10-01")]
    agrees(releases[pd.Timestamp("2020-06-02")], early)
    agrees(read_panel(table), weekly)
    assert open_releases(weekly) is None


@pytest.mark.parametrize("ending", ["csv", "parquet", "nc"])
def test_a_written_panel_reads_back_with_its_log(ending, daily, tmp_path):
    daily = daily.replace({"North": "=1+1", "South": "01", "West": "'@x"}).rename(columns={"mobility": "+km/day"})
    panel = read_panel(daily.assign(name="-" + daily["region"]).drop(index=30))
    write_panel(panel, tmp_path / f"panel.{ending}")
    assert read_panel(tmp_path / f"panel.{ending}").identical(panel)


def test_no_written_text_starts_a_formula(weekly, tmp_path):
    table = weekly.replace({"North": "=cmd()", "South": "@a", "West": "-b"}).rename(columns={"cases": "+c"})
    write_panel(read_panel(table), tmp_path / "panel.csv")
    header, *rows = csv.reader((tmp_path / "panel.csv").read_text().splitlines())
    assert {*header[-1:], *(row[0] for row in rows)} == {"'+c", "'=cmd()", "'@a", "'-b"}
    assert float(rows[0][3]) == table["mobility"][60]


@given(st.text("'=+-@ \t\ra1", max_size=5))
def test_the_guard_is_reversible(text):
    assert unguard(guard(text)) == text
    assert not guard(text).startswith(tuple("=+-@\t\r"))


def test_the_log_of_an_edited_file_is_not_trusted(daily, tmp_path):
    path = tmp_path / "panel.csv"
    write_panel(read_panel(daily), path)
    path.write_text(path.read_text().replace("North", "Nord"))
    assert notes(read_panel(path)) == [
        "panel.csv was edited after it was made, so its log in panel.csv.log.json is not used."
    ]


def test_the_command(daily, save, tmp_path):
    files = [str(save(only(daily, name), f"{name}.csv")) for name in ("cases", "policy")]
    result = CliRunner().invoke(main, ["panel", *files, "--out", str(tmp_path / "out.csv")])
    assert result.stdout.startswith("3 regions and 10 weeks, from 2020-03-02 to 2020-05-04.")
    assert "Note: Days became weeks" in result.stderr
    assert read_panel(tmp_path / "out.csv").equals(read_panel(only(daily, "cases", "policy")))
    refused = CliRunner().invoke(main, ["panel", *files, "--out", files[0]])
    assert (refused.exit_code, "one of the sources" in refused.stderr) == (2, True)
