"""Adapters for the files that surveillance agencies publish.

An adapter is one module in this folder with two names. `HEADERS` lists sets of columns, any of which identifies the
format. `adapt(table, request)` returns the table with what is known about it: its region and time columns, each
column's kind, its aggregates and its calendar. It sees those columns of `HEADERS` spelled as it spells them.
"""

import pkgutil
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import ModuleType

from epicausal.panel.names import key, lookup
from epicausal.panel.request import Request
from epicausal.panel.table import Table


@cache
def _adapters() -> list[ModuleType]:
    return [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


def adapt(table: Table, request: Request) -> Table:
    """Apply the adapter that recognises most of the header, if one does."""
    present = {key(name): name for name in table.frame.columns}
    fitting = [
        (adapter, header)
        for adapter in _adapters()
        for header in adapter.HEADERS
        if all(key(name) in present for name in header)
    ]
    if not fitting or table.time is not None:
        return table
    adapter, header = max(fitting, key=lambda pair: len(pair[1]))
    spelled = table.frame.rename(columns={present[key(name)]: name for name in header})
    named = None if request.region is None else lookup(request.region, spelled.columns)
    return adapter.adapt(table.but(frame=spelled), replace(request, region=named))
