"""Doubts about columns. Each step records its own, and one step turns those that matter into a refusal."""

import json

import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel.log import columns_of, listed, noted, unreadable
from epicausal.panel.request import Request

# In a table with more columns, most are not wanted, so a doubt about one should not stop the rest.
FEW_COLUMNS = 8


def add_doubt(variable: xr.Variable, doubt: str) -> None:
    """Record why no answer may rest on this column, with the evidence and the option that settles it."""
    variable.attrs["doubt"] = f"{variable.attrs.get('doubt', '')} {doubt}".strip()


def settle(panel: xr.Dataset, request: Request) -> xr.Dataset:
    """Refuse a doubt about a column that is used. Other columns in doubt are left out, and refused if asked for."""
    doubts = {name: each.attrs["doubt"] for name, each in columns_of(panel).items() if "doubt" in each.attrs}
    needed = doubts if request.reads_all and len(panel.data_vars) <= FEW_COLUMNS else request.used
    if refused := [name for name in needed if name in doubts]:
        more = f" There are such doubts about {listed(refused[1:])} too." if refused[1:] else ""
        raise EpicausalError(doubts[refused[0]] + more)
    panel = panel.drop_vars(doubts).copy()
    for variable in columns_of(panel).values():
        variable.attrs.pop("doubt_days", None)
    if not doubts:
        return panel
    again = " Give it where the original data are read."
    panel.attrs["unreadable"] = json.dumps(unreadable(panel) | {name: why + again for name, why in doubts.items()})
    return noted(panel, *(f"Left out '{name}'. {why}" for name, why in doubts.items() if request.reads_all))


def without_doubts(panel: xr.Dataset) -> xr.Dataset:
    """An early release of data whose newest release left no doubt."""
    panel = panel.copy()
    for variable in panel.data_vars.values():
        variable.attrs.pop("doubt", None)
    return panel
