"""What the noise itself shows: evidence on direction, and how much less it tells than so many independent rows."""

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.svar.order import departures, standardised

STRETCHES = (2, 4, 8)
ROWS_PER_STRETCH = 12
# Prices in deviance: of letting the noise differ from a steady Gaussian, and of each stretch's own variance.
ENTRY_PRICE = 12.0
STRETCH_PRICE = 3.0
MOST_OFFSETS = 8


def noise_gain(residuals: Floats, present: Mask) -> float:
    """The fall in deviance, net of its price, from letting `residuals` (region, period) be other than steady Gaussian.

    A reversed edge spreads one change over more mechanisms, and mixes noises towards a Gaussian, so it gains less.
    """
    periods = present.shape[1]
    counts, squares = present.sum(axis=0), (residuals**2).sum(axis=0)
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
    shape = departures(standardised((residuals / np.sqrt(variance))[present])).mean(axis=1)
    return gain + max(counts.sum() * float(shape @ shape) - ENTRY_PRICE, 0.0)


def unevenness(residuals: Floats, regressor: Floats, present: Mask) -> float:
    """The factor by which a weight's variance grows because the rows that carry it are the noisy ones."""
    usual = np.sum(residuals**2) * np.sum(regressor**2) / present.sum()
    return max(float(np.sum((residuals * regressor) ** 2) / (usual + 1e-300)), 1.0)


def crowding(residuals: Floats, regressor: Floats) -> float:
    """The factor by which it grows because regions move together, as districts of one state do.

    Each period's `residuals` (region, period) are paired with the `regressor` of an earlier period. If regions are
    independent, the variance of the products' sum over regions is the sum of their variances.
    """
    together, apart = 0.0, 1e-300
    for offset in range(1, min(residuals.shape[1] // 2, MOST_OFFSETS + 1) if len(residuals) > 1 else 0):
        products = residuals[:, offset:] * regressor[:, :-offset]
        together += products.sum(axis=0).var()
        apart += products.var(axis=1).sum()
    return max(float(together / apart), 1.0)


def lingering(residuals: Floats, regressor: Floats) -> float:
    """The factor by which it grows because both persist, as they do when there are too few lags.

    In a panel, each region's residuals are paired with every region's regressor. One series takes Bartlett's formula.
    """
    regions, periods = residuals.shape
    if regions > 1:
        if regions < periods:
            paired = np.sum((residuals @ regressor.T) ** 2)
        else:
            paired = np.sum((residuals.T @ residuals) * (regressor.T @ regressor))
        return max(float(paired / ((residuals**2).sum(axis=0) @ (regressor**2).sum(axis=0) + 1e-300)), 1.0)
    offsets = range(1, min(periods // 4, MOST_OFFSETS) + 1)
    return max(1 + 2 * sum(autocorrelation(residuals, k) * autocorrelation(regressor, k) for k in offsets), 1.0)


def wandering(effect: Floats, cause: Floats) -> float:
    """The factor by which a moving weight's evidence is overstated between two (1, period) near-random walks.

    Any smooth regressor fits a random walk about three times as well as it fits noise (Dickey and Fuller 1979).
    """
    return 1 + 2 * (autocorrelation(effect, 1) * autocorrelation(cause, 1)) ** 6


def autocorrelation(series: Floats, offset: int) -> float:
    """Of centred (region, period) `series`."""
    return float(np.einsum("rt,rt", series[:, offset:], series[:, :-offset]) / (np.vdot(series, series) + 1e-300))
