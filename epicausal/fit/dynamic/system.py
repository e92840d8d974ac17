"""Fitting every equation of a study: the `basis` method."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from epicausal.arrays import Floats, Ints, Mask
from epicausal.errors import EpicausalError
from epicausal.fit.dynamic.stage import Stage
from epicausal.fit.equation.solve import Fit
from epicausal.model.clusters import effective_clusters, find_clusters, shared_paths
from epicausal.model.design import FEWEST_SERIES, SINGLE, Design, changed, choose_design, comparison_of, switches
from epicausal.model.equations import Equations
from epicausal.model.pool import pool
from epicausal.model.settings import Settings
from epicausal.model.study import Study
from epicausal.parallel import in_background

# More clusters than this are left out several at a time.
MOST_GROUPS = 48
# Neighbours share shocks, so a run holds at least this many clusters that lie together.
ADJACENT = 4
STEPS, SAMPLE_STEPS = 4, 2  # the fewest, after those of the first fits
FEWEST_ROWS, ROWS_BEFORE = 7, 4
# A filter in time is a (row, row) matrix, so its memory grows with their square. This is fifty years of weeks.
MOST_ROWS = 2600


@dataclass(frozen=True)
class System:
    study: Study
    design: Design
    settings: Settings
    fits: Mapping[str, Fit]  # the mediators', causes first, then the signals' and the outcome's
    unsettled: list[list[str]]  # pairs of mediators whose order the data do not settle
    position: Ints  # (region,) which of the fits' series holds it
    labels: Ints  # (series,) its run of the jackknife

    @property
    def outcome(self) -> Fit:
        return self.fits[self.study.outcome]

    @property
    def order(self) -> list[str]:
        return [name for name in self.fits if name in self.study.mediators]

    @cached_property
    def periods(self) -> slice:
        """The graph's: those of a change in the treatment whose first horizon can be fitted."""
        equation = self.outcome.equation
        first = equation.rows.starts[equation.usable.any(axis=0).argmax()] - self.study.delay
        latest = 2 if self.settings.growth else min(self.settings.lags, 2)
        return slice(int(np.clip(first, 0, latest * self.study.stride)), len(self.study.times) - self.study.delay)

    @cached_property
    def present(self) -> Mask:
        """(region, one of `periods`): where the first horizon is fitted."""
        equation, dated = self.outcome.equation, np.arange(len(self.study.times))[self.periods] + self.study.delay
        # A change of level also bears on the change after it, so the first rows count with the first that is fitted.
        # With lags they cannot: their part in it is not told apart from a lagged effect.
        rows = np.maximum(equation.rows.of_period(dated), 0 if self.settings.growth or self.settings.lags else 2)
        fitted = equation.usable[self.position][:, rows]
        return fitted & np.isfinite(self.study.observed[:, dated])


def fit_system(study: Study, settings: Settings) -> System:
    """Choose the design, and fit the mediators, the signals and the outcome."""
    _require_periods(study)
    design = _design(study, settings)
    _require_both_sides(study, design)
    if (study.traits or study.neighbours is not None) and not design.learned:
        raise EpicausalError(
            f"Modifiers and neighbours need at least {FEWEST_SERIES} regions, of which several set their policy apart "
            "from the rest. These data have too few. Leave the option out."
        )
    return _fit(study, design, settings, STEPS)


def _require_periods(study: Study) -> None:
    if len(study.times) // study.stride > MOST_ROWS:
        raise EpicausalError(
            f"There are {len(study.times):,} periods, and the dynamic model's limit is {MOST_ROWS * study.stride:,}. "
            "Keep fewer with --start and --end."
        )
    if len(study.times) // study.stride < FEWEST_ROWS:
        unit = "weeks of days" if study.stride > 1 else "periods"
        raise EpicausalError(f"There are too few periods: a model of growth needs {FEWEST_ROWS} {unit}. Add periods.")


def _require_both_sides(study: Study, design: Design) -> None:
    """A single change everywhere needs periods before and after it."""
    known = np.all([np.isfinite(values) for values in study.columns.values()], axis=0).any(axis=0)
    for name in study.treatments:
        if design.week_effects or switches(study.columns[name]) >= SINGLE:
            continue
        change, needed = changed(study.columns[name]).argmax(), ROWS_BEFORE * study.stride
        if (before := known[:change].sum()) < needed:
            raise EpicausalError(
                f"'{name}' is the same in all regions, so its effect rests on the periods before it changed. "
                f"There are too few periods before: {before}, where at least {needed} are needed. "
                "Add earlier periods, or regions with another policy."
            )
        if not known[change + study.delay :].any():
            raise EpicausalError(
                f"There are too few periods after '{name}' changed for any effect to show. "
                "Add later periods, or shorten the delay."
            )


def _design(study: Study, settings: Settings) -> Design:
    complete = np.all([np.isfinite(values) for values in study.columns.values()], axis=0)
    treatments = [study.columns[name] for name in study.treatments]
    paths, separate = shared_paths(treatments), np.arange(len(study.regions))

    def design_for(clusters: Ints) -> Design:
        places = np.median([effective_clusters(np.where(complete, each, np.nan), clusters) for each in treatments])
        return choose_design("cross-region", treatments, clusters, paths, float(places))

    def residuals() -> Floats:
        quick = _fit(
            replace(study.without([*study.mediators, *study.signals]), traits={}, neighbours=None),
            design_for(separate),
            replace(settings, course="constant"),
            0,
        )
        return quick.outcome.residuals[quick.position]

    if comparison_of(treatments[0]) == "before-after":
        return choose_design("before-after", treatments, 0 * separate, paths, 1.0)
    return design_for(find_clusters(paths, residuals) if study.clusters is None else study.clusters)


def _fit(study: Study, design: Design, settings: Settings, steps: int) -> System:
    """With no `steps`, it is a quick fit of constant effects."""
    pooled = pool(replace(study, clusters=design.clusters), design.series)
    clusters = pooled.clusters
    assert clusters is not None
    labels = _runs(pooled, clusters)
    order = pooled.ranking[np.argsort(labels[pooled.ranking], kind="stable")]
    whole = Stage(Equations(pooled.of(order), design, settings), labels[order])

    sample = whole.sample()
    # The whole panel's terms are made beside the sample's fit.
    rows_ahead = 0 if sample is whole else pooled.observed.size
    with in_background(whole.equations.prepare, rows_ahead) as prepared:
        fits = sample.first_fits()
        prepared()
    with in_background(partial(whole.expected, fits), rows_ahead) as expected:
        mediators, unsettled = sample.order(settings.order)
        if steps:
            fits = sample.fit(fits, mediators, sample.expected(fits), steps if sample is whole else SAMPLE_STEPS)
        if sample is not whole:
            fits = whole.refine(fits, mediators, expected())
    return System(study, design, settings, fits, unsettled, np.argsort(order)[design.series], whole.labels)


def _runs(study: Study, clusters: Ints) -> Ints:
    """Deal the clusters into runs by their outcome, so that neither names nor order matter, or by where they lie."""
    order = study.ranking
    if study.neighbours is not None:
        order = order[reverse_cuthill_mckee(study.neighbours[order][:, order])]
    place = np.argsort(np.argsort(np.unique(clusters[order], return_index=True)[1]))
    if study.neighbours is None:
        return (place % MOST_GROUPS)[clusters]
    runs = int(np.clip(len(place) // ADJACENT, min(len(place), 2 * ADJACENT), MOST_GROUPS))
    return (place * runs // len(place))[clusters]
