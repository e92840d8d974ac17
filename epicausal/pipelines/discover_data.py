"""From the user's data to the arrays that graph discovery works on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats
from epicausal.choices import SCALES
from epicausal.datasets.catalogue import CATALOGUE
from epicausal.discovery.rules import Rules
from epicausal.errors import EpicausalError, unknown_name
from epicausal.fit.rows import complete_rows
from epicausal.fit.svar.lagged import Lagged
from epicausal.model.series.scale import looks_like_counts, to_log
from epicausal.panel import notes
from epicausal.panel.log import counted, listed
from epicausal.panel.request import names_of
from epicausal.pipelines.data import Data, open_panel

# Whole numbers with no more than this many levels are a policy's grades, unless they are the outcome.
MOST_GRADES = 10


@dataclass(frozen=True)
class Prepared:
    values: Floats  # (region, time, variable) on the model's scales, with the variables sorted by name
    names: list[str]  # in the user's order
    times: pd.Index
    logged: list[str]
    left_out: list[str]  # columns with nothing to compare
    notes: list[str]
    credit: str | None


def prepare(data: Data, variables: Sequence[str], rules: Rules, scale: str, reading: dict[str, Any]) -> Prepared:
    """Daily counts become weeks, since weekdays would link them all. Other series keep their step."""
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)
    named = list(dict.fromkeys([*variables, *rules.names]))
    reading = {**reading, "needed": named, "averaged": rules.treatment, "counts": rules.outcome}
    step = reading.get("step") or ("week" if isinstance(data, str) and data in CATALOGUE else None)
    panel = open_panel(data, **{**reading, "step": step, "every_column": not variables, "per": None})
    names = named if variables else _default_names(panel, named)
    counts = [name for name in names if _is_count(panel[name].values, name, rules)]
    if worded := [name for name in names if panel[name].attrs["kind"] == "categories"]:
        raise EpicausalError(
            f"A graph needs numbers, and '{worded[0]}' holds categories. Give each a column of 0 and 1."
        )
    # Counts are read as outcomes are, so that a running total gives its increases or a question.
    totals = [name for name in names if "running" in panel[name].attrs]
    events = [name for name in counts if panel[name].attrs["kind"] == "events" or "inferred" in panel[name].attrs]
    outcomes = list(dict.fromkeys([*events, *totals, *names_of(rules.outcome)]))
    step = "week" if counts and panel.attrs["period"] == "day" and not step else step
    left = len(panel.data_vars) - len(names)
    said = [note for note in notes(panel) if note.startswith("Left out '")]
    if outcomes or reading.get("per") is not None:
        panel = open_panel(data, **{**reading, "step": step, "counts": outcomes, "needed": names})
    logged = {"auto": counts, "log": [name for name in names if name != rules.treatment], "linear": []}[scale]
    if negative := [name for name in logged if name not in counts and (panel[name] < 0).any()]:
        raise EpicausalError(
            f"There is no log of the negative values in {listed(negative)}. Use --scale auto or linear."
        )

    columns = {name: to_log(panel[name].values) if name in logged else panel[name].values for name in names}
    kept = [name for name in names if _all_vary(columns[name][..., None])]
    if len(kept) < 2:
        raise EpicausalError(
            f"A graph needs two columns that vary over time, and differently between regions. Of {listed(names)}, "
            f"only {len(kept)} does. Add columns or periods, or keep one region with --regions."
        )
    values = np.stack([columns[name] for name in sorted(kept)], axis=2)
    said = list(dict.fromkeys([*notes(panel), *said]))
    if not variables and left and "mediators" in panel.attrs:
        said.append(f"The graph has the data set's main columns, {listed(names)}. Choose others with --variable.")
    if partial := int(np.count_nonzero(np.isfinite(values).any(axis=2) & ~complete_rows(values, 0))):
        said.append(f"Left out {counted(partial, 'row')} in which some variable is missing.")
    values, span = _complete_part(values, kept)
    left_out = [name for name in names if name not in kept]
    logged = [name for name in logged if name in kept]
    return Prepared(values, kept, panel.indexes["time"][span], logged, left_out, said, panel.attrs.get("credit"))


def _complete_part(values: Floats, names: list[str]) -> tuple[Floats, slice]:
    """The regions and the span of time that have complete rows, with the other rows blanked."""
    complete = complete_rows(values, 0)
    if not complete.any():
        raise EpicausalError(f"No row has all of {listed(names)}. Pick columns that overlap with --variable.")
    if complete.all():
        return values, slice(None)
    span = slice(complete.any(axis=0).argmax(), np.flatnonzero(complete.any(axis=0))[-1] + 1)
    values = np.where(complete[..., None], values, np.nan)[complete.any(axis=1), span]
    if not _all_vary(values):
        raise EpicausalError(
            f"In the {counted(int(complete.sum()), 'row')} with all of {listed(names)}, some column does not vary. "
            "Leave out the columns that are often missing, by naming the others with --variable."
        )
    return values, span


def _default_names(panel: xr.Dataset, named: list[str]) -> list[str]:
    """Every column of numbers; but of a named data set, only its policy, mediators and cases."""
    if "mediators" not in panel.attrs:
        return [str(name) for name, each in panel.data_vars.items() if each.attrs["kind"] != "categories"]
    declared = ["policy", *json.loads(panel.attrs["mediators"]), "cases"]
    return [name for name in dict.fromkeys([*declared, *named]) if name in panel]


def _is_count(values: Floats, name: str, rules: Rules) -> bool:
    if name == rules.treatment or not looks_like_counts(values):
        return False
    return name == rules.outcome or len(pd.unique(values[np.isfinite(values)])) > MOST_GRADES


def _all_vary(values: Floats) -> bool:
    """Whether each of `values` (region, time, variable) is more than a region's level plus, in a panel, a period's."""
    if not all(np.isfinite(each).any() and np.nanmin(each) < np.nanmax(each) for each in np.moveaxis(values, 2, 0)):
        return False
    data = Lagged(values, 0)
    left = data.intercepts.absorb(data.causes.copy())
    return bool((np.vecdot(left, left).sum(axis=0) > 1e-12 * data.present.size).all())
