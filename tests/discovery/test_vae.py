import numpy as np
import pytest
import torch
from scipy import stats

import epicausal as ec
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.vae import learn_scales
from epicausal.fit.vae.model import TAILS, BasisVae, Batch
from epicausal.fit.vae.networks import HIDDEN, Perceptron
from epicausal.fit.vae.training import train
from epicausal.model.series.scale import to_log
from epicausal.simulate.epidemic import example
from epicausal.simulate.papers import distorted


def scales_of(values, lags, device="cpu"):
    """Start from the empty graph, with variable 0 as the treatment."""
    allowed = np.ones((1 + lags, 3, 3), dtype=bool)
    allowed[0] = np.triu(allowed[0], 1)
    weights = np.zeros((values.shape[1] - lags, *allowed.shape))
    graph = DynamicGraph(tuple("AMY"), np.arange(len(weights)), weights, weights[None][:0])
    effects = {"region_effects": True, "week_effects": True}
    return learn_scales(values, graph, fixed=[0], allowed=allowed, seed=0, device=device, **effects)


@pytest.fixture
def pair():
    """A model of x -> y that may use both directions, started with both, and its draws."""
    torch.manual_seed(0)
    values = torch.randn(100, 10, 2, dtype=torch.float64) @ torch.tensor([[1.0, 0.8], [0.0, 0.6]]).double()
    batch = Batch(values, torch.ones_like(values[..., :1]), region_effects=False, week_effects=False)
    start = torch.tensor([[0.0, 0.7], [0.3, 0.0]]).double().repeat(10, 1, 1)
    return BasisVae(batch, start, 1 - torch.eye(2).double(), torch.zeros(2).double()), torch.randn_like(values)


def test_the_decoder_inverts_the_encoder_and_its_slope_is_the_derivative():
    torch.manual_seed(0)
    knots, log_slopes = torch.randn(2, HIDDEN).double().sort().values, torch.randn(2, HIDDEN + 1).double()
    encoder = Perceptron(knots, log_slopes, torch.ones(2).double())
    values = (3 * torch.randn(200, 2)).double().requires_grad_()
    assert torch.allclose(encoder.inverse()(encoder(values)), values)
    assert torch.allclose(torch.autograd.grad(encoder(values).sum(), values)[0], encoder.log_slope(values).exp())


def test_the_reconstruction_is_sampled_and_depends_on_the_graph(pair):
    model, draws = pair
    reconstruction = model(draws)[1]
    assert not torch.equal(reconstruction, model(-draws)[1])
    gradients = torch.autograd.grad((reconstruction**2).sum(), [model.steps, model.log_noise, model.log_error])
    assert all(gradient.abs().max() > 0 for gradient in gradients)


def test_training_removes_the_cycle_and_the_bound_meets_the_likelihood(pair):
    model, draws = pair
    bound = train(model, draws, np.ones(2, dtype=bool))
    forward, backward = model.same_period().detach().abs().mean(0)[[0, 1], [1, 0]]
    assert forward == pytest.approx(0.8, abs=0.06)
    assert backward < 0.05
    x, y = model.batch.values.flatten(0, 1).T.numpy()
    noises = [x, y - np.polyval(np.polyfit(x, y, 1), x)]
    likelihood = sum(stats.t.logpdf(noise, *stats.t.fit(noise, f0=TAILS)).mean() for noise in noises)
    assert bound.sum() == pytest.approx(likelihood, abs=0.03)


@pytest.mark.parametrize(("distortion", "undo"), [("exp", np.log), ("tanh", np.arctanh)])
def test_a_distortion_is_undone_and_missing_stays_missing(distortion, undo):
    values = distorted(distortion, 0, regions=30)[0].to_dataarray().transpose("region", "time", ...).values
    values[3, 7] = np.nan
    scales, seen = scales_of(values, 1), np.isfinite(values[..., 2])
    assert scales.curved.tolist() == [False, True, True]
    assert np.array_equal(np.isnan(scales.latent), np.isnan(values))
    assert np.corrcoef(scales.latent[seen, 2], undo(values[seen, 2]))[0, 1] > 0.998
    ranked = np.argsort(values[seen, 2])
    secants = np.diff(values[seen, 2][ranked]) / np.diff(scales.latent[seen, 2][ranked])
    assert np.median(secants / scales.slope[seen, 2][ranked][1:]) == pytest.approx(1)


def test_log_counts_keep_their_scale():
    panel = example(1)
    values = np.dstack([panel["policy"], panel["mobility"], to_log(panel["cases"].values)])
    scales = scales_of(values, 3)
    assert np.array_equal(scales.latent, values)
    assert (scales.slope == 1).all()


def test_the_vae_halves_the_error_of_a_distorted_effect():
    panel, truth = distorted("exp", 0)
    roles = {"treatment": "A", "outcome": "Y", "mediators": ["M"], "lags": 1, "delay": 0, "scale": "linear"}
    basis, vae = (
        ec.estimate(panel, method=method, **roles).to_frame().query("horizon == 0 and component == 'total'")
        for method in ("basis", "vae")
    )
    truth = truth.sel(time=vae["time"].to_numpy()).values
    assert ((vae["estimate"] - truth) ** 2).mean() < ((basis["estimate"] - truth) ** 2).mean() / 2
    assert ((vae["lower"] < truth) & (truth < vae["upper"])).mean() > 0.8


def test_discovered_weights_are_mean_slopes_in_the_datas_units():
    panel, _ = distorted("exp", 0)
    found = ec.discover(panel, treatment="A", outcome="Y", method="vae", scale="linear")
    assert (found.summary["curved"], found.summary["lags"]) == (["M", "Y"], 1)
    expected = 0.5 * panel["M"].mean("region")
    assert abs(found.B.sel(cause="A", effect="M") / expected - 1).mean() < 0.08


@pytest.mark.parametrize("device", ["abacus", "meta"])
def test_an_unusable_device_is_refused(device):
    with pytest.raises(ec.EpicausalError, match=device):
        scales_of(np.random.default_rng(0).normal(size=(20, 10, 3)), 0, device)
