"""NTS-NOTEARS networks (Sun et al. 2023): one for each variable in each window, all trained at once."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from epicausal.arrays import Floats
from epicausal.fit.constraints import augmented_lagrangian, cyclicity
from epicausal.fit.tensors import as_array, cycle_cost

HIDDEN = 10
LASSO = 0.02
RIDGE = 0.002
FIRST_STEPS = 400
LATER_STEPS = 100
LEARNING_RATE = 0.05
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Rows:
    causes: Tensor  # (window, row, cause)
    effects: Tensor  # (window, row, variable)
    weight: Tensor  # (window, row), summing to one over rows


class Networks(nn.Module):
    """Each has one hidden layer of tanh units. `allowed` and `required` are (cause, effect)."""

    def __init__(self, windows: int, allowed: Tensor, required: Tensor, rng: np.random.Generator) -> None:
        super().__init__()
        self.allowed, self.penalised = allowed[..., None], 1 - required

        def parameter(spread: float, *shape: int) -> nn.Parameter:
            # Every window starts alike, so that neighbouring windows differ only by their data.
            return nn.Parameter(allowed.new_tensor(rng.normal(0, spread, (*shape, HIDDEN))).repeat(windows, 1, 1, 1))

        variables = allowed.shape[1]
        self.first = parameter(0.3, len(allowed), variables)
        self.first_bias = parameter(1.0, 1, variables)
        self.second = parameter(0.5, 1, variables)

    def inputs(self) -> Tensor:
        """First-layer weights: (window, cause, effect, hidden)."""
        return self.first * self.allowed

    def squares(self) -> Tensor:
        """Each edge's squared strength: (window, cause, effect)."""
        return (self.inputs() ** 2).sum(-1)

    def hidden(self, causes: Tensor) -> Tensor:
        inputs = self.inputs()
        return torch.tanh((causes @ inputs.flatten(2)).unflatten(2, inputs.shape[2:]) + self.first_bias)

    def errors(self, rows: Rows) -> Tensor:
        """(window, row, variable). The output's bias is the weighted mean error, which is its optimum."""
        errors = rows.effects - (self.hidden(rows.causes) * self.second).sum(-1)
        return errors - rows.weight[:, None] @ errors

    def mean_squares(self, rows: Rows) -> Tensor:
        """(window, variable)."""
        return (rows.weight[:, None] @ self.errors(rows) ** 2)[:, 0]

    def slopes(self, rows: Rows) -> Tensor:
        """Root mean square partial derivatives: (window, cause, effect)."""
        hidden = self.hidden(rows.causes)
        derivatives = torch.einsum("wreh,wceh->wrce", (1 - hidden**2) * self.second, self.inputs())
        return torch.einsum("wr,wrce->wce", rows.weight, derivatives**2).sqrt()

    @torch.no_grad()
    def deviances(self, rows: Rows) -> Tensor:
        """The rise in deviance when a cause is held at its mean: (window, cause, effect)."""
        means = rows.weight[:, None] @ rows.causes
        picks = torch.eye(rows.causes.shape[2], dtype=torch.bool, device=means.device)
        held = [self.mean_squares(replace(rows, causes=torch.where(pick, means, rows.causes))) for pick in picks]
        ratio = (torch.stack(held, dim=1) + 1e-6) / (self.mean_squares(rows)[:, None] + 1e-6)
        return ratio.log() / (rows.weight**2).sum(1).clamp(min=1e-6)[:, None, None]

    def descend(self, rows: Rows, steps: int, rho: Floats, alpha: Floats) -> None:
        """Take Adam steps on the penalised loss. The log of each mean square lets the noise variances differ."""
        optimiser = torch.optim.Adam(self.parameters(), LEARNING_RATE, betas=(0.9, 0.99))
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in range(steps):
            optimiser.zero_grad()
            squares = self.squares()
            loss = torch.log(self.mean_squares(rows) + 1e-4).sum() / 2
            loss += LASSO * (self.penalised * (squares + 1e-6).sqrt()).sum()
            loss += RIDGE * (squares.sum() + (self.second**2).sum()) / 2
            if rho.any():
                loss += cycle_cost(squares[:, : squares.shape[2]], rho, alpha)
            loss.backward()
            optimiser.step()
            schedule.step()

    def fit_freely(self, rows: Rows) -> None:
        """Train with no acyclicity constraint."""
        self.descend(rows, FIRST_STEPS, np.zeros(1), np.zeros(1))

    def fit_acyclic(self, rows: Rows) -> None:
        def minimise(rho: Floats, alpha: Floats) -> Floats:
            self.descend(rows, LATER_STEPS, rho, alpha)
            return cyclicity(as_array(self.squares())[:, : rows.effects.shape[2]])[0]

        self.fit_freely(rows)
        augmented_lagrangian(minimise, len(rows.weight), TOLERANCE, penalty=0.1)
