"""The agencies' real files, with totals from the standard library's CSV reader as the reference."""

import csv
from collections import Counter
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from epicausal import EpicausalError, read_panel
from epicausal.pipelines.data import open_panel, open_releases


def rows(path):
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return list(csv.DictReader(lines[path.name.startswith("cdc") :], skipinitialspace=True))


def span(panel):
    """The first and last day of a panel that was made from days."""
    return panel.indexes["time"][0].date(), panel.indexes["time"][-1].date() + timedelta(6)


def totals(panel, name):
    return {region: total for region, total in panel[name].sum("time").to_series().items() if total}


def added(pairs):
    sums = Counter()
    for region, cell in pairs:
        sums[region] += float(cell) if cell not in ("", "X", "NA") else 0
    return pytest.approx({region: total for region, total in sums.items() if total})


def jhu_region(row):
    if "FIPS" in row:
        code = row["FIPS"].removesuffix(".0")
        nowhere = row["Admin2"].startswith(("Unassigned", "Out of")) or "Princess" in row["Province_State"]
        return None if nowhere else code.zfill(5) if len(code) > 2 else code or row["Combined_Key"]
    country = row["Country/Region"]
    if country in ("Diamond Princess", "Summer Olympics 2020"):
        return None
    return (row["Province/State"] or country) if country == "France" else country


@pytest.mark.parametrize("area", ["global", "US"])
@pytest.mark.parametrize(("word", "name"), [("confirmed", "cases"), ("deaths", "deaths")])
def test_jhu(area, word, name, shared):
    path = shared / f"formats/jhu_time_series_covid19_{word}_{area}.csv"
    panel = read_panel(path)
    before, last = (f"{day.month}/{day.day}/{day:%y}" for day in (span(panel)[0] - timedelta(1), span(panel)[1]))
    rises = [(jhu_region(row), float(row[last]) - float(row[before])) for row in rows(path) if jhu_region(row)]
    assert totals(panel, name) == added(rises)


def test_jhu_counties_add_up_to_states(shared):
    path = shared / "formats/jhu_time_series_covid19_deaths_US.csv"
    panel = read_panel(path, region="Province_State")
    assert totals(panel, "deaths") == added((row["Province_State"], row["4/19/20"]) for row in rows(path))


def test_nyt(shared):
    path = shared / "formats/nyt_us-states.csv"
    panel = read_panel(path)
    signs = {str(span(panel)[0] - timedelta(1)): -1, str(span(panel)[1]): 1}
    assert totals(panel, "cases") == added(
        (row["state"], signs.get(row["date"], 0) * int(row["cases"])) for row in rows(path)
    )
    assert panel["cases"].notnull().all()


@pytest.mark.parametrize(
    ("file", "region", "time", "column", "left_out"),
    [
        ("owid-covid-data_2020-05", "location", "date", "new_cases", {"World", "International"}),
        ("owid-covid-data_67col", "location", "date", "new_cases", {"Africa"}),
        ("who_WHO-COVID-19-global-data_daily_2020", "Country", "Date_reported", "New_cases", {"Other"}),
        ("rki_7-Tage-Inzidenz_Landkreise_TRANSCRIBED", "Landkreis_id", "Meldedatum", "Faelle_neu", set()),
    ],
)
def test_daily_new_cases(file, region, time, column, left_out, shared):
    path = shared / f"formats/{file}.csv"
    weeks = {}
    for row in rows(path):
        if row[region] not in left_out and row[column]:
            weeks.setdefault((row[region], date.fromisoformat(row[time]).isocalendar()[:2]), []).append(
                int(row[column])
            )
    assert totals(read_panel(path), column) == added(
        (key[0], sum(days)) for key, days in weeks.items() if len(days) == 7
    )


@pytest.mark.parametrize(
    ("file", "region", "raw", "column", "first", "keep"),
    [
        ("who_WHO-COVID-19-global-data_weekly_2025", "Country", "New_cases", "New_cases", "2020-01-05", {}),
        ("cdc_ILINet_states", "REGION", "ILITOTAL", "ILITOTAL", "2019-09-29", {}),
        ("cdc_ILINet_hhs_regions", "REGION", "ILITOTAL", "ILITOTAL", "2013-12-29", {}),
        ("ecdc_weekly_cases_deaths", "country", "weekly_count", "deaths", "2019-12-30", {"indicator": "deaths"}),
        ("hubverse_target-hospital-admissions", "location", "value", "value", "2022-02-05", {}),
        ("hubverse_time-series", "location", "observation", "observation", "2024-11-02", {"as_of": "2025-04-19"}),
        (
            "oxcgrt_compact_national_v1_one_date",
            "CountryCode",
            "C1M_School closing",
            "C1M_School closing",
            "2022-12-31",
            {},
        ),
    ],
)
def test_files_that_keep_their_step(file, region, raw, column, first, keep, shared):
    path = shared / f"formats/{file}.csv"
    panel = open_panel(path, counts=[column])
    kept = [row for row in rows(path) if keep.items() <= row.items() and row[region] != "US"]
    assert totals(panel, column) == added((row[region], row[raw]) for row in kept)
    assert panel[column].count() == sum(row[raw] not in ("", "X", "NA") for row in kept)
    assert panel.indexes["time"][0] == pd.Timestamp(first)


def test_a_cumulative_outcome_gives_the_files_own_new_cases(shared):
    panel = open_panel(shared / "formats/who_WHO-COVID-19-global-data_daily_2020.csv", counts=["Cumulative_cases"])
    np.testing.assert_array_equal(panel["Cumulative_cases"], panel["New_cases"])


@pytest.mark.parametrize(
    ("file", "code", "column"),
    [
        ("timeseries_StringencyIndex_v1", "CountryCode", "stringency_index"),
        ("legacy_c1_school_closing", "country_code", "c1_school_closing"),
    ],
)
def test_oxcgrt_wide(file, code, column, shared):
    path = shared / f"formats/oxcgrt_{file}.csv"
    national = [row for row in rows(path) if not row.get("RegionCode")]
    cells = [(row[code], cell) for row in national for name, cell in row.items() if name[:2].isdigit()]
    assert totals(read_panel(path, step="day"), column) == added(cells)


def test_oxcgrt_long(shared):
    path = shared / "formats/oxcgrt_OxCGRT_latest_2020.csv"
    raw = rows(path)
    assert totals(read_panel(path, step="day"), "StringencyIndex") == added(
        (row["CountryCode"], row["StringencyIndex"]) for row in raw
    )
    germany = {row["Date"]: row["ConfirmedCases"] for row in raw if row["CountryCode"] == "DEU"}
    assert read_panel(path)["cases"].sel(region="DEU", time="2020-03-23") == int(germany["20200329"]) - int(
        germany["20200322"]
    )


@pytest.mark.parametrize("code", ["DE", "NA"])
def test_google(code, shared):
    path = shared / f"formats/google_2020_{code}_Region_Mobility_Report.csv"
    cells = [(row["sub_region_1"], row["workplaces_percent_change_from_baseline"]) for row in rows(path)]
    states, country = read_panel(path, step="day"), read_panel(path, step="day", region="country_region_code")
    assert totals(states, "mobility_workplaces") == added(pair for pair in cells if pair[0])
    assert totals(country, "mobility_workplaces") == added((code, cell) for state, cell in cells if not state)
    assert set(states["country_region_code"].values) == {code}


def test_rki_incidence(shared):
    path = shared / "formats/rki_7-Tage-Inzidenz_Deutschland.csv"
    panel = read_panel(path)
    first, last = map(str, span(panel))
    kept = [row for row in rows(path) if row["Altersgruppe"] == "00+" and first <= row["Meldedatum"] <= last]
    assert totals(panel, "cases") == added(("Germany", row["Faelle_neu"]) for row in kept)
    np.testing.assert_array_equal(panel["Faelle_7-Tage"], panel["cases"])


def test_rki_list_of_cases(shared):
    path = shared / "formats/rki_RKI_COVID19_linelist_2020-04-03.csv"
    panel = read_panel(path)
    first, last = span(panel)
    kept = [row for row in rows(path) if first <= datetime.fromisoformat(row["Meldedatum"]).date() <= last]
    for name, count, flag in (("cases", "AnzahlFall", "NeuerFall"), ("deaths", "AnzahlTodesfall", "NeuerTodesfall")):
        pairs = [
            ("11000" if row["Bundesland"] == "Berlin" else row["IdLandkreis"], row[count])
            for row in kept
            if row[flag] in "01"
        ]
        assert totals(panel, name) == added(pairs)
    assert panel["cases"].notnull().all()


@pytest.mark.parametrize(
    ("file", "what"),
    [
        ("hubverse_2024-01-06-FluSight-ensemble.csv", "model output"),
        ("hubverse_locations.csv", "table of locations"),
        ("hubverse_tasks.json", "configuration of tasks"),
        ("hubverse_target-data.json", "configuration of target data"),
        ("rki_tableschema_Landkreise.json", "schema"),
    ],
)
def test_files_that_are_no_panel(file, what, shared):
    with pytest.raises(EpicausalError, match=f"{what}.*not a panel"):
        read_panel(shared / "formats" / file)


def test_each_vintage_is_that_dates_rows(shared):
    path = shared / "hub/truth_vintages_2023-24.csv.gz"
    raw = pd.read_csv(path, dtype={"location": str}, parse_dates=["reference_date"]).query("location != 'US'")
    found = {
        day: (panel["value"].sum(), panel["value"].count())
        for day, panel in open_releases(path, counts=["value"]).items()
    }
    assert found == {day: (values.sum(), values.count()) for day, values in raw.groupby("reference_date")["value"]}


def test_policy_dates_give_the_weekly_panels_shares(shared):
    weekly = read_panel(shared / "panels/us_states_weekly.csv")
    joined = read_panel([weekly[["new_cases"]], shared / "panels/us_states_policy_dates.csv"])
    for name in ("k12", "stay_at_home", "movie", "restaurant", "nonessential", "mask_employees", "mask_public"):
        np.testing.assert_allclose(joined[name], weekly[name], atol=1e-3)


def test_jhu_joins_oxcgrt(shared):
    names = ("jhu_time_series_covid19_confirmed_global", "oxcgrt_timeseries_StringencyIndex_v1")
    paths = [shared / f"formats/{name}.csv" for name in names]
    panel = read_panel(paths)
    assert list(panel["region"].values) == [
        "France",
        "Germany",
        "Italy",
        "Korea, South",
        "Namibia",
        "Spain",
        "Sweden",
        "US",
    ]
    korea = next(row for row in rows(paths[1]) if row["CountryCode"] == "KOR")
    expected = np.mean([float(korea[f"{day}Mar2020"]) for day in range(16, 23)])
    assert panel["stringency_index"].sel(region="Korea, South", time="2020-03-16") == pytest.approx(expected)
