"""The named data sets, against panels that were derived from the same files by other code."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from epicausal import load_dataset, read_panel
from epicausal.cli.main import main
from epicausal.datasets.catalogue import CATALOGUE
from epicausal.panel import notes
from epicausal.pipelines.data import open_panel


@pytest.fixture
def real(shared, monkeypatch):
    monkeypatch.setenv("EPICAUSAL_DATA", str(shared / "originals"))

    def real(name, **options):
        panel, entry = load_dataset(name, **options), CATALOGUE[name]
        assert set(panel.variables) - {"region", "time"} == set(entry.columns)
        assert {*entry.mediators, *entry.policies, entry.cluster} <= set(panel.variables)
        return panel

    return real


def same(panel, path, region, columns):
    reference = pd.read_csv(path, parse_dates=["week_start"]).set_index([region, "week_start"])
    frame = panel.to_dataframe().reindex(reference.index)
    for ours, theirs in columns.items():
        np.testing.assert_allclose(frame[ours], reference[theirs], atol=1e-3, err_msg=ours)


def test_us_states(real, shared):
    panel = real("us-states")
    columns = {"cases": "new_cases", "policy": "stay_at_home", "masks_employees": "mask_employees"}
    same(panel, shared / "panels/us_states_weekly.csv", "state", columns | {"population": "population"})
    assert panel.identical(real("us-states"))
    assert panel.attrs["generation_time"] == "4.83,1.73"


def test_countries(real, shared):
    panel = real("countries")
    same(panel, shared / "panels/countries_weekly.csv.gz", "iso3", {"cases": "new_cases", "deaths": "new_deaths"})
    raw = pd.read_csv(shared / "originals/stringency_index.csv.gz", index_col="country_code")
    week = raw.loc[panel["region"].values, "16Mar2020":"22Mar2020"].mean(axis=1)
    np.testing.assert_allclose(panel["policy"].sel(time="2020-03-16"), week)


def test_europe(real, shared):
    panel = real("europe", step="day")
    raw = pd.read_csv(shared / "originals/all_merged_data_2021-01-22.csv.gz")
    assert panel["cases"].sum() == raw["New Cases"].sum()
    assert panel["masks"].sum() == raw["Mandatory Mask Wearing"].isin([3, 4]).sum()
    assert panel["gatherings"].sum() == raw["Public Indoor Gathering Person Limit"].isin(range(1, 11)).sum()
    assert (panel.sizes["region"], len(set(panel["country"].values))) == (114, 7)


def test_germany_has_its_shift_and_centring_undone(real, shared):
    panel = real("germany", step="day")
    raw = pd.read_csv(shared / "originals/Modeldata.csv.gz").query("date <= '2020-07-03'")
    assert panel["cases"].sum() == raw["Reported new cases COVID-19"].sum()
    assert (panel.sizes["region"], len(set(panel["state"].values))) == (401, 16)
    assert panel["policy"].sel(time=["2020-03-21", "2020-03-22"]).values.tolist() == [[0, 1]] * 401
    path = shared / "formats/google_2020_DE_Region_Mobility_Report.csv"
    spring = {"time": slice("2020-03-01", "2020-04-30")}
    google = read_panel(path, step="day")["mobility_workplaces"].sel(region="Berlin", **spring)
    np.testing.assert_allclose(panel["mobility_workplaces"].sel(region="11000", **spring), google, atol=1)


def test_addresses_and_checksums_are_the_manifests(shared):
    manifest = pd.concat(map(pd.read_csv, (shared / "originals").glob("manifest*.csv")))
    files = {(file.name, file.sha256, file.url) for entry in CATALOGUE.values() for file in entry.files}
    assert files <= set(manifest.itertuples(index=False, name=None))


def test_no_data_means_the_example_and_says_so():
    panel = open_panel(None, counts=["cases"])
    assert "built-in example" in notes(panel)[0]
    assert json.loads(panel.attrs["mediators"]) == ["mobility"]
    assert panel.equals(load_dataset("example"))


def test_the_committed_cards_are_those_of_the_catalogue(tmp_path):
    result = CliRunner().invoke(main, ["datasets", "--out", str(tmp_path)])
    committed = Path(__file__).parents[2] / "datasets"
    for name in CATALOGUE:
        assert name in result.stdout
        assert (committed / f"{name}.md").read_text("utf-8") == (tmp_path / f"{name}.md").read_text("utf-8")
    assert read_panel(committed / "example.csv").equals(load_dataset("example").round(4))


def test_brazil_has_age_groups_that_do_not_overlap(real, shared):
    panel = real("brazil-pcv")
    raw = pd.read_csv(shared / "originals/S1-Brazil.csv.gz")
    infants = panel["cases"].sel(region=["0-2m", "3-11m"]).sum("region")
    np.testing.assert_array_equal(infants, raw.query("age_group == 9")["J12_18"])
    np.testing.assert_array_equal(panel["K35"].sel(region="80+y"), raw.query("age_group == 8")["K35"])
    assert panel["cases"].sum() == raw.query("age_group < 9")["J12_18"].sum()
    assert panel["policy"].sel(time=["2010-02-01", "2010-03-01"]).values.tolist() == [[0, 1]] * 9
