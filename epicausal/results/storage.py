"""Versioned NetCDF files: named Datasets as groups, and everything else as one JSON document."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import xarray as xr

from epicausal import FORMAT_VERSION, __version__
from epicausal.checksum import damaged, is_sealed, sealed
from epicausal.errors import EpicausalError
from epicausal.files import PathLike, atomic_file

FIRST_WITH_CHECKSUM = 2


@dataclass(frozen=True)
class Stored:
    """What a file holds. `kind` is `estimate`, `forecast`, `state` or `graph`.

    `version` is the format version of the file that was read. Writing always uses the current one.
    """

    kind: str
    groups: Mapping[str, xr.Dataset]
    details: Mapping[str, Any]
    version: int = FORMAT_VERSION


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
        scratch.write_bytes(sealed(bytes(content)))


def read(path: PathLike) -> Stored:
    """Read a file that `write` made, whole, into memory."""
    if not (source := Path(path).expanduser()).is_file():
        raise EpicausalError(f"There is no file {path}.")
    try:
        content = source.read_bytes()
    except OSError as error:
        raise EpicausalError(f"{path} could not be read: {error.strerror or error}.") from error
    # The checksum comes first, since HDF5 may hang or crash on damaged bytes.
    checked = is_sealed(content, path)
    with _refusing_damage(path), h5py.File(io.BytesIO(content)) as file:
        version = int(file.attrs["format_version"].item())
    if version > FORMAT_VERSION:
        raise EpicausalError(
            f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. Upgrade epicausal."
        )
    if version >= FIRST_WITH_CHECKSUM and not checked:
        raise damaged(path)
    with _refusing_damage(path), xr.open_datatree(io.BytesIO(content), engine="h5netcdf") as tree:
        names = json.loads(tree.attrs["names"])
        groups = {group: tree[group].to_dataset().load().rename(aliases) for group, aliases in names.items()}
        return Stored(str(tree.attrs["kind"]), groups, json.loads(tree.attrs["details"]), version)


@contextmanager
def _refusing_damage(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise EpicausalError(f"{path} is damaged, or is not a result that epicausal saved.") from error


def _is_plain(name: str) -> bool:
    """Whether NetCDF accepts `name`, and no alias can collide with it."""
    return name.isascii() and name.isidentifier() and name[0] != "_" and not (name[0] == "v" and name[1:].isdigit())


def write_summary(summary: Mapping[str, Any], path: Path) -> None:
    """As JSON, in a folder that is being written atomically."""
    path.write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
