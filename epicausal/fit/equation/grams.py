"""Weighted cross-products for each group of rows, with week effects taken out."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from epicausal.arrays import TINY, Floats, Ints
from epicausal.fit.equation.columns import Columns
from epicausal.parallel import in_background, worth_a_thread

# Columns are formed for about this many rows at a time, which the processor's cache holds.
# Each filter is read once for each chunk, so one has at least so many series.
CHUNK_ROWS, CHUNK_SERIES = 20_000, 48
ENOUGH_GROUPS = 32
SHORTEST_BLOCK = 4  # rows


@dataclass(frozen=True)
class Groups:
    """Runs of neighbouring series, each cut into the same blocks of rows."""

    edges: Ints  # (run + 1,)
    cuts: Ints  # (block + 1,)

    @classmethod
    def of(cls, labels: Ints, first_row: int, rows: int) -> Groups:
        """From each series' label, in order.

        Errors are uncorrelated over time, so where there are few labels, blocks of rows serve as further groups.
        """
        edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
        blocks = int(np.clip(round(ENOUGH_GROUPS / (len(edges) - 1)), 1, max((rows - first_row) // SHORTEST_BLOCK, 1)))
        return cls(edges, np.linspace(first_row, rows, blocks + 1).astype(int))

    def __len__(self) -> int:
        return (len(self.edges) - 1) * (len(self.cuts) - 1)


def group_grams(columns: list[Columns], errors: Floats, weights: Floats, groups: Groups, week_effects: bool) -> Floats:
    """(group, column + 1, column + 1), with the `errors` last. Rows before the first block must have no weight."""
    size, edges = sum(map(len, columns)) + 1, groups.edges
    # One block takes its series whole, which spares a copy.
    blocks = [slice(*pair) for pair in pairwise(groups.cuts)] if len(groups.cuts) > 2 else [slice(None)]
    add_up = partial(_add_up, columns, errors, np.sqrt(weights), edges, blocks)
    half = len(errors) // 2 * worth_a_thread(errors.size)
    with in_background(partial(add_up, 0, half), errors.size) as first_half:
        grams, sums = add_up(half, len(errors))
        if half:
            grams, sums = (own + other for own, other in zip((grams, sums), first_half(), strict=True))
    if week_effects:
        totals = np.add.reduceat(weights, edges[:-1])[:, None]
        means = sums.sum(axis=0) / np.maximum(totals.sum(axis=0), TINY)
        sums -= totals * (means / 2)
        for number, block in enumerate(blocks):
            shared = (sums[:, :, block].reshape(len(sums) * size, -1) @ means[:, block].T).reshape(-1, size, size)
            grams[:, number] -= shared
            grams[:, number] -= shared.swapaxes(1, 2)
    return grams.reshape(-1, size, size)


def _add_up(
    columns: list[Columns], errors: Floats, roots: Floats, edges: Ints, blocks: list[slice], start: int, stop: int
) -> tuple[Floats, Floats]:
    """Over some series: the (run, block, column, column) cross-products, and the (run, column, row) weighted sums."""
    ends, rows = [0, *accumulate(map(len, columns))], errors.shape[1]
    size, step = ends[-1] + 1, min(max(CHUNK_ROWS // rows, CHUNK_SERIES), len(errors))
    grams, sums = (
        np.zeros((len(edges) - 1, len(blocks), size, size)),
        np.zeros((len(edges) - 1, size, rows), roots.dtype),
    )
    space = np.empty(size * step * rows, roots.dtype)
    for first in range(start, stop, step):
        last = min(first + step, stop)
        chunk = space[: size * (last - first) * rows].reshape(size, -1, rows)
        for each, place in zip(columns, pairwise(ends), strict=True):
            each.fill(chunk[slice(*place)], slice(first, last))
        chunk[-1] = errors[first:last]
        chunk *= roots[first:last]
        runs = range(np.searchsorted(edges, first, "right") - 1, np.searchsorted(edges, last))
        bounds = edges[runs.start : runs.stop + 1].clip(first, last).tolist()
        for run, (low, high) in zip(runs, pairwise(bounds), strict=True):
            part = chunk[:, low - first : high - first]
            sums[run] += np.einsum("krt,rt->kt", part, roots[low:high])
            for gram, block in zip(grams[run], blocks, strict=True):
                flat = part[:, :, block].reshape(size, -1)
                gram += flat @ flat.T
    return grams, sums
