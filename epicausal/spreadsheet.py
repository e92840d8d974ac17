"""CSV files that a spreadsheet can open without running any of the user's text as a formula."""

import re
from typing import Any

import pandas as pd

from epicausal.files import PathLike

# Text that already starts with the guard is guarded again, so that `unguard` is an exact inverse.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


def guard(cell: Any) -> Any:
    """Put an apostrophe before text that would start a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    """Write the columns of `frame`, without its index, as UTF-8. Callers make the write atomic."""
    safe = frame.rename(columns=guard)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "OU":
            guarded = {cell: guard(cell) for cell in column.dropna().unique()}
            safe.isetitem(position, column.astype(object).map(guarded))
    safe.to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n")
