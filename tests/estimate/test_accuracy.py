"""Estimates against the simulator's truth. The benchmarks measure the same things on many more runs."""

import numpy as np
import pandas as pd
import pytest

from epicausal.simulate.scenarios import Scenario


def against_truth(result, epidemic, component="total"):
    found = result.response.sel(horizon=4).dropna("time")
    truth = epidemic.true_response().sel(component=component, horizon=4, time=found["time"])
    covered = (found[f"{component}_lower"] <= truth) & (truth <= found[f"{component}_upper"])
    return (found[component] - truth).values, covered.values


def test_the_base_case_has_the_stated_effect(epidemic):
    truth = epidemic.true_response().sel(horizon=4)
    assert truth.sel(component="total")[0] == pytest.approx(-0.9, abs=0.05)
    assert truth.sel(component="total")[-1] / truth.sel(component="total")[0] == pytest.approx(0.3, abs=0.02)
    assert (truth.sel(component="indirect") / truth.sel(component="total")).mean() == pytest.approx(0.6, abs=0.03)
    assert epidemic.panel["policy"].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("method", ["basis", "dynamo"])
def test_intervals_cover_a_fading_effect(simulate, fit, method):
    epidemics = [simulate(seed) for seed in range(900, 908)]
    results = [fit(each.panel, method=method) for each in epidemics]
    for component, largest in (("total", 0.06), ("direct", 0.1), ("indirect", 0.1)):
        errors, covered = np.hstack([against_truth(*pair, component) for pair in zip(results, epidemics, strict=True)])
        assert np.sqrt(np.mean(errors**2)) < largest
        assert covered.mean() > 0.8
    assert {each.summary["trend"]["verdict"] for each in results} == {"weakening"}


def test_vae_keeps_a_linear_fit_on_linear_scales(epidemic, fit, result):
    errors, _ = against_truth(found := fit(epidemic.panel, method="vae"), epidemic)
    assert np.sqrt(np.mean(errors**2)) < 0.08
    np.testing.assert_allclose(found.response["total"], result.response["total"], atol=0.03)


@pytest.mark.parametrize("rule", ["reactive", "same-week"])
def test_a_reacting_policy_shows_no_effect_where_there_is_none(simulate, fit, rule):
    """Region effects would make this -0.1, and a free term for the week of the change would make it positive."""
    summary = fit(simulate(states=600, effect=0.0, transmission_noise=0.06, rule=rule).panel).summary
    assert abs(summary["average"]["estimate"]) < 0.05
    assert summary["trend"]["verdict"] == "no clear change"
    assert summary["trend"]["detectable"] > summary["trend"]["upper"] - summary["trend"]["estimate"]


@pytest.mark.parametrize("seed", [910, 911])
def test_many_regions_and_few_weeks_show_no_feedback_or_fatigue_that_is_not_there(simulate, fit, seed):
    epidemic = simulate(seed, states=2000, weeks=20)
    result = fit(epidemic.panel)
    assert result.summary["feedback"] == []
    assert abs(against_truth(result, epidemic)[0].mean()) < 0.05


def test_the_split_into_routes_is_close_with_many_regions(simulate, fit):
    epidemic = simulate(912, states=1500)
    result = fit(epidemic.panel)
    assert against_truth(result, epidemic)[1].mean() > 0.8
    assert max(np.abs(against_truth(result, epidemic, part)[0]).mean() for part in ("direct", "indirect")) < 0.02


@pytest.mark.parametrize("course", ["constant", "fading"])
def test_fatigue_biases_neither_the_curve_nor_its_routes(simulate, fit, course):
    epidemic = simulate(914, states=2000, course=course, fatigue=0.6)
    result = fit(epidemic.panel)
    assert np.sqrt(np.mean(against_truth(result, epidemic)[0] ** 2)) < 0.025
    assert abs(against_truth(result, epidemic, "indirect")[0].mean()) < 0.02


def test_cases_averted_are_covered_where_cases_are_imported(simulate, fit):
    epidemic = simulate(913, states=600, imports=0.03)
    averted = fit(epidemic.panel).summary["averted"]
    assert (
        averted["lower"] < epidemic.true_averted(*pd.to_datetime([averted["start"], averted["end"]])) < averted["upper"]
    )


def test_a_fade_is_traced_to_the_link_that_faded(result, panel_of, fit):
    trend = result.summary["trend"]
    assert sum(part["estimate"] for part in trend["parts"].values()) == pytest.approx(trend["estimate"])

    rng, fading = np.random.default_rng(0), np.linspace(1, 0.2, 24)
    policy, noise = rng.integers(0, 2, (60, 24)), rng.normal(0, 0.3, (2, 60, 24))
    for faded, other, alpha, beta in (
        ("behaviour", "transmission", fading, 1),
        ("transmission", "behaviour", 1, fading),
    ):
        mobility = alpha * policy + noise[0]
        parts = fit(panel_of(policy=policy, mobility=mobility, cases=beta * mobility + noise[1]), lags=0).summary[
            "trend"
        ]["parts"]
        assert parts[faded]["estimate"] == pytest.approx(-0.46, abs=0.12)
        assert abs(parts[other]["estimate"]) < 0.12


def test_few_clusters_give_few_degrees_of_freedom(simulate, fit):
    average = (result := fit(simulate(states=8, districts=3).panel)).summary["average"]
    assert result.summary["clusters"] == 8 and result.graph.freedom == 7
    assert average["upper"] < 0


def test_states_are_found_among_districts(simulate, fit):
    epidemic = simulate(states=12, districts=6, missing=0.05)
    assert fit(epidemic.panel).summary["clusters"] in range(11, 15)
    named = epidemic.panel.assign_coords(half=("region", np.repeat(list("abcdef"), 12)))
    assert fit(named, cluster="half").summary["clusters"] == 6


@pytest.mark.parametrize("treated", [1, 15])
def test_one_start_date_with_a_comparison_group(panel_of, fit, treated):
    rng = np.random.default_rng(treated)
    policy = np.outer(np.arange(30) < treated, np.arange(30) >= 15)
    growth = -0.2 * np.roll(policy, 1, axis=1) * (np.arange(30) > 0) + rng.normal(0, 0.05, policy.shape)
    summary = fit(panel_of(policy=policy, cases=rng.poisson(2000 * np.exp(growth.cumsum(1)))), mediators=[]).summary
    assert (summary["design"], summary["uncertainty_from"]) == (
        "cross-region",
        "periods" if treated == 1 else "clusters",
    )
    assert summary["average"]["lower"] < -0.8 < summary["average"]["upper"] < 0


@pytest.mark.parametrize("states", [1, 40])
def test_a_national_policy_is_a_before_after_comparison(simulate, fit, states):
    epidemic = simulate(states=states, rule="national", course="constant")
    result = fit(epidemic.panel)
    assert (result.summary["design"], result.summary["trend"]["verdict"]) == ("before-after", None)
    assert against_truth(result, epidemic)[1].mean() > 0.7
    assert result.effect["total"].isel(time=slice(0, 20 - result.summary["lags"])).isnull().all()


def test_more_regions_do_not_narrow_a_before_after_interval(simulate, fit):
    one = simulate(states=1, rule="national", cases=1e5).panel
    copies = one.isel(region=[0] * 30).assign_coords(region=[f"copy {number}" for number in range(30)])
    widths = [np.diff([fit(each).summary["average"][end] for end in ("lower", "upper")]) for each in (one, copies)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


@pytest.mark.parametrize("incidence", [Scenario.incidence, 1.5e-3])
def test_cases_averted_match_the_paired_run(simulate, fit, incidence):
    errors = []
    for seed in range(900, 907):
        epidemic = simulate(seed, incidence=incidence)
        averted = fit(epidemic.panel).averted
        errors.append(averted["averted"].item() / epidemic.true_averted(*averted["time"].values[[0, -1]]) - 1)
    assert np.median(np.abs(errors)) < 0.25


def test_the_band_holds_the_intervals_and_the_projection_widens(result):
    curve = result.response.sel(horizon=4).dropna("time")
    assert (curve["band_lower"] < curve["total_lower"]).all() and (curve["band_upper"] > curve["total_upper"]).all()
    assert (np.diff(result.projection["total_upper"] - result.projection["total_lower"]) > 0).all()
    assert result.projection["time"][0] > curve["time"][-1] and result.projection["time"][-1] > result.panel["time"][-1]
