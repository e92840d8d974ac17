"""Evidence on direction from the noise's shape and variance."""

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.fit.svar.lagged import period_blocks
from epicausal.numerics.order import departures

STRETCHES = (2, 4, 8)
ROWS_PER_STRETCH = 12
# Penalties in deviance: on letting the noise differ from a steady Gaussian, and on each stretch's own variance.
# Gaussian noise passes the first by chance once in 400 (chi-square, 2 degrees). See docs/benchmarks-discovery.md.
ENTRY_PENALTY = 12.0
STRETCH_PENALTY = 3.0


def noise_gain(residuals: Floats, present: Mask) -> float:
    """The fall in deviance, net of its penalty, if `residuals` (period, region) need not be steady and Gaussian.

    A reversed edge spreads one change over more mechanisms, and mixes noises towards a Gaussian, so it gains less.
    """
    periods = len(present)
    counts, squares = np.count_nonzero(present, axis=1), np.vecdot(residuals, residuals)
    steady = squares.sum() / counts.sum() + 1e-300
    gain, variance = 0.0, np.full(periods, steady)
    for stretches in STRETCHES:
        if stretches <= min(periods, counts.sum() / ROWS_PER_STRETCH):
            stretch = np.arange(periods) * stretches // periods
            # One row of the steady variance keeps a stretch with no noise from gaining without bound.
            local = ((np.bincount(stretch, squares) + steady) / (np.bincount(stretch, counts) + 1))[stretch]
            net = counts @ np.log(steady / local) + counts.sum() - np.sum(squares / local)
            net -= ENTRY_PENALTY + STRETCH_PENALTY * (stretches - 1)
            if net > gain:
                gain, variance = float(net), local
    mean = residuals.sum(axis=1) @ variance**-0.5 / counts.sum()
    spread = np.sqrt(max(np.sum(squares / variance) / counts.sum() - mean**2, 0.0)) or 1.0
    shape, scale = np.zeros(2), (variance**-0.5 / spread)[:, None]
    for block in period_blocks(residuals):
        standard = (residuals[block] * scale[block] - mean / spread)[present[block]]
        shape += departures(standard.astype(np.float32)).sum(axis=1) / counts.sum()  # three times as fast as double
    return gain + max(counts.sum() * float(shape @ shape) - ENTRY_PENALTY, 0.0)
