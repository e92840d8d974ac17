"""Factors by which a weight's variance exceeds that of least squares, which takes rows as independent and alike.

`residuals` are (period, region) and `regressors` (period, regressor, region). Both are zero where a row is absent.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epicausal.arrays import Floats, Ints
from epicausal.fit.svar.lagged import period_blocks

# Its sensitivity is in docs/benchmarks-discovery.md.
MOST_LEADS = 8
# The work of pairing regions grows with the square of their number, so no more than this many are paired.
MOST_PAIRED = 200
TINY = 1e-300


@dataclass(frozen=True)
class DesignEffects:
    """Each is (regressor,), and at least one."""

    heteroskedasticity: Floats  # the rows that carry the weight are the noisy ones
    dependence: Floats  # regions move together, as districts of one state do, or residuals are autocorrelated

    @classmethod
    def of(cls, residuals: Floats, regressors: Floats, rows: float) -> DesignEffects:
        sums = _Sums.of(residuals, regressors)
        usual = sums.residual_sizes.sum() * sums.sizes.sum(axis=1) / rows
        if residuals.shape[1] > 1:
            dependence = _panel_dependence(residuals, regressors, sums)
        else:
            dependence = [_bartlett(residuals, regressor) for regressor in regressors.swapaxes(0, 1)]
        return cls(np.maximum(sums.squares / (usual + TINY), 1.0), np.array(dependence))

    @property
    def total(self) -> Floats:
        return self.heteroskedasticity * self.dependence


def unit_root_effect(effect: Floats, cause: Floats) -> float:
    """The factor by which a moving weight's evidence is overstated between two (period, 1) near-random walks.

    Any smooth regressor fits a random walk about three times as well as it fits noise (Dickey and Fuller 1979).
    """
    return 1 + 2 * (_autocorrelation(effect, 1) * _autocorrelation(cause, 1)) ** 6


@dataclass(frozen=True)
class _Sums:
    """All that takes every row. A lead product is that of a regressor and the residual some periods on."""

    residual_sizes: Floats  # (region,) sums of squares
    sizes: Floats  # (regressor, region) likewise
    squares: Floats  # (regressor,) of the products of each regressor and the same row's residual
    leads: Floats  # (period, lead, regressor) lead products, summed over regions
    lead_squares: Floats  # (regressor,) their mean squares over periods, summed over regions and leads

    @classmethod
    def of(cls, residuals: Floats, regressors: Floats) -> _Sums:
        periods, count, regions = regressors.shape
        pairs = _pairs(periods if regions > 1 else 0)
        shares = np.vstack([np.eye(1, 1 + len(pairs)), np.append(0, 1 / pairs)])
        ahead, ahead_squared = (_ahead(residuals, len(pairs), power) for power in (1, 2))
        sizes, squares, leads = np.zeros((count, regions)), np.zeros((count, 2)), np.empty((periods, len(pairs), count))
        for block in period_blocks(regressors):
            leads[block] = ahead[block, 1:] @ regressors[block].mT
            squared = regressors[block] ** 2
            sizes += squared.sum(axis=0)
            squares += (squared @ (shares @ ahead_squared[block]).mT).sum(axis=0)
        return cls(ahead_squared[:, 0].sum(axis=0), sizes, squares[:, 0], leads, squares[:, 1])


def _panel_dependence(residuals: Floats, regressors: Floats, sums: _Sums) -> list[float]:
    """Cross-sectional dependence times serial dependence.

    If regions are independent, the variance of the lead products' sum over regions is the sum of their variances.
    If periods are, so is that of the sum over periods of any region's residuals times any region's regressor.
    """
    pairs = _pairs(len(residuals))[:, None]
    together = np.sum((sums.leads**2).sum(axis=0) / pairs - (sums.leads.sum(axis=0) / pairs) ** 2, axis=0)
    taken, scale = _sample(sums.residual_sizes)
    noise = residuals.take(taken, axis=1) * scale
    noise_squares, factors = np.vecdot(noise, noise), []
    for index, sizes in enumerate(sums.sizes):
        # Regions that share a policy tie in size. Their noise ranks them, so that their order plays no part.
        taken, scale = _sample(sizes * (1 + 1e-7 * sums.residual_sizes / (sums.residual_sizes.max() + TINY)))
        regressor = regressors[:, index, taken] * scale
        apart = sums.lead_squares[index] * _varying_share(residuals[:, taken], regressor)
        serial = np.sum((noise.T @ regressor) ** 2) / (noise_squares @ np.vecdot(regressor, regressor) + TINY)
        factors.append(max(together[index] / (apart + TINY), 1.0) * max(serial, 1.0))
    return factors


def _varying_share(residuals: Floats, regressor: Floats) -> float:
    """The share of the lead products' mean square that is variance about each region's own mean."""
    pairs = _pairs(len(residuals))
    sums, squares = (
        np.einsum("tkr,tr->kr", _ahead(residuals, len(pairs), power)[:, 1:], regressor**power) for power in (1, 2)
    )
    return float(1 - (sums**2).sum(axis=1) @ pairs**-2.0 / (squares.sum(axis=1) @ (1 / pairs) + TINY))


def _sample(sizes: Floats) -> tuple[Ints, Floats]:
    """At most `MOST_PAIRED` regions and their scales, to stand for all in sums of squares and products.

    It is a systematic sample with probability in proportion to `sizes`, so a few regions that outweigh the rest are
    always in it.
    """
    if len(sizes) <= MOST_PAIRED:
        return np.arange(len(sizes)), np.ones(len(sizes))
    ranked = np.argsort(sizes)
    summed = sizes[ranked].cumsum()
    taken = np.sort(ranked[np.searchsorted(summed, summed[-1] * (np.arange(MOST_PAIRED) + 0.5) / MOST_PAIRED)])
    return taken, 1 / np.sqrt(sizes[taken] + TINY)


def _pairs(periods: int) -> Ints:
    """(lead,): how many lead products each region has."""
    return periods - np.arange(1, min(periods // 2, MOST_LEADS + 1))


def _ahead(series: Floats, leads: int, power: int) -> Floats:
    """(period, 1 + lead, region): a `power` of `series` (period, region), then and later. Past the end it is zero."""
    padded = np.concatenate([series, np.zeros((leads, series.shape[1]))])
    if power > 1:
        padded **= power
    return sliding_window_view(padded, 1 + leads, axis=0).mT


def _bartlett(residuals: Floats, regressor: Floats) -> float:
    """Serial dependence in one series, by Bartlett's formula."""
    leads = range(1, min(len(residuals) // 4, MOST_LEADS) + 1)
    return max(1 + 2 * sum(_autocorrelation(residuals, k) * _autocorrelation(regressor, k) for k in leads), 1.0)


def _autocorrelation(series: Floats, lead: int) -> float:
    """Of one centred `series`."""
    return float(np.vdot(series[lead:], series[:-lead]) / (np.vdot(series, series) + TINY))
