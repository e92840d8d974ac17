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
    """Read tables into one panel with dimensions (region, time). `attrs["notes"]` lists what was dropped or changed.

    Args:
        data: A file, a DataFrame or a Dataset, or a list of them to join.
        **options: The reading options of the command line, which docs/data.md describes. To say what the columns are:
            region, time, wide, cumulative, incident, mean, line_list, reports, population. To choose rows: regions,
            start, end, where, keep_aggregates, sheet. To say how values are written: absent, missing, date_order,
            timezone, weeks, week_date, decimal, encoding. To convert them: per, and step, by which days become whole
            weeks unless it is "day" or None.

    Example:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"state": "Ohio", "date": ["2021-01-04", "2021-01-11"], "cases": [120, 95]})
        >>> ec.read_panel(table)["cases"].values.tolist()
        [[120.0, 95.0]]
    """
    return open_panel(data, **options)


def load_dataset(name: str = "example", **options: Any) -> xr.Dataset:
    """A named data set as a panel. Real ones are downloaded on first use.

    Args:
        name: One that `epicausal datasets` lists.
        **options: Those of `read_panel`.

    Example:
        >>> ec.load_dataset("example")["cases"].dims
        ('region', 'time')
    """
    return open_panel(load(entry_named(name)), **options)
