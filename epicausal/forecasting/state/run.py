"""A Monitor with the record of its pass over a panel's rows."""

from dataclasses import dataclass, field

from epicausal.arrays import Floats
from epicausal.forecasting.shifts import COMPLETE, Completeness, Flag
from epicausal.forecasting.state.monitor import Monitor


@dataclass
class Run:
    """`regimes` has each row's regime, from 1. A new regime claims the rows that showed it, so labels can change."""

    monitor: Monitor
    flags: list[Flag] = field(default_factory=list)
    regimes: list[int] = field(default_factory=list)

    def update(self, values: Floats, completeness: Completeness = COMPLETE, coming: int = 0) -> None:
        """As `Monitor.update`."""
        forecaster = self.monitor.forecaster
        self.flags += self.monitor.update(values, completeness, coming)
        model = self.monitor.forecaster.modeplait
        if self.monitor.forecaster is not forecaster:  # the scale changed, and the regimes start again
            self.regimes = [1] * len(self.regimes)
        self.regimes.append(model.current + 1)
        if model.tenure == 0:
            self.regimes[-model.handed :] = [model.current + 1] * model.handed
