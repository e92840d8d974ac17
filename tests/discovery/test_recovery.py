"""Discovery finds the edges that are there, and claims none that are not."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epicausal as ec
from epicausal.fit.scores import score_graphs
from epicausal.simulate.papers import basis_vae_case, dynamo_linear, run_linear, simulated

LINEAR = [{"method": "basis"}, {"method": "dynamo"}]
OFF_DIAGONAL = ~np.eye(3, dtype=bool)


def panel_of(shocks, same=0.0, persistence=0.0):
    weights = np.zeros((shocks.shape[1], 2, 3, 3))
    weights[:, 0], weights[:, 1] = same, persistence * np.eye(3)
    return simulated(run_linear(weights, shocks), weights).panel


@pytest.mark.parametrize(("name", "highest"), [("S1F1", 0.0007), ("S2", 0.0007), ("SVAR F2", 0.001), ("m=1", 0.006)])
def test_the_basis_vae_papers_cases(name, highest):
    case = basis_vae_case(name, 1)
    found = ec.discover(case.panel, treatment="A", outcome="Y")
    assert found.summary["lags"] == case.truth.lags
    assert ((found.B - case.truth.B).sel(cause="A") ** 2).mean("time").max() < highest
    assert score_graphs(abs(found.B.values) > 0.2, abs(case.truth.B.values) > 0.2).shd <= 0.05
    assert np.array_equal(found.W != 0, case.truth.W != 0)


@pytest.mark.parametrize("equal_variances", [True, False])
def test_dynamo_recovers_the_whole_path(equal_variances):
    case = dynamo_linear(10, 1)
    found = ec.discover(
        case.panel, method="dynamo", lags=1 if equal_variances else None, equal_variances=equal_variances
    )
    assert score_graphs(found.B.values != 0, case.truth.B.values != 0).f1 > 0.85
    assert score_graphs(found.W.values != 0, case.truth.W.values != 0).f1 > 0.75


def test_the_published_solver_finds_a_chain_in_the_datas_units():
    panel = panel_of(np.random.default_rng(0).normal(size=(20, 12, 3)), same=np.diag([0.8, -0.8], 1))
    found = ec.discover(panel * 50, method="dynamo", solver="lagrangian", equal_variances=True, bandwidth=0.9)
    assert found.B.mean("time").values == pytest.approx(np.diag([0.8, -0.8], 1), abs=0.15)


@pytest.fixture
def few_windows(monkeypatch):
    monkeypatch.setattr("epicausal.discovery.nonlinear.MOST_TARGETS", 3)
    monkeypatch.setattr("epicausal.fit.svar.training.VALIDATION_TARGETS", 2)


@pytest.mark.usefixtures("few_windows")
def test_networks_find_a_link_that_lines_cannot():
    values = np.random.default_rng(0).normal(size=(1, 300, 3))
    values[..., 1] = 0.5 * values[..., 1] + 2 * np.cos(values[..., 0])
    panel = panel_of(values)
    assert not ec.discover(panel, method="dynamo", lags=0, order=["x1", "x2"]).B.any()
    found = ec.discover(panel, method="dynamo", nonlinear=True, lags=0, forbidden=[("x2", "x1")])
    assert np.argwhere(found.B.any("time").values).tolist() == [[0, 1]]
    true_slope = np.sqrt(np.mean((2 * np.sin(values[..., 0])) ** 2))
    assert found.B.sel(cause="x1", effect="x2").median() == pytest.approx(true_slope, rel=0.2)


@pytest.mark.parametrize("options", LINEAR)
@pytest.mark.parametrize("persistence", [0.0, 0.6, 1.0])
def test_fixed_effects_in_a_short_panel_make_no_edge_and_no_bias(options, persistence):
    rng = np.random.default_rng(0)
    shocks = rng.normal(size=(300, 30, 3)) + rng.normal(size=(300, 1, 1)) + rng.normal(size=(1, 30, 1))
    found = ec.discover(panel_of(shocks, persistence=persistence).isel(time=slice(-12, None)), **options)
    assert not found.edges["weight"].values[..., OFF_DIAGONAL].any()
    assert np.diag(found.W.sum("lag").mean("time")) == pytest.approx(persistence, abs=0.06)


@pytest.mark.parametrize("trap", ["districts", "volatility", "trend", "walks"])
def test_unrelated_variables_get_no_edge(trap):
    rng = np.random.default_rng(0)
    shocks = {
        "districts": rng.normal(size=(12, 18, 3)).repeat(8, axis=0) + 0.3 * rng.normal(size=(96, 18, 3)),
        "volatility": rng.normal(size=(30, 18, 3)) * rng.lognormal(size=(30, 1, 1)) * rng.lognormal(size=(18, 1)),
        "trend": rng.normal(size=(1, 300, 3)) + 3 * np.sin(np.arange(300) / 60)[:, None],
        "walks": rng.normal(size=(1, 300, 3)).cumsum(axis=1),
    }[trap]
    assert not ec.discover(panel_of(shocks)).edges["weight"].values[..., OFF_DIAGONAL].any()


@pytest.mark.parametrize(("law", "settled"), [("normal", False), ("laplace", True)])
def test_a_chains_direction_is_settled_only_by_non_gaussian_noise(law, settled):
    shocks = getattr(np.random.default_rng(0), law)(size=(60, 40, 3))
    found = ec.discover(panel_of(shocks, same=np.diag([0.8, 0.8], 1)))
    assert found.to_frame()["settled"].unique().tolist() == [settled]
    assert (" -- " in str(found).split("\n\n")[1]) != settled
    assert not settled or np.argwhere(found.B.any("time").values).tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("options", LINEAR)
def test_an_edge_that_turns_round_is_followed_or_left_open(options):
    same = np.zeros((800, 3, 3))
    same[:400, 0, 1] = same[400:, 1, 0] = 0.8
    panel = panel_of(np.random.default_rng(1).normal(size=(1, 800, 3)), same)
    told = ec.discover(panel, lags=0, equal_variances=True, **options)
    assert np.array_equal(told.B.values[[100, 700]] != 0, same[[100, 700]] != 0)
    assert not ec.discover(panel, lags=0, **options).to_frame()["settled"].any()


def test_intervals_cover_and_the_next_period_follows_the_trend():
    same, path = np.zeros((20, 3, 3)), np.linspace(0.5, 1.5, 21)
    same[:, 0, 1] = path[:-1]
    covered, ahead = [], []
    for seed in range(20):
        panel = panel_of(np.random.default_rng(seed).normal(size=(40, 20, 3)), same)
        found = ec.discover(panel, treatment="x1", lags=0)
        rows = found.to_frame().query("cause == 'x1' and effect == 'x2'")
        covered += list((rows["lower"] < path[rows["time"]]) & (path[rows["time"]] < rows["upper"]))
        ahead.append(found.predicted.sel(lag=0, cause="x1", effect="x2"))
    assert np.mean(covered) > 0.88
    assert found.predicted["time"] == 20
    assert np.mean(ahead) == pytest.approx(1.5, abs=0.06)


@pytest.mark.parametrize("options", LINEAR)
@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_units_and_the_order_of_rows_and_columns_change_nothing(options, seed):
    rng = np.random.default_rng(seed)
    panel = panel_of(rng.normal(size=(15, 20, 3)), np.triu(rng.normal(size=(3, 3)), 1), 0.5)
    units = np.array([1e4, 1.0, -1e-3])
    frame = (panel.to_dataframe() * units + 7).reset_index().sample(frac=1, random_state=seed).iloc[:, ::-1]
    names = ["x1", "x2", "x3"]
    moved = ec.discover(frame, scale="linear", **options).edges["weight"].sel(cause=names, effect=names)
    expected = ec.discover(panel, **options).edges["weight"].values
    assert moved.values * units[:, None] / units == pytest.approx(expected, abs=1e-5)


def check_constraints(seed, regions, options):
    rng = np.random.default_rng(seed)
    values = rng.laplace(size=(regions, 120 // regions, 5)) @ rng.normal(size=(5, 5))
    values[rng.random(values.shape[:2]) < 0.05] = np.nan
    panel = simulated(values, np.zeros((values.shape[1], 1, 5, 5))).panel
    treatment, outcome, first, second, third = rng.permutation(list(panel)).tolist()
    rules = {
        "required": [(first, second), (outcome, third, 1)],
        "forbidden": [(third, first)],
        "order": [second, third],
    }
    weight = ec.discover(panel, treatment=treatment, outcome=outcome, lags=1, **rules, **options).edges["weight"]
    assert np.isfinite(weight).all()
    assert all(nx.is_directed_acyclic_graph(nx.DiGraph(each)) for each in weight.sel(lag=0).values != 0)
    assert not weight.sel(effect=treatment).any()
    assert not weight.sel(cause=outcome, lag=0).any()
    assert not weight.sel(cause=third, effect=first).any()
    assert not weight.sel(cause=third, effect=second, lag=0).any()
    assert weight.sel(cause=first, effect=second, lag=0).all()
    assert weight.sel(cause=outcome, effect=third, lag=1).all()


@given(st.integers(0, 10_000), st.sampled_from([1, 3, 10]), st.sampled_from(LINEAR), st.booleans())
def test_every_graph_is_acyclic_and_obeys_the_constraints(seed, regions, options, equal_variances):
    check_constraints(seed, regions, {**options, "equal_variances": equal_variances})


@pytest.mark.parametrize(
    "options",
    [
        {"method": "vae"},
        {"method": "dynamo", "solver": "lagrangian"},
        {"method": "dynamo", "nonlinear": True, "bandwidth": 0.5},
    ],
)
@pytest.mark.usefixtures("few_windows")
def test_so_is_every_graph_of_the_slower_methods(options):
    check_constraints(4711, 15, options)


def feedback_panel(seed):
    """x1 moves x2 in the same period, and follows x2's past."""
    rng, weights = np.random.default_rng(seed), np.zeros((30, 2, 3, 3))
    weights[:, 0, 0, 1], weights[:, 1, 1, 0], weights[:, 1, 1, 1] = 0.5, -0.8, 0.8
    return simulated(run_linear(weights, rng.normal(size=(3000, 30, 3))), weights).panel.isel(time=slice(-8, None))


def test_feedback_in_a_short_panel_leaves_a_same_period_weight_unbiased():
    found = ec.discover(feedback_panel(0), order=["x1", "x2"], lags=1)
    assert found.B.sel(cause="x1", effect="x2").mean() == pytest.approx(0.5, abs=0.02)
    assert found.W.sel(lag=1, cause="x2", effect="x2").mean() == pytest.approx(0.8, abs=0.02)
