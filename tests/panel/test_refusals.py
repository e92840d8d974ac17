"""Each refusal names its cause."""

import gzip

import pandas as pd
import pytest

from epicausal import EpicausalError, read_panel
from epicausal.panel import limits
from epicausal.panel.io import sources
from epicausal.pipelines.data import open_panel

HEAD = "region,date,cases\n"
ROWS = "".join(f"A,{day:%F},{day.day}\n" for day in pd.date_range("2020-03-02", periods=8, freq="7D"))
FILES = {
    "duplicate rows: 3 and 10 are both for region 'A' at 2020-03-09": HEAD + ROWS + "A,2020-03-09,77\n",
    "--where 'age=old'": "region,date,age,cases\nA,2020-03-02,old,1\nA,2020-03-02,young,2\n",
    "'twelve' in row 10 of data.csv, which is not a number": HEAD + ROWS + "A,2020-04-27,twelve\n",
    "'inf' in row 10": HEAD + ROWS + "A,2020-04-27,inf\n",
    "'yes' in row 10": HEAD + ROWS + "A,2020-04-27,yes\n",
    "while other cells are per cent": HEAD + ROWS + "A,2020-04-27,5%\n",
    "'1.234' in row 2.*--decimal": "date;cases\n2020-03-02;1.234\n2020-03-09;987\n",
    "'9999-12-27' in row 10.*outside the years": HEAD + ROWS + "A,9999-12-27,1\n",
    "2002-04-29 in row 10.*far from the others": HEAD + ROWS + "A,2002-04-29,1\n",
    "2020-04-28 in row 10 of data.csv is a Tuesday": HEAD + ROWS + "A,2020-04-28,1\n",
    "not evenly spaced": HEAD + ROWS + "".join(f"B,2020-03-{day:02},1\n" for day in (1, 8, 15, 22, 29)),
    "'2020-02-30' in row 10.*not a date": HEAD + ROWS + "A,2020-02-30,1\n",
    "'date' has a blank in row 10": HEAD + ROWS + "A,,1\n",
    "'region' is blank in row 10": HEAD + ROWS + ",2020-04-27,1\n",
    "Row 10 of data.csv has more cells": HEAD + ROWS + "A,2020-04-27,1,234\n",
    "Row 2 of data.csv opens a quotation mark": 'region,date,cases,remark\nA,2020-02-24,1,"x\n'
    + ROWS.replace("\n", ",\n"),
    "two different columns named 'cases'": "date,cases,cases\n2020-03-02,1,2\n",
    "start again at a new year": "week,cases\n50,4\n2,6\n52,5\n51,3\n",
    "several date columns": "date_a,date_b,cases\n2020-03-02,2020-03-05,1\n2020-03-09,2020-03-06,1\n",
    "Choose with --time": "when,cases\n1,5\n2,6\n",
    "no whole week": HEAD + "A,2020-03-03,1\nA,2020-03-04,2\n",
    "limits are 200,000 periods": "time,cases\n1,1\n2,1\n900000000000,1\n",
    "2199-01-07 in row 10.*far from the others": HEAD + ROWS + "A,2199-01-07,1\nA,2199-01-14,1\n",
    "'-' in row 3.*zero or missing": "week,cases\n1,1\n2,-\n3,4\n",
    "Add a header": "A,2020-03-02,1,5\nA,2020-03-09,0,7\n",
    "name the column 'level'": "region,start,end,grade\nA,2020-03-02,2020-03-20,1\nA,2020-03-20,2020-06-01,2\n",
    "web page": "<!DOCTYPE html>\n<html></html>",
    "'about 4' in row 3.*not a number": "week,cases\n1,1\n2,about 4\n3,4\n",
    "no rows of data": HEAD,
    "empty": "",
    "not text": bytes(range(256)) * 4,
    "could not be read": gzip.compress((HEAD + ROWS).encode())[:-12],
    "as a workbook": b"PK\x03\x04 cut short",
    "damaged Parquet": b"PAR1 cut short",
    "damaged NetCDF": b"\x89HDF cut short",
    "is JSON": '{"a": 1}',
}


@pytest.mark.parametrize("cause", FILES)
def test_files(cause, save):
    with pytest.raises(EpicausalError, match=cause):
        open_panel(save(FILES[cause]), counts=["cases"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"counts": ["casse"]}, "no column 'casse'. Did you mean 'cases'"),
        ({"needed": ["region"]}, "labels the regions|duplicate"),
        ({"region": "regoin"}, "Did you mean 'region'"),
        ({"regions": ["Nort"]}, "Did you mean 'North'"),
        ({"regoins": ["North"]}, "Did you mean 'regions'"),
        ({"start": "2030-01-01"}, "run from 2020-03-02 to 2020-09-21"),
        ({"end": 5}, "--end must be a date"),
        ({"weeks": "cdc"}, "iso, mmwr"),
        ({"where": "age"}, "COLUMN=VALUE"),
        ({"per": 100_000}, "population"),
        ({"step": "day"}, "one value a week"),
    ],
)
def test_options(options, cause, weekly):
    with pytest.raises(EpicausalError, match=cause):
        open_panel(weekly, **options)


def test_sources_that_are_no_data(tmp_path):
    for data, cause in (
        ("germny", "Did you mean 'germany'"),
        ("a.csv", "no file"),
        (tmp_path, "not be read"),
        (3, "int"),
    ):
        with pytest.raises(EpicausalError, match=cause):
            read_panel(data)


def test_text_is_refused_only_once_it_is_used(weekly, save):
    panel = read_panel(save(weekly.astype({"mobility": object}).replace({weekly["mobility"][7]: "low"})))
    with pytest.raises(EpicausalError, match="'mobility' has 'low' in row 9"):
        open_panel(panel, needed=["mobility"])


def test_two_sheets_of_data(weekly, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        weekly.to_excel(book, sheet_name="Flu", index=False)
        weekly.assign(cases=1).to_excel(book, sheet_name="RSV", index=False)
    with pytest.raises(EpicausalError, match=r"'Flu', 'RSV'.*--sheet"):
        read_panel(tmp_path / "book.xlsx")
    assert read_panel(tmp_path / "book.xlsx", sheet="rsv")["cases"].max() == 1


def test_rates_need_a_population_above_the_counts():
    frame = pd.DataFrame({"time": range(6), "cases": [5, 90, 40, 7, 60, 8], "thousands": 50})
    with pytest.raises(EpicausalError, match="'thousands' is below one period's 'cases'"):
        open_panel(frame, counts="cases", per=100_000, population="thousands")


def test_limits(weekly, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 269)
    with pytest.raises(EpicausalError, match="3 regions, 30 periods and 3 columns"):
        read_panel(weekly)
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1000)
    for content in (b"0" * 1001, gzip.compress(b"0" * 100_000)):
        with pytest.raises(EpicausalError, match="larger than the limit"):
            read_panel(save(content))
