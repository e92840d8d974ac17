"""Kinds, codes, duplicates, categories and joins, beyond the files in cases/."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import rdata

from epicausal import EpicausalError, read_panel
from epicausal.panel import notes
from epicausal.panel.io.saved import write_panel
from epicausal.pipelines.data import open_panel, open_releases

RNG = np.random.default_rng(0)
DAYS = pd.date_range("2021-01-04", periods=140)
NEW = RNG.poisson(40, (4, 146))
ROLLED = np.lib.stride_tricks.sliding_window_view(NEW, 7, axis=1).sum(axis=2)
STOCK = 200 + RNG.integers(-4, 5, (4, 140)).cumsum(axis=1)
NEW = NEW[:, 6:]


def table(times=DAYS, **columns):
    regions = len(next(iter(columns.values())))
    index = pd.MultiIndex.from_product([list("ABCDEFGH")[:regions], times], names=["region", "date"])
    return pd.DataFrame({name: np.ravel(values) for name, values in columns.items()}, index).reset_index()


def outcome(name, values, **options):
    return open_panel(table(**{name: values}), counts=name, **options)[name]


@pytest.mark.parametrize(
    ("name", "values", "kind", "rule"),
    [
        ("x", NEW, "events", np.sum),
        ("new_inpatients", NEW, "events", np.sum),
        ("cases_per_100k", NEW / 7.3, "events", np.sum),
        ("x", STOCK, "level", np.mean),
        ("hospitalizations", STOCK, "level", np.mean),
        ("daily_icu_count", STOCK, "level", np.mean),
        ("belegte Betten", NEW, "level", np.mean),
        ("Anteil positiv", NEW, "share", np.mean),
        ("7-Tage-Inzidenz", ROLLED / 3, "level", np.mean),
        ("weekly_cases", ROLLED, "level", lambda weeks, axis: weeks[:, :, -1]),
    ],
)
def test_days_become_weeks_by_kind(name, values, kind, rule):
    found = outcome(name, values)
    assert found.attrs["kind"] == kind
    np.testing.assert_allclose(found, rule(values.reshape(4, -1, 7), axis=2))


@pytest.mark.parametrize(("name", "values"), [("cases", STOCK), ("cases", ROLLED), ("hospitalized", NEW)])
def test_split_evidence_is_refused_until_an_option_settles_it(name, values):
    for roles in ({"counts": name}, {}):
        with pytest.raises(EpicausalError, match=f"'{name}' .*--incident '{name}'.*--mean '{name}'"):
            open_panel(table(**{name: values}), **roles)
    np.testing.assert_allclose(outcome(name, values, incident=name), 7 * outcome(name, values, mean=name))


def test_an_unused_column_brings_no_note_and_no_refusal():
    data = table(deaths=NEW, cases=STOCK, tests=np.where(NEW > 50, -999, NEW))
    panel = open_panel(data, counts="deaths")
    assert notes(panel) == [
        "Days became weeks (Monday to Sunday).",
        "Read 'deaths' as new events, summed over each week.",
    ]
    with pytest.raises(EpicausalError, match="--mean 'cases'"):
        open_panel(panel, counts="cases")


def test_a_total_with_many_corrections_is_asked_about():
    rng = np.random.default_rng(3)
    totals = 100 + rng.poisson(0.5, NEW.shape).cumsum(axis=1) - (rng.random(NEW.shape) < 0.15) * 5
    with pytest.raises(EpicausalError, match="--cumulative 'deaths'"):
        outcome("deaths", totals)


def test_a_total_that_starts_again_within_a_week():
    days = pd.date_range("2020-11-02", periods=140)
    data = table(days, cases=NEW)
    data["cases_ytd"] = data.groupby(["region", data["date"].dt.year])["cases"].cumsum()
    panel = read_panel(data)
    np.testing.assert_array_equal(panel["cases_ytd"][:, 1:], panel["cases"][:, 1:])


@pytest.mark.parametrize(
    ("values", "code"), [(NEW - 50.5, 999), (NEW, 9999), (NEW, -9), (NEW > 40, 99), (NEW + 0.5, -1), (NEW, -88)]
)
def test_codes_that_stand_apart_are_missing(values, code):
    coded = np.random.default_rng(1).random(values.shape) < 0.02
    found = open_panel(table(x=np.where(coded, code, values)), needed="x", step="day")["x"]
    np.testing.assert_array_equal(found, np.where(coded, np.nan, values))


def test_a_likely_code_is_asked_about():
    data = table(policy=np.tile(np.where(np.arange(140) == 30, 9, np.arange(140) > 70), (4, 1)))
    with pytest.raises(
        EpicausalError, match=r"'policy' is 9 in 4 cells, and otherwise from 0 to 1.*--missing 'policy=9'"
    ):
        open_panel(data, averaged="policy")
    highest = [open_panel(data, averaged="policy", missing=code, step="day")["policy"].max() for code in (9, "none")]
    assert highest == [1, 9]


def test_a_word_may_be_a_code(save):
    path = save("week,cases\n1,12\n2,k.A.\n3,9\n")
    np.testing.assert_array_equal(open_panel(path, counts="cases", missing="k.a.")["cases"], [[12, np.nan, 9]])


def test_suppressed_cells_are_small(save):
    path = save("week,cases\n1,12\n2,<5\n3,6\n")
    np.testing.assert_array_equal(read_panel(path)["cases"], [[12, 2, 6]])
    assert read_panel(path, missing="<5")["cases"].count() == 2


def test_absent_zeros_keep_the_policy_and_leave_blanks_missing():
    data = table(DAYS[:6], cases=[[3, 0, 2, np.nan, 0, 1]], policy=[[0, 0, 0, 0, 1, 1]]).query("cases != 0")
    panel = open_panel(data, counts="cases", averaged="policy", absent="zero", step="day")
    np.testing.assert_array_equal(panel["cases"], [[3, 0, 2, np.nan, 0, 1]])
    np.testing.assert_array_equal(panel["policy"], [[0, 0, 0, 0, np.nan, 1]])


def test_reporting_days_may_change():
    data = table(cases=NEW)
    data = data[(data["date"] < "2021-03-01") | (data["date"].dt.day_of_week < 5)]
    expected = data.groupby(["region", data["date"].dt.to_period("W")])["cases"].sum().unstack()
    np.testing.assert_array_equal(read_panel(data)["cases"], expected)


def test_a_large_region_is_no_total_and_a_likely_one_is_asked_about():
    rng = np.random.default_rng(2)
    assert outcome("cases", np.vstack([NEW, rng.poisson(160, 140)])).sizes["region"] == 5
    parts = rng.poisson(20_000, (3, 140))
    data = table(cases=np.vstack([parts, np.rint(parts.sum(axis=0) * rng.uniform(1, 1.05, 140))]))
    with pytest.raises(EpicausalError, match=r"--where 'region!=D'.*--keep-aggregates"):
        read_panel(data)
    assert [
        read_panel(data, **each).sizes["region"] for each in ({"where": "region!=D"}, {"keep_aggregates": True})
    ] == [3, 4]


def test_duplicates_are_explained_by_what_differs():
    data = table(cases=NEW)
    groups = pd.concat([data.assign(sex=sex, band=band, cases=band) for sex in "fm" for band in (1, 2)])
    with pytest.raises(EpicausalError, match="--where 'sex=f' --where 'band=1'"):
        read_panel(groups)
    with pytest.raises(EpicausalError, match=r"differ only in 'cases'.*add them up"):
        read_panel(pd.concat([data, data[:1].assign(cases=1)]))
    assert read_panel(pd.concat([data, data])).equals(read_panel(data))


def test_categories_survive_weeks_stacking_and_a_file(tmp_path):
    data = table(cases=NEW, weather=np.tile(np.repeat(["snow", "Rain", "rain", "sun"], [31, 19, 20, 70]), (4, 1)))
    write_panel(read_panel([data[data["date"] < "2021-02-15"], data[data["date"] >= "2021-02-15"]]), tmp_path / "p.csv")
    found = open_panel(tmp_path / "p.csv", needed="weather")["weather"]
    names = [json.loads(found.attrs["categories"])[int(code)].lower() for code in found[0]]
    assert names == ["snow"] * 4 + ["rain"] * 6 + ["sun"] * 10
    with pytest.raises(EpicausalError, match="needs two, or numbers"):
        open_panel(data, averaged="weather")


def test_a_rate_uses_the_population_that_is_named():
    found = open_panel(table(cases=NEW, adults=np.full(NEW.shape, 500)), counts="cases", per=1000, population="adults")
    assert (found["cases"].attrs["per"], found["cases"][0, 0]) == (1000, 2 * NEW[0, :7].sum())


def test_counties_of_one_name_in_different_states():
    cases = table(cases=NEW[:3]).assign(
        county=np.repeat(["Clay", "Clay", "Lee"], 140), state=np.repeat(["Iowa", "Ohio", "Ohio"], 140)
    )
    policy = pd.DataFrame({"county": ["Clay", "Lee"], "state": ["OH", "OH"], "start": ["2021-02-01", ""]})
    assert list(read_panel([cases.drop(columns="region"), policy])["region"]) == ["Clay, Ohio", "Lee, Ohio"]


def test_dates_that_may_end_a_policy(save):
    policy = save("region,mask_start,aufgehoben\nA,2021-02-01,2021-03-01\nB,,\n")
    with pytest.raises(EpicausalError, match=r"'aufgehoben'.*'mask_end'"):
        read_panel([table(cases=NEW), policy])


def test_counts_by_event_and_report_date_are_releases():
    weeks = DAYS[::7]
    parts = [table(weeks, cases=NEW[:, :20] // 2**delay) for delay in range(3)]
    added = pd.concat(each.assign(report_date=each["date"] + pd.Timedelta(weeks=at)) for at, each in enumerate(parts))
    totals = added.assign(cases=added.groupby(["region", "date"])["cases"].cumsum().to_numpy())
    for data, options in ((added, {}), (totals, {"reports": "total"})):
        known = open_releases(data, counts="cases", **options)[weeks[10]]["cases"]
        expected = [sum(NEW[0, week] // 2**delay for delay in range(11 - week)) for week in (8, 9, 10)]
        assert list(known[0, -3:]) == expected


def test_rds_with_dates_and_a_zip_with_several_tables(tmp_path):
    data = table(cases=NEW)
    days = (data["date"] - pd.Timestamp(0)).dt.days.astype(float)
    saved = rdata.conversion.convert_python_to_r_data(data.astype({"region": object}).assign(date=days))
    column = saved.object.value[1]
    column.attributes = rdata.conversion.ConverterFromPythonToR().convert_to_r_attributes({"class": "Date"})
    column.info.attributes = column.info.object = True
    rdata.unparser.unparse_file(tmp_path / "data.rds", saved)
    assert read_panel(tmp_path / "data.rds").equals(read_panel(data))
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        for name in ("a.csv", "b.csv", "__MACOSX/._a.csv", "README.txt"):
            archive.writestr(name, data.to_csv(index=False))
    with pytest.raises(EpicausalError, match=r"holds 'a\.csv', 'b\.csv'\. Choose one table with --sheet"):
        read_panel(tmp_path / "data.zip")
    assert read_panel(tmp_path / "data.zip", sheet="b.csv").equals(read_panel(data))


@pytest.mark.parametrize("cell", ["7", "7.25", "", "NA"])
def test_a_wide_table_of_many_days(cell, save):
    data = table(cases=NEW).astype({"date": str, "cases": str})
    data.loc[3, "cases"] = cell
    wide = save(data.pivot(index="region", columns="date", values="cases").to_csv(), "cases.csv")
    assert read_panel(wide).equals(read_panel(save(data)))


def test_an_epidemic_that_passes_through_999_is_not_asked_about():
    cases = np.tile(np.r_[np.arange(49, 2000, 50), np.arange(2003, 3000, 10)], (4, 1)) + np.arange(4)[:, None] * 17
    cases[:, 19] = 999
    np.testing.assert_array_equal(open_panel(table(cases=cases), needed="cases", step="day")["cases"], cases)


def test_a_few_999s_amid_an_epidemic_are_asked_about():
    cases = np.tile(np.arange(40, 4240, 30), (4, 1)) + np.arange(4)[:, None] + 7 * (np.arange(140) % 2)
    cases[:, 100] = 999
    with pytest.raises(EpicausalError, match="'cases' is 999 in 4 cells"):
        open_panel(table(cases=cases), needed="cases", step="day")


def test_a_sharp_peak_of_999_is_a_value():
    cases = np.random.default_rng(0).poisson(np.geomspace(5, 1400, 4)[:, None], (4, 140))
    cases[0, -6:] = 32, 24, 90, 999, 436, 200
    np.testing.assert_array_equal(open_panel(table(cases=cases), needed="cases", step="day")["cases"], cases)
