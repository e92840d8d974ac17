"""Small quantile networks, trained on past epidemics by `training/train.py` and run here on plain arrays."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from epicausal.arrays import Floats
from epicausal.forecasting.members.inputs import OWN, SHARED, Inputs
from epicausal.forecasting.quantiles import SCORES, interpolation

WEIGHTS = Path(__file__).with_name("networks.npz")
NAMES = ("seasonal", "general")
REACH = 8  # weeks ahead
KNOTS = np.array([0.01, 0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975, 0.99])
_PLACES = np.arange(len(KNOTS)) - len(KNOTS) // 2
# From the median and the gaps between neighbouring knots, to the knots.
GAPS_TO_KNOTS = np.where(
    _PLACES[:, None] == 0, 1.0, np.sign(_PLACES) * (_PLACES[:, None] * _PLACES >= _PLACES[:, None] ** 2)
)
_TO_LEVELS = (GAPS_TO_KNOTS @ interpolation(ndtri(KNOTS), SCORES)).astype(np.float32)


@dataclass(frozen=True)
class Network:
    """Several fits, whose quantiles are averaged. A layer is (fits, 1 + inputs, outputs), with the bias first."""

    name: str
    layers: tuple[np.ndarray, ...]

    @property
    def dated(self) -> bool:
        """Whether it reads the calendar."""
        return bool(self.layers[0].shape[1] > 1 + OWN + SHARED)

    def forecast(self, given: Inputs, horizon: int) -> Floats:
        """Quantiles (horizon, regions, levels) in the data's units, for a horizon of up to REACH."""
        *inner, last = self.layers
        units = given.table[:, : inner[0].shape[1] - 1].astype(np.float32)
        for layer in inner:
            units = np.maximum(units @ layer[:, 1:] + layer[:, :1], 0)
        last = last[..., : horizon * len(KNOTS)]
        raw = (units @ last[:, 1:] + last[:, :1]).reshape(len(last), -1, horizon, len(KNOTS))
        gaps = np.abs(raw).mean(0)
        gaps[..., _PLACES == 0] = raw[..., _PLACES == 0].mean(0)
        change = gaps.swapaxes(0, 1) @ _TO_LEVELS
        return np.maximum(np.exp(given.level[:, None] + np.sort(change)) - given.offset[:, None], 0.0)


@cache
def networks(path: str = "") -> dict[str, Network]:
    """The networks in a file, or the shipped ones. `seasonal` knows respiratory seasons, and `general` no date."""
    with np.load(path or WEIGHTS) as stored:
        return {
            name: Network(name, tuple(stored[key].astype(np.float32) for key in sorted(stored) if key.startswith(name)))
            for name in NAMES
        }
