"""The user's words for columns: from `--label`, and from a named data set."""

import json
from collections.abc import Iterable, Mapping

import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel.names import require

type Labels = Mapping[str, str] | Iterable[str] | None


def read_labels(given: Labels) -> dict[str, str]:
    """From a mapping, or from texts of the form COL=TEXT. Each label becomes one line."""
    if not isinstance(given, Mapping):
        pairs = [str(each).partition("=") for each in ([given] if isinstance(given, str) else given or ())]
        if wrong := [column for column, sign, _ in pairs if not sign]:
            raise EpicausalError(f"--label takes COL=TEXT, such as cases='New cases'. It got {wrong[0]}.")
        given = {column: text for column, _, text in pairs}
    labels = {str(column): " ".join(str(text).split()) for column, text in given.items()}
    if blank := [column for column, text in labels.items() if not text]:
        raise EpicausalError(f"The label for '{blank[0]}' is blank. Give it some words, or leave it out.")
    return labels


def declared_labels(panel: xr.Dataset) -> dict[str, str]:
    """Those of a named data set."""
    return dict(json.loads(panel.attrs.get("labels", "{}")))


def matched(labels: Mapping[str, str], columns: Iterable[object]) -> dict[str, str]:
    """The labels by the columns' own spelling. One for no column is refused, since it is most likely a slip."""
    known = list(dict.fromkeys(map(str, columns)))
    return {require(column, known): text for column, text in labels.items()}
