"""A table on its way to becoming a panel, with what is known about it so far."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from epicausal.spreadsheet import unguard

# What a source may declare of a column. new: events of the period. level: a state, such as an index. share: a level
# with an upper bound. rolling: a sum or mean over the last seven days. cumulative: a running total.
# to_difference: a running total that the panel gives as new counts.
Kind = Literal["new", "level", "share", "rolling", "cumulative", "to_difference"]

_READ = "texts"  # the name of categories that are labels already


@dataclass(frozen=True)
class Table:
    """`frame` has text column names, and its index holds the row numbers that messages cite."""

    frame: pd.DataFrame
    name: str
    notes: tuple[str, ...] = ()
    decimal: str | None = "."  # the decimal mark that is usual for the kind of file
    region: str | None = None
    time: str | None = None
    release: str | None = None  # the column that dates each release of the data
    weeks: str | None = None
    week_date: str | None = None  # whether a weekly date is the `start` or the `end` of its week
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    aggregates: frozenset[str] = frozenset()  # regions that are sums of others
    rows_add_up: bool = False  # rows of one region and time are parts of a sum
    absent_is_zero: bool = False  # a period without a row had no events
    private: bool = False  # each row is a person, so no message may quote a cell
    saved: Mapping[str, Any] = field(default_factory=dict)  # `attrs` and `variables`, if it was a panel before

    def but(self, *notes: str, **changes: Any) -> Table:
        """A copy with more notes and other fields."""
        return replace(self, notes=(*self.notes, *notes), **changes)

    def place(self, position: int) -> str:
        """Where the row at `position` stands in the source."""
        return f"row {self.frame.index[position]} of {self.name}"

    def cell(self, text: str, position: int) -> str:
        """A cell and its place, for a message."""
        shown = "a blank" if not text else "a cell" if self.private else f"'{text}'"
        return f"{shown} in {self.place(position)}"


@dataclass(frozen=True)
class Labels:
    """A column as its distinct texts: row i reads `texts[codes[i]]`. A blank cell reads as the empty text."""

    codes: np.ndarray
    texts: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        return self.texts[self.codes]

    def as_column(self) -> pd.Categorical:
        """The texts in a form that is quick to read again."""
        return pd.Categorical.from_codes(self.codes, pd.Index(self.texts, dtype=object, name=_READ), validate=False)

    def first_row(self, marked: np.ndarray) -> int:
        """The position of the first row whose text is `marked`."""
        return int(np.argmax(marked[self.codes]))


def labels(column: pd.Series) -> Labels:
    """Read a column as text. The work is done once for each distinct cell."""
    if isinstance(column.dtype, pd.CategoricalDtype) and (ready := _as_labels(column.array)) is not None:
        return ready
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    merged, texts = pd.factorize(np.array([as_text(cell) for cell in cells.tolist()], dtype=object))
    return Labels(codes if len(texts) == len(cells) else merged[codes], texts)


def _as_labels(column: pd.Categorical) -> Labels | None:
    """The labels of a column that `as_column` made, unless rows were since dropped or moved."""
    codes, cells = column.codes, column.categories
    if cells.name != _READ or not len(codes) or codes.min() < 0:
        return None
    # Each code must first appear right after the one before it.
    head = codes[: int(np.argmax(codes == len(cells) - 1)) + 1]
    highest = np.maximum.accumulate(np.r_[head[0], head[1:][head[1:] != head[:-1]]])
    whole = highest[0] == 0 and np.count_nonzero(highest[1:] != highest[:-1]) == len(cells) - 1
    return Labels(codes, cells.to_numpy()) if whole else None


def together(*columns: Labels) -> np.ndarray:
    """A number for each row, from 0, which rows share if they agree in all these columns."""
    codes = columns[0].codes
    for column in columns[1:]:
        codes = pd.factorize(codes.astype(np.int64) * len(column.texts) + column.codes)[0]
    return codes


def distinct(*columns: Labels) -> int:
    """How many different rows the columns have together."""
    return int(together(*columns).max(initial=-1)) + 1


def sample(column: pd.Series, most: int = 50) -> list[str]:
    """A few filled cells from all through the column, as text."""
    # A slice with a step would first join all the pieces of an Arrow column.
    cells = (column.array[at] for at in range(0, len(column), len(column) // most + 1))
    return [text for text in map(as_text, cells) if text]


def as_text(cell: Any) -> str:
    """A cell as a person would type it."""
    if isinstance(cell, str):
        return unguard((cell if cell.isascii() else unicodedata.normalize("NFC", cell)).strip())
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00")
