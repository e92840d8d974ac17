import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from epicausal.fit.kernel import epanechnikov
from epicausal.numerics.order import causal_order, departures


def chain(noise):
    return noise @ np.linalg.inv(np.eye(3) - np.diag([0.8, -0.7], 1))


def test_kernel_is_the_parabola_scaled_to_sum_to_one():
    weights = epanechnikov(10, 0.2)
    assert weights[5] == pytest.approx([0, 0, 0, 0, 0.3, 0.4, 0.3, 0, 0, 0])
    assert weights[0, :3] == pytest.approx([4 / 7, 3 / 7, 0])
    assert epanechnikov(10, 0.2, np.array([5])) == pytest.approx(weights[[5]])


@pytest.mark.parametrize("term", [0, 1])
def test_departures_are_standard_under_a_gaussian(term):
    moments = [
        stats.norm.expect(lambda x, f=f: f(x, departures(np.array(x))[term]))
        for f in (lambda x, d: d, lambda x, d: d * x, lambda x, d: d * x * x, lambda x, d: d * d)
    ]
    assert moments == pytest.approx([0, 0, 0, 1], abs=1e-6)


@pytest.mark.parametrize("law", ["uniform", "exponential", "laplace"])
def test_non_gaussian_noise_gives_the_order(law):
    values = chain(getattr(np.random.default_rng(0), law)(size=(5000, 3)))
    values[::50, 1] = np.nan
    order, settled = causal_order(values[:, ::-1])
    assert order == [2, 1, 0]
    assert settled[2, 1]
    assert settled[1, 0]


@pytest.mark.parametrize("shared_volatility", [0.0, 0.7])
def test_gaussian_noise_settles_nothing(shared_volatility):
    rng = np.random.default_rng(1)
    for _ in range(50):
        noise = rng.normal(size=(500, 3)) * np.exp(shared_volatility * rng.normal(size=(500, 1)))
        assert causal_order(chain(noise))[1].sum() == 3


@given(st.integers(0, 1000), st.permutations(range(3)))
def test_order_ignores_column_order_and_units(seed, columns):
    values = chain(np.random.default_rng(seed).normal(size=(200, 3)))
    moved, _ = causal_order(values[:, columns] * [1e4, -1, 1e-3] + 7)
    assert [columns[place] for place in moved] == causal_order(values)[0]
