"""CSV and its relatives to a frame of text cells."""

import csv
import io
from collections import Counter
from itertools import compress, islice
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from epicausal.errors import EpicausalError
from epicausal.panel.io.header import HEAD_ROWS, TEXT, find_header, named, to_table
from epicausal.panel.log import counted
from epicausal.panel.parse.numbers import CLEAR_POINT
from epicausal.panel.parse.times import looks_dated
from epicausal.panel.table import Table

_SEPARATORS = "\t;,|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
_MANY_PERIODS = 100
_HEAD_BYTES = 1 << 20


def read_delimited(content: bytes, name: str, encoding: str | None, decimal: str | None) -> Table:
    """Find the separator and the header, and read the cells as text, but for plain numbers under dates."""
    text, notes = _decoded(content, name, encoding)
    head = text[:_HEAD_BYTES]
    heads = {each: _rows(head, each, HEAD_ROWS) if each in head or each == " " else [] for each in _SEPARATORS + " "}
    separator = max(_SEPARATORS, key=lambda each: _regularity(heads[each]))
    separator = separator if _regularity(heads[separator]) else " "
    header = find_header(heads[separator], name)
    names, *body = heads[separator][header:]
    usual = "." if separator == "," else None
    if header == 0 and (wide := _wide_numbers(text, separator, names, body, decimal)) is not None:
        return Table(named(wide, name), name, tuple(notes), usual)
    width = max(len(names), mode([len(row) for row in body if len(row) > 1] or [0]))
    try:
        cells, short = _cells(text, separator, width, header)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise EpicausalError(f"{name} could not be read as a table ({error}). Check its quotation marks.") from error
    if width == len(names) + 1 and [row[:1] for row in body[:2]] == [["1"], ["2"]]:
        # R writes row numbers without a name above them.
        names = ["", *names]
    if '"' in text and len(cells) < _count_lines(text):
        _check_quotes(cells, separator, name)
    beyond = pd.Series(False, cells.index)
    for excess in cells.columns[len(names) :]:
        beyond |= cells.pop(excess).str.strip() != ""
    if (beyond := beyond.iloc[header + 1 :]).any():
        raise EpicausalError(
            f"Row {beyond.idxmax()} of {name} has more cells than the header. Put quotation marks around any cell "
            f"that holds '{separator}'."
        )
    if short:
        notes.append(
            f"{name} has {counted(len(short), 'short row')}, such as row {short[0]}. Their last cells are missing."
        )
    return to_table(cells, header, names, name).but(*notes, decimal=usual)


def _decoded(content: bytes, name: str, encoding: str | None) -> tuple[str, list[str]]:
    """The text, and a note if its encoding is a guess."""
    notes = []
    try:
        if encoding:
            text = content.decode(encoding)
        else:
            guesses = from_bytes(content, cp_isolation=_ENCODINGS, threshold=float("inf"))
            # A table has too few words for the library's ranking, which takes some valid UTF-8 for another encoding.
            guess = min(guesses, key=lambda each: each.encoding != "utf_8" or "\0" in str(each))
            text = str(guess)
            if not guess.encoding.startswith("utf"):
                notes.append(f"{name} was read as {guess.encoding}. If names look wrong, give --encoding.")
    except LookupError as error:
        raise EpicausalError(f"There is no text encoding '{encoding}'. Give one such as utf-8 or cp1252.") from error
    except ValueError as error:
        raise _not_text(name, encoding) from error
    if "\0" in text:
        raise _not_text(name, encoding)
    return text.removeprefix("\ufeff"), notes


def _not_text(name: str, encoding: str | None) -> EpicausalError:
    return EpicausalError(
        f"{name} is not text in {encoding or 'a known encoding'}. Save it as UTF-8 CSV, or give its --encoding."
    )


def _rows(text: str, separator: str, most: int) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, most))
    except csv.Error:
        # With the wrong separator a whole line is one field, which may be longer than `csv` allows.
        return rows
    return rows


def _regularity(rows: list[list[str]]) -> int:
    """How many rows share the commonest number of cells, above one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _wide_numbers(
    text: str, separator: str, names: list[str], body: list[list[str]], decimal: str | None
) -> pd.DataFrame | None:
    """A table with many columns for periods, if these hold only plain numbers. As text they would be slow to read."""
    dated = [looks_dated(name.strip()) for name in names]
    if sum(dated) < _MANY_PERIODS or separator == " " or f'{separator} "' in text[:_HEAD_BYTES]:
        return None
    pointed = decimal != "," and any(CLEAR_POINT.fullmatch(cell) for row in body[:5] for cell in compress(row, dated))
    number = pa.float64() if pointed else pa.int64()
    types = {str(at): number if period else pa.large_string() for at, period in enumerate(dated)}
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=list(types), skip_rows=1, use_threads=False, block_size=1 << 24),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    frame = cells.to_pandas(types_mapper={pa.large_string(): TEXT}.get)
    return frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(2, len(frame) + 2))


def _cells(text: str, separator: str, width: int, header: int) -> tuple[pd.DataFrame, list[int]]:
    """All rows, numbered from 1, and the numbers of the data rows that are short.

    Arrow reads the rows of the usual width and hands back the rest. What these have in excess goes in one more column.
    """
    odd: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    if f'{separator} "' in text[:_HEAD_BYTES] or separator == " ":
        # Arrow knows neither runs of spaces nor a space before a quotation mark.
        rewritten = io.StringIO()
        csv.writer(rewritten, delimiter=separator).writerows(_rows(text, separator, len(text)))
        text = rewritten.getvalue()
    columns = [str(position) for position in range(width)]
    regular = arrow_csv.read_csv(
        pa.py_buffer(text.encode()),
        arrow_csv.ReadOptions(column_names=columns, use_threads=False, block_size=1 << 21),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string()), check_utf8=False),
    ).to_pandas(types_mapper=lambda _: TEXT)
    if not odd:
        return regular.set_axis(pd.RangeIndex(1, len(regular) + 1)), []
    regular.index = np.delete(np.arange(1, len(regular) + len(odd) + 1), np.array(list(odd)) - 1)
    rows = {number: next(csv.reader([line], delimiter=separator)) for number, line in odd.items()}
    fitted = [[*(row + [""] * width)[:width], "".join(row[width:])] for row in rows.values()]
    rest = pd.DataFrame(fitted, list(rows), [*columns, "excess"], dtype=TEXT)
    short = [number for number, row in rows.items() if number > header + 1 and 1 < len(row) < width]
    return pd.concat([regular, rest]).fillna("").sort_index(), short


def _count_lines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n") + (text[-1] not in "\r\n")


def _check_quotes(cells: pd.DataFrame, separator: str, name: str) -> None:
    """Refuse a cell that has swallowed whole rows."""
    swallowed = rf"[\r\n](?:[^\r\n{separator}]*[{separator}]){{{min(max(cells.shape[1] - 2, 2), 20)}}}"
    for _, column in cells.items():
        if (found := column.str.contains(swallowed)).any():
            raise EpicausalError(
                f"Row {found.idxmax()} of {name} opens a quotation mark and does not close it. Correct it."
            )
