"""A table, as people save or type it, gives the clean table's panel."""

import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from epicausal import read_panel
from epicausal.panel import notes
from epicausal.pipelines.data import open_panel

ROLES = {"counts": ["cases"], "averaged": ["policy"], "needed": ["mobility"]}


def csv(table, **options):
    return table.to_csv(index=False, **options)


def dated(spelling):
    return lambda table: csv(table, date_format=spelling)


def grouped(thousands, **options):
    return lambda table: csv(table.assign(cases=[f"{n:,}".replace(",", thousands) for n in table["cases"]]), **options)


def as_r_writes(table):
    return table.set_axis(range(1, len(table) + 1)).to_csv(sep=" ", index_label=False)


SPELLINGS = {
    "semicolons and decimal commas": lambda table: csv(table, sep=";", decimal=","),
    "quoted decimal commas": lambda table: csv(table, decimal=","),
    "tabs": lambda table: csv(table, sep="\t"),
    "pipes": lambda table: csv(table, sep="|"),
    "R's write.table": as_r_writes,
    "row numbers": lambda table: table.to_csv(),
    "an id for each row": lambda table: table.to_csv(index_label="id"),
    "bare CR": lambda table: csv(table, lineterminator="\r"),
    "gzip": lambda table: gzip.compress(csv(table).encode()),
    "BOM": lambda table: csv(table).encode("utf-8-sig"),
    "UTF-16": lambda table: csv(table, sep="\t").encode("utf-16"),
    "thousands commas": grouped(","),
    "thousands points": grouped(".", sep=";", decimal=","),
    "thousands spaces": grouped("\u202f", sep=";", decimal=","),
    "thousands apostrophes": grouped("’"),
    "minus signs": lambda table: csv(table).replace(",-", ",−"),
    "titles": lambda table: "Weekly report, final\n\nSource:,Ministry\n" + csv(table),
    "a title as wide as the header": lambda table: "a,b,c,d,e\n" + csv(table),
    "ranges": lambda table: csv(table.assign(date=table["date"].dt.to_period("W"))),
    "footnotes": lambda table: csv(table) + "\nTotal,,,,123\nSource: Ministry, 2021\n",
    "units": lambda table: csv(table).replace("\n", "\n,,on/off,%,people\n", 1),
    "blank rows": lambda table: csv(table).replace("\nSouth", "\n\n,,,,\nSouth"),
    "the header twice": lambda table: csv(table[:40]) + csv(table[40:]),
    "trailing separators": lambda table: csv(table).replace("\n", ",\n").replace(",\n", "\n", 1),
    "spaces": lambda table: csv(table).replace(",", " , "),
    "names in capitals": lambda table: csv(table.rename(columns=lambda name: f" {name.upper()} ")),
    "yes and no": lambda table: csv(table.assign(policy=table["policy"].map({0: "No", 1: "yes"}))),
    "true and false": lambda table: csv(table.astype({"policy": bool})),
    "a column of remarks": lambda table: csv(table.assign(remark=[f'a, "b"\nc {n}' for n in table.index])),
    "newest first": lambda table: csv(table[::-1]),
    "shuffled": lambda table: csv(table.sample(frac=1, random_state=0)[table.columns[::-1]]),
    "stacked measures": lambda table: csv(table.melt(["region", "date"])),
    "year, month and day": lambda table: csv(
        table.drop(columns="date").assign(
            **{part: getattr(table["date"].dt, part) for part in ("year", "month", "day")}
        )
    ),
    "both ends of the week": lambda table: csv(
        table.assign(week_end=table["date"] + pd.Timedelta(days=6)).rename(columns={"date": "week_start"})
    ),
    "spreadsheet day numbers": lambda table: csv(
        table.assign(date=(table["date"] - pd.Timestamp("1899-12-30")).dt.days)
    ),
    **{
        spelling: dated(spelling)
        for spelling in (
            *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d%b%Y", "%d-%b-%y"),
            *("%A, %B %d, %Y", "%Y-%m-%dT00:00:00+01:00", "%G-W%V"),
        )
    },
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_a_file(spelling, weekly, save, agrees):
    agrees(open_panel(save(SPELLINGS[spelling](weekly)), **ROLES), weekly)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "São Paulo"), ("cp1251", "Москва"), ("cp932", "東京都"), ("utf-8", "C\ufffdte"), ("utf-8", "Télimélé")],
)
def test_encodings(encoding, name, weekly, save):
    path = save(csv(weekly.replace("West", name)).encode(encoding))
    assert name in read_panel(path, encoding=encoding if encoding == "cp932" else None)["region"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1250", "latin-1", "utf-16-be"])
def test_a_named_encoding_is_used_without_a_note(encoding, weekly, save):
    panel = read_panel(save(csv(weekly.replace("West", "Köln")).encode(encoding)), encoding=encoding)
    assert "Köln" in panel["region"]
    assert not notes(panel)


@pytest.mark.parametrize(("encoding", "cause"), [("utf-9", "no text encoding 'utf-9'"), ("utf-8", "not text in utf-8")])
def test_a_wrong_encoding_is_named(encoding, cause, weekly, save):
    with pytest.raises(ValueError, match=cause):
        read_panel(save(csv(weekly.replace("West", "Köln")).encode("cp1252")), encoding=encoding)


FRAMES = {
    "frame": lambda table: table,
    "indexed frame": lambda table: table.set_index(["region", "date"]),
    "nullable types": lambda table: table.convert_dtypes().astype({"region": "category"}),
    "objects": lambda table: table.astype(object),
    "time zone": lambda table: table.assign(date=table["date"].dt.tz_localize("Asia/Tokyo")),
    "periods": lambda table: table.assign(date=table["date"].dt.to_period("W")),
    "Dataset with other names": lambda table: table.set_index(["region", "date"]).to_xarray().rename(region="state"),
    "transposed Dataset": lambda table: table.set_index(["date", "region"]).to_xarray().rename(date="time"),
    "reversed Dataset": lambda table: read_panel(table).isel(time=slice(None, None, -1), region=[2, 0, 1]),
}


@pytest.mark.parametrize("form", FRAMES)
def test_objects_are_read_and_left_unchanged(form, weekly, agrees):
    data = FRAMES[form](weekly)
    before = data.copy(deep=True)
    panel = open_panel(data, **ROLES)
    agrees(panel, weekly)
    panel["mobility"].values[:] = 0
    assert data.identical(before) if isinstance(data, xr.Dataset) else data.equals(before)


def test_one_region_of_a_panel_and_cells_that_are_lists(weekly, agrees):
    panel = read_panel(weekly.assign(tags=[["a"]] * len(weekly)))
    agrees(read_panel(panel.sel(region="South")), weekly.query("region == 'South'"))


def test_parquet_and_netcdf(weekly, tmp_path, agrees):
    weekly.to_parquet(tmp_path / "a.parquet")
    data = weekly.astype({"region": object}).set_index(["region", "date"]).to_xarray()
    data.to_netcdf(tmp_path / "4.nc", engine="h5netcdf")
    data.to_netcdf(tmp_path / "3.nc", engine="scipy")
    for name in ("a.parquet", "4.nc", "3.nc"):
        agrees(read_panel(tmp_path / name), weekly)


def test_workbook_with_a_cover_a_title_and_merged_regions(weekly, tmp_path, agrees):
    weekly["mobility"] = np.resize([1.234, 5, 12.345], len(weekly))
    book = openpyxl.Workbook()
    book.active.append(["About these data"])
    sheet = book.create_sheet("Data")
    for row in (["Weekly report"], [], list(weekly), *weekly.to_numpy().tolist()):
        sheet.append(row)
    for top in (4, 34, 64):
        sheet.merge_cells(f"A{top}:A{top + 29}")
    book.save(tmp_path / "book.xlsx")
    agrees(open_panel(tmp_path / "book.xlsx", **ROLES), weekly)


@pytest.mark.parametrize(("index", "columns"), [("region", "date"), ("date", "region")])
def test_wide_tables(index, columns, weekly, save, agrees):
    wide = weekly.pivot(index=index, columns=columns, values="cases").assign(Total=lambda each: each.sum(axis=1))
    path = save(wide.rename(columns=lambda name: str(name)[:10]).to_csv())
    agrees(open_panel(path, counts=["cases"]), weekly, ["cases"])


def test_wide_table_of_several_measures(weekly, save, agrees):
    wide = (
        weekly.astype({"date": str})
        .melt(["region", "date"])
        .pivot(index=["region", "variable"], columns="date", values="value")
    )
    agrees(read_panel(save(wide.to_csv())), weekly)


def test_wide_table_of_numbered_weeks(save):
    panel = read_panel(save("region,1,2,3,4,5\nA,5,3,8,1,2\nB,1,9,2,6,4\n", "cases.csv"))
    assert panel["cases"].sel(region="B", time=2) == 9


def test_columns_are_regions_if_they_are_places_or_if_told(weekly, save):
    wide = weekly.pivot(index="date", columns="region", values="cases")
    assert read_panel(save(wide.set_axis(["France", "Peru", "Chad"], axis=1).to_csv())).sizes["region"] == 3
    other = save(wide.set_axis(["flu", "rsv", "covid"], axis=1).to_csv())
    assert read_panel(other).sizes["region"] == 1
    assert read_panel(other, wide=True).sizes["region"] == 3


def test_codes_stay_as_typed(weekly, save):
    weekly["region"] = weekly["region"].map({"North": "01", "South": "NA", "West": "1"})
    panel = read_panel(save(weekly.assign(zone="007", name=weekly["region"] + "x")))
    assert list(panel["region"].values) == ["01", "1", "NA"]
    assert list(panel["zone"].values) == ["007"] * 3
    assert list(panel["name"].values) == ["01x", "1x", "NAx"]


def test_column_labels_that_are_numbers(weekly):
    panel = open_panel(weekly.set_axis(range(5), axis=1), region=0, time=1, counts=[4], averaged=[2])
    assert panel["4"].sum() == weekly["cases"].sum()


def test_counties_that_share_a_name(weekly):
    table = weekly.assign(
        county=weekly["region"].replace("South", "North"), state=weekly["region"].replace("West", "North")
    )
    assert read_panel(table.drop(columns="region")).sizes["region"] == 3


def test_one_region_in_two_spellings(weekly, agrees):
    agrees(read_panel(weekly.assign(region=weekly["region"].mask(weekly.index == 3, "NORTH "))), weekly)


def test_spellings_that_share_a_period_stay_apart(weekly):
    table = weekly.replace("West", "SOUTH")
    table.loc[:9, "region"] = "north"
    panel = read_panel(table)
    assert list(panel["region"].values) == ["North", "SOUTH", "South"]
    assert notes(panel) == ["Spellings that differ only in how they are typed were read as one region: 'North'."]


def test_a_misspelt_region_is_pointed_out(weekly):
    weekly.loc[3, "region"] = "Nroth"
    assert "check their spelling: 'Nroth'" in notes(read_panel(weekly))[-1]


@pytest.mark.parametrize("cell", ["", "NA", "<5", "*", "-999"])
def test_blank_and_suppressed_cells_are_missing(cell, save):
    panel = read_panel(save(f"week,cases\n1,120\n2,{cell}\n3,130\n"))
    np.testing.assert_array_equal(panel["cases"], [[120, np.nan, 130]])
    assert bool(notes(panel)) == bool(cell)


def test_a_region_that_is_the_sum_of_the_others(weekly):
    total = weekly.groupby("date", as_index=False)[["cases"]].sum().assign(region="Atlantis")
    table = pd.concat([weekly, total])
    assert "Atlantis" not in read_panel(table)["region"]
    assert "Atlantis" in read_panel(table, keep_aggregates=True)["region"]
    assert list(read_panel(table, regions="atlantis")["region"]) == ["Atlantis"]


def test_selection(weekly, agrees):
    both = pd.concat([weekly.assign(age="young"), weekly.assign(age="old", cases=0)])
    panel = read_panel(
        both, where=["age=young"], regions=["north, West"], start="2020-03-09", end=pd.Timestamp("2020-04-06")
    )
    agrees(panel, weekly.query("region != 'South' and '2020-03-09' <= date <= '2020-04-06'"))


def test_rates(weekly):
    weekly["Population"] = weekly["region"].map({"North": 1e6, "South": 2e5}).mask(weekly.index == 4)
    rates = open_panel(weekly, counts=["cases"], per=100_000)["cases"].values
    np.testing.assert_allclose(rates, weekly["cases"].to_numpy().reshape(3, -1) * [[0.1], [0.5], [np.nan]])
    np.testing.assert_array_equal(read_panel(weekly, per=100_000)["cases_per_100000"], rates)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=2, max_size=8),
    st.sampled_from([(".", ","), (",", "."), (",", " "), (".", "")]),
)
def test_any_number_in_any_style(hundredths, marks):
    values = np.array(hundredths) / 100
    cells = [f"{value:,.2f}".translate({ord("."): marks[0], ord(","): marks[1]}) for value in values]
    panel = open_panel(pd.DataFrame({"time": range(len(cells)), "x": cells}), needed=["x"])
    np.testing.assert_array_equal(panel["x"][0], values)


@pytest.mark.parametrize("typed", ["Alder.", "\uff21lder"])
def test_a_full_stop_or_wide_letters_make_no_new_region(typed):
    frame = pd.DataFrame({"region": [typed, "Alder", "Alder"], "time": [1, 2, 3], "cases": [5, 9, 4]})
    assert read_panel(frame)["cases"].sel(region="Alder").values.tolist() == [5, 9, 4]
