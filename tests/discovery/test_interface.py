import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import epicausal as ec
from epicausal.cli.main import main
from epicausal.discovery.methods import Method
from epicausal.reporting.graph.figures import plot_graph
from epicausal.reporting.style import new_figure


def make_frame(regions=12, periods=20, freq="7D"):
    rng = np.random.default_rng(0)
    times = pd.date_range("2021-01-06", periods=periods, freq=freq)
    index = pd.MultiIndex.from_product([[f"R{n}" for n in range(regions)], times], names=["region", "time"])
    frame = pd.DataFrame(rng.normal(size=(len(index), 3)), index, ["a", "b", "c"]).reset_index()
    return frame.assign(b=frame["b"] + 2 * frame["a"])


@pytest.fixture(scope="module")
def found():
    return ec.discover(make_frame(), treatment="a", lags=1)


def test_a_saved_graph_loads_back_whole(found, tmp_path):
    found.save(tmp_path / "graph.nc")
    loaded = ec.load(tmp_path / "graph.nc")
    assert loaded.B.dims == ("time", "cause", "effect")
    assert loaded.W.dims == ("time", "lag", "cause", "effect")
    xr.testing.assert_equal(loaded.edges, found.edges)
    assert str(loaded) == str(found)


def test_exports_agree_with_the_weights(found):
    graph = found.to_networkx("2021-02-05")
    assert list(graph.nodes) == ["a", "b", "c"]
    assert list(graph.edges(keys=True)) == [("a", "b", 0)]
    assert graph.edges["a", "b", 0]["weight"] == found.B.sel(time="2021-02-03", cause="a", effect="b")
    assert found.to_frame().query("predicted")["time"].tolist() == [pd.Timestamp("2021-05-26")]
    assert found.confidence.sel(lag=0, cause="a", effect="b").min() > 0.99
    with pytest.raises(ec.EpicausalError, match="2021-01-13 to 2021-05-26"):
        found.to_networkx("2020-01-01")


def test_a_graph_is_drawn_on_the_callers_axes(found):
    ax = new_figure().add_subplot()
    assert plot_graph(found.B[0], found.W[0], ax=ax) is ax
    assert (len(ax.patches), ax.get_title()) == (1, "2021-01-13")


def test_the_command_writes_its_files_and_keeps_names_as_text(tmp_path):
    make_frame().rename(columns={"a": "=$\\frac$", "b": "b/1"}).to_csv(tmp_path / "data.csv", index=False)
    arguments = [str(tmp_path / "data.csv"), "--require", "=$\\frac$", "b/1", "--at", "2021-02-03", "--json"]
    run = CliRunner().invoke(main, ["discover", *arguments, "--out", str(tmp_path / "out")])
    assert run.exit_code == 0, run.output
    assert [edge["effect"] for edge in json.loads(run.stdout)["edges"]] == ["b/1"]
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"edges.csv", "graphs.png", "strengths.png", "graph.json", "graph.nc"}
    assert set(pd.read_csv(tmp_path / "out" / "edges.csv")["cause"]) == {"'=$\\frac$"}


def test_an_empty_graph_says_so_and_still_writes(tmp_path):
    empty = ec.discover(make_frame(), variables=["a", "c"])
    empty.write(tmp_path)
    assert "No edge is clear" in str(empty)
    assert pd.read_csv(tmp_path / "edges.csv").empty


def test_the_example_has_its_mechanism():
    edges = ec.discover().to_frame()
    links = set(zip(edges["cause"], edges["effect"], strict=True))
    assert {("policy", "mobility"), ("mobility", "cases"), ("cases", "policy")} <= links
    assert not {("mobility", "policy"), ("cases", "mobility")} & links


def test_columns_with_nothing_to_compare_are_named_and_not_judged():
    frame = make_frame()
    frame = frame.assign(national=frame["time"].dt.month * 1.5, size=frame["region"].str.len(), one=1.0)
    found = ec.discover(frame, treatment="national")
    assert found.summary["left_out"] == ["national", "size", "one"]
    assert "Not judged" in str(found)


def test_a_missing_period_has_no_graph_and_no_lag_bridges_it():
    frame = make_frame()
    found = ec.discover(frame[frame["time"] != "2021-03-03"], lags=1)
    absent = pd.DatetimeIndex(frame["time"].unique()).difference(found.B.indexes["time"])
    assert absent.strftime("%m-%d").tolist() == ["01-06", "03-03", "03-10"]


@pytest.mark.parametrize("method", ["basis", "dynamo"])
def test_a_copied_column_gives_one_open_edge(method):
    frame = make_frame()[["region", "time", "a", "c"]]
    edges = ec.discover(frame.assign(copy=frame["a"] * 3), method=method, lags=0).to_frame()
    assert {*edges["cause"], *edges["effect"]} == {"a", "copy"}
    assert not edges["settled"].any()


def test_daily_counts_become_weeks_and_other_series_keep_their_step():
    frame = make_frame(periods=70, freq="D")
    assert ec.discover(frame, lags=0).B.sizes["time"] == 70
    weekly = ec.discover(frame.assign(cases=np.exp(4 + frame["c"]).round()), lags=0)
    assert (weekly.B.sizes["time"], weekly.summary["logged"]) == (9, ["cases"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treatment": "aa"}, "Did you mean 'a'"),
        ({"forbidden": [("a", "zebra")]}, "zebra"),
        ({"treatment": "a", "outcome": "a"}, "both the treatment and the outcome"),
        ({"variables": ["a"]}, "needs two columns"),
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "form a cycle"),
        ({"required": [("a", "b")], "treatment": "b"}, "cannot be fitted"),
        ({"required": [("a", "b", 2)], "lags": 1}, "cannot be fitted"),
        ({"required": ("a", "b")}, "not an edge"),
        ({"order": ["a", "b", "a"]}, "twice"),
        ({"method": "dinamo"}, "Did you mean 'dynamo'"),
        ({"scale": "log"}, "negative values"),
        ({"lags": -1}, "--lags"),
        ({"lags": 1.5}, "--lags"),
        ({"seed": -1}, "--seed"),
        ({"nonlinear": True}, "--method dynamo"),
        ({"method": "dynamo", "bandwidth": 2}, "share of the periods"),
        ({"method": "dynamo", "bandwidth": 0.01}, "too few rows in a window"),
        ({"end": "2021-01-13"}, "Too few data"),
        ({"end": "2021-01-20", "lags": 3}, "too few for 3 lags"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ec.EpicausalError, match=message):
        ec.discover(make_frame(), **options)


@pytest.mark.parametrize(("shape", "message"), [((30, 41), "limit is 40"), ((50_001, 2), "limit is 50,000")])
def test_input_past_a_limit_is_refused(shape, message):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=shape)).add_prefix("x").rename_axis("time")
    with pytest.raises(ec.EpicausalError, match=message):
        ec.discover(frame.reset_index())


@pytest.mark.parametrize(
    ("method", "regions", "variables", "lags", "longest"),
    [
        ("basis", 31_000, 3, 4, 215),
        ("basis", 10_000, 2, 0, 2_000),
        ("dynamo", 1, 40, 4, 1_000),
        ("vae", 50, 8, 1, 10_000),
    ],
)
def test_each_limit_on_size_is_the_stated_one(method, regions, variables, lags, longest):
    Method(method).check_size(regions, longest, variables, lags)
    with pytest.raises(ec.EpicausalError, match=f"limit is {longest:,} "):
        Method(method).check_size(regions, longest + 1, variables, lags)


def test_a_search_that_is_cut_short_says_so_and_settles_nothing(monkeypatch):
    noise = np.random.default_rng(0).exponential(size=(2000, 3))
    frame = pd.DataFrame(noise.cumsum(axis=1), columns=list("abc")).rename_axis("time").reset_index()
    whole = ec.discover(frame, lags=0)
    monkeypatch.setattr("epicausal.discovery.search.order.MOST_WORK", 0)
    cut = ec.discover(frame, lags=0)
    assert whole.settled.all() and not any("too many links" in note for note in whole.summary["notes"])
    assert (cut.B != 0).any() and not (cut.settled & (cut.B != 0)).any()
    assert "too many links" in cut.summary["notes"][-1]
    given = ec.discover(frame, lags=0, order=["c", "a", "b"])
    assert (given.B.sel(cause="c", effect="b") != 0).all() and given.settled.all()


def test_real_states_are_persistent_but_not_explosive(shared):
    columns = ["stay_at_home", "mobility_workplaces", "new_cases"]
    found = ec.discover(
        shared / "panels" / "us_states_weekly.csv", region="state", time="week_start", variables=columns
    )
    persistence = np.diag(found.W.sum("lag").mean("time"))
    assert ((persistence > 0.5) & (persistence < 1.05)).all()


@pytest.mark.parametrize("lags", [1, 2, 3])
def test_first_weeks_without_cases_or_policy_make_no_weight_explode(shared, monkeypatch, lags):
    monkeypatch.setenv("EPICAUSAL_DATA", str(shared / "originals"))
    edges = ec.discover("us-states", lags=lags).edges
    assert abs(edges["weight"] * edges["standard"]).max() < 2
    assert edges["weight"].sel(cause=["policy", "mobility"], effect=["policy", "mobility"], lag=0).any()


def test_no_edge_is_claimed_while_a_policy_is_the_same_everywhere():
    frame = make_frame()
    early = frame["time"] < "2021-03-01"
    frame.loc[early, "b"] -= 2 * frame["a"]
    frame.loc[early, "a"] = 0.0
    weight = ec.discover(frame, treatment="a", lags=0).B.sel(cause="a", effect="b")
    assert (weight != 0).values.tolist() == [False] * 8 + [True] * 12


def test_a_cumulative_outcome_becomes_new_counts():
    panel = ec.load_dataset("example")[["policy", "cases"]]
    totals = panel.assign(cases=panel["cases"].cumsum("time")).rename(cases="total_cases")
    found = ec.discover(totals, outcome="total_cases", lags=1)
    expected = ec.discover(panel.isel(time=slice(1, None)), outcome="cases", lags=1)
    np.testing.assert_allclose(found.W, expected.W)
