"""Estimates that carry their deviations, and intervals from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import stdtrit

from epicausal.arrays import Floats
from epicausal.fit.delta import linearised
from epicausal.fit.graph import DynamicGraph

LEVEL = 0.95
BAND_DRAWS = 2000


@dataclass(frozen=True)
class Uncertain:
    """`deviations` is (direction, *estimate.shape), as in `DynamicGraph`."""

    estimate: Floats
    deviations: Floats
    freedom: float
    jackknife: int

    def linear(self, function: Callable[[Floats], Floats]) -> Uncertain:
        """Apply a linear function that works on the last axes."""
        return replace(self, estimate=function(self.estimate), deviations=function(self.deviations))

    def __getitem__(self, index: Any) -> Uncertain:
        parts = index if isinstance(index, tuple) else (index,)
        return replace(self, estimate=self.estimate[parts], deviations=self.deviations[(slice(None), *parts)])

    def __sub__(self, other: Uncertain) -> Uncertain:
        return replace(self, estimate=self.estimate - other.estimate, deviations=self.deviations - other.deviations)

    @property
    def sign(self) -> int:
        """Of a single value: 1 or -1 where its interval excludes zero, and otherwise 0."""
        _, lower, upper = self.interval()
        return int(lower > 0) - int(upper < 0)

    @property
    def error(self) -> Floats:
        # The order of the sum follows the array's layout, which a worker's copy does not keep.
        deviations = np.ascontiguousarray(self.deviations)
        return np.sqrt(np.einsum("d...,d...->...", deviations, deviations))

    def quantile(self, probability: float | Floats = (1 + LEVEL) / 2) -> Floats:
        """Of the t distribution, with fewer degrees of freedom where few clusters make most of the variance."""
        squares = self.deviations**2
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = squares[: self.jackknife] / squares.sum(axis=0)
            freedom = np.fmin(3 / (shares**2).sum(axis=0), self.freedom)
        return stdtrit(freedom, probability)

    def interval(self) -> tuple[Floats, Floats, Floats]:
        """The estimate and its 95% limits."""
        reach = self.quantile() * self.error
        return self.estimate, self.estimate - reach, self.estimate + reach

    def band(self) -> tuple[Floats, Floats]:
        """Limits that hold a whole curve at once (sup-t). Missing points stay missing."""
        error = self.error
        known = error > 0
        sizes, axes = np.linalg.svd(self.deviations[:, known] / error[known], full_matrices=False)[1:]
        axes *= np.sign(axes[:, :1])
        draws = _t_draws(len(sizes), self.freedom) @ (sizes[:, None] * axes)
        critical = np.quantile(np.abs(draws, out=draws).max(axis=1, initial=0), LEVEL)
        reach = self.quantile() * error * max(critical / stdtrit(self.freedom, (1 + LEVEL) / 2), 1.0)
        return self.estimate - reach, self.estimate + reach


@lru_cache(maxsize=8)
def _t_draws(directions: int, freedom: float) -> Floats:
    """(draw, direction), from a multivariate t."""
    rng = np.random.default_rng(0)
    scale = np.sqrt(rng.chisquare(freedom, BAND_DRAWS) / freedom)
    return (rng.standard_normal((directions, BAND_DRAWS)) / scale).T


def through(graph: DynamicGraph, function: Callable[[Floats], Floats], rows: int = 1) -> Uncertain:
    """A smooth function of the graph's weights. The arguments are those of `linearised`."""
    return Uncertain(*linearised(graph, function, rows), graph.freedom, graph.jackknife)
