"""From a user's data to what a forecast rests on: the outcome, its releases and its indicators."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.forecasting.late_reports.releases import Triangle
from epicausal.forecasting.prediction import Evidence, complete
from epicausal.forecasting.series import Series
from epicausal.panel.log import source_notes
from epicausal.panel.request import names_of
from epicausal.pipelines.data import Data, open_panel, open_releases


@dataclass(frozen=True)
class Reading:
    """The newest `panel`, and the panel of each release if there are several."""

    panel: xr.Dataset
    panels: Mapping[pd.Timestamp, xr.Dataset]
    releases: Mapping[pd.Timestamp, Series]  # of the outcome
    outcome: str
    indicators: tuple[str, ...]
    week_date: str | None

    def evidence(
        self, incomplete: int | None, day: pd.Timestamp | None = None, regions: np.ndarray | None = None
    ) -> Evidence:
        """What is known now, or what was known on a `day` of release, of the given `regions`."""
        panel = self.panel if day is None else self.panels[day].reindex(region=regions)
        series = Series.of(panel, self.outcome, self.week_date)
        releases = {when: each for when, each in self.releases.items() if day is None or when <= day}
        present = [name for name in self.indicators if day is None or panel[name].notnull().any()]
        indicators = tuple(Series.of(panel, name) for name in present)
        return Evidence(series, Triangle.of(series, releases), indicators, incomplete)


def read_outcome(data: Data, outcome: str, indicators: str | Iterable[str] = (), **reading: Any) -> Reading:
    names = tuple(dict.fromkeys(names_of(indicators)))
    if outcome in names:
        raise EpicausalError(f"'{outcome}' is the outcome, so it cannot be its own --indicator. Name another column.")
    options = {"counts": [outcome, *names], **reading}
    panel = open_panel(data, **options)
    panels = _with_values(open_releases(data, **options), outcome)
    if names and isinstance(data, list | tuple) and (alone := _wider(data[0], panel, outcome, reading)) is not None:
        own = _with_values(open_releases(data[0], counts=[outcome], **reading), outcome)
        panels = {day: _beside(each, panels.get(day), names) for day, each in own.items()}
        log = [note for note in source_notes(panel) if "matched no other source" not in note]
        panel = _beside(alone, panel, names).assign_attrs(panel.attrs, notes=json.dumps(log))
    releases = {day: Series.of(each, outcome) for day, each in panels.items()}
    return Reading(panel, panels, releases, outcome, names, reading.get("week_date"))


def _wider(first: Data, joined: xr.Dataset, outcome: str, reading: Mapping[str, Any]) -> xr.Dataset | None:
    """The `first` source alone, if it has the outcome for regions that the join lost for want of an indicator."""
    if not any("matched no other source" in note for note in source_notes(joined)):
        return None
    try:
        alone = open_panel(first, counts=[outcome], **reading)
    except EpicausalError:
        return None
    same_grid = alone.attrs["period"] == joined.attrs["period"] and np.isin(alone["time"], joined["time"]).all()
    return alone if same_grid and {*alone["region"].values} > {*joined["region"].values} else None


def _beside(alone: xr.Dataset, joined: xr.Dataset | None, names: tuple[str, ...]) -> xr.Dataset:
    """`alone` with the indicators, which are missing where `joined` lacks them."""
    if joined is None:
        blank = np.full((alone.sizes["region"], alone.sizes["time"]), np.nan)
        return alone.assign(dict.fromkeys(names, (("region", "time"), blank)))
    whole = alone.reindex(time=np.union1d(alone["time"], joined["time"]))
    return whole.assign({name: joined[name].reset_coords(drop=True) for name in names})


def incomplete_periods(panel: xr.Dataset, outcome: str, data: Data, **options: Any) -> int:
    """How many of the last periods with an `outcome` its releases show to be still too low.

    `panel` is what `open_panel(data, **options)` gave. The answer is 0 unless `data` hold releases or report dates.
    """
    panels = _with_values(open_releases(data, **options), outcome)
    if not panels or panel[outcome].isnull().all():
        return 0
    series = Series.of(panel, outcome)
    triangle = Triangle.of(series, {day: Series.of(each, outcome) for day, each in panels.items()})
    return complete(Evidence(series, triangle)).incomplete


def _with_values(panels: Mapping[pd.Timestamp, xr.Dataset] | None, outcome: str) -> dict[pd.Timestamp, xr.Dataset]:
    return {day: panel for day, panel in (panels or {}).items() if panel[outcome].notnull().any()}
