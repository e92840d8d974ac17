"""The effect formulas against interventions simulated one variable at a time."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from epicausal.effects.response import components


def random_graph(rng, periods, lags, mediators):
    """Weights with two unused drivers, and the order in which to compute the variables."""
    variables = mediators + 2
    order = [0, *(1 + rng.permutation(mediators)), variables - 1]
    weights = np.zeros((periods, lags + 1, variables + 2, variables))
    weights[:, 1:, :variables, 1:] = rng.normal(0, 0.3, (periods, lags, variables, variables - 1))
    for position, effect in enumerate(order):
        weights[:, 0, order[:position], effect] = rng.normal(size=(periods, position))
    return weights, order


def run(weights, order, noise, treatment, held=None):
    periods, depth, _, variables = weights.shape
    values = np.zeros((depth + periods, variables))
    for period in range(periods):
        now = depth + period
        values[now, 0] = treatment[period]
        for effect in order[1:]:
            inputs = sum(values[now - lag] @ weights[period, lag, :variables, effect] for lag in range(depth))
            is_held = held is not None and effect != order[-1]
            values[now, effect] = held[period, effect] if is_held else inputs + noise[period, effect]
    return values[depth:]


@given(st.integers(0, 10**6), st.integers(0, 3), st.integers(0, 4), st.integers(0, 3))
def test_response_equals_a_simulated_intervention(seed, lags, mediators, start):
    rng = np.random.default_rng(seed)
    weights, order = random_graph(rng, 8, lags, mediators)
    noise, treatment = rng.normal(size=(8, mediators + 2)), rng.normal(size=8)
    raised = treatment + (np.arange(8) >= start)
    usual = run(weights, order, noise, treatment)
    total = (run(weights, order, noise, raised) - usual)[start : start + 5, -1]
    direct = (run(weights, order, noise, raised, held=usual) - usual)[start : start + 5, -1]

    found = components(weights, np.zeros(8), np.eye(1, 2).repeat(5, axis=0))[:, start]
    np.testing.assert_allclose(found, [total, direct, total - direct], rtol=1e-9, atol=1e-9)


def test_reported_effect_is_the_papers_formula_on_the_reported_graph(panel_of, fit):
    rng = np.random.default_rng(0)
    policy, noise = rng.normal(size=(80, 12)), rng.exponential(0.3, (3, 80, 12))
    first = policy + noise[0]
    second = 0.5 * first - policy + noise[1]
    outcome = np.linspace(1, 2, 12) * policy + first + 2 * second + noise[2]
    result = fit(panel_of(policy=policy, z=first, a=second, cases=outcome), mediators=["a", "z"], lags=0)

    links = result.graph.B.values
    alpha, between, beta, gamma = links[:, 0, 1:3], links[:, 1:3, 1:3], links[:, 1:3, 3], links[:, 0, 3]
    reached = np.linalg.solve(np.eye(2) - between.transpose(0, 2, 1), alpha[..., None])[..., 0]
    np.testing.assert_allclose(result.effect["total"], gamma + (beta * reached).sum(axis=1))
    np.testing.assert_allclose(result.effect["direct"], gamma)
    np.testing.assert_allclose(result.effect["total"], np.linspace(1, 2, 12), atol=0.2)
    assert result.summary["mediators"] == ["z", "a"]
    assert not links[:, :, 0].any() and not links[:, 3].any() and not (between[:, 0, 1] * between[:, 1, 0]).any()
