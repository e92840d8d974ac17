"""The fast forms of a fit's steps, each against the plain one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epicausal import EpicausalError
from epicausal.fit.equation.bands import Banded
from epicausal.model import build
from epicausal.model.design import dissent
from epicausal.model.series.steps import trailing_mean
from epicausal.simulate.papers import basis_vae_case

ENDS = ("estimate", "lower", "upper")


@given(st.integers(0, 10**6), st.integers(1, 100), st.floats(0.01, 0.99))
def test_a_trailing_mean_equals_that_of_pandas(seed, periods, rate):
    values = np.random.default_rng(seed).normal(size=(3, 1 + periods))
    expected = pd.DataFrame(values.T).ewm(alpha=rate, adjust=False).mean().to_numpy().T[:, :-1]
    np.testing.assert_allclose(trailing_mean(values[:, 1:], rate, values[:, 0]), expected, atol=1e-10)


@given(st.integers(0, 10**6), st.integers(200, 450), st.integers(0, 450))
def test_a_banded_product_equals_the_whole_one(seed, size, band):
    rng = np.random.default_rng(seed)
    matrix, values = np.tril(np.triu(rng.normal(size=(size, size))), band), rng.normal(size=(4, size))
    np.testing.assert_allclose(Banded(matrix).apply(values), values @ matrix, atol=1e-10)


@given(st.integers(0, 10**6))
def test_dissent_counts_the_regions_away_from_the_commonest_level(seed):
    rng = np.random.default_rng(seed)
    policy = rng.choice([0, 0.5, 1, np.nan], (7, 12))
    expected = [
        column.count() - np.max(column.value_counts().to_numpy(), initial=0)
        for _, column in pd.DataFrame(policy).items()
    ]
    assert dissent(policy, np.arange(7)).tolist() == expected


@pytest.mark.parametrize("unit", [1.0, 1e12])
def test_single_precision_gives_the_same_answer(epidemic, fit, result, monkeypatch, unit):
    monkeypatch.setattr(build, "SINGLE_PRECISION", 0)
    panel = epidemic.panel.assign(mobility=epidemic.panel["mobility"] / unit)
    single = fit(panel.assign(policy=panel["policy"] * unit)).summary
    for name, times, tolerance in (("average", unit, 1e-4), ("averted", 1.0, 1e-2)):
        expected = [result.summary[name][end] for end in ENDS]
        assert [single[name][end] * times for end in ENDS] == pytest.approx(expected, rel=tolerance)


def test_a_sharp_curve_in_quiet_data_is_not_smoothed_away(fit):
    errors = []
    for seed in range(4):
        case = basis_vae_case("SVAR F2", seed)
        effect = fit(case.panel, treatment="A", outcome="Y", mediators=[], lags=1).effect["total"]
        errors.append((effect - case.truth.B.sel(cause="A", effect="Y")).values)
    assert np.nanmax(np.abs(np.mean(errors, axis=0))) < 0.025


def test_too_long_a_series_is_refused(panel_of, fit):
    rng = np.random.default_rng(0)
    panel = panel_of(policy=rng.integers(0, 2, (3, 2700)), cases=rng.poisson(50, (3, 2700)))
    with pytest.raises(EpicausalError, match="limit is 2,600"):
        fit(panel, mediators=[], acts_on="growth")
