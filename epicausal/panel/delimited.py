"""CSV and its relatives to a frame of text cells."""

import csv
import io
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from epicausal.errors import EpicausalError
from epicausal.panel.header import HEAD_ROWS, TEXT, find_header, to_table
from epicausal.panel.table import Table

_SEPARATORS = "\t;,|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
_HEAD_BYTES = 1 << 20


def read_delimited(content: bytes, name: str, encoding: str | None) -> Table:
    """Find the separator and the header, and read every cell as text."""
    guesses = from_bytes(content, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=float("inf"))
    guess = min(guesses, key=lambda each: each.encoding != "utf_8" or "\0" in str(each), default=None)
    if guess is None or "\0" in str(guess):
        raise EpicausalError(f"{name} is not text in a known encoding. Save it as UTF-8 CSV, or give --encoding.")
    notes = [] if guess.encoding.startswith("utf") else [f"{name} was read in the encoding {guess.encoding}."]
    text = str(guess).removeprefix("\ufeff")
    try:
        heads = {separator: _rows(text[:_HEAD_BYTES], separator, HEAD_ROWS) for separator in _SEPARATORS + " "}
        separator = max(_SEPARATORS, key=lambda each: _regularity(heads[each]))
        separator = separator if _regularity(heads[separator]) else " "
        header = find_header(heads[separator], name)
        width = max(map(len, heads[separator][header:]))
        cells = _cells(text, separator, width, name)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise EpicausalError(f"{name} could not be read as a table ({error}). Check its quotation marks.") from error
    return to_table(cells, header, name).but(*notes, decimal="." if separator == "," else None)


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


def _cells(text: str, separator: str, width: int, name: str) -> pd.DataFrame:
    """All rows, numbered from 1. Arrow reads those of the usual width, and hands back the rest to be padded."""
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
        arrow_csv.ReadOptions(column_names=columns, use_threads=False, block_size=1 << 24),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.large_string())),
    ).to_pandas(types_mapper=lambda _: TEXT)
    if not odd:
        return regular.set_axis(pd.RangeIndex(1, len(regular) + 1))
    regular.index = np.setdiff1d(np.arange(1, len(regular) + len(odd) + 1), list(odd))
    rows = [next(csv.reader([line], delimiter=separator)) for line in odd.values()]
    for number, line, row in zip(odd, odd.values(), rows, strict=True):
        if line.count('"') % 2 and "\n" in line.strip():
            raise EpicausalError(f"Row {number} of {name} opens a quotation mark that is never closed. Correct it.")
        if any(cell.strip() for cell in row[width:]):
            raise EpicausalError(
                f"Row {number} of {name} has more cells than the header. Quote any '{separator}' in a cell."
            )
    padded = pd.DataFrame([(row + [""] * width)[:width] for row in rows], list(odd), columns, dtype=TEXT)
    return pd.concat([regular, padded]).sort_index()
