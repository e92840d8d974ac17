import numpy as np
import pytest

from epicausal import EpicausalError

ENDS = ("averted_lower", "averted", "averted_upper")


def test_the_default_is_the_summary_and_its_parts_add_up(result):
    found, summary = result.counterfactual(), result.summary["averted"]
    assert [found[end] for end in ENDS] == pytest.approx([summary[end] for end in ("lower", "estimate", "upper")])
    assert found["averted_by_region"].sum() == pytest.approx(summary["estimate"])
    assert (found["counterfactual"] - found["observed"]).sum() == pytest.approx(summary["estimate"])
    for name in ("counterfactual", "counterfactual_total", "averted_by_region"):
        assert ((found[f"{name}_lower"] <= found[name]) & (found[name] <= found[f"{name}_upper"])).all()


def test_the_observed_policy_averts_nothing(result):
    assert [result.counterfactual(policy="policy")[end] for end in ENDS] == pytest.approx([0, 0, 0], abs=1e-6)


def test_every_form_of_a_path_gives_the_same(result):
    earlier = result.panel["policy"].shift(time=-2)
    forms = (earlier, earlier.values, earlier.transpose(), earlier.to_dataframe().reset_index())
    totals = [result.counterfactual(policy=form)["averted"].item() for form in forms]
    assert totals == pytest.approx([totals[0]] * 4)
    assert result.counterfactual(shift=-2)["averted"] == pytest.approx(totals[0], rel=0.05)
    assert result.counterfactual(policy=1)["averted_upper"] < 0


def test_a_linear_counterfactual_is_the_effect_times_the_change(panel_of, fit):
    rng = np.random.default_rng(0)
    policy = rng.integers(0, 2, (40, 12))
    result = fit(panel_of(policy=policy, cases=rng.normal(-2 * policy, 0.1)), mediators=[], lags=0)
    assert result.summary["averted"]["estimate"] == pytest.approx(-(result.effect["total"].values * policy).sum())
    assert result.summary["averted"]["estimate"] == pytest.approx(2 * policy.sum(), rel=0.02)


def test_growth_stops_at_the_population_and_is_never_absurd(simulate, fit):
    panel = simulate(effect=-0.6, course="constant", weeks=60).panel
    population = 3 * panel["cases"].sum("time")
    bounded = fit(panel.assign(population=population.broadcast_like(panel["cases"])))
    assert (
        bounded.averted["averted_by_region_upper"] + bounded.averted["observed"].sum("time") <= population + 1
    ).all()
    assert bounded.summary["averted"]["bounded_regions"] > 0

    unbounded = fit(panel.drop_vars("population")).summary["averted"]
    assert unbounded["upper"] is None and any("extrapolation" in caution for caution in unbounded["cautions"])


@pytest.mark.parametrize(
    "options", [{"policy": np.ones(3)}, {"policy": "polcy"}, {"policy": np.nan}, {"shift": 0.5}, {"end": "1999-01-01"}]
)
def test_bad_paths_are_refused(result, options):
    with pytest.raises(EpicausalError):
        result.counterfactual(**options)
