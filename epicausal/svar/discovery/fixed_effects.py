"""A panel's region and period effects, removed exactly even where rows are absent."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from epicausal.arrays import Floats, Mask
from epicausal.svar.discovery.blocks import period_blocks


class FixedEffects:
    """Columns come centred by period, and are zero where a row is not `present` (region, period)."""

    def __init__(self, present: Mask) -> None:
        self._present, self._absent = present, csr_array(~present.T, dtype=float)
        self._absent_by_region = self._absent.T
        self._by_region = np.maximum(present.sum(axis=1, keepdims=True), 1)
        self._by_period = np.maximum(present.sum(axis=0), 1)[:, None]
        self._wide = present.shape[0] > present.shape[1]

    def of_regions(self, sums: Floats) -> Floats:
        """The region effects of columns from their (region, column) `sums`, up to a constant."""
        if not self._wide:
            return cho_solve(self._factor, sums, check_finite=False)
        periods = cho_solve(self._factor, self._period_sums(sums / self._by_region), check_finite=False)
        return (sums + periods.sum(axis=0) - self._absent_by_region @ periods) / self._by_region

    def clear(self, columns: Floats) -> None:
        """Take the effects out of `columns` (region, period, column), in place."""
        regions = self.of_regions(columns.sum(axis=1))
        periods = self._period_sums(regions) / self._by_period
        regions = np.asfortranarray(regions)[:, None]
        for block in period_blocks(columns):
            rows = columns[:, block]
            rows -= regions
            rows += periods[block]
            rows *= self._present[:, block, None]

    def _period_sums(self, by_region: Floats) -> Floats:
        """Sum (region, column) over the regions that each period has."""
        return by_region.sum(axis=0) - self._absent @ by_region

    @cached_property
    def _factor(self) -> tuple[Floats, bool]:
        """The Cholesky factor for the dummies of regions or periods, whichever are fewer, cleared of the others."""
        present, counts = (self._present.T, self._by_region) if self._wide else (self._present, self._by_period)
        scaled = present / np.sqrt(counts.T)
        shared = scaled @ scaled.T
        # Each part of the panel that shares no row with the rest has a free constant, so one of its effects is pinned.
        diagonal = present.sum(axis=1, dtype=float)
        diagonal[np.unique(connected_components(shared > 0, directed=False)[1], return_index=True)[1]] += 1
        factor, lower = cho_factor(np.diag(diagonal) - shared)
        return factor, lower
