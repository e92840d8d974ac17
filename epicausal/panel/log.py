"""The log of what was dropped or changed, which a panel carries in its attributes."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray as xr


def notes(panel: xr.Dataset) -> list[str]:
    """The panel's log, as plain sentences: what was done to the sources, then how the used columns were read."""
    return [*source_notes(panel), *json.loads(panel.attrs.get("column_notes", "[]"))]


def source_notes(panel: xr.Dataset) -> list[str]:
    """The part of the log that holds whichever columns are used."""
    return list(json.loads(panel.attrs.get("notes", "[]")))


def noted(panel: xr.Dataset, *sentences: str) -> xr.Dataset:
    """The panel with `sentences` added to its log, each once."""
    return panel.assign_attrs(notes=json.dumps(list(dict.fromkeys([*source_notes(panel), *sentences]))))


def remarks(variable: xr.Variable) -> list[str]:
    """What was done to a column, each as the rest of a sentence that starts with its name."""
    return list(json.loads(variable.attrs.get("remarks", "[]")))


def remark(variable: xr.Variable, *said: str) -> None:
    """Add to a column's remarks, which enter the log only where it is used."""
    if said:
        variable.attrs["remarks"] = json.dumps(list(dict.fromkeys([*remarks(variable), *said])))


def unreadable(panel: xr.Dataset) -> dict[str, str]:
    """The source's columns that are not numbers, each with the refusal to give if it is used as one."""
    return dict(json.loads(panel.attrs.get("unreadable", "{}")))


def aggregates(panel: xr.Dataset) -> set[str]:
    """The regions that are sums of others, until they are dropped or the caller keeps them."""
    return set(json.loads(panel.attrs.get("aggregates", "[]")))


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names and count the rest."""
    quoted = [f"'{name}'" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def counted(number: int, noun: str) -> str:
    """`1 row`, `2 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def columns_of(panel: xr.Dataset) -> dict[str, xr.Variable]:
    """The panel's variables. Those of `data_vars` each take as long to make as there are variables."""
    return {str(name): panel.variables[name] for name in panel.data_vars}
