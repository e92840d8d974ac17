"""Order, names, units and origins change nothing but the effect's unit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from epicausal import EpicausalError

ENDS = ["estimate", "lower", "upper"]
few = settings(max_examples=4)
units = st.floats(-3, 3).map(lambda power: 10**power)
origins = st.floats(-100, 100)


@pytest.fixture(scope="module", params=["reactive", "national"])
def case(request, simulate, fit):
    rng = np.random.default_rng(1)
    frame = simulate(states=16, weeks=26, rule=request.param, missing=0.02).panel.to_dataframe().dropna().reset_index()
    frame["weather"], frame["worry"] = (
        rng.normal(size=len(frame)),
        frame["mobility"] + 3 * rng.exponential(size=len(frame)),
    )
    options = {"mediators": ["mobility", "worry"], "covariates": ["weather"]}
    return frame, options, fit(frame, **options)


def assert_same(found, expected, unit=1.0):
    np.testing.assert_allclose(found.to_frame()[ENDS] * unit, expected.to_frame()[ENDS], rtol=1e-4, atol=1e-5)
    figures = [[each.summary["averted"][end] for end in ENDS] for each in (found, expected)]
    np.testing.assert_allclose(*np.array(figures, dtype=float), rtol=1e-3)
    assert [check.status for check in found.checks] == [check.status for check in expected.checks]


@few
@given(seed=st.integers(0, 1000))
def test_order_and_names(case, fit, seed):
    frame, options, expected = case
    names = frame["region"].unique()
    renamed = frame.replace({"region": dict(zip(names, np.random.default_rng(seed).permutation(names), strict=True))})
    shuffled = renamed.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    assert_same(fit(shuffled, **options | {"mediators": options["mediators"][::-1]}), expected)


@few
@given(unit=units, origin=origins, other_unit=units, other_origin=origins)
def test_units_and_origins(case, fit, unit, origin, other_unit, other_origin):
    frame, options, expected = case
    changed = frame.assign(
        policy=(frame["policy"] + origin) * unit,
        mobility=(other_origin - frame["mobility"]) * other_unit,
        weather=(frame["weather"] + other_origin) / other_unit,
    )
    assert_same(fit(changed, **options), expected, unit)


def test_region_effects_absorb_a_covariates_regional_levels(case, fit):
    frame, options, expected = case
    levels = 1e4 * frame.groupby("region").ngroup()
    assert_same(fit(frame.assign(weather=frame["weather"] + levels), **options), expected)


def test_rounding_does_not_move_the_fit_of_one_series_with_many_switches(simulate, fit):
    panel = simulate(5, states=1, weeks=100).panel
    nudged = panel.assign(mobility=panel["mobility"] * (1 + 1e-9))
    assert_same(fit(nudged, mediators=["mobility"]), fit(panel, mediators=["mobility"]))


def test_the_total_does_not_hinge_on_the_mediators_order(case, fit):
    frame, options, expected = case
    reverse = fit(frame, **options | {"mediators": expected.summary["mediators"][::-1]}, ordered=True).summary
    average = expected.summary["average"]
    assert reverse["mediators"] == expected.summary["mediators"][::-1]
    assert abs(reverse["average"]["estimate"] - average["estimate"]) < 0.1 * (average["upper"] - average["lower"])


def test_two_runs_give_the_same_numbers_and_leave_the_data_alone(case, fit):
    frame, options, expected = case
    before = frame.copy()
    assert fit(frame, **options).summary == expected.summary
    assert frame.equals(before)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    states=st.sampled_from([1, 2, 5, 12]),
    weeks=st.integers(12, 30),
    rule=st.sampled_from(["reactive", "staggered", "graded", "national"]),
    cases=st.sampled_from([2.0, 300.0]),
    missing=st.sampled_from([0.0, 0.15]),
)
def test_any_panel_gives_ordered_intervals_or_a_refusal(simulate, fit, seed, states, weeks, rule, cases, missing):

    try:
        result = fit(simulate(seed, states=states, weeks=weeks, rule=rule, cases=cases, missing=missing).panel)
    except EpicausalError as refusal:
        assert any(cause in str(refusal) for cause in ("too few periods", "constant", "does not vary"))
        return
    frame = result.to_frame().dropna()
    assert len(frame) and (frame["lower"] <= frame["estimate"]).all() and (frame["estimate"] <= frame["upper"]).all()
    assert np.isfinite(frame[ENDS].to_numpy()).all()
