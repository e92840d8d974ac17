"""All that an estimate consists of."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import xarray as xr

from epicausal.effects.checks.record import Check
from epicausal.effects.uncertain import Uncertain
from epicausal.estimation.options import Options
from epicausal.fit.graph import DynamicGraph
from epicausal.summaries.estimate import Figures


@dataclass(frozen=True, repr=False, eq=False)
class EstimateData:
    """One treatment's estimate. `results.Estimate` adds the user's methods."""

    panel: xr.Dataset
    options: Options
    graph: DynamicGraph
    response: xr.Dataset  # over (time, horizon)
    projection: xr.Dataset  # over the periods after the last supported one
    averted: xr.Dataset  # the counterfactual with the treatment at its lowest value
    figures: Figures  # the summary, less the checks and the sentences
    depletion: float | None  # the strongest that the data allow but do not show, where the graph does not say
    checks: list[Check]
    level: dict[str, xr.Dataset] = field(default_factory=dict)  # a level design's own tables
    differences: dict[str, xr.Dataset] = field(default_factory=dict)  # the dynamic model's, by region and by dose

    def with_figures(self, **changes: Any) -> Self:
        """A copy with other values for some of the `figures`."""
        return replace(self, figures=self.figures.replace(**changes))


@dataclass(frozen=True)
class JointEstimate:
    """The estimates of one fit. With several treatments, the combined one is last, and all lack their totals."""

    estimates: dict[str, EstimateData]
    refused: dict[str, str] = field(default_factory=dict)  # why a treatment has no estimate
    averages: dict[str, Uncertain] = field(default_factory=dict)  # with the uncertainty that they share
