"""A long table to a panel at the table's own step."""

import json
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel.assemble.absent import absent_notes, fill_absent
from epicausal.panel.assemble.aggregates import find_sums
from epicausal.panel.assemble.duplicates import merged
from epicausal.panel.calendar import find_calendar, refuse_uneven_weeks, show
from epicausal.panel.limits import check_size
from epicausal.panel.log import listed, remark
from epicausal.panel.names import lookup, mentions
from epicausal.panel.parse.categories import as_categories
from epicausal.panel.parse.cells import is_dated, is_text
from epicausal.panel.parse.codes import blank_codes
from epicausal.panel.parse.numbers import read_numbers
from epicausal.panel.parse.time_column import read_time_column
from epicausal.panel.parse.vocabulary import CHANGES
from epicausal.panel.request import Request
from epicausal.panel.table import Labels, Table, labels, sample

DIMS = ("region", "time")
ONLY_REGION = "all"


def to_grid(table: Table, request: Request) -> xr.Dataset:
    """Lay the rows on the (region, time) grid. The table's time column must be named."""
    assert table.time is not None
    when, times, place = read_time_column(table, table.time, request)
    where, respelled = _regions(table, when.codes)
    sparse = request.absent == "zero" or table.absent_is_zero
    _refuse_mixed_steps(table, times.values, when, where)
    calendar = find_calendar(times.values, table.name, place, times.of_weeks, sparse, table.private)
    shape = (len(where.texts), len(calendar.times))
    check_size(table.name, *shape, 1)
    cells = np.multiply(where.codes, shape[1], dtype=np.int32)
    cells += _renumbered(when.codes, calendar.positions)
    # Rows that fill the grid in its own order need no scattering.
    in_order = len(cells) == shape[0] * shape[1] and bool(np.all(cells[1:] > cells[:-1]))
    places = slice(None) if in_order else cells
    filled = np.zeros(shape, dtype=bool)
    filled.reshape(-1)[places] = True
    if not table.rows_add_up and np.count_nonzero(filled) < len(cells):
        region, period = divmod(int(np.argmax(np.bincount(cells) > 1)), shape[1])
        subject = f"region '{where.texts[region]}' at " * bool(table.region) + show(calendar.times[period])
        return to_grid(merged(table, cells, subject, request), request)
    if calendar.period == "day" and not sparse and _is_weekly_by_region(filled):
        refuse_uneven_weeks(times.values, place)

    variables, coords, refusals = _columns(table, where, places, filled, request)
    absent = ~filled
    for name, variable in variables.items():
        spelled = lookup(name, request.used) or name
        blank_codes(spelled, variable, request)
        if absent.any():
            fill_absent(spelled, variable, absent, calendar, table, request)
    earlier = table.saved.get("attrs", {})
    notes = [*json.loads(earlier.get("notes", "[]")), *table.notes, times.note, respelled]
    notes += absent_notes(absent, calendar, where.texts, table, request)
    sums = set() if earlier else {*table.aggregates, *find_sums(where.texts, variables, table.region, request)}
    attrs = {
        "source": table.name,
        "region_column": table.region or "",
        **earlier,
        "aggregates": json.dumps(sorted(sums & set(where.texts))),
        "period": calendar.period,
        "notes": json.dumps([note for note in notes if note]),
        "unreadable": json.dumps(refusals | json.loads(earlier.get("unreadable", "{}"))),
    }
    if week_date := "start" if times.of_weeks else table.week_date or _week_date(table.time):
        attrs["week_date"] = week_date
    return xr.Dataset(variables, {"region": where.texts.astype(str), "time": calendar.times, **coords}, attrs)


def _columns(
    table: Table, where: Labels, cells: np.ndarray | slice, filled: np.ndarray, request: Request
) -> tuple[dict[str, xr.Variable], dict[str, Any], dict[str, str]]:
    """The variables, the labels of the regions, and a refusal for each column that is no variable."""
    frame = table.frame
    columns = [name for name in frame.columns if name not in (table.region, table.time)]
    codes = [name for name in columns if not lookup(name, request.used) and _is_code(table, name)]
    named = {name: texts for name in codes if (texts := _by_region(labels(frame[name]), where)) is not None}
    numbers = read_numbers(table, [name for name in columns if name not in named], request)
    check_size(table.name, len(filled), filled.shape[1], len(numbers.values))
    variables: dict[str, xr.Variable] = {}
    coords, refusals = {}, dict(numbers.refusals)
    for name in columns:
        values, attrs = numbers.values.get(name), dict(table.saved.get("variables", {}).get(name, {}))
        constant = named.get(name)
        if name in refusals and (constant := _by_region(words := labels(frame[name]), where)) is None:
            wanted = (request.reads_all or lookup(name, request.used)) and not table.private
            worded = wanted and is_text(frame[name]) and not is_dated(frame[name])
            if worded and (found := as_categories(words, request.codes_for(name))):
                values, attrs = found[0], attrs | found[1]
                del refusals[name]
        if constant is not None:
            coords[_free(name)] = ("region", constant)
        elif values is not None:
            if name in numbers.percents and np.fmin.reduce(values) >= 0 and not mentions(name, CHANGES):
                attrs |= {"kind": "share", "upper": 100.0}
            if name in table.kinds and "categories" not in attrs:
                attrs = {"kind": table.kinds[name]}
            variables[_free(name)] = xr.Variable(DIMS, _lay(values, cells, filled, table.rows_add_up), attrs)
            remark(variables[_free(name)], *numbers.remarks.get(name, ()))
    return variables, coords, refusals


def _refuse_mixed_steps(table: Table, times: np.ndarray, when: Labels, where: Labels) -> None:
    """Refuse regions by month beside regions by week or day."""
    if times.dtype.kind != "M" or len(where.texts) < 2 or table.absent_is_zero or table.rows_add_up:
        return
    next_days = times + np.timedelta64(1, "D")
    on_firsts = (times == times.astype("datetime64[M]")) | (next_days == next_days.astype("datetime64[M]"))
    if on_firsts.all() or on_firsts.sum() < 4:
        return
    if len(where.codes) > len(where.texts) * (len(times) - 1):
        return
    rows = np.bincount(where.codes)
    monthly = (rows > 3) & (np.bincount(where.codes[on_firsts[when.codes]], minlength=len(rows)) == rows)
    if monthly.any():
        raise EpicausalError(
            f"The steps of {table.name} are uneven: {listed(where.texts[monthly], 3)} by month, and "
            f"{listed(where.texts[~monthly], 3)} more often. Choose regions with one step, with --regions or --where."
        )


def _free(name: str) -> str:
    """A column may not share its name with a dimension."""
    return f"{name}_column" if name in DIMS else name


def _week_date(column: str) -> str | None:
    if mentions(column, "end|ending|ended"):
        return "end"
    return "start" if mentions(column, "start|starting|beginning|commencing|of") else None


def _is_code(table: Table, name: str) -> bool:
    """Whether a column that reads as numbers is an identifier, such as 01 or Namibia's NA."""
    column = table.frame[name]
    if column.dtype.kind != "O":
        return False
    return mentions(name, "fips|ags|code|iso2") or any(re.fullmatch(r"0\d+", text) for text in sample(column))


def _regions(table: Table, periods: np.ndarray) -> tuple[Labels, str | None]:
    """Each row's region among the sorted labels, and a note if some were spelled in more than one way."""
    if table.region is None:
        return Labels(np.zeros(len(periods), dtype=np.intp), np.array([ONLY_REGION], dtype=object)), None
    given = labels(table.frame[table.region])
    if (blank := given.texts == "").any():
        raise EpicausalError(
            f"Column '{table.region}' is blank in {table.place(given.first_row(blank))}. Name the region in every "
            "row. (pandas reads Namibia's code NA as blank unless it is given keep_default_na=False.)"
        )
    texts, joined = _one_spelling(given, periods)
    rank, ordered = pd.factorize(texts, sort=True)
    note = f"Spellings that differ only in how they are typed were read as one region: {listed(joined)}."
    return Labels(_renumbered(given.codes, rank), ordered), note if joined else None


def _renumbered(codes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Each code's number. In a sorted table that is the code itself."""
    return codes if np.array_equal(numbers, np.arange(len(numbers))) else numbers.take(codes)


def _one_spelling(given: Labels, periods: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each text's commonest spelling, and the spellings that stand for several. Two in one period stay apart."""
    bare = [" ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split()) for text in given.texts]
    group, plain = pd.factorize(np.array(bare, dtype=object))
    if len(plain) == len(given.texts):
        return given.texts, []
    rows = pd.DataFrame({"group": group[given.codes], "period": periods})
    joined = np.setdiff1d(np.flatnonzero(np.bincount(group) > 1), rows["group"][rows.duplicated()])
    ranked = np.lexsort((given.texts, -np.bincount(given.codes), group))
    usual = given.texts[ranked[np.searchsorted(group[ranked], np.arange(len(plain)))]]
    return np.where(np.isin(group, joined), usual[group], given.texts), list(usual[joined])


def _by_region(column: Labels, where: Labels) -> np.ndarray | None:
    """A column's text for each region, if no region has two."""
    stated = (column.texts != "")[column.codes]
    chosen = np.full(len(where.texts), -1)
    chosen[where.codes[stated]] = column.codes[stated]
    if np.any(stated & (chosen[where.codes] != column.codes)):
        return None
    return np.append(column.texts, "")[chosen].astype(str)


def _lay(values: np.ndarray, cells: np.ndarray | slice, filled: np.ndarray, add_up: bool) -> np.ndarray:
    grid = np.empty(filled.shape) if filled.all() else np.full(filled.shape, np.nan)
    if add_up and not isinstance(cells, slice):
        grid[filled] = np.bincount(cells, values, filled.size).reshape(filled.shape)[filled]
    else:
        grid.reshape(-1)[cells] = values
    return grid


def _is_weekly_by_region(filled: np.ndarray) -> bool:
    """Whether most rows are a week after their region's last, although the regions use different weekdays."""
    return bool(filled.mean() < 0.3 and filled.sum() > 5 and np.mean(np.diff(np.flatnonzero(filled)) == 7) > 0.5)
