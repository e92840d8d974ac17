"""Rows that are no data: blank lines, repeated headers, footnotes, totals, and those that were not asked for."""

import re

import numpy as np
import pandas as pd

from epicausal.errors import EpicausalError
from epicausal.panel.log import counted
from epicausal.panel.names import key, lookup, require
from epicausal.panel.parse.vocabulary import WHOLES
from epicausal.panel.request import Request
from epicausal.panel.table import Table, as_text, labels

_CAPTION = r"^[#*]|^\D+:"
# No digit, a caption, or more words than a date has.
_REMARK = re.compile(rf"^\D*$|{_CAPTION}|(?:[^\W\d]{{3,}}[\W\d]+){{3}}[^\W\d]{{3}}")


def is_total(text: str) -> bool:
    """Whether a label stands for the sum of the others."""
    # Most labels in a large panel are numbered, and ruling them out is quick.
    return not text[-3:].isdigit() and re.fullmatch(WHOLES, key(text)) is not None


def keep_rows(table: Table, kept: np.ndarray | pd.Series, what: str) -> Table:
    """Drop the other rows, with a note. `what` completes "Dropped 3 rows of FILE ..."."""
    if kept.all():
        return table
    dropped = counted(int(len(kept) - kept.sum()), "row")
    return table.but(f"Dropped {dropped} of {table.name} {what}.", frame=table.frame[np.asarray(kept)])


def without_filler(table: Table) -> Table:
    """Drop blank rows and repeats of the header."""
    frame = table.frame
    if len(frame) and any(column.dtype.kind in "iufM" and not column.hasnans for _, column in frame.items()):
        return table
    suspects = np.arange(len(frame))
    # Numbers come first, since they rule out most rows at little cost.
    for name in frame.columns[np.argsort([kind.kind == "O" for kind in frame.dtypes], kind="stable")]:
        column = frame[name]
        cells = column if len(suspects) == len(frame) else column.iloc[suspects]
        filler = cells.isna()
        if column.dtype.kind == "O":
            texts = cells.astype("string[pyarrow]").str.strip()
            filler |= (texts == "") | (texts == name)
        suspects = suspects[filler.to_numpy(dtype=bool, na_value=True)]
        if not len(suspects):
            break
    if len(suspects) == len(frame):
        raise EpicausalError(f"{table.name} has no rows of data. Check the file.")
    return table.but(frame=frame.iloc[np.delete(np.arange(len(frame)), suspects)]) if len(suspects) else table


def without_footnotes(table: Table) -> Table:
    """Drop last rows such as "Source: Ministry, 2021", which a comma may have split into several cells."""
    kept = np.ones(len(table.frame), dtype=bool)
    for position in range(len(kept) - 1, 0, -1):
        first, last = (as_text(table.frame.iat[position, at]) for at in (0, -1))
        if not re.match(_CAPTION, first) or table.frame.shape[1] < 2 or last:
            break
        kept[position] = False
    return keep_rows(table, kept, "with footnotes")


def matching(table: Table, request: Request) -> Table:
    """Keep the rows that meet the conditions on this table's columns. A name that ends in ! keeps the others."""
    for name, value in request.where.items():
        column, others = require(name.removesuffix("!"), table.frame.columns), name.endswith("!")
        cells = labels(table.frame[column])
        if table.private and lookup(value, cells.texts) is None:
            raise EpicausalError(f"No row of {table.name} has '{value}' in '{column}'. Check --where.")
        wanted = require(value, cells.texts, f"value of '{column}' called")
        if others and len(cells.texts) == 1:
            raise EpicausalError(f"Every row of {table.name} has '{wanted}' in '{column}'. Check --where.")
        table = keep_rows(
            table, (cells.rows == wanted) != others, f"whose '{column}' is{' not' * (not others)} '{wanted}'"
        )
    return table


def of_regions(table: Table, regions: tuple[str, ...]) -> Table:
    """Keep the rows of these regions, if the table names them all as they were given."""
    if table.region is None or not regions:
        return table
    cells = labels(table.frame[table.region])
    names = [
        name.strip() for given in regions for name in ([given] if lookup(given, cells.texts) else given.split(","))
    ]
    found = [lookup(name, cells.texts) for name in names]
    kept = np.array([text in found for text in cells.texts])[cells.codes]
    return table if None in found else keep_rows(table, kept, "for other regions")


def dated_rows(table: Table) -> Table:
    """Drop totals and remarks that stand among the data. A row of numbers with no time is refused."""
    assert table.time is not None
    if table.frame[table.time].dtype.kind == "M" and table.frame[table.time].notna().all():
        return table
    cells = labels(table.frame[table.time])
    frame = table.frame.assign(**{table.time: cells.as_column()})
    table = table.but(frame=frame)
    remarks = np.array([bool(_REMARK.search(text)) for text in cells.texts])
    if remarks.all() or not remarks.any():
        return table
    marked = remarks[cells.codes]
    for position in np.flatnonzero(marked).tolist():
        others = [as_text(cell) for cell in frame.iloc[position].drop(table.time)]
        when = cells.texts[cells.codes[position]]
        numbers = sum(re.fullmatch(r"-?[\d.,]*\d", text) is not None for text in others)
        if numbers and not any(map(is_total, [when, *others])):
            raise EpicausalError(
                f"Column '{table.time}' has {table.cell(when, position)}, which is "
                "not a time. Give every row its time, or remove the row."
            )
    return keep_rows(table, ~marked, f"with totals or remarks, such as row {frame.index[np.argmax(marked)]}")
