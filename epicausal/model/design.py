"""What the treatments' variation allows: what is compared, which periods speak, and where uncertainty comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.model.series.absorb import within
from epicausal.model.series.grouped import mean_by, mean_over_regions, sum_by
from epicausal.model.series.steps import filled

Comparison = Literal["cross-region", "before-after"]

# A common policy that covers its range this many times can be told from a smooth trend.
FREQUENT = 6.0
SINGLE = 1.5
# With fewer effective clusters than this, their spread cannot measure uncertainty.
FEW_PLACES = 4.0
FEWEST_SERIES = 12


@dataclass(frozen=True)
class Design:
    comparison: Comparison
    clusters: Ints  # (region,) numbered from 0
    series: Ints  # (region,) which fitted series it is pooled into
    uncertainty_from: Literal["clusters", "periods"]
    varying: bool  # whether an effect can be told to change over calendar time
    learned: bool  # whether there are series enough to learn freely how the past predicts the future

    @property
    def week_effects(self) -> bool:
        return self.comparison == "cross-region"

    def supported(self, treatment: Floats, periods: slice, present: Mask) -> Mask:
        """Those of the `periods` in which the data speak of the effect. `present` marks their fitted values."""
        if self.week_effects:
            apart = dissent(np.where(present, treatment[:, periods], np.nan), self.clusters)
            return apart >= np.clip(np.ceil(apart.max() / 5), 1, 3)
        return present.any(axis=0) & (changed(treatment)[periods] | (switches(treatment) >= FREQUENT))


def levels(treatment: Floats) -> Floats:
    """The treatment from 0 to 1, rounded so that values equal but for floating point are equal."""
    lowest, highest = np.nanmin(treatment), np.nanmax(treatment)
    return np.round((treatment - lowest) / ((highest - lowest) or 1.0), 7)


def comparison_of(treatment: Floats) -> Comparison:
    """Compare regions if the treatment differs between them in two periods, and not by a fixed amount."""
    scaled = levels(treatment)
    differs = np.fmax.reduce(scaled, axis=0) > np.fmin.reduce(scaled, axis=0)
    return "cross-region" if differs.sum() >= 2 and np.abs(within(scaled)).max() > 1e-5 else "before-after"


def common_path(treatment: Floats) -> Floats:
    """The mean treatment by period, with gaps carried over."""
    return filled(mean_over_regions(treatment)[None])[0]


def switches(treatment: Floats) -> float:
    """How many times the common path covers its own range."""
    return float(np.abs(np.diff(levels(common_path(treatment)))).sum())


def changed(treatment: Floats) -> Mask:
    """The periods in which the common path is over a quarter of its range from where it began."""
    path = levels(common_path(treatment))
    return np.abs(path - path[0]) > 0.25


def choose_design(
    comparison: Comparison, treatments: Sequence[Floats], clusters: Ints, paths: Ints, places: float
) -> Design:
    """`paths` numbers the distinct policy paths, and `places` counts the independent comparisons."""
    few = comparison == "before-after" or places < FEW_PLACES
    series = np.unique(clusters * (1 + paths.max()) + paths * (comparison == "cross-region"), return_inverse=True)[1]
    learned = not few and len(clusters) >= FEWEST_SERIES
    return Design(
        comparison=comparison,
        clusters=clusters,
        series=series if not learned and series.max() + 1 < len(series) else np.arange(len(series)),
        uncertainty_from="periods" if few else "clusters",
        varying=comparison == "cross-region" or min(map(switches, treatments)) >= FREQUENT,
        learned=learned,
    )


def dissent(treatment: Floats, clusters: Ints) -> Ints:
    """For each period, the number of clusters whose treatment is not at the most common level."""
    means, mixed = levels(treatment), np.zeros(treatment.shape[1], int)
    if clusters.max() + 1 < len(clusters):
        scaled, means = means, mean_by(means, clusters)
        mixed = np.count_nonzero(sum_by(np.abs(scaled - means[clusters]) > 1e-10, clusters), axis=0)
    ordered = np.sort(means.round(7).T.copy())
    starts = np.ones(ordered.shape, bool)
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    runs = np.flatnonzero(starts)
    longest = np.maximum.reduceat(np.diff(runs, append=starts.size), np.flatnonzero(runs % ordered.shape[1] == 0))
    return np.maximum(np.isfinite(ordered).sum(axis=1) - longest, mixed)
