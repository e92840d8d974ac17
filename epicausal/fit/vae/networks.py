"""The encoder and the decoder: for each variable, an increasing perceptron with one hidden layer of ReLUs."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import ndtr, ndtri
from torch import Tensor, nn

from epicausal.arrays import Floats, Ints

HIDDEN = 23
# Prior standard deviation of the second difference of log slopes from one hidden unit to the next.
BEND = 0.06
BENDING = np.diff(np.eye(HIDDEN + 1), 2, axis=0) / BEND


@dataclass(frozen=True)
class Perceptron:
    """An increasing map of each variable, straight between its `knots`. Inputs are (..., variable)."""

    knots: Tensor  # (variable, HIDDEN): minus the hidden units' biases
    log_slopes: Tensor  # (variable, HIDDEN + 1): their differences are the output weights
    anchor: Tensor  # (variable,): the output at the middle knot

    def __call__(self, inputs: Tensor) -> Tensor:
        # Units below the middle face down, so that a steep tail does not cost the other values their precision.
        middle, slopes = HIDDEN // 2, self.log_slopes.exp()
        facing = torch.where(torch.arange(HIDDEN) < middle, -1.0, 1.0).to(inputs)
        hidden = torch.relu(facing * (inputs[..., None] - self.knots))
        return self.anchor + slopes[:, middle] * (inputs - self.knots[:, middle]) + (hidden * slopes.diff()).sum(-1)

    def inverse(self) -> Perceptron:
        return Perceptron(self(self.knots.T).T, -self.log_slopes, self.knots[:, HIDDEN // 2])

    def scaled(self, divisor: Tensor) -> Perceptron:
        return Perceptron(self.knots, self.log_slopes - divisor.log()[:, None], self.anchor / divisor)

    def segment(self, inputs: Tensor) -> Tensor:
        """How many knots lie below each input."""
        return (inputs[..., None] > self.knots).sum(-1)

    def log_slope(self, inputs: Tensor) -> Tensor:
        return self.log_slopes[torch.arange(len(self.knots)), self.segment(inputs)]


class Encoder(nn.Module):
    """Gives the encoder as a `Perceptron`. The decoder's weights are tied to it: it is the inverse."""

    def __init__(self, values: Tensor, curved: Tensor) -> None:
        """`values` is (row, variable). A `curved` scale starts near their normal scores, and the rest stay linear."""
        super().__init__()
        reach = -ndtri(1 / (len(values) + 1))
        levels = ndtr(np.linspace(-reach, reach, HIDDEN + 2))
        edges = torch.quantile(values, values.new_tensor(levels), dim=0).T
        self.knots, self.curved, self.bending = edges[:, 1:-1], curved[:, None], values.new_tensor(BENDING)
        # Steps are taken in units of the posterior's spread, which evens out the curvature.
        rows = np.diag(np.diff(levels) * len(values))
        information = rows + BENDING.T @ BENDING
        self.whitener = values.new_tensor(np.linalg.inv(np.linalg.cholesky(information / len(values))))
        self.start = -edges.diff().clamp(min=1e-12).log() @ values.new_tensor(np.linalg.solve(information, rows).T)
        self.steps = nn.Parameter(torch.zeros_like(self.start))

    def forward(self) -> Perceptron:
        return Perceptron(self.knots, self.curved * (self.start + self.steps @ self.whitener), 0 * self.knots[:, 0])

    def roughness(self) -> Tensor:
        """Minus the log prior of each variable's scale."""
        return ((self().log_slopes @ self.bending.T) ** 2).sum(1) / 2


def slope_deviations(segment: Ints, slope: Floats, fitted: float) -> Floats:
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
    information = np.diag(counts.sum(axis=0) * fitted / counts.sum()) + BENDING.T @ BENDING
    return np.linalg.solve(np.linalg.cholesky(information), (shares[1] - shares[0]).T).astype(float)
