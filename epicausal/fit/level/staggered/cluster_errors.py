"""The uncertainty of an imputation: from each cluster's own residuals, or if it has few peers from a typical one's."""

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.fit.level.algebra import carried, centred, compressed, ratio, root, totals
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.staggered import borrowed
from epicausal.fit.level.staggered.first_stage import FirstStage
from epicausal.fit.level.staggered.influence import Influence
from epicausal.model.series.grouped import sum_by

# The sensitivity of these constants is in docs/benchmarks-programmes.md.
# A cell has few peers if its cluster holds more than this share of them: one in three does, and one in four does not.
FEW_PEERS = 0.26
# A cluster borrows its noise if over this share of its cells have few peers.
BORROWING = 0.2
# Noise is borrowed from other clusters' residuals if they have this many degrees of freedom, and otherwise modelled.
ENOUGH_TO_BORROW = 6


def cluster_errors(
    programme: Programme, stage: FirstStage, influence: Influence, clusters: Ints, mass: Floats
) -> tuple[Floats, float, str]:
    """The (direction, estimate) deviations, the overall effect's degrees of freedom, and where they come from."""
    weights, periods = stage.weights, len(mass)
    residuals, leverage = _residuals(programme, stage, clusters)
    importance = weights * ((mass > 0) + 1e-9)
    scarce, whole = (totals(each.sum(axis=1), clusters) for each in (importance * (leverage > FEW_PEERS), importance))
    borrows = scarce > BORROWING * whole
    deviations = sum_by(influence.of_regions(residuals), clusters)[~borrows]
    # Satterthwaite's degrees of freedom are the variance squared, over half of the variance of its estimate.
    shares = (deviations[:, :periods] @ mass) ** 2
    variance, errors_from = shares.sum(), "clusters"
    half = max((shares**2).sum() / 3, variance**2 / (len(shares) - 1) if len(shares) > 1 else 0, 1e-300)
    if borrows.any():
        paths, scale, freedom, source = _typical_noise(programme, stage, residuals, leverage, clusters)
        thinning = influence.of_treated(stage.thinning * borrows[clusters, None])
        part = float(thinning[:periods] @ mass**2)
        deviations = np.vstack([deviations, np.diag(np.sqrt(thinning))[thinning > 0]])
        for cluster in np.flatnonzero(borrows):
            moved = influence.of_paths(paths, scale, np.flatnonzero(clusters == cluster))
            part += float(((moved[:, :periods] @ mass) ** 2).sum())
            deviations = np.vstack([deviations, moved])
            deviations = compressed(deviations) if len(deviations) > 10 * deviations.shape[1] else deviations
        errors_from = source if part > variance else errors_from
        variance, half = variance + part, (np.sqrt(half) + part / np.sqrt(freedom)) ** 2
    return compressed(deviations), max(float(variance**2 / half), 1.0), errors_from


def _residuals(programme: Programme, stage: FirstStage, clusters: Ints) -> tuple[Floats, Floats]:
    """Each gap less the mean of its peers, enlarged for its own part in that mean; and its cluster's share of them.

    Peers are the cells of the same period that are untreated, or that have been treated for equally long.
    """
    gaps, weights, treated = stage.gaps, stage.weights, programme.imputable
    periods = gaps.shape[1]
    peers = np.where(treated, programme.since + 1, 0).astype(np.intp) * periods + np.arange(periods)
    dose = np.where(treated, programme.dose, 1.0)

    def among(values: Floats, groups: Ints) -> Floats:
        return totals(values, groups)[groups]

    def unexplained(groups: Ints) -> Floats:
        return gaps - dose * ratio(totals(weights * dose * gaps, groups), totals(weights * dose**2, groups))[groups]

    own = weights
    if clusters.max() + 1 < len(clusters):
        own = among(weights, np.unique(peers * len(clusters) + clusters[:, None], return_inverse=True)[1])
    leverage = ratio(own, among(weights, peers))
    residuals = unexplained(peers) / np.sqrt(np.maximum(1 - leverage, 0.01))
    if (alone := leverage > 0.99).any():
        residuals[alone] = unexplained(treated * periods + np.arange(periods))[alone]
    return residuals * (weights > 0), leverage


def _typical_noise(
    programme: Programme, stage: FirstStage, residuals: Floats, leverage: Floats, clusters: Ints
) -> tuple[Floats, Floats, float, str]:
    """A typical cluster's (path, period) deviations, each cell's scale, their degrees of freedom, and their source."""
    weights, total = stage.weights, sum_by(stage.weights, clusters)
    # A working response is as noisy as its weight is small.
    steady = np.sqrt(ratio(weights, programme.weights[:, None]))
    series, gaps = (ratio(sum_by(weights * steady * each, clusters), total) for each in (residuals, stage.gaps))
    known = sum_by(programme.untreated, clusters) > 0
    # A longer stretch strays further, so scales are measured where most clusters are still untreated.
    common = known.sum(axis=0) >= 0.75 * known.sum(axis=0).max()
    sizes = borrowed.scales(series, known & common, borrowed.bulk(programme, clusters))
    scale = ratio(sizes[clusters, None], steady)
    # A lender always has a peer, and is seen in most periods.
    worst = ratio(sum_by(weights * leverage, clusters), total).max(axis=1)
    lends = (worst < 0.51) & ((total > 0).sum(axis=1) >= 0.8 * (total > 0).any(axis=0).sum())
    if (freedom := float((1 - worst[lends]).sum())) >= ENOUGH_TO_BORROW:
        seen = total[lends] > 0
        paths = centred(carried(np.where(seen, series[lends], np.nan)), seen) / sizes[lends, None]
        return compressed(paths / np.sqrt(len(paths))), scale, freedom, "placebos"
    typical, freedom = borrowed.modelled(borrowed.contrasts(gaps, known, sizes), gaps.shape[1], programme.year)
    return root(typical), scale, freedom, "periods"
