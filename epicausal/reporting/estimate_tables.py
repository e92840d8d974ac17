"""An estimate's tables in words and rounded numbers, and its text for a terminal."""

import textwrap

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.panel.calendar import show
from epicausal.reporting import estimate_sentences as words
from epicausal.reporting.estimate_view import EstimateView
from epicausal.reporting.units import interval_of

ROWS = 7
WIDTH = 100


def text(view: EstimateView) -> str:
    """The sentences, a short table and the failed checks."""
    summary = view.summary
    headline, *rest = words.sentences(summary)
    failed = [f"- {check['sentence']}" for check in summary["checks"] if check["status"] == "fail"]
    blocks = [
        _wrapped([headline]),
        _wrapped([f"- {sentence}" for sentence in rest]),
        _wrapped([f"{measure(view)}, with 95% intervals:"]) + "\n" + _aligned(curve_table(view)),
        _wrapped([words.trust(summary), *failed]),
    ]
    return "\n\n".join(blocks + [_wrapped([f"Data: {summary['credit']}"])] * bool(summary["credit"]))


def measure(view: EstimateView) -> str:
    """What the curve shows: `Change in 'cases' after 4 weeks, for a rise in 'policy' from 0 to 1`."""
    summary = view.summary
    return (
        f"Change in {words.quoted(summary['outcome'])} {words.after(summary)}, "
        f"for a rise in {words.quoted(summary['treatment'])} {view.units.rise}"
    )


def components(view: EstimateView) -> dict[str, str]:
    """The response's variables that are worth showing, with their names."""
    split = view.summary["mediators"] and all(view.units.known(view.summary[part]) for part in ("direct", "indirect"))
    return {"total": "Total"} | ({"indirect": "Mediated", "direct": "Direct"} if split else {})


def curve_table(view: EstimateView) -> pd.DataFrame:
    """A few evenly spaced periods, then the end of the projection."""
    curve = view.curve.dropna("time", subset=["total"])
    places = np.unique(np.linspace(0, curve.sizes["time"] - 1, ROWS).round().astype(int))
    rows = [_row(view, curve.isel(time=place), "") for place in places]
    if not view.single_switch:
        rows.append(_row(view, view.projection.isel(time=-1), " (projection)"))
    return pd.DataFrame(rows).fillna("")


def _row(view: EstimateView, point: xr.Dataset, remark: str) -> dict[str, str]:
    shown = {label: name for name, label in components(view).items() if name in point}
    cells = {label: view.units.cell(interval_of(point, name)) for label, name in shown.items()}
    return {view.clock: show(point["time"].values[()]) + remark, **cells}


def _aligned(table: pd.DataFrame) -> str:
    lines = table.map("  {}".format).to_string(index=False).splitlines()
    return "\n".join(line.rstrip() for line in lines)


def _wrapped(lines: list[str]) -> str:
    return "\n".join(
        textwrap.fill(line, WIDTH, subsequent_indent="  " * line.startswith("- "), break_on_hyphens=False)
        for line in lines
    )
