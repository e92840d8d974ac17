"""Kernel windows of rows for the networks, and the choice of their bandwidth."""

import numpy as np
import torch
from torch import Tensor

from epicausal.arrays import Floats, Mask
from epicausal.fit.kernel import epanechnikov, even_targets
from epicausal.fit.svar.lagged import Lagged
from epicausal.fit.svar.networks import Networks, Rows
from epicausal.fit.tensors import as_array, usable_device

BANDWIDTHS = (0.1, 0.2, 0.3, 0.5, 0.9)
VALIDATION_TARGETS = 6
FOLDS = 4
# In half a window, and in a whole one.
FEWEST_ROWS, MOST_ROWS = 50, 600


class Trainer:
    """`causes` and `effects` are (period, column, region). Masks of edges are (1 + lags, cause, effect)."""

    def __init__(self, data: Lagged, causes: Floats, effects: Floats, required: Mask, seed: int, device: str) -> None:
        self.periods, self.required = data.periods, required
        self.rng, self.device = np.random.default_rng(seed), usable_device(device)
        period, causes, effects = np.nonzero(data.present)[0], causes.mT[data.present], effects.mT[data.present]
        # By period, then by value, so that the order of the regions plays no part.
        ranked = np.lexsort([(causes**2).sum(axis=1), period])
        self.period, self.causes, self.effects = period[ranked], causes[ranked], effects[ranked]

    def fit(self, edges: Mask, bandwidth: float, targets: Floats) -> tuple[Floats, Floats]:
        """Each edge's root mean square slope and the deviance that it explains, both (target, cause, effect)."""
        rows = self._rows(epanechnikov(self.periods, bandwidth, targets), np.ones(len(self.period), dtype=bool))
        networks = self._networks(len(targets), edges)
        networks.fit_acyclic(rows)
        return as_array(networks.slopes(rows)), as_array(networks.deviances(rows))

    def choose_bandwidth(self, edges: Mask) -> float:
        """Hold out one row in `FOLDS`, and weight its error by the narrowest kernel."""
        targets = even_targets(self.periods, 2 * VALIDATION_TARGETS + 1)[1::2]
        least = max(FEWEST_ROWS / len(self.period), 1 / self.periods)
        bandwidths = [each for each in BANDWIDTHS if each >= least] or [BANDWIDTHS[-1]]
        kernels = [epanechnikov(self.periods, each, targets) for each in bandwidths]
        held = np.arange(len(self.period)) % FOLDS == 0
        training = self._rows(np.vstack(kernels), ~held)
        testing = self._rows(np.tile(kernels[0], (len(bandwidths), 1)), held)
        networks = self._networks(len(training.weight), edges)
        networks.fit_freely(training)
        losses = as_array(networks.mean_squares(testing)).reshape(len(bandwidths), len(targets), -1).sum(axis=1)
        return bandwidths[int(np.log(losses + 1e-12).sum(axis=1).argmin())]

    def _tensor(self, array: Floats | Mask) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)

    def _networks(self, windows: int, edges: Mask) -> Networks:
        allowed, required = (self._tensor(mask.reshape(-1, mask.shape[2])) for mask in (edges, self.required))
        return Networks(windows, allowed, required, self.rng)

    def _rows(self, weight: Floats, among: Mask) -> Rows:
        """Those rows `among` all that have a `weight` (window, period), or `MOST_ROWS` of them drawn at random."""
        shuffled = np.argsort(self.rng.random(len(self.period)))
        period, usable = self.period[shuffled], among[shuffled]
        count = min(int(((weight > 0) @ np.bincount(period[usable], minlength=weight.shape[1])).max()), MOST_ROWS)
        orders = (np.argsort(~(usable & each[period]), stable=True) for each in weight > 0)
        drawn = shuffled.take([order[:count] for order in orders], axis=0)
        weight = np.take_along_axis(weight, self.period[drawn], axis=1) * among[drawn]
        shares = weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-30)
        return Rows(*map(self._tensor, (self.causes[drawn], self.effects[drawn], shares)))
