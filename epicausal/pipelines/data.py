"""Data in: files, frames and named data sets to a validated panel."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from epicausal.datasets.catalogue import CATALOGUE
from epicausal.datasets.load import load
from epicausal.errors import keep_in_mind, unknown_name
from epicausal.files import PathLike
from epicausal.panel import notes
from epicausal.panel.groups import read_groups
from epicausal.panel.log import noted
from epicausal.panel.read import read, read_releases
from epicausal.panel.request import make_request

type Source = xr.Dataset | pd.DataFrame | PathLike
type Data = Source | Sequence[Source] | None


def open_panel(data: Data, **options: Any) -> xr.Dataset:
    """The validated panel that every analysis starts from. The caller's data are never changed.

    Beside the options of `read_panel`, three lists give the columns' roles. A doubt about one of them is refused.

    counts: outcomes. A running total becomes new events.
    averaged: treatments, which are always averaged when days become weeks. One of two categories becomes 0 and 1.
    needed: any other columns that will be used. They may be categories.

    Each variable's attribute `kind` is events, level, share (at most `upper`) or categories (codes for the JSON list
    in `categories`). A rate has its number of people in `per`.
    """
    request = make_request(options)
    panel = read(_sources(data), request)
    keep_in_mind(notes(panel))
    return panel


def open_releases(data: Data, **options: Any) -> dict[pd.Timestamp, xr.Dataset] | None:
    """The panel as it was known at each release, oldest first, or None if the data have no releases."""
    request = make_request(options)
    return read_releases(_sources(data), request)


def open_groups(data: Data, by: str, **options: Any) -> dict[str, xr.Dataset]:
    """A panel for each value of the column `by`."""
    return read_groups(_sources(data), make_request(options), by)


def _sources(data: Data) -> list[Any]:
    if data is None:
        note = "No data were given, so this is the built-in example, a simulated epidemic."
        return [noted(load(CATALOGUE["example"]), note)]
    return [_named(source) for source in (data if isinstance(data, list | tuple) else [data])]


def _named(source: Any) -> Any:
    """A bare word that names no file is a data set."""
    if not isinstance(source, str) or Path(source).is_file() or {".", "/", os.sep} & set(source):
        return source
    if source not in CATALOGUE and not Path(source).exists():
        raise unknown_name("file or data set", source, CATALOGUE)
    return load(CATALOGUE[source]) if source in CATALOGUE else source
