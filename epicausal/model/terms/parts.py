"""The parts of an equation."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.model.terms.delays import Timing
from epicausal.model.terms.drivers import Driver
from epicausal.model.terms.rows import Rows

# How a term enters. `delayed`: through the equation's timing. `level`: it shifts the level at once.
# `growth`: it adds to the next change. `forecast`: it predicts that change, beside the history and not within it.
Shape = Literal["delayed", "level", "growth", "forecast"]


@dataclass(frozen=True)
class Term:
    """A series, times a curve in calendar time, entering with a shape."""

    name: str
    series: Floats  # (region, period), with no gaps
    shape: Shape
    prior: float  # the standard deviation of its coefficient, or zero where the series does not vary
    knots: int = 1  # of its piecewise linear curve
    cause: str | Driver | None = None  # its place in the graph, or None for an adjustment
    dormant: bool = False  # whether it is left out of the fit, so that only a check looks at it
    expected: bool = False  # whether it is of the policy that the history foretold
    optional: bool = False  # whether it shrinks to nothing unless the data show it
    taps: tuple[float, ...] = ()  # its weight at each of the graph's lags, where it is not delayed
    # Series whose coefficients are shares of this term's. Terms of one equation have the same shares, in order.
    drivers: Mapping[Driver, Floats] = field(default_factory=dict)

    def bends(self, treatment: str) -> bool:
        """Whether it is part of that treatment's dose curve."""
        return isinstance(self.cause, Driver) and (self.cause.kind, self.cause.treatment) == ("dose", treatment)

    @property
    def active(self) -> bool:
        return self.prior > 0 and not self.dormant


@dataclass(frozen=True)
class Peers:
    """Regions that set policy together. Their joint history predicts beside each one's own."""

    clusters: Ints  # (region,)
    share: float  # of the treatments' changes that whole clusters make


@dataclass(frozen=True)
class Equation:
    """change of `name` = the terms + what its own past predicts + a week effect + an error."""

    name: str
    level: Floats  # (region, row) on the model's scale, NaN where missing
    change: Floats  # (region, row), NaN where a long gap hides it
    usable: Mask  # (region, row): where the error counts
    sampling: Floats  # (region, row): the Poisson variance of the level
    rows: Rows
    timing: Timing
    reactive: bool  # whether the terms may follow this variable within a row
    terms: tuple[Term, ...]
    peers: Peers | None = None

    @property
    def shares(self) -> int:
        return max(len(term.drivers) for term in self.terms)

    def term(self, name: str) -> Term:
        return next(term for term in self.terms if term.name == name)

    def constant(self) -> Equation:
        """The same with no change over calendar time."""
        return replace(self, terms=tuple(replace(term, knots=1) for term in self.terms))


@lru_cache(maxsize=64)
def hats(periods: int, knots: int) -> Floats:
    """(period, knot): the weights that join values at evenly spaced knots by straight lines."""
    position = np.linspace(0, knots - 1, periods)
    return np.maximum(1 - np.abs(position[:, None] - np.arange(knots)), 0)


@lru_cache(maxsize=64)
def hat_windows(periods: int, knots: int) -> tuple[Ints, Floats]:
    """Both (knot, width): runs of periods, all as long, outside which each hat is zero; and its weights in them."""
    weights = hats(periods, knots).T
    width = np.count_nonzero(weights, axis=1).max()
    windows = np.minimum((weights > 0).argmax(axis=1), periods - width)[:, None] + np.arange(width)
    return windows, np.take_along_axis(weights, windows, axis=1)
