"""What a change of level adds up to: the outcome under another dose, and sums of the difference."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.effects.uncertain import Uncertain
from epicausal.fit.level.algebra import ratio, totals

# Log changes stop here, so that nothing overflows.
FARTHEST = 40.0
# On a grid this fine, a running total errs by under one in 10,000 if the doses span a factor of 100 in the outcome.
MOST_CHANGES = 200


@dataclass(frozen=True)
class Impact:
    """The outcome under another dose less the observed one. Each result holds the estimate, then its 95% limits."""

    effect: Uncertain  # (period,) for one unit of the dose
    change: Floats  # (region, period) the other dose less the observed one
    observed: Floats  # (region, period)
    sizes: Floats  # what a ratio multiplies, or on the linear scale one; zero where the outcome is missing
    log: bool

    def cells(self) -> Floats:
        """(3, region, period), missing where the outcome is."""
        return np.where(np.isnan(self.observed), np.nan, self._limits(self.effect.error, lambda each: each))

    def by_period(self) -> Floats:
        return self._limits(self.effect.error, lambda each: each.sum(axis=0))

    def by_region(self) -> Floats:
        return self._limits(self._moves(self._slopes()), lambda each: each.sum(axis=1))

    def total(self) -> Floats:
        return self._limits(self._moves(self._slopes().sum(axis=0)), np.sum)

    def running(self) -> Floats:
        """(3, period) the total so far."""
        so_far = np.tri(self.change.shape[1])
        change, sizes = self._by_change()
        moves = self.effect.quantile() * self._moves(so_far * self._slopes().sum(axis=0))
        sums = [
            [
                self._extra(each[:end], change, sizes[:, :end]).sum()
                for each in self.effect.estimate + np.outer((0, -1, 1), move)
            ]
            for end, move in enumerate(moves, 1)
        ]
        return np.array(sums).T

    def _by_change(self) -> tuple[Floats, Floats]:
        """A few changes of dose, as (change, 1), and the (change, period) sizes that stand for all the cells.

        Of too many changes, each is shared between its neighbours on a grid, which keeps their mean.
        """
        grid, periods = np.unique(self.change), self.change.shape[1]
        grid = grid if len(grid) <= MOST_CHANGES else np.linspace(grid[0], grid[-1], MOST_CHANGES)
        share, below = np.modf(np.interp(self.change, grid, np.arange(len(grid))))
        cells, size = below.astype(np.intp) * periods + np.arange(periods), (len(grid) + 1) * periods
        sizes = totals(self.sizes * (1 - share), cells, size) + totals(self.sizes * share, cells + periods, size)
        return grid[:, None], sizes.reshape(-1, periods)[:-1]

    def _extra(self, effect: Floats, change: Floats, sizes: Floats) -> Floats:
        return sizes * (np.expm1(np.clip(effect * change, -FARTHEST, FARTHEST)) if self.log else effect * change)

    def _difference(self, effect: Floats) -> Floats:
        return self._extra(effect, self.change, self.sizes)

    def _slopes(self) -> Floats:
        """How each cell's difference changes with its period's effect."""
        return self.change * (self.sizes + self.log * self._difference(self.effect.estimate))

    def _moves(self, slopes: Floats) -> Floats:
        """The change in the effect, of one standard error, that raises most the sum with these (..., period) slopes."""
        pull = slopes @ self.effect.deviations.T
        return ratio(pull, np.linalg.norm(pull, axis=-1, keepdims=True)) @ self.effect.deviations

    def _limits(self, move: Floats, summed: Callable[[Floats], Floats]) -> Floats:
        reach = self.effect.quantile() * move
        middle, *ends = (summed(self._difference(self.effect.estimate + way * reach)) for way in (0, -1, 1))
        return np.array([middle, np.min([middle, *ends], axis=0), np.max([middle, *ends], axis=0)])
