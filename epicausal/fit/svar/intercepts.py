"""What every regression absorbs: a panel's region and period effects, or one series' spline intercept.

`columns` are (period, column, region), `present` is (period, region), and a `basis` is (period, term).
"""

from functools import cached_property

import numpy as np
from scipy.linalg import orth

from epicausal.arrays import Floats, Mask
from epicausal.fit.splines import spline_basis
from epicausal.model.series.absorb import fixed_effects


class FixedEffects:
    """`explained` and `absorb` take columns that are centred."""

    def __init__(self, present: Mask) -> None:
        self._present, self._by_region = present, np.maximum(present.sum(axis=0), 1)
        self._is_balanced = bool(present.all())  # then centring has left no period effects
        self.count = int(present.any(axis=0).sum() + present.any(axis=1).sum() - 1)

    def centre(self, columns: Floats) -> Floats:
        """Take out each period's mean, in place."""
        columns -= columns.sum(axis=2, keepdims=True) / np.maximum(self._present.sum(axis=1), 1)[:, None, None]
        columns *= self._present[:, None]
        return columns

    def explained(self, columns: Floats, basis: Floats) -> Floats:
        """(column * term, column * term): what the effects take from the cross-products of `columns` times `basis`."""
        sums = (basis.T @ columns.swapaxes(0, 1)).reshape(-1, columns.shape[2])
        if self._is_balanced:  # a matrix times its own transpose takes half the work
            return sums @ sums.T / len(self._present)
        return sums @ self._effects(sums)[0].T

    def absorb(self, columns: Floats) -> Floats:
        """Take the effects out, in place."""
        regions, periods = self._effects(columns.sum(axis=0))
        columns -= regions
        if not self._is_balanced:
            columns -= periods.T[..., None]
            columns *= self._present[:, None]
        return columns

    def _effects(self, sums: Floats) -> tuple[Floats, Floats]:
        """The (column, region) and (column, period) effects, from (column, region) `sums`."""
        by_period = np.zeros((len(sums), len(self._present)))
        if self._is_balanced:
            return sums / self._by_region, by_period
        return fixed_effects(sums, by_period, self._weight, self._by_region.sum() + sums**2 @ (1 / self._by_region))

    @cached_property
    def _weight(self) -> Floats:
        return self._present.T.astype(float)


class SplineIntercept:
    """The same methods, for one series."""

    def __init__(self, present: Mask, terms: int) -> None:
        self._present, self.count = present, terms

    def centre(self, columns: Floats) -> Floats:
        """Take out a winsorised mean, in place.

        A weight that moves, times a cause's distance from its centre, is an intercept that moves. Winsorising keeps
        that small in the quiet periods of a series that surges.
        """
        seen = columns[self._present[:, 0]]
        columns -= np.clip(seen, *np.quantile(seen, [0.2, 0.8], axis=0)).mean(axis=0)
        columns *= self._present[:, None]
        return columns

    def explained(self, columns: Floats, basis: Floats) -> Floats:
        sums = np.stack([self._span.T * term @ columns[..., 0] for term in basis.T], axis=2)
        return np.tensordot(sums, sums, (0, 0)).reshape(sums[0].size, -1)

    def absorb(self, columns: Floats) -> Floats:
        columns[..., 0] -= self._span @ (self._span.T @ columns[..., 0])
        return columns

    @cached_property
    def _span(self) -> Floats:
        """(period, term), orthonormal."""
        return np.asarray(orth(spline_basis(len(self._present), self.count) * self._present, rcond=1e-7))
