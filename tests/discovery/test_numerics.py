"""The pieces of discovery, each against an independent computation."""

import networkx as nx
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.signal import lfilter
from sklearn.linear_model import Lasso

from epicausal.fit.constraints import HIGHEST_PENALTY, acyclic_part, cyclicity
from epicausal.fit.kernel import Windows, epanechnikov
from epicausal.fit.splines import spline_basis
from epicausal.fit.svar.design_effects import DesignEffects
from epicausal.fit.svar.equation import StructuralEquation
from epicausal.fit.svar.intercepts import FixedEffects
from epicausal.fit.svar.lagged import Lagged
from epicausal.fit.svar.lasso import constrained_lasso
from epicausal.fit.svar.local import local_paths
from epicausal.fit.svar.regression import SplineRegression


@pytest.mark.parametrize(("regions", "missing"), [(1, 0.1), (7, 0.1), (7, 0.0)])
def test_spline_fit_is_least_squares_with_dummies_and_no_lag_bridges_a_gap(regions, missing):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(regions, 60, 3)) + rng.normal(size=(regions, 1, 3))
    values[rng.random((regions, 60)) < missing] = np.nan
    data = Lagged(values, 1, intercept_terms=4)
    regression, parents, cause = SplineRegression(data, 5), ((1, 3), (3, 2)), np.arange(6)

    values = values / data.unit
    region, period = np.nonzero(np.isfinite(values[:, 1:] + values[:, :-1]).all(axis=2))
    now, before, terms = values[region, period + 1], values[region, period], spline_basis(59, 5)[period]
    if regions == 1:
        now, before = (x - x.clip(*np.quantile(x, [0.2, 0.8], axis=0)).mean(axis=0) for x in (now, before))
        nuisance = spline_basis(59, 4)[period]
    else:
        nuisance = np.hstack([np.eye(regions)[region][:, 1:], np.eye(59)[period]])
    reference = sm.OLS(
        now[:, 0], np.hstack([now[:, [1]] * terms[:, :3], before[:, [0]] * terms[:, :2], nuisance])
    ).fit()
    assert regression.squares(0, parents, cause == 2)[0] == pytest.approx(reference.ssr, rel=1e-7)
    assert regression.squares(0, parents[:1], cause == 3)[1][0, 1] == pytest.approx(reference.ssr, rel=1e-7)
    assert regression.residuals(0, parents)[period, 0, region] == pytest.approx(reference.resid, abs=1e-6)


@pytest.mark.parametrize("shape", [(14, 6), (6, 14)])
@pytest.mark.parametrize("parts", [1, 2])
def test_fixed_effects_are_those_of_dummies_in_a_panel_with_gaps_or_in_separate_parts(shape, parts):
    rng = np.random.default_rng(0)
    present = (rng.random(shape) > 0.15) & (np.indices(shape).sum(axis=0) % parts == 0)
    present[2] = present[:, 3] = False
    region, period = np.nonzero(present)
    values = rng.normal(size=(*shape, 2)) * present[..., None]
    dummies = np.hstack([np.eye(shape[0])[region], np.eye(shape[1])[period]])
    reference = values[present] - dummies @ np.linalg.lstsq(dummies, values[present])[0]

    effects = FixedEffects(present.T)
    values = effects.absorb(effects.centre(values.transpose(1, 2, 0))).transpose(2, 0, 1)
    assert values[present] == pytest.approx(reference, abs=1e-10)
    assert not values[~present].any()


def test_local_lines_are_weighted_least_squares_with_or_without_their_own_period(monkeypatch):
    monkeypatch.setattr("epicausal.fit.kernel.ANCHORING", 1e-12)
    rng = np.random.default_rng(0)
    x, y, distance = rng.normal(size=(80, 2)), rng.normal(size=80), np.arange(80) - 30
    design, weight = np.hstack([x, x * distance[:, None]]), np.maximum(1 - (distance / 20) ** 2, 0)
    for windows, kept in ((Windows, True), (Windows.leaving_out, distance != 0)):
        found = windows(epanechnikov(80, 0.25)).fit(x[:, None] * x[..., None], x * y[:, None], np.zeros((80, 2)))
        assert found[30].ravel() == pytest.approx(sm.WLS(y, design, weight * kept).fit().params, abs=1e-7)


@pytest.mark.parametrize("periods", [400, 1700])
def test_local_paths_follow_a_weight_with_the_sandwich_error_also_in_runs_of_periods(periods):
    x, noise = np.random.default_rng(0).normal(size=(2, periods))
    data = Lagged(np.dstack([x, x * (np.linspace(0, 2, periods) + noise)]), 0)
    equation = StructuralEquation(SplineRegression(data, 4), 1, ((0, 2),), DesignEffects(np.ones(1), np.ones(1)))
    weights, errors = local_paths(equation, 0.25)

    x, y = data.causes[..., 0].T
    distance = np.arange(periods) - periods // 2
    inside = abs(distance) < periods / 4
    design, weight = np.column_stack([x, x * distance])[inside], 1 - (4 * distance[inside] / periods) ** 2
    reference = sm.WLS(y[inside], design, weight).fit(cov_type="HC0")
    assert weights[periods // 2, 0] == pytest.approx(reference.params[0], abs=0.01)
    assert errors[periods // 2, 0] == pytest.approx(reference.bse[0], rel=0.05)


def test_lasso_matches_scikit_learn_where_no_cycle_is_possible():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 4)) @ np.triu(rng.normal(size=(4, 4)))
    allowed, gram = np.triu(np.ones((4, 4), dtype=bool), 1), x.T @ x / 200
    weights = constrained_lasso(gram, gram, np.full((4, 4), 0.05), allowed)
    reference = Lasso(0.05, fit_intercept=False, tol=1e-10).fit(x[:, :3], x[:, 3])
    assert weights[:3, 3] == pytest.approx(reference.coef_, abs=2e-3)


def test_lagrangian_keeps_the_true_direction_under_equal_variances():
    truth = np.diag([0.9, -0.8], 1)
    mixing = np.linalg.inv(np.eye(3) - truth)
    gram = mixing.T @ mixing
    assert constrained_lasso(gram, gram, np.full((3, 3), 0.01), ~np.eye(3, dtype=bool)) == pytest.approx(
        truth, abs=0.03
    )


def test_cyclicity_and_its_gradient():
    squares = np.random.default_rng(0).random((3, 3))
    numeric = approx_fprime(squares.ravel(), lambda flat: cyclicity(flat.reshape(3, 3))[0])
    assert cyclicity(squares)[1].ravel() == pytest.approx(numeric, abs=1e-5)
    assert cyclicity(np.triu(squares, 1))[0] == pytest.approx(0)
    assert cyclicity(np.array([[0.0, 1.0], [1.0, 0.0]]))[0] == pytest.approx(2 * np.cosh(1) - 2)


@pytest.mark.parametrize("size", [2, 40])
def test_the_penalty_on_huge_cycles_is_finite(size):
    cycles, gradient = cyclicity(np.full((size, size), 1e30))
    assert cycles > 1e80 and np.isfinite(HIGHEST_PENALTY * cycles * (cycles + gradient)).all()


@given(st.integers(0, 1000))
def test_acyclic_part_keeps_one_direction_of_every_pair_and_the_strongest_edge(seed):
    strength = np.random.default_rng(seed).random((5, 5)) * ~np.eye(5, dtype=bool)
    kept = acyclic_part(strength)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(kept))
    assert kept.sum() == 10
    assert kept.flat[strength.argmax()]


def design_effects_of(noise, regressor):
    found = DesignEffects.of(noise.T, regressor.T[:, None], noise.size)
    return found.heteroskedasticity[0], found.dependence[0]


def test_design_effects_recover_the_cluster_size_and_the_shared_volatility():
    noise, regressor = np.random.default_rng(0).normal(size=(2, 40, 400))
    assert design_effects_of(noise, regressor) == pytest.approx((1, 1), abs=0.1)
    assert design_effects_of(noise.repeat(6, axis=0), regressor.repeat(6, axis=0))[1] == pytest.approx(6, rel=0.1)
    loud = np.arange(400) < 100
    assert design_effects_of(noise * loud, regressor * loud)[0] == pytest.approx(4, rel=0.15)


@pytest.mark.parametrize(("regions", "periods", "tolerance"), [(30, 12, 1e-9), (30, 3000, 1e-9), (3000, 30, 0.06)])
def test_design_effects_match_their_definitions_whatever_the_order_of_the_regions(regions, periods, tolerance):
    rng = np.random.default_rng(0)
    shocks = rng.normal(size=(2, regions, periods)) + rng.normal(size=(2, 3, periods)).repeat(regions // 3, axis=1) / 4
    noise, regressor = lfilter([1], [1, -0.7], shocks) * rng.lognormal(0, 0.7, (regions, 1))
    heteroskedasticity = np.mean((noise * regressor) ** 2) / np.mean(noise**2) / np.mean(regressor**2)
    later = [noise[:, offset:] * regressor[:, :-offset] for offset in range(1, min(periods // 2, 9))]
    across = sum(each.sum(axis=0).var() for each in later) / sum(each.var(axis=1).sum() for each in later)
    serial = np.sum((noise @ regressor.T) ** 2) / np.sum(noise**2 @ (regressor**2).T)

    found = design_effects_of(noise, regressor)
    assert found[0] == pytest.approx(heteroskedasticity, rel=1e-9)
    assert found[1] == pytest.approx(max(across, 1) * serial, rel=tolerance)
    shuffled = rng.permutation(regions)
    assert design_effects_of(noise[shuffled], regressor[shuffled]) == pytest.approx(found, rel=1e-9)
