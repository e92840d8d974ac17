"""Which regions are not independent of each other, and how many independent comparisons remain."""

from collections.abc import Callable, Iterable

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.model.design import levels
from epicausal.model.series.absorb import within
from epicausal.model.series.grouped import sum_by
from epicausal.model.series.steps import filled, zeroed

# Regions with gaps are matched against this many of the most common policy paths.
CANDIDATE_PATHS = 256
# Missing real clusters gives false findings, and inventing them only widens intervals. So the evidence needed, in
# standard errors, is low; and lower where paths are widely shared, yet enough of them remain to compare.
MOVING_TOGETHER, MOVING_TOGETHER_IF_SHARED = 2.0, 0.5
ENOUGH_PATHS = 6


def find_clusters(groups: Ints, fit_residuals: Callable[[], Floats]) -> Ints:
    """Keep the `groups` that share a policy path if their (region, row) residuals move together, or else split them."""
    separate = np.arange(len(groups))
    if groups.max() == separate[-1]:
        return separate
    residuals = fit_residuals()
    spread = np.sqrt((residuals**2).sum(axis=1, keepdims=True))
    scores = np.divide(residuals, spread, out=np.zeros_like(residuals), where=spread > 0)
    squares = sum_by(scores**2, groups)
    pairs = (sum_by(scores, groups) ** 2 - squares).sum()
    # Week effects make every pair of residuals slightly negatively correlated.
    expected = -((np.bincount(groups) - 1) @ squares.sum(axis=1)) / (len(groups) - 1)
    variance = 2 * ((squares**2).sum() - (scores**4).sum())
    bar = MOVING_TOGETHER_IF_SHARED if ENOUGH_PATHS <= len(squares) <= len(groups) / 4 else MOVING_TOGETHER
    return groups if pairs - expected > bar * np.sqrt(max(variance, 0)) else separate


def effective_clusters(treatment: Floats, clusters: Ints) -> float:
    """The number of equal clusters that would hold the treatment's variation as evenly as these do."""
    return equal_shares(within(treatment), clusters)


def equal_shares(left: Floats, clusters: Ints) -> float:
    """As `effective_clusters`, from what is `left` of the treatment after region and week effects."""
    variation = np.bincount(clusters, np.einsum("rt,rt->r", left, left))
    return float(variation.sum() ** 2 / max((variation**2).sum(), 1e-300))


def shared_paths(treatments: Iterable[Floats]) -> Ints:
    """Number the distinct paths. One with gaps joins the most common path that it never contradicts."""
    scaled = [levels(treatment) for treatment in treatments]
    paths, whole = np.hstack(scaled), np.hstack([zeroed(filled(each)) for each in scaled])
    # As big-endian bytes, rows of non-negative numbers sort in the same order, and much faster.
    keys = whole.astype(">f8", order="C").view(f"V{whole[0].nbytes}").ravel()
    _, first, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    gappy = np.flatnonzero(np.isnan(paths).any(axis=1))
    common = np.argsort(-sizes, kind="stable")[:CANDIDATE_PATHS]
    seen, known, candidates = np.isfinite(paths[gappy]), zeroed(paths[gappy]), whole[first[common]].T
    agrees = (known**2).sum(axis=1)[:, None] - 2 * known @ candidates + seen @ candidates**2 < 1e-9
    groups[gappy] = np.where(agrees.any(axis=1), common[agrees.argmax(axis=1)], groups[gappy])
    return np.unique(groups, return_inverse=True)[1]
