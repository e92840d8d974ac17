"""Taking out of an estimate the figures that its sentences do not give."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from epicausal.effects.checks.leads import OTHER_WAY
from epicausal.estimation.record import EstimateData
from epicausal.reporting.estimate.sentences import within_reason
from epicausal.reporting.units import ENDS, Units

EFFECTS = (
    "average",
    "direct",
    "indirect",
    "growth",
    "reproduction",
    "overall",
    "averted",
    "trend",
    "spillover",
    "everywhere",
    "modifiers",
)
# The tables of a level design that give the effect's size. Its event study stays, since it shows the fault.
TOTALS = ("effects", "expected")
EARLY = "the outcome moved before the policy could have acted"


def withhold(result: EstimateData) -> EstimateData:
    """An effect that shows before its cause has no size. Nor has one whose limits are too far apart to mean one."""
    figures = dict(result.figures)
    if any((check.name, check.status) == ("leads", "fail") and check.caveat != OTHER_WAY for check in result.checks):
        figures |= {name: _blank(figures[name]) for name in EFFECTS if figures.get(name)}
        figures["trend"] |= {"verdict": figures["trend"]["verdict"] and "no clear change", "detectable": None}
        figures |= {"withheld": EARLY, "regions_differ": None, "dose": None}
        emptied = {name: _emptied(getattr(result, name)) for name in ("response", "projection")}
        level = {name: _emptied(each) if name in TOTALS else each for name, each in result.level.items()}
        return withhold_total(replace(result, figures=figures, level=level, differences={}, **emptied))  # type: ignore[arg-type]
    units = Units.of(figures)
    for name in ("average", "direct", "indirect", "overall"):
        if figures[name] and not units.known(figures[name]):
            figures[name] = {**figures[name], "estimate": None}
    return withhold_total(replace(result, figures=figures))


def withhold_total[E: EstimateData](result: E) -> E:
    """The total has no size where the effect has none, or where it has no useful upper limit."""
    figures, total = result.figures, result.figures["averted"]
    if total and figures["withheld"]:
        total = _blank(total) | {"bounded_regions": 0, "cautions": []}
        return replace(result, figures=figures | {"averted": total}, averted=_emptied(result.averted))
    if total and within_reason(figures)["upper"] is None:
        return replace(result, figures=figures | {"averted": total | {"estimate": None}})
    return result


def _blank(part: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _blank(value) if isinstance(value, dict) else None if key in ENDS else value for key, value in part.items()
    }


def _emptied(table: xr.Dataset) -> xr.Dataset:
    estimated = [
        name for name, each in table.items() if each.dtype.kind == "f" and not str(name).startswith("observed")
    ]
    return table.assign({name: xr.full_like(table[name], np.nan) for name in estimated})
