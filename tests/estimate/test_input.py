"""Awkward data, and refusals."""

import numpy as np
import pytest

from epicausal import EpicausalError
from epicausal.model.series.scale import looks_like_counts


@pytest.fixture
def frame(epidemic):
    return epidemic.panel.isel(region=slice(20)).to_dataframe().reset_index()


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (None, {"treatment": "polcy"}, "Did you mean 'policy'"),
        (None, {"cluster": "stat"}, "no column 'stat'"),
        (lambda f: f.iloc[[*range(len(f)), 3]].assign(cases=range(len(f) + 1)), {}, "R01"),
        (lambda f: f.assign(policy=1), {}, "constant"),
        (lambda f: f.assign(policy=(f["region"] < "R10") * 1), {}, "constant over time"),
        (lambda f: f.assign(cases=7), {}, "constant"),
        (lambda f: f.assign(cases=f["cases"].astype(object).mask(f.index == 5, "many")), {}, "many"),
        (lambda f: f[f["time"] < "2021-02-01"], {}, "too few periods"),
        (lambda f: f.assign(policy=(f["time"] >= "2021-01-18") * 1), {}, "too few periods before"),
        (lambda f: f.assign(policy=(f["time"] == f["time"].max()) * 1), {}, "too few periods after"),
        (lambda f: f.assign(copy=2 * f["policy"]), {"covariates": ["copy"]}, "collinear"),
        (lambda f: f.assign(copy=2 * f["mobility"]), {"mediators": ["copy", "mobility"]}, "collinear"),
        (lambda f: f.assign(cases=f["mobility"] * 2), {"scale": "log", "mediators": []}, "no log scale"),
        (None, {"outcome": "population"}, "constant over time"),
        (lambda f: f.assign(population=10), {}, "not in thousands"),
        (None, {"reporting_delay": "soon"}, "MEAN,SD"),
        (None, {"mediators": ["policy"]}, "named twice"),
        (None, {"method": "basic"}, "Did you mean 'basis'"),
        (None, {"lags": -1}, "whole number"),
        (None, {"horizon": 10**9}, "whole number"),
        (None, {"delay": 3, "horizon": 2}, "shorter than the delay"),
        (None, {"cluster": "mobility"}, "changes over time"),
    ],
)
def test_refusals_name_the_cause(frame, fit, change, options, cause):
    with pytest.raises(EpicausalError, match=cause):
        fit(change(frame) if change else frame, **options)


def test_lags_never_bridge_a_gap(frame, fit):
    weeks = frame["time"].unique()
    gappy = frame[~frame["time"].isin(weeks[20:24])]
    later = gappy["time"] > weeks[20]
    found = fit(gappy, mediators=[], lags=2)
    scaled = fit(gappy.assign(cases=gappy["cases"].mask(later, 3 * gappy["cases"])), mediators=[], lags=2)
    assert found.summary["rows"] == {"fitted": 20 * (37 - 6), "dropped": 20 * 6}
    assert found.effect["total"].sel(time=weeks[19:25]).isnull().all()
    assert scaled.summary["average"]["estimate"] == pytest.approx(found.summary["average"]["estimate"], abs=0.02)


def test_a_negative_count_is_missing_and_a_zero_only_among_large_counts(frame, fit):
    negative, blank, zero = (
        fit(frame.assign(cases=frame["cases"].mask(frame.index == 90, each))) for each in (-500, None, 0)
    )
    assert negative.to_frame().equals(blank.to_frame())
    assert any("correction" in note for note in negative.summary["notes"])
    few = frame.assign(cases=frame["cases"] % 5)
    assert (few["cases"] == 0).any() and fit(few, acts_on="growth").summary["rows"]["dropped"] < 10
    assert zero.summary["average"]["estimate"] == pytest.approx(blank.summary["average"]["estimate"], abs=0.02)


def test_regions_with_no_cases_do_not_dilute_the_effect(frame, fit):
    silent = frame["region"] < "R06"
    found, expected = fit(frame.assign(cases=frame["cases"].mask(silent, 0))), fit(frame[~silent])
    assert found.summary["average"]["estimate"] == pytest.approx(expected.summary["average"]["estimate"], abs=0.03)


def test_a_covariate_that_is_blank_for_the_untreated_leaves_that_week_unsupported(frame, fit):
    week = frame["time"].unique()[20]
    weather = np.where((frame["time"] == week) & (frame["policy"] == 0), np.nan, np.sin(frame.index**2))
    result = fit(frame.assign(weather=weather), covariates=["weather"])
    assert np.isnan(result.effect["total"].sel(time=week)) and result.effect["total"].count() > 30
    assert any("rows were dropped" in note for note in result.summary["notes"])


def test_a_covariate_that_is_constant_within_regions_is_absorbed(frame, fit):
    result = fit(frame, covariates=["population"])
    assert result.to_frame().equals(fit(frame).to_frame())
    assert any("'population' is absorbed" in note for note in result.summary["notes"])


def test_collinear_covariates_give_one_answer_in_either_order(frame, fit):
    frame = frame.assign(a=np.sin(frame.index**2), b=3 * np.sin(frame.index**2))
    averages = [fit(frame, covariates=list(names)).summary["average"]["estimate"] for names in ("ab", "ba", "a")]
    np.testing.assert_allclose(averages, averages[2], atol=1e-3)


def test_a_stretch_with_one_policy_everywhere_is_unsupported(frame, fit):
    weeks = frame["time"].unique()
    result = fit(frame.assign(policy=frame["policy"].mask(frame["time"] >= weeks[30], 1)))
    assert result.effect["total"].sel(time=weeks[30:39]).isnull().all()
    assert result.response["total"].sel(time=weeks[28]).notnull().values.tolist() == [True, True, False, False]


def test_column_labels_may_be_numbers(frame, fit):
    numbered = fit(
        frame.rename(columns={"policy": 1, "mobility": 2, "cases": 3}), treatment=1, mediators=[2], outcome=3
    )
    assert numbered.to_frame().equals(fit(frame).to_frame())


def test_scale():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(2, 1, 500)
    assert looks_like_counts(rng.poisson(3, 500).astype(float))
    assert looks_like_counts(rates) and looks_like_counts(np.append(rates, [-40.5, -3.2]))
    assert not looks_like_counts(rng.normal(size=500)) and not looks_like_counts(rng.normal(50, 5, 500))
    assert not looks_like_counts(rng.normal(0, 10, 500).round())
