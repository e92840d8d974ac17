"""What a level design is given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.level.algebra import carried
from epicausal.fit.level.counts import plain_log
from epicausal.fit.level.staggered.twoway import linked

# If this share of the regions start at one value of the treatment, that value is the untreated state.
COMMON_START = 0.9


@dataclass(frozen=True)
class Programme:
    """One equation's data. Arrays end in (region, period), are dated by the outcome, and hold NaN where missing."""

    outcome: Floats  # in its own unit; on the log scale, in cases
    dose: Floats  # the treatment, measured from its untreated value
    log: bool
    covariates: Floats  # (covariate, region, period)
    controls: Floats  # (control, region, period), in their own units
    offset: Floats  # the log of the population, up to a constant for each region; otherwise zero
    weights: Floats  # (region,)
    clusters: Ints | None = None  # (region,) numbered from 0, or None where they are yet to be found
    year: float = 0.0  # periods in a year, or zero where that is unknown
    phase_in: int = 0
    course: str = "auto"  # or whether the effect is taken to be constant, or varying
    thinning: bool = True  # whether the uncertainty includes the chance in the treated cells' own few cases

    @property
    def constant(self) -> bool:
        return self.course == "constant"

    def on_model_scale(self, series: Floats) -> Floats:
        """The outcome or the controls as they are modelled."""
        return plain_log(series) - self.offset if self.log else series

    @cached_property
    def seen(self) -> Mask:
        """The complete cells."""
        known = np.isfinite(self.outcome + self.dose + self.offset) & np.isfinite(self.covariates).all(axis=0)
        return known & (self.weights > 0)[:, None]

    @cached_property
    def treated(self) -> Mask:
        return self.seen & (self.dose != 0)

    @cached_property
    def untreated(self) -> Mask:
        return self.seen & (self.dose == 0)

    @cached_property
    def imputable(self) -> Mask:
        """The treated cells whose untreated outcome can be predicted from other regions."""
        return self.treated & linked(self.untreated)

    @property
    def spare(self) -> int:
        """How many untreated cells are left to measure the noise, after region and period effects and covariates."""
        known = self.untreated
        return int(known.sum() - known.any(axis=0).sum() - known.any(axis=1).sum()) + 1 - len(self.covariates)

    @cached_property
    def in_force(self) -> Mask:
        """Where the policy applies, with gaps carried over."""
        return carried(self.dose) != 0

    @cached_property
    def since(self) -> Floats:
        """Periods since the current spell began, from 0. Negative before the first spell, and otherwise missing."""
        on, period = self.in_force, np.arange(self.dose.shape[1])
        began = np.maximum.accumulate(np.where(on, 0, period + 1), axis=1)
        before = period - on.argmax(axis=1)[:, None]
        return np.where(on, period - began, np.where(before < 0, before, np.nan))


def dose_of(treatment: Floats) -> Floats:
    """The treatment less its untreated value: the one at which nearly all regions start, or else its lowest."""
    lowest, span = np.nanmin(treatment), np.nanmax(treatment) - np.nanmin(treatment)
    starts = carried(treatment)[np.isfinite(treatment).any(axis=1), 0]
    usual = np.median(starts)
    shared = np.mean(np.abs(starts - usual) <= 1e-7 * span) >= COMMON_START
    dose = treatment - (usual if shared else lowest)
    return np.where(np.abs(dose) <= 1e-7 * span, 0.0, dose)
