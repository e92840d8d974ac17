"""Sources to one validated panel. This module gives the order of the steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError, keep_in_mind, unknown_name
from epicausal.panel.adapters import combined
from epicausal.panel.assemble import select
from epicausal.panel.assemble.align import at_step
from epicausal.panel.assemble.grid import to_grid
from epicausal.panel.assemble.join import join, stack
from epicausal.panel.assemble.timeless import Timeless
from epicausal.panel.assemble.weekly import fit_to_roles
from epicausal.panel.doubts import settle, without_doubts
from epicausal.panel.explain import with_column_notes
from epicausal.panel.io.sources import open_source
from epicausal.panel.log import columns_of, source_notes
from epicausal.panel.names import lookup
from epicausal.panel.parse.categories import fit_categories
from epicausal.panel.parse.codes import blank_codes
from epicausal.panel.parse.kinds import DECIDED, classify
from epicausal.panel.parse.layout import arrange
from epicausal.panel.parse.line_list import lists_people, repeats_periods
from epicausal.panel.parse.rows import of_regions
from epicausal.panel.parse.schedule import has_spells
from epicausal.panel.releases import Releases, releases_of
from epicausal.panel.request import Request
from epicausal.panel.table import Table

Part = Table | Timeless | xr.Dataset
Kinds = dict[str, dict[str, Any]]


def read(sources: Sequence[Any], request: Request) -> xr.Dataset:
    """The panel, from the newest release of each source."""
    return _newest(_released(sources, request), request)[0]


def read_releases(sources: Sequence[Any], request: Request) -> dict[pd.Timestamp, xr.Dataset] | None:
    """The panel as it was known on each day of release, or None if there was only one."""
    parts = _released(sources, request)
    releases = [part.days for part in parts if isinstance(part, Releases)]
    days = sorted({day for released in releases for day in np.unique(released)})
    if len(days) < 2:
        return None
    newest, kinds = _newest(parts, request)
    first = max(released.min() for released in releases)
    # An early release may lack some of the regions and periods that were asked for, and be too short to show kinds.
    whole = replace(request, start=None, end=None, regions=(), keep_aggregates=True, settled=kinds)
    gathered = any("from_days" in each.attrs for each in newest.data_vars.values())
    panels: dict[pd.Timestamp, xr.Dataset] = {}
    for day in (day for day in days if day >= first):
        try:
            panel = _finished(without_doubts(_assemble(_as_of(parts, day), whole)[0]), whole)
        except EpicausalError:
            # The first releases may be too short to make a whole week.
            if panels:
                raise
            continue
        # A few early days may not show their step, and so were not gathered into weeks.
        if panel.attrs["period"] != newest.attrs["period"] and (gathered or panel.sizes["time"] > 1):
            continue
        panel = panel.isel({axis: np.isin(panel[axis], newest[axis]) for axis in ("region", "time")})
        if all(panel.sizes.values()):
            panels[pd.Timestamp(day)] = panel
    return panels


def _newest(released: list[Part | Releases], request: Request) -> tuple[xr.Dataset, Kinds]:
    """A fault in a region that was not asked for is no reason to refuse, though those regions help to show kinds."""
    parts = _as_of(released, None)
    try:
        panel, kinds = _assemble(parts, request)
        return _finished(panel, request), kinds
    except EpicausalError:
        chosen = [of_regions(part, request.regions) if isinstance(part, Table) else part for part in parts]
        if all(new is old for new, old in zip(chosen, parts, strict=True)):
            raise
    panel, kinds = _assemble(chosen, request)
    return _finished(panel, request), kinds


def _parts(sources: Sequence[Any], request: Request) -> list[Part]:
    if not sources:
        raise EpicausalError("The list of sources is empty. Give at least one file.")
    opened = [open_source(source, request, at if len(sources) > 1 else None) for at, source in enumerate(sources, 1)]
    opened = combined(opened)
    if len(opened) == 1:
        outcome = next(iter(request.counts), None)
        return [arrange(each, request, outcome) if isinstance(each, Table) else each for each in opened]
    columns = [name for each in opened if isinstance(each, Table) for name in each.frame.columns]
    for name in (request.region, request.time, *request.where):
        if name not in (None, "region", "time") and not any(lookup(name, [column]) for column in columns):
            raise unknown_name("column", name, columns)
    return [arrange(each, _for_table(request, each), None) if isinstance(each, Table) else each for each in opened]


def _for_table(request: Request, table: Table) -> Request:
    """In a join, an option that names a column applies to the sources that have it, and `line_list` to lists."""
    columns = table.frame.columns
    own = replace(
        request,
        region=None if request.region is None else lookup(request.region, columns),
        time=None if request.time is None else lookup(request.time, columns),
        where={name: value for name, value in request.where.items() if lookup(name, columns)},
    )
    listed = request.line_list and (lists_people(table, own) or (not has_spells(table) and repeats_periods(table, own)))
    return replace(own, line_list=listed)


def _released(sources: Sequence[Any], request: Request) -> list[Part | Releases]:
    parts = _parts(sources, request)
    return [(releases_of(part, request) or part) if isinstance(part, Table) else part for part in parts]


def _as_of(parts: list[Part | Releases], day: np.datetime64 | None) -> list[Part]:
    return [part.as_of(day) if isinstance(part, Releases) else part for part in parts]


def _assemble(parts: list[Part], request: Request) -> tuple[xr.Dataset, Kinds]:
    """The sources on one grid, and the kinds that their columns had before days became weeks."""
    timeless = [
        replace(each, traits=select.name_columns(each.traits, request)) for each in parts if isinstance(each, Timeless)
    ]
    if len(timeless) == len(parts) and (len(parts) == 1 or not any(each.policies for each in timeless)):
        parts, timeless = [timeless[0].over(timeless[0].own_days(), "day")], []
    grids = stack([_grid(each, request) for each in parts if not isinstance(each, Timeless)])
    keep_in_mind(note for grid in grids for note in source_notes(grid))
    if len(grids) == 1 and not timeless:
        panels = [_with_kinds(grids[0], request)]
        select.require_columns(panels[0], request)
        panel = at_step(panels[0], request)
    else:
        # Labels such as a state may be keys of the join, so they become categories only after it.
        panels = [_with_kinds(grid, request, labels=False) for grid in grids]
        panel = fit_categories(select.name_columns(join(panels, timeless, request), request), request)
        select.require_columns(panel, request)
    kinds = {
        name: {attr: variable.attrs[attr] for attr in DECIDED if attr in variable.attrs}
        for each in reversed(panels)
        for name, variable in columns_of(each).items()
    }
    return panel, kinds


def _grid(part: Table | xr.Dataset, request: Request) -> xr.Dataset:
    if isinstance(part, Table):
        return select.name_columns(to_grid(part, request), request)
    panel = select.name_columns(part, request).copy()
    for name in map(str, panel.data_vars):
        blank_codes(name, panel.variables[name], request)
    return panel


def _with_kinds(panel: xr.Dataset, request: Request, labels: bool = True) -> xr.Dataset:
    return classify(fit_to_roles(fit_categories(panel, request, labels), request), request)


def _finished(panel: xr.Dataset, request: Request) -> xr.Dataset:
    panel = select.select_periods(select.select_regions(settle(panel, request), request), request)
    return with_column_notes(select.per_capita(panel, request), request)
