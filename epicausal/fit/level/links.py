"""A regression whose coefficients change over time, for treatments that leave no untreated cells to compare with.

It serves doses that every region has, and policies that switch often.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.level.algebra import centred, ratio, root
from epicausal.fit.level.staggered import borrowed
from epicausal.fit.level.staggered.twoway import TwoWay
from epicausal.fit.penalised import FREE, fit_penalised
from epicausal.fit.splines import spline_basis
from epicausal.model.series.grouped import sum_by

# A ceiling: the penalty chooses how smooth a link is.
MOST_SPLINES = 14
# With fewer effective clusters than this, their own residuals say too little, and the noise is modelled.
# It is the `ENOUGH_TO_BORROW` of an imputation.
FEWEST_CLUSTERS = 6


@dataclass(frozen=True)
class Links:
    paths: Floats  # (period, term) the coefficients
    deviations: Floats  # (direction, period, term)
    freedom: float
    errors_from: str
    residuals: Floats  # (region, period), zero outside the fitted cells
    pulls: Floats  # (cluster,) how far each moves the first term's mean coefficient


@dataclass(frozen=True)
class Columns:
    """Each term's series times each of its splines, less the region and period effects. They are never stored."""

    series: Floats  # (term, region, period)
    sizes: Ints  # (term,) how many splines each has
    weights: Floats  # (region, period), zero outside the fitted cells

    @cached_property
    def twoway(self) -> TwoWay:
        return TwoWay.of(self.weights, np.empty((0, *self.weights.shape)))

    @cached_property
    def term(self) -> Ints:
        """(column,)"""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def splines(self) -> Floats:
        """(period, column)"""
        return np.hstack([spline_basis(self.weights.shape[1], int(size)) for size in self.sizes])

    def _sums(self, values: Floats) -> Floats:
        """(region, column): the raw columns times (region, period) `values`, summed over periods."""
        parts = [(each * values) @ self.splines[:, self.term == term] for term, each in enumerate(self.series)]
        return np.hstack(parts)

    @cached_property
    def _absorbed(self) -> tuple[Floats, Floats]:
        """The columns' cross-products, and their (period, column) period effects."""
        by_region = self._sums(self.weights)
        by_period = (self.series * self.weights).sum(axis=1).T[:, self.term] * self.splines
        by_period -= self.twoway.shares.T @ by_region
        effects = self.twoway.inverse @ by_period
        moved = self.series.transpose(2, 0, 1)
        products = (moved * self.weights.T[:, None]) @ moved.swapaxes(1, 2)
        raw = np.vstack(
            [
                self.splines[:, self.term == term].T @ (products[:, term, self.term] * self.splines)
                for term in range(len(self.sizes))
            ]
        )
        gram = raw - by_region.T @ ratio(by_region, self.weights.sum(axis=1, keepdims=True)) - by_period.T @ effects
        absorbed = np.diag(gram) <= 1e-10 * np.diag(raw)
        return (gram + gram.T) / 2 * np.outer(~absorbed, ~absorbed), effects

    @property
    def gram(self) -> Floats:
        return self._absorbed[0]

    def scores(self, values: Floats) -> Floats:
        """(region, column): what each region's `values` add to the normal equations."""
        weighted = centred(values, self.weights) * self.weights
        return (self._sums(weighted) - weighted @ self._absorbed[1]) * (np.diag(self.gram) > 0)

    def paths(self, coefficients: Floats) -> Floats:
        """From (..., column) to (..., period, term)."""
        return (coefficients[..., None, :] * self.splines) @ (self.term[:, None] == np.arange(len(self.sizes)))

    def residuals(self, target: Floats, paths: Floats) -> Floats:
        return self.twoway.solve(target - np.einsum("krt,tk->rt", self.series, paths))[0] * (self.weights > 0)


def columns_of(series: Floats, varying: Mask, weights: Floats) -> Columns:
    """`series` is (term, region, period), and `varying` marks the terms whose coefficients may change."""
    periods = weights.shape[1]
    size = int(
        np.clip(min(periods, max(periods // 2, 10), np.count_nonzero(weights) // (3 * len(series))), 2, MOST_SPLINES)
    )
    series = np.where(weights > 0, series, 0.0)
    return Columns(centred(series.swapaxes(1, 2), weights.T).swapaxes(1, 2), np.where(varying, size, 1), weights)


def estimate_links(columns: Columns, target: Floats, trending: Mask) -> tuple[Floats, Floats, Floats, float]:
    """The coefficients, the inverse of the penalised cross-products, the smoothing bias, and the freedom left.

    Terms marked `trending` have a straight trend that is never penalised.
    """
    within = columns.twoway.solve(target)[0]
    order = np.concatenate([np.arange(size) for size in columns.sizes])
    free = (order == 0) | ((order == 1) & trending[columns.term])
    blocks = np.where(free | (np.diag(columns.gram) == 0), FREE, 2 * columns.term + (order > 1))
    fitted = columns.weights > 0
    rows = int(fitted.sum() - fitted.any(axis=0).sum() - fitted.any(axis=1).sum()) + 1
    total = float((within**2 * columns.weights).sum())
    found = fit_penalised(columns.gram, columns.scores(target).sum(axis=0), total, rows, blocks)
    inverse = found.inverse * np.outer(*[np.diag(columns.gram) > 0] * 2)
    bias = found.variance * (inverse * found.penalty * (blocks != FREE)) @ inverse
    return found.coefficients, inverse, bias, found.freedom / max(rows, 1)


def fit_links(columns: Columns, target: Floats, trending: Mask, clusters: Ints, year: float) -> Links:
    """The first term is the treatment. Uncertainty comes from the clusters, or if they are few from a noise model."""
    coefficients, inverse, bias, left = estimate_links(columns, target, trending)
    paths = columns.paths(coefficients)
    residuals = columns.residuals(target, paths)
    dose = columns.twoway.solve(columns.series[0])[0]
    variation = np.bincount(clusters, (dose**2 * columns.weights).sum(axis=1))
    shares = ratio(variation, variation.sum())
    effective = 1 / max(float(shares @ shares), 1e-9)
    own = sum_by(columns.scores(residuals), clusters)
    if effective >= FEWEST_CLUSTERS:
        scores = own / (1 - np.minimum(shares, 0.5))[:, None]
        meat, freedom, errors_from = scores.T @ scores / left, effective - 1, "clusters"
    else:
        total = sum_by(columns.weights, clusters)
        series = ratio(sum_by(columns.weights * residuals, clusters), total)
        sizes = borrowed.scales(series, total > 0, np.log(total.max(axis=1) + 1e-300))
        main = np.linalg.svd(ratio(sum_by(columns.weights * dose, clusters), total), full_matrices=False)[2][0]
        fitted = main * columns.splines[:, columns.term == 0][:, :2].T
        typical, freedom = borrowed.modelled(borrowed.contrasts(series, total > 0, sizes), len(main), year, fitted)
        scores = np.vstack([sum_by(columns.scores(sizes[clusters, None] * each), clusters) for each in root(typical)])
        meat, errors_from = scores.T @ scores / left, "periods"
    pulls = own @ (inverse @ (columns.splines.mean(axis=0) * (columns.term == 0)))
    return Links(paths, columns.paths(root(inverse @ meat @ inverse + bias)), freedom, errors_from, residuals, pulls)
