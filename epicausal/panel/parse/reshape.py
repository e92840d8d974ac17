"""Wide and stacked tables to one row a region and time, with one column a measure."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from epicausal.errors import EpicausalError
from epicausal.panel.log import listed
from epicausal.panel.names import key, lookup, mentions, words
from epicausal.panel.parse.cells import is_text
from epicausal.panel.parse.places import is_place
from epicausal.panel.parse.region_column import region_columns
from epicausal.panel.parse.rows import is_total, keep_rows
from epicausal.panel.parse.time_column import with_time
from epicausal.panel.parse.times import looks_dated
from epicausal.panel.parse.vocabulary import (
    AVERAGES,
    EVENTS,
    EVENTS_OR_STOCKS,
    INDICES,
    LEVELS,
    PERCENTS,
    RATES,
    SHARES,
    STOCKS,
)
from epicausal.panel.request import Request
from epicausal.panel.table import Labels, Table, labels

_COUNTS = f"{EVENTS}|{EVENTS_OR_STOCKS}"
_LEVELS = "|".join((LEVELS, INDICES, RATES, SHARES, PERCENTS, AVERAGES, STOCKS))
_MEASURE_NAMES = ("indicator", "variable", "measure", "metric", "series", "signal", "target")
_VALUE_NAMES = ("value", "observation", "count", "obsvalue")


def period_columns(table: Table) -> list[str]:
    """The columns whose names are times, if they make a series and no column is plainly the time."""
    names = list(table.frame.columns)
    dated = [name for name in names if looks_dated(name)]
    if len(dated) >= 3:
        return dated
    numbered = [name for name in names if re.fullmatch(r"(?i)(?:(?:week|wk|w|day)[ _]?)?\d{1,4}|[345]\d{4}", name)]
    if not 5 <= len(numbered) < len(names):
        return []
    others = table.but(frame=table.frame.drop(columns=numbered))
    return numbered if with_time(others, Request()).time is None else []


def melt(table: Table, columns: Sequence[str], label: str, value: str) -> Table:
    """Stack `columns`: their names go into the column `label`, and their cells into `value`."""
    frame = table.frame
    others = frame.columns.drop([*columns, label, value], errors="ignore")
    long: dict[str, Any] = {name: _repeated(frame[name], len(columns)) for name in others}
    positions = np.arange(len(columns), dtype=np.min_scalar_type(-len(columns) - 1))
    long[label] = Labels(np.tile(positions, len(frame)), np.array(columns, dtype=object)).as_column()
    cells = frame[list(columns)]
    if all(isinstance(kind, np.dtype) and kind.kind in "if" for kind in set(cells.dtypes)):
        long[value] = cells.to_numpy().astype(float, order="C").ravel()
    else:
        # With names as text, pandas builds an index of them for each column.
        stacked = pd.concat([each for _, each in cells.set_axis(positions, axis=1).items()], ignore_index=True)
        long[value] = stacked.array.take(np.arange(len(stacked)).reshape(len(columns), -1).T.ravel())
    return table.but(frame=pd.DataFrame(long, frame.index.repeat(len(columns)), copy=False))


def _repeated(column: pd.Series, times: int) -> Any:
    cells = labels(column).as_column() if column.dtype.kind == "O" else column.array
    return cells.repeat(times)


def from_period_columns(table: Table, value: str) -> Table:
    """Read a table that has a column for each period. Empty periods at the end, and empty rows, go."""
    columns = period_columns(table)
    others = list(table.frame.columns.drop(columns))
    between = table.frame.columns[table.frame.columns.get_loc(columns[0]) : table.frame.columns.get_loc(columns[-1])]
    if odd := [
        name for name in between if name in others and re.search(r"\d", name) and not mentions(name, "total|column")
    ]:
        raise EpicausalError(
            f"The column '{odd[0]}' of {table.name} stands among dates, but is none. Correct its name."
        )
    last = next((at for at in range(len(columns), 0, -1) if _filled(table.frame[columns[at - 1]]).any()), 0)
    if not last:
        raise EpicausalError(f"{table.name} has no values under its dates. Check the file.")
    if unwanted := [*columns[last:], *filter(is_total, others)]:
        table = table.but(frame=table.frame.drop(columns=unwanted))
    long = melt(table, columns[:last], "time", value).frame
    kept = _filled(long[value]).reshape(-1, last).any(axis=1)
    return keep_rows(table, kept, "with no values").but(
        frame=long if kept.all() else long[np.repeat(kept, last)], time="time"
    )


def _filled(cells: pd.Series) -> np.ndarray:
    return (cells.notna() & (cells != "") if cells.dtype.kind == "O" else cells.notna()).to_numpy(dtype=bool)


def value_name(table: Table, outcome: str | None) -> str:
    """What to call the cells of a wide table: the outcome asked for, unless the file's name says otherwise."""
    stem = PurePath(table.name.removesuffix(".gz")).stem if "." in table.name else "value"
    said = {word for word in words(stem) if re.fullmatch(_COUNTS, word)}
    if outcome is None or lookup(outcome, table.frame.columns) or (said and not said & set(words(outcome))):
        return stem
    return outcome


def measure_in_name(table: Table, request: Request) -> str:
    """What a JHU file counts, which only its name says."""
    said = {"confirmed": "cases", "cases": "cases", "deaths": "deaths", "recovered": "recovered"}
    return next((said[word] for word in words(table.name) if word in said), None) or value_name(
        table, next(iter(request.counts), None)
    )


def has_region_columns(table: Table, request: Request) -> bool:
    """Whether the columns beside the time are regions rather than measures."""
    names = [name for name in table.frame.columns if name != table.time and not is_total(name)]
    if request.wide:
        return not region_columns(table, request)
    if len(names) < 2 or table.region or request.region or any(lookup(used, names) for used in request.used):
        return False
    if any(mentions(name, f"{_COUNTS}|{_LEVELS}") for name in names) or region_columns(table, request):
        return False
    return any(mentions(name, _COUNTS) for name in request.counts) or sum(map(is_place, names)) > 0.6 * len(names)


def from_region_columns(table: Table, value: str) -> Table:
    """Read a table that has a column for each region."""
    names = [name for name in table.frame.columns if name != table.time]
    note = f"The columns of {table.name} were read as regions, and its values as '{value}'."
    return melt(table, names, "region", value).but(note, region="region")


def stacked_columns(table: Table) -> tuple[str, str] | None:
    """The column that names each row's measure and the column of its value, where measures are stacked."""
    frame = table.frame
    measure = next((name for name in frame.columns if key(name) in _MEASURE_NAMES and is_text(frame[name])), None)
    value = next((name for name in frame.columns if key(name) in _VALUE_NAMES), None)
    return (measure, value) if measure and value else None


def spread(table: Table, measure: str, value: str, identifiers: Sequence[str]) -> Table:
    """Give each measure a column. Rows with the same `identifiers` become one; repeats stay apart, to be refused."""
    frame = table.frame
    measures = labels(frame[measure])
    if clash := [name for name, number in Counter([*measures.texts, *identifiers]).items() if number > 1 or not name]:
        raise EpicausalError(f"Column '{measure}' of {table.name} holds {listed(clash)}, which cannot name a column.")
    keys = pd.DataFrame(dict(enumerate(labels(frame[name]).codes for name in identifiers)))
    keys[len(identifiers)] = keys.groupby([*keys, measures.codes]).cumcount()
    _, first, line = np.unique(keys.groupby(list(keys)).ngroup(), return_index=True, return_inverse=True)
    spread_out = table.frame[list(identifiers)].iloc[first].copy()
    for code, name in enumerate(measures.texts):
        chosen = measures.codes == code
        spread_out[name] = frame[value][chosen].set_axis(line[chosen]).reindex(range(len(first))).array
    return table.but(frame=spread_out)
