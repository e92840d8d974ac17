"""The noise of a typical region, for those whose own residuals cannot show theirs."""

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.level.algebra import centred, ratio, totals
from epicausal.fit.level.one_series.noise import VAGUE, Sample, drift, learn_sizes, seasons
from epicausal.fit.level.programme import Programme

# The sensitivity of these constants is in docs/benchmarks-programmes.md.
# The prior for how far regions' log variances differ: its variance, and how many regions it counts as.
USUAL_SPREAD, USUAL_WEIGHT = 0.6, 5.0
# This keeps a handful of regions from deciding how much steadier large ones are.
SLOPE_RIDGE = 10.0
# The noise model reads at most this many patterns of gaps.
MOST_PATTERNS = 12
# Regions drift apart more slowly than a series drifts, so the prior counts at least this many periods as its year.
FEWEST_IN_UNIT = 4.0


def bulk(programme: Programme, clusters: Ints) -> Floats:
    """(cluster,) the log of what makes each steadier: its untreated cases, or else its weight."""
    cases = ratio(np.where(programme.untreated, programme.outcome, 0).sum(axis=1), programme.untreated.sum(axis=1))
    return np.log(totals(cases + 0.5 if programme.log else programme.weights + 1e-300, clusters))


def scales(residuals: Floats, known: Mask, bulk: Floats) -> Floats:
    """Each row's standard deviation over its `known` periods, drawn toward what is typical of its `bulk`."""
    freedom = np.maximum(known.sum(axis=1) - 1, 0)
    own = ratio((centred(residuals, known) ** 2 * known).sum(axis=1), freedom)
    if not own.any():
        return np.ones(len(own))
    # Neighbouring periods are alike, so a series holds far fewer independent values than periods.
    worth = freedom / 2 * (own > 0)
    # Half a typical period keeps a few residuals that happen to agree from passing for no noise.
    logs = np.log(own + np.median(own[own > 0]) / (1 + 2 * freedom))
    # A row with no weight at all has a bulk far below any other.
    mean, bulk = worth @ logs / worth.sum(), centred(np.maximum(bulk, bulk[worth > 0].min() - 5), worth)
    slope = min(worth @ (bulk * logs) / (worth @ bulk**2 + SLOPE_RIDGE), 0)
    apart, doubt = logs - mean - slope * bulk, ratio(2.0, worth)
    seen = np.count_nonzero(worth)
    shown = max(np.mean((apart**2 - doubt)[worth > 0]), USUAL_SPREAD / 4)
    spread = (seen * shown + USUAL_WEIGHT * USUAL_SPREAD) / (seen + USUAL_WEIGHT)
    return np.exp((logs - apart * 2 / (2 + spread * worth)) / 2)


def contrasts(residuals: Floats, known: Mask, sizes: Floats) -> list[Sample]:
    """Independent series of unit scale: each row less the mean of those known for longer (Helmert's contrasts)."""
    # Ties are settled by the data, so that the order of the rows does not matter.
    marks = [
        np.round(each @ np.sqrt(np.arange(known.shape[1]) + 2), 6) for each in (residuals * known / sizes.max(), known)
    ]
    order = np.lexsort([*marks, np.round(sizes / sizes.max(), 6), -known.sum(axis=1)])
    weights = known[order] / sizes[order, None] ** 2
    values = centred(residuals, known)[order]
    total, earlier = weights.cumsum(axis=0)[:-1], (weights * values).cumsum(axis=0)[:-1]
    seen = known[order[1:]] & (total > 0)
    apart = ratio(values[1:] - ratio(earlier, total), np.sqrt(sizes[order[1:], None] ** 2 + ratio(1.0, total)))
    masks, kinds, number = np.unique(seen, axis=0, return_inverse=True, return_counts=True)
    largest = np.argsort(-number * (masks.sum(axis=1) - 1), kind="stable")[:MOST_PATTERNS]
    return [
        Sample(masks[kind], apart[kinds.ravel() == kind][:, masks[kind]]) for kind in largest if masks[kind].sum() > 1
    ]


def modelled(samples: list[Sample], periods: int, year: float, fitted: Floats | None = None) -> tuple[Floats, float]:
    """The (period, period) covariance that the noise model learns from `samples`, and its degrees of freedom.

    `fitted` holds (path, period) paths that a fit has already taken out of them.
    """
    steps = np.concatenate([np.zeros(0), *(np.diff(each.values).ravel() for each in samples)])
    unit = (float(np.sqrt(np.mean(steps**2) / 2)) if len(steps) else 1.0) or 1.0
    patterns = np.array(
        [*drift(periods, max(year, FEWEST_IN_UNIT) if year else 0), *(each / 10 for each in seasons(periods, year))]
    )
    scaled = [Sample(each.seen, centred(each.values, np.ones(each.values.shape)) / unit) for each in samples]
    free = np.ones((1, periods)) if fitted is None else np.vstack([np.ones(periods), fitted])
    sizes = learn_sizes(scaled, VAGUE**2 * free.T @ free + 1e-4 * np.eye(periods), patterns)
    covariance = np.tensordot(sizes, patterns, 1) + 1e-4 * np.eye(periods)
    series = sum(len(each.values) for each in samples)
    return unit**2 * covariance, float(max(min(len(steps), 3 * series + len(steps) / 10), 1))
