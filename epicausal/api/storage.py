"""Versioned NetCDF files: named Datasets as groups, and everything else as one JSON document."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from epicausal import __version__
from epicausal.errors import EpicausalError
from epicausal.files import PathLike, atomic_file

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Stored:
    """What a file holds. `kind` is `estimate`, `forecast`, `state` or `graph`."""

    kind: str
    groups: Mapping[str, xr.Dataset]
    details: Mapping[str, Any]


def write(path: PathLike, stored: Stored) -> None:
    """Write atomically. Users' column names are kept in the JSON, since NetCDF forbids some of them."""
    names = {}
    tree = {}
    for group, data in stored.groups.items():
        labels = [str(name) for name in data.variables if name not in data.dims]
        names[group] = {f"v{number}": name for number, name in enumerate(labels) if not _is_plain(name)}
        tree[group] = data.rename({name: alias for alias, name in names[group].items()}).drop_encoding()
    header = {"kind": stored.kind, "format_version": FORMAT_VERSION, "epicausal_version": __version__}
    tree["/"] = xr.Dataset(attrs={**header, "details": json.dumps(stored.details), "names": json.dumps(names)})
    # HDF5 cannot recover from a failed write, so the file is made in memory first.
    content = xr.DataTree.from_dict(tree).to_netcdf(engine="h5netcdf")
    with atomic_file(path) as scratch:
        scratch.write_bytes(content)


def read(path: PathLike) -> Stored:
    """Read a file that `write` made, whole, into memory."""
    if not Path(path).is_file():
        raise EpicausalError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf") as opened:
            tree = opened.load()
        version, kind = int(tree.attrs["format_version"]), str(tree.attrs["kind"])
    except (OSError, KeyError, ValueError) as error:
        raise EpicausalError(f"{path} is damaged, or is not a result that epicausal saved.") from error
    if version > FORMAT_VERSION:
        raise EpicausalError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade epicausal."
        )
    names = json.loads(tree.attrs["names"])
    groups = {group: tree[group].to_dataset().rename(aliases) for group, aliases in names.items()}
    return Stored(kind, groups, json.loads(tree.attrs["details"]))


def _is_plain(name: str) -> bool:
    """Whether NetCDF accepts `name`, and no alias can collide with it."""
    return name.isascii() and name.isidentifier() and name[0] != "_" and not (name[0] == "v" and name[1:].isdigit())
