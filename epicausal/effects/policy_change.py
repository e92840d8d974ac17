"""A change in the treatments' paths, carried through a graph's weights in every region."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.propagate import propagate, reduced_form
from epicausal.model.series.counts import incidence
from epicausal.model.series.steps import shifted
from epicausal.model.study import Study

# Log changes stop here, far past any population, so that nothing overflows.
FARTHEST = 40.0


@dataclass(frozen=True)
class PolicyChange:
    pushes: Floats  # (period, 1 + driver, region): the change in the treatment, and in each driver
    gain: Floats  # (period, region): what the observed outcome adds to the burden
    dated: Ints  # (period,) the graph's nearest supported period

    @classmethod
    def to(
        cls, policies: Mapping[str, Floats], study: Study, graph: DynamicGraph, supported: Mask, periods: int
    ) -> PolicyChange:
        """To the (region, period) `policies`, over the first `periods`."""
        first, last = np.flatnonzero(supported)[[0, -1]]
        dated = np.clip(np.arange(periods) - np.searchsorted(study.times, graph.times[0]), first, last)
        gain = study.rounded(incidence(shifted(study.observed, study.delay), study.capacity))
        return cls(_pushes(study, graph, policies, periods), gain.T[:periods].copy(), dated)

    def of(self, regions: Ints) -> PolicyChange:
        """A few regions, in double precision."""
        return replace(self, pushes=self.pushes[..., regions].astype(float), gain=self.gain[:, regions])

    def effect(self, weights: Floats) -> Floats:
        """(..., period, region): the change in the outcome on the model's scale, under a graph's `weights`."""
        reduced = reduced_form(weights).astype(self.pushes.dtype)[..., self.dated, :, :, None]
        return propagate(reduced, self.pushes, self.gain, lambda change: ratio(change) - 1)


def ratio(change: Floats) -> Floats:
    """From a change in a log."""
    return np.exp(change.clip(-FARTHEST, FARTHEST))


def _pushes(study: Study, graph: DynamicGraph, policies: Mapping[str, Floats], periods: int) -> Floats:
    """(period, 1 + driver, region): the change in the treatment, and in each driver."""
    actual = {name: study.dose(name)[:, :periods] for name in policies}
    doses = {name: study.as_dose(name, path[:, :periods]) for name, path in policies.items()}
    rise = reduce(np.add, (doses[name] - actual[name] for name in policies)) / len(policies)
    pushes = np.empty((periods, 1 + len(graph.drivers), len(study.regions)), rise.dtype)
    pushes[:, 0] = rise.T
    for place, driver in enumerate(graph.drivers, start=1):
        change = study.driven(driver, doses[driver.treatment]) - study.driven(driver, actual[driver.treatment])
        pushes[:, place] = (change - rise if driver.kind == "departure" else change).T
    return pushes
