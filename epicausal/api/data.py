"""Data in: files, frames and named data sets to a validated panel."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd
import xarray as xr

from epicausal.datasets.catalogue import CATALOGUE
from epicausal.errors import unknown_name
from epicausal.panel.log import noted
from epicausal.panel.read import read
from epicausal.panel.request import make_request

Source = xr.Dataset | pd.DataFrame | str | os.PathLike[str]
Data = Source | Sequence[Source] | None


def open_panel(data: Data, **options: Any) -> xr.Dataset:
    """The validated panel that every analysis starts from."""
    return read(_resolve(data), make_request(options))


def open_vintages(data: Data, **options: Any) -> dict[pd.Timestamp, xr.Dataset] | None:
    """Each release of the data by its date, or None if the data have no versions."""
    from epicausal.panel.axes import with_time
    from epicausal.panel.table import Table

    if isinstance(data, str | os.PathLike) and os.path.isfile(data):
        data = pd.read_csv(data, dtype=str, keep_default_na=False)
    if not isinstance(data, pd.DataFrame):
        return None
    version = with_time(Table(data.rename(columns=str), ""), make_request({**options, "time": None})).version
    if version is None:
        return None
    return {pd.Timestamp(day): open_panel(rows.drop(columns=version), **options) for day, rows in data.groupby(version)}


def read_panel(data: Data, **options: Any) -> xr.Dataset:
    """Read a file, a DataFrame or a list of them into a weekly panel with the dimensions (region, time)."""
    return open_panel(data, **options)


def load_dataset(name: str = "example", **options: Any) -> xr.Dataset:
    """A named data set as a weekly panel."""
    if name not in CATALOGUE:
        raise unknown_name("data set", name, CATALOGUE)
    return open_panel(name, **options)


def _resolve(data: Any) -> Any:
    if data is None:
        return noted(_resolve("example"), "No data were given, so this is the built-in example, a simulated epidemic.")
    if isinstance(data, str) and data in CATALOGUE:
        from epicausal.datasets.load import load

        return load(CATALOGUE[data])
    return data
