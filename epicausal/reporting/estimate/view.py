"""All that is shown of an estimate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.effects.uncertain import Uncertain
from epicausal.fit.graph import DynamicGraph
from epicausal.model.design import changed
from epicausal.reporting.estimate.sentences import compares_regions
from epicausal.reporting.units import Units
from epicausal.summaries.estimate import Average, Summary


@dataclass(frozen=True)
class EstimateView:
    summary: Summary
    panel: xr.Dataset
    response: xr.Dataset
    projection: xr.Dataset
    averted: xr.Dataset
    graph: DynamicGraph
    tables: Mapping[str, pd.DataFrame]  # each check's table
    level: Mapping[str, xr.Dataset] = field(default_factory=dict)  # a level design's tables, as in `Estimate`
    differences: Mapping[str, xr.Dataset] = field(default_factory=dict)  # by region and by dose

    @property
    def units(self) -> Units:
        return Units.of(self.summary)

    @property
    def noun(self) -> str:
        """A before-after comparison finds changes, and never effects."""
        return "effect" if compares_regions(self.summary) else "change"

    @cached_property
    def has_curve(self) -> bool:
        """Whether the effect has a size in any period."""
        curve = self.curve
        return bool((curve["total"].notnull() & self.units.sized(curve["total_lower"], curve["total_upper"])).any())

    @property
    def has_total(self) -> bool:
        """Whether there is a counterfactual to show."""
        return self.summary.averted is not None and self.summary.averted.lower is not None

    @property
    def single_switch(self) -> bool:
        return self.summary.trend.verdict is None

    @cached_property
    def curve(self) -> xr.Dataset:
        """The response at the summary's horizon. After a single switch, `time` counts the periods since it."""
        curve = self.response.sel(horizon=self.summary.horizon, drop=True)
        if not self.single_switch:
            return curve
        switch = changed(self.panel[self.summary.treatment].values).argmax()
        since = self.panel.indexes["time"].get_indexer(curve.indexes["time"]) - switch
        return curve.assign_coords(time=since).isel(time=np.flatnonzero(since >= 0))

    @cached_property
    def links(self) -> xr.DataArray:
        """(third, cause, effect): the mean same-period weights early and late, and zero where they are not clear."""
        trend = self.summary.trend
        return xr.concat([self._links(trend.early), self._links(trend.late)], pd.Index(["early", "late"], name="third"))

    def _links(self, span: Average) -> xr.DataArray:
        graph = self.graph
        periods = pd.Index(graph.times).slice_indexer(span.start, span.end)
        weights = Uncertain(graph.weights, graph.deviations, graph.freedom, graph.jackknife)
        mean, lower, upper = weights[periods, 0, : len(graph.names)].linear(lambda each: each.mean(axis=-3)).interval()
        clear = np.where((lower > 0) | (upper < 0), mean, 0.0)
        return graph.B.isel(time=0, drop=True).copy(data=clear)

    def numbers(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table of effects with their unit, for a download."""
        return frame.assign(unit=f"{self.summary.scale} scale, for one unit of the policy")

    @property
    def clock(self) -> str:
        """What the curve's `time` is."""
        period = self.summary.period.capitalize()
        if self.single_switch:
            return f"{period}s since the switch"
        return period if self.level else f"{period} of the policy change"
