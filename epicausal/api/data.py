"""`read_panel` and `load_dataset`: data in, as a validated panel."""

from typing import Any

import xarray as xr

from epicausal.datasets.catalogue import entry_named
from epicausal.datasets.load import load
from epicausal.panel import notes as notes
from epicausal.panel.describe import describe_panel as describe_panel
from epicausal.panel.io.saved import write_panel as write_panel
from epicausal.pipelines.data import Data, open_panel


def read_panel(data: Data, **options: Any) -> xr.Dataset:
    """Read a file, a DataFrame or a Dataset, or join a list of them, into a panel with dimensions (region, time).

    Days become whole weeks unless `step` is "day" or None. `notes(panel)` lists what was dropped or changed.
    The other keywords are the reading options of the command line: region, time, regions, start, end, where,
    keep_aggregates, per, population, cumulative, incident, mean, absent, missing, line_list, reports, wide,
    date_order, timezone, weeks, week_date, decimal, encoding and sheet.
    """
    return open_panel(data, **options)


def load_dataset(name: str = "example", **options: Any) -> xr.Dataset:
    """A named data set as a weekly panel. Real ones are downloaded on first use. Options are those of `read_panel`."""
    return open_panel(load(entry_named(name)), **options)
