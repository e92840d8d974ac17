"""All that is shown of an estimate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.reporting.estimate.sentences import compares_regions
from epicausal.reporting.units import Units
from epicausal.summaries.estimate import Summary


@dataclass(frozen=True)
class EstimateView:
    summary: Summary
    panel: xr.Dataset
    response: xr.Dataset
    projection: xr.Dataset
    averted: xr.Dataset
    links: xr.DataArray  # (third, cause, effect): mean same-period weights early and late, zero where not clear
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

    @property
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

    @property
    def curve(self) -> xr.Dataset:
        """The response at the summary's horizon. After a single switch, `time` counts the periods since it."""
        curve = self.response.sel(horizon=self.summary.horizon, drop=True)
        if not self.single_switch:
            return curve
        from epicausal.model.design import changed

        switch = changed(self.panel[self.summary.treatment].values).argmax()
        since = self.panel.indexes["time"].get_indexer(curve.indexes["time"]) - switch
        return curve.assign_coords(time=since).isel(time=np.flatnonzero(since >= 0))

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
