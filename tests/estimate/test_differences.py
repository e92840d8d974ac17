"""Spillover, modifiers, regional effects, the dose curve and a mediator's noise, against the simulator's truth."""

import numpy as np
import pandas as pd
import pytest

import epicausal as ec
from epicausal.fit.equation.measurement import measure

ODD = np.arange(50) % 2


def truth(epidemic, result, component="total", **options):
    span = slice(result.summary["average"]["start"], result.summary["average"]["end"])
    return epidemic.true_response(**options).sel(component=component, horizon=4, time=span).mean().item()


def ring(panel):
    return pd.DataFrame({"region": panel["region"].values, "neighbour": np.roll(panel["region"].values, 1)})


def test_neighbours_give_the_effect_of_all_acting(simulate, fit, tmp_path):
    epidemic = simulate(31, spillover=0.15)
    pairs = pd.concat([ring(epidemic.panel), pd.DataFrame({"region": ["R01"], "neighbour": ["Atlantis"]})])
    pairs.rename(columns=str.title).to_csv(tmp_path / "pairs.csv", sep=";", index=False)
    result = fit(epidemic.panel, neighbours=tmp_path / "pairs.csv")
    summary = result.summary
    assert summary["everywhere"]["estimate"] == pytest.approx(truth(epidemic, result), abs=0.09)
    alone = np.arange(50) % 10 == 0
    assert summary["average"]["estimate"] == pytest.approx(truth(epidemic, result, dose=alone, among=alone), abs=0.08)
    assert summary["spillover"]["upper"] < 0 and any("Atlantis" in note for note in summary["notes"])

    result.save(tmp_path / "result.nc")
    path = epidemic.panel["policy"].where(epidemic.panel["region"] != "R10", 1)
    changed = ec.load(tmp_path / "result.nc").counterfactual(path)["averted_by_region"]
    assert changed.sel(region="R11") < 0 == changed.sel(region="R20")
    assert fit(result.panel).summary["everywhere"] is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda pairs: pairs.rename(columns={"neighbour": "next"}), "columns region, neighbour"),
        (lambda pairs: pairs.assign(weight=-1), "at least 0"),
        (lambda pairs: pairs.assign(commuters=5), "Name one column weight"),
        (lambda pairs: pairs.assign(neighbour="Atlantis"), "Atlantis"),
    ],
)
def test_bad_neighbours_are_refused(epidemic, fit, change, cause):
    with pytest.raises(ec.EpicausalError, match=cause):
        fit(epidemic.panel, neighbours=change(ring(epidemic.panel)))


def test_a_modifier_finds_where_the_policy_is_stronger(simulate, fit):
    epidemic = simulate(32, stronger=1.85, effect=-0.125)
    frame = epidemic.panel.to_dataframe().reset_index()
    frame = frame.assign(urban=ODD.repeat(40), kind=np.array(["rural", "urban"])[ODD].repeat(40))
    result = fit(frame, modifiers=["urban"])
    effects = np.array([truth(epidemic, result, among=side == ODD) for side in (0, 1)])
    contrast = result.summary["modifiers"]["urban"]
    assert contrast["lower"] < effects[1] - effects[0] < contrast["upper"] < 0
    assert fit(frame, modifiers=["kind"]).summary["modifiers"] == {"kind": {"urban": pytest.approx(contrast)}}
    as_coordinate = fit(epidemic.panel.assign_coords(urban=("region", ODD)), modifiers=["urban"])
    assert as_coordinate.summary["modifiers"]["urban"] == pytest.approx(contrast)
    np.testing.assert_allclose(result.by_region["estimate"], effects[ODD], atol=0.12)

    blind = fit(frame)
    assert blind.summary["regions_differ"]["p"] < 0.001
    assert np.std(blind.by_region["estimate"] - effects[ODD]) < 0.7 * np.std(effects[ODD])
    groups = fit(frame, by="kind")
    assert groups.contrast("urban", "rural")["estimate"] == pytest.approx(effects[1] - effects[0], abs=0.15)
    with pytest.raises(ec.EpicausalError, match="changes over time"):
        fit(frame, modifiers=["mobility"], mediators=[])


def test_like_regions_are_not_said_to_differ(result):
    assert result.summary["regions_differ"]["p"] > 0.01
    assert result.by_region["estimate"].std() < 0.03


@pytest.mark.parametrize("saturation", [0, 3])
def test_vae_learns_the_dose_curve_and_basis_says_when_it_is_needed(simulate, fit, saturation):
    epidemic = simulate(33, rule="graded", saturation=saturation)
    result = fit(epidemic.panel, method="vae")
    for dose in (0.25, 0.5, 1.0):
        found = result.dose_curve["estimate"].sel(dose=dose).item()
        assert found == pytest.approx(truth(epidemic, result, dose=dose), abs=0.09)
    assert result.summary["dose"]["bent"] == bool(saturation)
    assert result.summary["dose"]["most_by"] == pytest.approx(0.48 if saturation else 0.8, abs=0.12)
    status = next(check.status for check in fit(epidemic.panel).checks if check.name == "dose")
    assert status == ("fail" if saturation else "pass")


def test_noise_in_a_mediator_does_not_shrink_its_route(simulate, fit):
    epidemic = simulate(34, mobility_noise=4, states=300)
    result = fit(epidemic.panel)
    assert result.summary["mediator_noise"]["mobility"] == pytest.approx(0.5, abs=0.1)
    assert result.summary["indirect"]["estimate"] == pytest.approx(truth(epidemic, result, "indirect"), abs=0.07)


def test_the_noise_is_that_of_the_exact_smoother():
    rng, lag = np.random.default_rng(0), np.abs(np.subtract.outer(np.arange(60), np.arange(60)))
    covariance = 0.7**lag + np.eye(60)
    values = rng.multivariate_normal(np.zeros(60), covariance, 400)
    exact = np.linalg.solve(covariance + 1e6, values.T).T
    assert np.std(measure(np.diff(values, prepend=0)).noise - exact) < 0.1 * np.std(exact)
