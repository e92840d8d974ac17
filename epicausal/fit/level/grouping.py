"""Which regions are not independent of each other."""

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.level.algebra import carried, centred, ratio
from epicausal.fit.level.programme import Programme
from epicausal.model.series.grouped import sum_by

# Regions that share a policy path are one cluster if their residuals agree by this many standard errors, which
# independent ones do about once in 700 panels.
MOVING_TOGETHER = 3.0


def clusters_of(programme: Programme, residuals: Floats, fitted: Mask) -> Ints:
    """The given clusters, or else those that the (region, period) `residuals` or their steps show."""
    if programme.clusters is not None:
        return programme.clusters
    paths, separate = shared_paths(programme.dose), np.arange(len(residuals))
    if paths.max() == separate[-1]:
        return separate
    views = (residuals, fitted), (np.diff(residuals), fitted[:, 1:] & fitted[:, :-1])
    return (
        paths
        if any(_agreement(values * known, known, paths) > MOVING_TOGETHER for values, known in views)
        else separate
    )


def _agreement(values: Floats, known: Mask, paths: Ints) -> float:
    """The sum of correlations between regions with the same path, in standard errors above what chance gives."""
    size = np.linalg.norm(values, axis=1, keepdims=True)
    values = ratio(values, np.hypot(size, size.mean() / 2))
    # Period effects tie residuals together, so each is measured from the mean of all regions.
    values = centred(values.T, known.T).T * known
    squares, members = sum_by(values**2, paths), sum_by(known, paths)
    pairs = (sum_by(values, paths) ** 2 - squares).sum()
    expected = -ratio((members - 1) * squares, np.maximum(members.sum(axis=0) - 1, 0)).sum()
    variance = 0.0
    for path in np.flatnonzero(np.bincount(paths) > 1):
        own = values[paths == path]
        gram = own.T @ own if len(own) > own.shape[1] else own @ own.T
        variance += 2 * ((gram**2).sum() - ((own**2).sum(axis=1) ** 2).sum())
    return float((pairs - expected) / np.sqrt(max(variance, 1e-9)))


def shared_paths(dose: Floats) -> Ints:
    """Number the distinct paths of the (region, period) `dose`."""
    whole = np.round(carried(dose) / np.nanmax(np.abs(dose)), 7) + 0.0
    return np.unique(np.ascontiguousarray(whole).view(f"V{whole[0].nbytes}").ravel(), return_inverse=True)[1]
