"""Kernel-weighted local fits."""

import numpy as np

from epicausal.arrays import Floats, Ints

BANDWIDTHS = (0.1, 0.15, 0.2, 0.3, 0.5, 0.9, 2.0)
# No window is narrower than this many periods each side.
NARROWEST = 1.5
# Where a window holds no variation in a term, this share of its usual information keeps the anchor's value.
ANCHORING = 0.02


def epanechnikov(periods: int, bandwidth: float, targets: Floats | Ints | None = None) -> Floats:
    """Return (target period, period) weights. Each row sums to one, at the ends too.

    `bandwidth` is the window's half-width as a share of `periods`. `targets` are all the periods unless given.
    """
    position = np.arange(periods)
    centres = position if targets is None else targets
    weights = np.maximum(1 - ((position - centres[:, None]) / (periods * bandwidth)) ** 2, 0.0)
    return weights / weights.sum(axis=1, keepdims=True)


def even_targets(periods: int, most: int) -> Floats:
    """The centres of at most so many windows, from the first period to the last."""
    return np.linspace(0, periods - 1, min(periods, most))


def nearest_target(targets: Floats, periods: int) -> Ints:
    return np.searchsorted((targets[1:] + targets[:-1]) / 2, np.arange(periods))


class Windows:
    """A window on each period, in which every coefficient has a level and a slope.

    Fits take each period's X'X as `grams` (period, term, term) and its X'y as `cross` (period, term). The `anchor`
    (period, term) is a fit to all periods.
    """

    def __init__(self, kernel: Floats) -> None:
        offset = np.arange(len(kernel)) - np.arange(len(kernel))[:, None]
        self._moments = kernel, kernel * offset, kernel * offset**2

    @classmethod
    def leaving_out(cls, kernel: Floats) -> Windows:
        """Each without its own period."""
        return cls(kernel * (1 - np.eye(len(kernel))))

    def products(self, grams: Floats) -> Floats:
        """(period, 2 term, 2 term): each window's cross-products, with the levels before the slopes."""
        level, mixed, slope = (np.tensordot(moment, grams, 1) for moment in self._moments)
        return np.block([[level, mixed], [mixed, slope]])

    def fit(self, grams: Floats, cross: Floats, anchor: Floats) -> Floats:
        """(period, 2, term): levels and slopes."""
        usual = np.diag(grams.mean(axis=0))
        ridge = ANCHORING * (usual + (usual == 0))
        sums = np.hstack([self._moments[0] @ cross + anchor * ridge, self._moments[1] @ cross])
        solved = np.linalg.solve(self.products(grams) + np.diag(np.tile(ridge, 2)), sums[..., None])
        return solved.reshape(len(cross), 2, -1)

    def losses(self, grams: Floats, cross: Floats, anchor: Floats) -> Floats:
        """(period,): the sum of squared errors of the levels, less y'y."""
        levels = self.fit(grams, cross, anchor)[:, 0]
        return np.einsum("tj,tjk,tk->t", levels, grams, levels) - 2 * np.vecdot(levels, cross)


def local_departure(grams: Floats, scores: Floats, anchor: Floats) -> Floats:
    """(period, term): local-linear fits less the `anchor`, with the bandwidth chosen by leaving out one period.

    `grams` is (period, term, term), and `scores` holds each term times the residuals of the anchor.
    """
    cross = scores + np.einsum("tjk,tk->tj", grams, anchor)
    kernels = (epanechnikov(len(anchor), max(bandwidth, NARROWEST / len(anchor))) for bandwidth in BANDWIDTHS)
    kernel = min(kernels, key=lambda each: Windows.leaving_out(each).losses(grams, cross, anchor).sum())
    return Windows(kernel).fit(grams, cross, anchor)[:, 0] - anchor
