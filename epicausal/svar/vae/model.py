"""The evidence lower bound of a dynamic graph that is linear on latent scales."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from epicausal.svar.splines import spline_basis
from epicausal.svar.vae.networks import Autoencoder

LARGEST_BASIS = 10
ROWS_PER_COEFFICIENT = 10
# Degrees of freedom of the Student noise, so that outliers do not bend the scales.
TAILS = 8.0


@dataclass(frozen=True)
class Batch:
    values: Tensor  # (region, lags + period, variable), standardised, and zero where missing
    complete: Tensor  # (region, period, 1): one where a row and its lags are all there
    region_effects: bool
    week_effects: bool

    def with_lags(self, series: Tensor) -> Tensor:
        """(region, lags + period, variable) to (region, period, (1 + lags) * variable)."""
        windows = series.unfold(1, series.shape[1] - self.complete.shape[1] + 1, 1)
        return windows.flip(-1).transpose(-1, -2).flatten(2)

    def within(self, rows: Tensor) -> Tensor:
        """Clear `rows` (region, period, column) of their mean and fixed effects, and zero the incomplete ones."""
        rows = rows * self.complete
        for axes in [(0,) if self.week_effects else (0, 1), *[(1,)] * self.region_effects]:
            count = self.complete.sum(axes, keepdim=True).clamp(min=1)
            rows = rows - self.complete * rows.sum(axes, keepdim=True) / count
        return rows

    def standardised(self, rows: Tensor) -> Tensor:
        count = self.complete.sum()
        centred = (rows - (rows * self.complete).sum((0, 1)) / count) * self.complete
        return centred / ((centred**2).sum((0, 1)) / count + 1e-12).sqrt()


class BasisVae(nn.Module):
    """Latent z_t = z_t B_t + lags W_t + fixed effects + Student noise, seen as x = decoder(z) + Gaussian noise.

    The Student noise may widen or narrow with the predicted level. Without that, noise that depends on the level,
    as that of log counts does, would be taken for a nonlinear scale.
    """

    def __init__(self, batch: Batch, knots: Tensor, start: Tensor, allowed: Tensor) -> None:
        """`start` is (period, (1 + lags) * cause, effect), and `allowed` is that without the period."""
        super().__init__()
        self.batch, self.start = batch, start
        self.networks = Autoencoder(knots)
        periods, causes, self.variables = start.shape
        rows = batch.complete.sum()
        affordable = int(rows) // (ROWS_PER_COEFFICIENT * max(int(allowed.sum(0).max()), 1))
        basis = start.new_tensor(spline_basis(periods, max(min(periods, LARGEST_BASIS, affordable), 1)))
        self.basis = torch.linalg.qr(basis).Q * math.sqrt(periods)
        self.unit = ((self.residuals(batch.with_lags(batch.values), start) ** 2).sum((0, 1)) / rows + 1e-12).sqrt()
        self.whitener = _whitener(batch.within(batch.with_lags(batch.values)).flatten(0, 1) / rows.sqrt(), allowed)
        self.steps = nn.Parameter(start.new_zeros(self.basis.shape[1], causes, self.variables))
        self.log_noise = nn.Parameter(start.new_zeros(3, self.variables))  # a quadratic in the predicted level
        self.log_error = nn.Parameter(start.new_full((self.variables,), -3.0))  # of measurement, against the noise
        self.log_spread = nn.Parameter(start.new_zeros(self.variables))  # of the posterior, against the conjugate one

    def weights(self) -> Tensor:
        """B_t above the W_t: (period, (1 + lags) * cause, effect)."""
        coefficients = torch.einsum("jvw,kwj->kvj", self.whitener, self.steps) * self.unit
        return self.start + torch.einsum("tk,kvj->tvj", self.basis, coefficients)

    def same_period(self) -> Tensor:
        return self.weights()[:, : self.variables]

    def residuals(self, rows: Tensor, weights: Tensor) -> Tensor:
        return self.batch.within(rows[..., : self.variables] - torch.einsum("rtv,tvj->rtj", rows, weights))

    def forward(self, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Return each variable's ELBO a row, and the reconstruction, from normal `draws` (region, period, variable)."""
        batch, weights = self.batch, self.weights()
        seen = batch.values[:, -draws.shape[1] :]
        rows = batch.with_lags(self.networks.encode(batch.values))
        encoded, surprise = rows[..., : self.variables], self.residuals(rows, weights)
        log_stretch = self.networks.log_stretch(seen)
        gauge = (log_stretch * batch.complete).sum((0, 1)) / batch.complete.sum()

        level = 2 * torch.tanh(batch.standardised(encoded - surprise) / 2)
        constant, slope, curve = self.log_noise
        noise = self.unit * torch.exp(gauge + constant + slope * level + curve * (level**2 - 1))
        error = self.unit * torch.exp(constant + self.log_error)

        # The posterior weighs the encoded value against the graph's prediction, by their precisions.
        blur = (error * log_stretch.exp()) ** 2
        trust = blur / (blur + noise**2)
        spread = noise * trust.sqrt() * self.log_spread.exp()
        shift = spread * draws - trust * surprise
        reconstruction = self.networks.decode(encoded + shift)

        mixing = torch.eye(self.variables).to(weights) - weights[:, : self.variables]
        shocks = surprise + torch.einsum("rti,tij->rtj", shift, mixing)
        volume = torch.linalg.slogdet(mixing).logabsdet[:, None] / self.variables
        prior = torch.distributions.StudentT(TAILS, 0.0, noise, validate_args=False).log_prob(shocks) + volume
        likelihood = torch.distributions.Normal(reconstruction, error, validate_args=False).log_prob(seen)
        posterior = torch.distributions.Normal(0.0, spread, validate_args=False).log_prob(spread * draws)
        bound = ((likelihood + prior - posterior) * batch.complete).sum((0, 1)) - self.networks.roughness()
        return bound / batch.complete.sum(), reconstruction


def _whitener(regressors: Tensor, allowed: Tensor) -> Tensor:
    """(effect, cause, cause) maps under which the allowed `regressors` (rows, cause) are uncorrelated.

    Lags of a persistent series are nearly collinear, and gradient steps on their raw weights would crawl.
    """
    pairs = allowed.T[:, :, None] * allowed.T[:, None, :]
    covariance = regressors.T @ regressors * pairs + 1e-4 * torch.eye(len(allowed)).to(regressors)
    return torch.linalg.inv(torch.linalg.cholesky(covariance)).mT * pairs
