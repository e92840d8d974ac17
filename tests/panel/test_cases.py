"""Invented files that are easy to misread give the right value, or a refusal that names the option for it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main
from epicausal.discovery.rules import Rules
from epicausal.panel import notes
from epicausal.pipelines.data import open_panel
from epicausal.pipelines.discover_data import prepare

CASES = Path(__file__).parent / "cases"


def path(start):
    [found] = CASES.glob(f"{start}*")
    return found


def read(*starts, **options):
    return open_panel([path(start) for start in starts], **options)


def outcome(start, name="cases", **options):
    return read(start, counts=[name], **options)[name]


def days(panel):
    return [f"{time:%F}" for time in panel.indexes["time"]]


@pytest.mark.parametrize(
    ("start", "options", "period", "periods", "first", "last"),
    [
        ("01_", {}, "week", 16, "2024-01-07", "2024-04-21"),
        ("01c", {}, "week", 16, "2024-01-07", "2024-04-21"),
        ("03", {"weeks": "iso"}, "week", 22, "2021-09-27", "2022-02-21"),
        ("04_", {"time": "year_quarter"}, "quarter", 24, "2015-01-01", "2020-10-01"),
        ("04b", {}, "quarter", 24, "2015-01-01", "2020-10-01"),
        ("09", {"step": "day"}, "day", 63, "2024-01-01", "2024-03-03"),
        ("16", {"regions": "Alder"}, "week", 16, "2024-01-07", "2024-04-21"),
        ("24_", {}, "week", 52, "2022-10-03", "2023-09-25"),
        ("24b", {"weeks": "iso"}, "week", 60, "1997-01-06", "1998-02-23"),
    ],
)
def test_times(start, options, period, periods, first, last):
    panel = read(start, **options)
    assert (panel.attrs["period"], len(days(panel)), days(panel)[0], days(panel)[-1]) == (period, periods, first, last)


@pytest.mark.parametrize(
    ("start", "name", "options", "region", "latest"),
    [
        ("02_", "icu_beds_occupied", {}, "Alder", 281 / 7),
        ("02b", "cases_7day_avg", {}, "Briar", 354 / 7),
        ("03", "cases", {"weeks": "iso"}, "Alder", 26),
        ("18", "deaths", {"cumulative": "deaths"}, "R03", 21),
        ("who_daily", "New_cases", {}, "Weekly", 700),
        ("owid_final", "new_cases", {}, "East Timor", 553),
    ],
)
def test_latest_values(start, name, options, region, latest):
    assert outcome(start, name, **options).sel(region=region)[-1] == pytest.approx(latest)


@pytest.mark.parametrize(
    ("start", "name", "message"),
    [
        ("07_", "cases", "no row for 97 of 280 region-days.*--absent zero"),
        ("07b", "cases", "--cumulative 'cases'.*irregular days.*--absent zero"),
        ("08", "cases", "--line-list"),
        ("10", "rate_a", "differ in 'age'.*--where 'age=total'"),
        ("16", "cases", "uneven: 'Briar' by month.*--regions"),
        ("18", "deaths", "'deaths' rises 473 times and falls 25 times.*--cumulative 'deaths'"),
        ("22", "cases", "'cases' is as low as 1 but never 0.*--absent zero"),
    ],
)
def test_questions(start, name, message):
    with pytest.raises(ec.EpicausalError, match=message):
        outcome(start, name)


def test_a_policy_is_joined_to_the_dates_of_the_events():
    panel = read("01d_cases", "01d_policy").sel(region="ValeE", time=["2024-04-15", "2024-04-22"])
    raw = pd.read_csv(path("01d_cases")).set_index(["region", "specimen_date"])["cases"]
    assert (list(panel["masks"]), panel["cases"][1]) == ([0, 1], raw["ValeE", "2024-04-22"])


def test_a_percentage_has_its_bound():
    attrs = outcome("05", "weekly_percent_positive").attrs
    assert (attrs["kind"], attrs["upper"]) == ("share", 100)


def test_totals_that_turn_weekly_are_kept_to_the_last():
    raw, found = pd.read_csv(path("06"))["total_cases"], outcome("06", "total_cases")
    assert days(found)[-1] == "2024-05-13"
    np.testing.assert_array_equal(found[0, -9:], raw.diff()[-9:])
    assert found.min() > 600


def test_zeros_that_were_left_out():
    found = outcome("22", absent="zero")
    assert (found.count(), found.sum()) == (600, pd.read_csv(path("22"))["cases"].sum())
    assert outcome("22", absent="missing").count() == 265


def test_a_line_list_is_counted():
    raw = pd.read_csv(path("08"), parse_dates=["onset_date"])
    expected = pd.crosstab(raw["district"], raw["onset_date"].dt.to_period("W"))
    np.testing.assert_array_equal(outcome("08", line_list=True), expected)


@pytest.mark.parametrize("start", ["11_", "11b", "11c"])
def test_stata_r_and_zip(start):
    found = read(start)
    assert found.equals(ec.read_panel(pd.read_csv(path("11c"))))


def test_categories():
    raw = pd.read_csv(path("12"))
    panel = read("12", counts="cases", needed=["tier", "school"])
    assert (panel["tier"].attrs["kind"], panel["tier"].attrs["categories"]) == ("categories", '["rural", "urban"]')
    np.testing.assert_array_equal(panel["tier"].values.ravel(), raw["tier"] == "urban")
    treated = read("12", averaged="school")
    np.testing.assert_array_equal(treated["school"].values.ravel(), raw["school"] == "closed")
    assert "'school' was coded as 0 for 'open' and 1 for 'closed'." in notes(treated)


def test_zero_is_never_and_the_far_future_is_still_in_force(save):
    masks = read("13_cases", "13_policy")["masks"]
    assert list(masks[:, -1]) == [0, 0, 1, 1, 1, 1, 1, 1]
    far = save(path("13_policy").read_text().replace(",0\n", ",9999-12-31\n"))
    assert ec.read_panel([path("13_cases"), far])["masks"].equals(masks)


def test_uneven_years_are_named_also_with_a_refusal():
    assert read("14").attrs["period"] == "year"
    done = CliRunner().invoke(main, ["estimate", str(path("14")), "--treatment", "policy", "--outcome", "cases"])
    assert "uneven, from 2 to 3 years" in done.stderr


def test_midnight_in_utc():
    assert list(read("15")["cases"][0, :3]) == [70, 210, 140]


def test_an_identical_row_is_dropped():
    panel = read("17")
    assert panel.equals(ec.read_panel(pd.read_csv(path("17"))[:-1]))
    assert "Dropped 1 duplicate row" in notes(panel)[0]


def test_discover_sees_running_totals():
    raw, rules = pd.read_csv(path("18")), Rules(None, None, (), (), ())
    raw["mobility"] = np.random.default_rng(0).normal(size=len(raw))
    with pytest.raises(ec.EpicausalError, match="--cumulative 'deaths'"):
        prepare(raw, (), rules, "linear", {})
    assert np.nanmax(prepare(raw.rename(columns={"deaths": "cum_deaths"}), (), rules, "linear", {}).values) < 40


def test_year_to_date():
    raw = pd.read_csv(path("19"))
    expected = raw.groupby(["region", raw["date"].str[:4]])["cases_ytd"].diff().fillna(raw["cases_ytd"])
    np.testing.assert_array_equal(outcome("19", "cases_ytd").values.ravel(), expected)


@pytest.mark.parametrize(("start", "name", "blanks"), [("20b", "policy", 6), ("20c", "cases", 48), ("20d", "cases", 0)])
def test_codes_and_a_near_total_leave_the_clean_file(start, name, blanks):
    found, clean = (read(each, counts="cases", averaged="policy")[name] for each in (start, "20_"))
    assert (found.shape, found.isnull().sum()) == (clean.shape, blanks)
    assert found.fillna(clean).equals(clean)


def test_a_countys_policy_is_not_its_states():
    assert list(read("21_", "21b")["policy"].max("time").to_series().items()) == [("R00", 1), ("R05", 1)]


def test_an_end_column_of_another_name():
    assert read("21_", "21c")["mask"].sel(region="R00").sum() == 3


@pytest.mark.parametrize(
    ("codes", "expected"), [("DE FR US", {"France": -20, "Germany": -25, "US": -10}), ("US", {"US": -10})]
)
def test_countries_match_countries(codes, expected):
    panel = read("time_series", *(f"2021_{code}" for code in codes.split()))
    assert panel["mobility_workplaces"][:, 0].to_series().to_dict() == expected


def test_each_region_has_its_own_reporting_days():
    found = outcome("23")
    assert (found.count(), found.sum()) == (40, pd.read_csv(path("23"))["cases"].sum())


def test_who_blanks_come_from_the_running_total():
    assert set(read("who_daily")["New_cases"].values.ravel()) == {700, 30}


def test_sunday_totals_land_in_their_week_and_rates_are_summed():
    week = read("saturday", "owid_sunday").sel(region="Aland", time="2021-03-06")
    assert (week["new_cases"], week["new_cases_per_million"]) == (588, 58.8)


def test_oxcgrt_state_wide():
    assert list(read("oxcgrt")["region"]) == ["A_N", "A_S"]


def test_the_covid_hubs_target_data():
    assert list(read("covid-hospital")["region"]) == ["01", "02"]


def test_names_that_the_output_cannot_encode():
    command = [sys.executable, "-m", "epicausal", "forecast", path("polish"), "--outcome", "cases", "--horizon", "1"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and b"dzkie" in done.stdout


def test_jhu_counts_nobody_twice_and_keeps_no_false_zeros(shared):
    file = shared / "formats/jhu_time_series_covid19_deaths_US.csv"
    counties, states = ec.read_panel(file), ec.read_panel(file, region="Province_State")["population"][:, 0]
    assert not {"49005", "36047"} & set(counties["region"].values)
    assert counties["population"].sel(region="36061")[0] == 8_336_817
    assert list(states.sel(region=["Missouri", "New York", "Utah"])) == [6_137_428, 19_453_561, 3_205_958]
    assert "Diamond Princess" not in states["region"]


def test_whos_ships_are_no_countries(save):
    assert "Daily" not in ec.read_panel(save(path("who_daily").read_text().replace(",AA,", ",XXF,")))["region"]
