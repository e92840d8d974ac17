"""What every term of a study's equations is made against: its rows, its fixed effects and its scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from epicausal.arrays import Floats
from epicausal.model.design import Design
from epicausal.model.settings import Settings
from epicausal.model.study import Study
from epicausal.model.terms.parts import Shape, Term
from epicausal.model.terms.rows import Rows

# Priors' standard deviations: the usual changes by which one standard deviation of a series may move the variable.
FLAT, ADJUSTMENT = 100.0, 1.0
# The knots that the treatments' curves share, and those of any other curve.
KNOTS, MODEST_KNOTS = 24, 6
FEW_MEDIATORS = 4
FIRST_ROWS = 3  # serve only as history


@dataclass(frozen=True)
class Frame:
    study: Study
    design: Design
    settings: Settings

    @cached_property
    def rows(self) -> Rows:
        return Rows(len(self.study.times), self.study.stride)

    @property
    def first_row(self) -> int:
        return max(min(FIRST_ROWS, len(self.rows) // 4), 2) if self.design.learned else 2

    @property
    def knots(self) -> int:
        """Of a treatment's curve."""
        if not self.design.varying or self.settings.course == "constant":
            return 1
        curves = len(self.study.treatments) * (1 + (len(self.study.mediators) > FEW_MEDIATORS))
        return min(max(KNOTS // curves, MODEST_KNOTS - 2), len(self.rows) // (1 + self.settings.growth))

    @property
    def other_knots(self) -> int:
        """Of any other curve. The delay blurs those of growth."""
        return min(self.knots, MODEST_KNOTS * (2 - self.settings.growth))

    @property
    def long_run(self) -> bool:
        """Whether the data can tell how an effect changes with the time in force."""
        return self.design.uncertainty_from == "clusters" and self.settings.lags > 0

    def by_period(self, values: Floats) -> Floats:
        """From (region, row) to (region, period)."""
        return values if self.rows.stride == 1 else values[:, self.rows.of_period(np.arange(self.rows.periods))]

    def centred(self, series: Floats) -> Floats:
        return self.study.rounded(series - (series.mean(axis=0) if self.design.week_effects else series[:, :1]))

    def term(self, name: str, series: Floats, shape: Shape, prior: float, **more: Any) -> Term:
        """Its prior is still to be multiplied by the variable's usual change. A series with no variation gets none."""
        centred = self.centred(series)
        spread, size = (float(np.linalg.norm(each) / np.sqrt(each.size)) for each in (centred, series))
        whole = np.broadcast_to(centred, (len(series), self.rows.periods))
        varies = spread > size * np.finfo(series.dtype).eps ** 0.6
        return Term(name, whole, shape, prior / spread if varies else 0.0, **more)
