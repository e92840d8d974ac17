"""Evidence on direction from the noise's shape and variance."""

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.discovery.blocks import period_blocks
from epicausal.numerics.order import departures

STRETCHES = (2, 4, 8)
ROWS_PER_STRETCH = 12
# Prices in deviance: of letting the noise differ from a steady Gaussian, and of each stretch's own variance.
ENTRY_PRICE = 12.0
STRETCH_PRICE = 3.0


def noise_gain(residuals: Floats, present: Mask) -> float:
    """The fall in deviance, net of its price, from letting `residuals` (region, period) be other than steady Gaussian.

    A reversed edge spreads one change over more mechanisms, and mixes noises towards a Gaussian, so it gains less.
    """
    periods = present.shape[1]
    counts, squares = present.sum(axis=0), np.vecdot(residuals.T, residuals.T)
    steady = squares.sum() / counts.sum() + 1e-300
    gain, variance = 0.0, np.full(periods, steady)
    for stretches in STRETCHES:
        if stretches <= min(periods, counts.sum() / ROWS_PER_STRETCH):
            stretch = np.arange(periods) * stretches // periods
            # One row of the steady variance keeps a stretch with no noise from gaining without bound.
            local = ((np.bincount(stretch, squares) + steady) / (np.bincount(stretch, counts) + 1))[stretch]
            net = counts @ np.log(steady / local) + counts.sum() - np.sum(squares / local)
            net -= ENTRY_PRICE + STRETCH_PRICE * (stretches - 1)
            if net > gain:
                gain, variance = float(net), local
    mean = residuals.sum(axis=0) @ variance**-0.5 / counts.sum()
    spread = np.sqrt(max(np.sum(squares / variance) / counts.sum() - mean**2, 0.0)) or 1.0
    shape = np.zeros(2)
    for block in period_blocks(residuals):
        even = (residuals[:, block] / np.sqrt(variance[block])).T[present[:, block].T]
        shape += departures((even - mean) / spread).sum(axis=1) / counts.sum()
    return gain + max(counts.sum() * float(shape @ shape) - ENTRY_PRICE, 0.0)
