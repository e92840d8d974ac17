"""Control series: priors on their weights for one series, and covariates made of them for a panel."""

from dataclasses import replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.level.algebra import carried, centred, ratio
from epicausal.fit.level.one_series.noise import SHORTEST_HISTORY, step_size
from epicausal.fit.level.programme import Programme

# The sensitivity of these two is in docs/benchmarks-programmes.md.
# The prior standard deviation of each weight in `weight_priors`.
USUAL_WEIGHT = 0.5
# Controls are weighed by this power of how closely their yearly changes followed the outcome's.
LIKENESS_POWER = 4
# Where regions are compared, up to this many control series enter one by one. More are joined into their mean.
MOST_SEPARATE = 3


def weight_priors(programme: Programme, values: Floats, unit: float) -> list[tuple[Floats, Floats]]:
    """Priors on the controls' weights: on their common movement, on each, and on those most like the outcome.

    Each is (paths, makeup): paths with standard normal weights, and those paths as sums of the controls.
    A noisy control counts for less in all, so sparse ones do no harm. `unit` is the noise of the outcome's `values`.
    """
    if not len(programme.controls):
        return []
    seen = programme.seen[0]
    paths = centred(carried(programme.controls[:, 0]), seen)
    noise = step_size(paths, seen, programme.year, np.empty((0, len(seen))))
    noise = np.where(np.ptp(paths, axis=1) > 0, np.maximum(noise, 0.02 * paths[:, seen].std(axis=1)), 0)
    if programme.log:
        precision = ratio(1.0, np.hypot(noise, unit / 2) ** 2) * (noise > 0)
        common = ratio(precision, precision.sum()) / unit
    else:
        common = ratio(1.0, noise) / len(noise)
    makeups = [common[None], np.diag(ratio(1.0, noise)) / np.sqrt(np.count_nonzero(noise) or 1)]
    if programme.log and noise.any() and (before := programme.untreated[0]).sum() >= SHORTEST_HISTORY:
        apart = (paths - values)[:, before]
        lag = max(min(int(programme.year), before.sum() // 3), 1)
        misfit = np.where(noise > 0, (apart[:, lag:] - apart[:, :-lag]).var(axis=1) + 1e-6 * unit**2, np.inf)
        likeness = (misfit.min() / misfit) ** LIKENESS_POWER
        makeups.append(likeness[None] / likeness.sum() / unit)
    return [(USUAL_WEIGHT * makeup @ paths, USUAL_WEIGHT * makeup) for makeup in makeups]


def as_covariates(programme: Programme) -> Programme:
    """The programme with its controls among its covariates, for the designs that compare regions."""
    if not len(programme.controls):
        return programme
    paths = centred(carried(programme.on_model_scale(programme.controls)), programme.seen)
    if len(paths) > MOST_SEPARATE:
        noise = np.diff(paths).std(axis=(1, 2))
        paths = np.tensordot(ratio(1.0, noise**2 if programme.log else noise), paths, 1)[None]
    return replace(programme, covariates=np.concatenate([programme.covariates, paths]), controls=paths[:0])
