"""The encoder and the decoder: for each variable, an increasing perceptron with one hidden layer of ReLUs."""

import numpy as np
import torch
from scipy.special import ndtr, ndtri
from torch import Tensor, nn

from epicausal.arrays import Floats, Ints

HIDDEN = 15
# Prior standard deviation of the second difference of log slopes from one hidden unit to the next.
BEND = 0.1


def place_knots(values: Floats) -> Floats:
    """(variable, HIDDEN) quantiles of `values` (rows, variable), even in normal scores so that tails are resolved."""
    reach = -ndtri(1 / (len(values) + 1))
    return np.nanquantile(values, ndtr(np.linspace(-reach, reach, HIDDEN + 2)[1:-1]), axis=0).T


class Autoencoder(nn.Module):
    """The decoder's weights are tied to the encoder's so that it is the exact inverse. Both start as the identity."""

    def __init__(self, knots: Tensor) -> None:
        super().__init__()
        self.knots = knots
        self.bends = nn.Parameter(knots.new_zeros(len(knots), HIDDEN))
        self.curved = knots.new_zeros(len(knots), 1)
        # Log slopes are a line plus cosines, so that the first steps bend a scale smoothly.
        position = (torch.arange(HIDDEN + 1).to(knots) + 0.5) / (HIDDEN + 1)
        frequency = torch.arange(1, HIDDEN).to(knots)[:, None]
        self.shapes = torch.cat([4 * position[None] - 2, torch.cos(torch.pi * (frequency + 1) * position)])

    def log_slopes(self) -> Tensor:
        """The encoder's, between knots: (variable, HIDDEN + 1). They are zero where `curved` is."""
        return self.curved * self.bends @ self.shapes

    def encode(self, values: Tensor) -> Tensor:
        """(..., variable) to the latent scale."""
        return _perceptron(values, self.knots, self.log_slopes().exp())

    def decode(self, latent: Tensor) -> Tensor:
        """(..., variable) back to the data's scale."""
        return _perceptron(latent, self.encode(self.knots.T).T, (-self.log_slopes()).exp())

    def log_stretch(self, values: Tensor) -> Tensor:
        """The log of the encoder's derivative at `values` (..., variable)."""
        return self.log_slopes()[torch.arange(len(self.knots)), self.segment(values)]

    def segment(self, values: Tensor) -> Tensor:
        """How many knots lie below each of `values` (..., variable)."""
        return (values[..., None] > self.knots).sum(-1)

    def roughness(self) -> Tensor:
        """Minus the log prior of each variable's scale."""
        return (self.log_slopes().diff(n=2) ** 2).sum(1) / (2 * BEND**2)


def slope_doubt(segment: Ints, slope: Floats, fitted: float) -> Floats:
    """(HIDDEN + 1, time): directions whose outer products sum to the covariance of each period's log mean slope.

    `segment` and `slope` are (region, time) for one variable, with NaN slopes where it is missing, and `fitted` rows
    trained it. Each row tells about as much of its segment's log slope as a draw tells of a log density. Stretching
    the whole latent scale is undone by the weights, so only the slopes' differences within a period count.
    """
    seen, periods = np.isfinite(slope), slope.shape[1]
    cells = (np.arange(periods) * (HIDDEN + 1) + segment)[seen]
    counts, sums = (
        np.bincount(cells, each, periods * (HIDDEN + 1)).reshape(periods, -1) for each in (None, slope[seen])
    )
    shares = [each / np.maximum(each.sum(axis=1, keepdims=True), 1e-300) for each in (counts, sums)]
    bending = np.diff(np.eye(HIDDEN + 1), 2, axis=0) / BEND
    information = np.diag(counts.sum(axis=0) * fitted / counts.sum()) + bending.T @ bending
    return np.linalg.solve(np.linalg.cholesky(information), (shares[1] - shares[0]).T).astype(float)


def _perceptron(inputs: Tensor, knots: Tensor, slopes: Tensor) -> Tensor:
    hidden = torch.relu(inputs[..., None] - knots)
    return slopes[:, 0] * inputs + (hidden * slopes.diff()).sum(-1)
