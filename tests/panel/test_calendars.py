"""Weeks, gaps, and days that become weeks."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epicausal import EpicausalError, read_panel
from epicausal.panel import notes
from epicausal.pipelines.data import open_panel


def first_day(columns, **options):
    return str(read_panel(pd.DataFrame(columns).assign(cases=1), **options)["time"].values[0])[:10]


def by_pandas(daily):
    whole = daily[daily["date"].between("2020-03-02", "2020-05-10")]
    weeks = whole.groupby(["region", whole["date"].dt.to_period("W").dt.start_time])
    return weeks.agg({"policy": "mean", "mobility": "mean", "cases": "sum"}).reset_index()


def test_days_become_whole_weeks(daily, agrees):
    panel = read_panel(daily)
    agrees(panel, by_pandas(daily))
    assert "Dropped 6 days in incomplete weeks at the start or end." in notes(panel)
    agrees(read_panel(daily, step="day"), daily)


def test_a_missing_day_makes_the_weeks_count_missing(daily):
    panel = read_panel(daily.drop(index=5))
    assert np.isnan(panel["cases"][0, 0])
    assert panel["cases"].count() == 29
    assert panel["mobility"][0, 0] == pytest.approx(daily["mobility"][[4, 6, 7, 8, 9, 10]].mean())


def test_weekdays_only(daily, agrees):
    working = daily[daily["date"].dt.day_of_week < 5]
    agrees(read_panel(working), by_pandas(working))


def test_weekly_counts_among_daily_rows(daily, agrees):
    daily["cases"] = daily["cases"].where(daily["date"].dt.day_of_week == 6)
    agrees(read_panel(daily), by_pandas(daily))


def test_roles_decide_sum_and_mean_even_after_an_earlier_reading(daily):
    daily = daily.rename(columns={"cases": "tests"}).assign(ili=np.random.default_rng(0).integers(2, size=len(daily)))
    roles = {"averaged": ["tests"], "counts": ["ili"]}
    direct, later = open_panel(daily, **roles), open_panel(read_panel(daily), **roles)
    assert direct["tests"][0, 0] == pytest.approx(daily["tests"][4:11].mean())
    assert direct["ili"][0, 0] == daily["ili"][4:11].sum()
    for name in ("tests", "ili"):
        np.testing.assert_allclose(later[name], direct[name])
        np.testing.assert_allclose(open_panel(later, **roles)[name], direct[name])


def test_a_policy_derived_from_counts_keeps_its_unit(daily):
    panel = read_panel(daily)
    panel["alarm"] = panel["cases"].copy(data=(panel["cases"].values > 11_000).astype(float))
    assert open_panel(panel, averaged=["alarm"])["alarm"].max() == 1


def test_absent_weeks_stay_on_the_grid():
    panel = read_panel(pd.DataFrame({"week": [*range(1, 21), *range(25, 41)], "cases": 7}))
    assert list(panel["time"]) == list(range(1, 41))
    assert list(panel["time"][panel["cases"][0].isnull()]) == [21, 22, 23, 24]


def test_weeks_that_start_on_wednesday_keep_their_dates(weekly, agrees):
    weekly["date"] += pd.Timedelta(days=2)
    agrees(read_panel(weekly), weekly)


@pytest.mark.parametrize("frequency", ["MS", "ME"])
def test_months(frequency):
    months = pd.date_range("2019-11-01", periods=8, freq=frequency)
    panel = read_panel(pd.DataFrame({"date": months.delete(3), "cases": 1}))
    assert (panel.attrs["period"], list(panel.indexes["time"])) == ("month", list(months))


def test_week_53_settles_the_system():
    assert first_day({"year": [2025, 2025, 2026], "week": [52, 53, 1]}) == "2025-12-21"
    assert first_day({"year": [2025, 2026], "week": [52, 1]}) == "2025-12-22"
    assert first_day({"week": ["2026-52", "2026-53", "2027-01"]}) == "2026-12-21"
    assert first_day({"week": [202652, 202701]}) == "2026-12-27"


def test_the_third_of_january_2021():
    assert first_day({"week": ["2021-01", "2021-02"]}, weeks="mmwr") == "2021-01-03"
    assert first_day({"MMWR year": 2021, "MMWR week": [1, 2]}) == "2021-01-03"
    assert first_day({"week": ["2020-W53", "2021-W01"]}) == "2020-12-28"
    with pytest.raises(EpicausalError, match="--weeks"):
        first_day({"year": [2020, 2021], "week": [53, 1]})
    with pytest.raises(EpicausalError, match="2025 has no ISO week 53"):
        first_day({"week": ["2025-W52", "2025-W53"]})


def test_day_and_month_are_never_guessed():
    days = {"date": ["01/02/2020", "02/02/2020", "03/02/2020"]}
    with pytest.raises(EpicausalError, match=r"'01/02/2020' in row 0.*--date-order dmy\|mdy"):
        first_day(days)
    assert first_day(days, date_order="dmy", step="day") == "2020-02-01"


@given(st.dates(date(1990, 1, 1), date(2050, 1, 1)), st.sampled_from(["%G-W%V", "%d/%m/%Y", "%m-%d-%Y", "%d %B %Y"]))
def test_any_run_of_weeks(day, spelling):
    mondays = pd.date_range(day, periods=8, freq="W-MON")
    panel = read_panel(pd.DataFrame({"when": mondays.strftime(spelling), "cases": 1}))
    assert list(panel.indexes["time"]) == list(mondays)


@pytest.mark.parametrize("spelling", ["Q{part}{year}", "{part}Q{year}", "T{part}_{year}", "{part}Q {year}"])
def test_quarters_that_come_before_their_year(spelling):
    codes = [spelling.format(part=part, year=year) for year in (2010, 2011) for part in range(1, 5)]
    panel = read_panel(pd.DataFrame({"time": codes, "cases": [5, 9, 4, 7, 3, 8, 6, 2]}))
    assert list(panel.indexes["time"]) == list(pd.date_range("2010", periods=8, freq="QS"))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y", "serial"])
def test_months_as_first_days_or_as_spreadsheet_numbers(spelling):
    months = pd.date_range("2015", periods=30, freq="MS")
    codes = (months - pd.Timestamp("1899-12-30")).days if spelling == "serial" else months.strftime(spelling)
    long = pd.DataFrame({"month": codes, "cases": 50 + np.arange(30) * 7 % 11})
    wide = pd.DataFrame([long["cases"].values] * 2, pd.Index(["a", "b"], name="region"), codes.astype(str))
    assert list(read_panel(long).indexes["time"]) == list(read_panel(wide).indexes["time"]) == list(months)
