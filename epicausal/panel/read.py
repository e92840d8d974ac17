"""Sources to one panel."""

from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel import select
from epicausal.panel.axes import with_region, with_time
from epicausal.panel.delimited import read_delimited
from epicausal.panel.grid import to_grid
from epicausal.panel.header import named
from epicausal.panel.kinds import classify, to_new_counts
from epicausal.panel.request import Request
from epicausal.panel.table import Table
from epicausal.panel.weekly import fit_to_roles, to_weeks


def read(source: Any, request: Request) -> xr.Dataset:
    attrs = {}
    if isinstance(source, xr.Dataset):
        attrs, given = source.attrs, source
        source = source.to_dataframe().reset_index()
    if isinstance(source, pd.DataFrame):
        table = Table(named(source, "the DataFrame"), "the DataFrame")
    else:
        import gzip

        if not Path(source).is_file():
            raise EpicausalError(f"There is no file {source}.")
        content = Path(source).read_bytes()
        table = read_delimited(
            gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content, Path(source).name, None
        )
    table = with_time(table, request)
    if table.time is None:
        raise EpicausalError(f"{table.name} has no time column. Name it with --time.")
    panel = to_grid(with_region(table, request), request).assign_attrs(attrs)
    if attrs:
        for name in panel.data_vars:
            panel[name].attrs.update(given[name].attrs)
    panel = select.name_columns(panel, request)
    select.require_columns(panel, request)
    panel = classify(fit_to_roles(panel, request), request)
    daily = panel.attrs["period"] == "day" and request.step == "week"
    panel = to_weeks(panel, request) if daily else to_new_counts(panel, request)
    panel = select.select_periods(select.select_regions(panel, request), request)
    return select.per_capita(select.log_corrections(panel, request), request)
