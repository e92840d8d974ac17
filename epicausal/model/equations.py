"""Which terms each variable's equation has. The constraints on B_t hold because no other term exists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from epicausal.arrays import Mask
from epicausal.errors import EpicausalError
from epicausal.model.series.changes import changes
from epicausal.model.series.counts import log_counts, rough_weights
from epicausal.model.series.grouped import mean_by, mean_over_regions
from epicausal.model.series.steps import shifted, zeroed
from epicausal.model.terms import other, policy
from epicausal.model.terms.delays import Growth
from epicausal.model.terms.frame import FEW_MEDIATORS, Frame
from epicausal.model.terms.parts import Equation, Peers, Term

SPARE_ROWS = 3


@dataclass(frozen=True)
class Equations(Frame):
    """Builds the equations of one study."""

    _targets: dict[str, Equation] = field(default_factory=dict)

    @cached_property
    def peers(self) -> Peers | None:
        study, clusters = self.study, self.study.clusters
        if not self.design.learned or clusters is None or clusters.max() + 1 == len(clusters):
            return None
        moves = [self.centred(np.diff(study.dose(name))) for name in study.treatments]
        shares = [np.vdot(mean_by(each, clusters)[clusters], each) / (np.vdot(each, each) or 1.0) for each in moves]
        return Peers(clusters, float(np.mean(shares)))

    def target(self, name: str) -> Equation:
        """The equation of `name` with no terms."""
        if name not in self._targets:
            study, rows = self.study, self.rows
            level = rows.mean(study.columns[name])
            sampling, silent = np.zeros(level.shape), np.zeros(level.shape, bool)
            if name in study.signals or (name == study.outcome and study.scale == "log"):
                counts = log_counts(level if rows.stride == 1 else (level * rows.stride).round(9))
                level, sampling, silent = counts.logs, counts.sampling, counts.silent
            change, usable = changes(level, self.design.week_effects)
            usable[:, : self.first_row] = False
            usable &= ~silent
            timing = self.settings.timing(study, name)
            reactive = isinstance(timing, Growth) and study.delay > 0
            change, sampling = study.rounded(change), study.rounded(sampling)
            self._targets[name] = Equation(
                name, level, change, usable, sampling, rows, timing, reactive, (), self.peers
            )
        return self._targets[name]

    def equation(
        self,
        name: str,
        parents: Sequence[str],
        expected: Sequence[Term] = (),
        measurements: Mapping[str, other.Measurement] = {},
    ) -> Equation:
        """`parents` are the mediators that act on `name` within a period, and `expected` the expected policy."""
        study, target = self.study, self.target(name)
        usable, growth = self._usable(target, parents), isinstance(target.timing, Growth)
        usual = self._usual_change(target)
        terms = [*self._effects, *expected]
        for treatment in study.treatments:
            terms += policy.spillover_terms(self, treatment, growth)
            terms += policy.lead_terms(self, treatment) if name == study.outcome else ()
        # Among many mediators, the links between them are constant, and those to the outcome are stiffer.
        many = len(study.mediators) > FEW_MEDIATORS
        knots = min(self.other_knots, 1 if name in study.mediators else 3) if many else self.other_knots
        for parent in parents:
            terms += other.mediator_terms(self, parent, measurements.get(parent), knots)
        for covariate in study.covariates:
            terms += other.covariate_terms(self, covariate, growth)
        if not self.settings.growth:
            terms += other.lag_terms(self, name, self.target(study.outcome).level)
        elif self.design.learned and growth:
            terms += other.depletion_terms(self, target, usual)
        elif self.design.learned and name in study.mediators:
            terms.append(other.caution_term(self, self.target(study.outcome)))
        return replace(target, usable=usable, terms=tuple(replace(term, prior=term.prior * usual) for term in terms))

    def prepare(self) -> None:
        """Work out ahead all that needs no fit."""
        study = self.study
        _ = self._effects, [self.target(name) for name in (*study.mediators, *study.signals, study.outcome)]

    @cached_property
    def _effects(self) -> list[Term]:
        return [term for name in self.study.treatments for term in policy.effect_terms(self, name)]

    def _usable(self, target: Equation, parents: Sequence[str]) -> Mask:
        study, usable = self.study, target.usable.copy()
        sources, lag = (
            (*study.treatments, *parents, *study.covariates),
            study.delay * (target.name not in study.mediators),
        )
        for source in sources:
            if np.isnan(study.columns[source]).any():
                usable &= np.isfinite(self.rows.mean(shifted(study.columns[source], -lag)))
        if usable.sum() - self.design.week_effects * usable.any(axis=0).sum() < len(sources) + SPARE_ROWS:
            raise EpicausalError(
                f"There are too few periods with complete data: {usable.sum()} rows have '{target.name}', every other "
                f"column and {self.first_row} periods before them. Add periods, or use fewer mediators or covariates."
            )
        return usable

    def _usual_change(self, target: Equation) -> float:
        common = mean_over_regions(target.change) if self.design.week_effects else np.nanmean(target.change)
        weights = rough_weights(target.sampling) * target.usable
        return float(np.vdot(zeroed(np.abs(target.change - common)), weights) / weights.sum()) or 1.0
