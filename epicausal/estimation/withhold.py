"""Taking out of an estimate the figures that its sentences do not give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from epicausal.effects.checks.leads import SAME_WAY
from epicausal.estimation.record import EstimateData
from epicausal.reporting.estimate.sentences import within_reason
from epicausal.reporting.units import Units
from epicausal.summaries.common import Interval

EFFECTS = (
    "average",
    "direct",
    "indirect",
    "growth",
    "reproduction",
    "overall",
    "trend",
    "spillover",
    "everywhere",
    "modifiers",
)
# The tables of a level design that give the effect's size. Its event study stays, since it shows the fault.
TOTALS = ("effects", "expected")
MOVED_FIRST = "the outcome moved before the policy could have acted"


def withhold[E: EstimateData](result: E) -> E:
    """An effect that shows before its cause has no size. Nor has one whose limits are too far apart to mean one."""
    figures = result.figures
    if any((check.name, check.status) == ("leads", "fail") and check.caveat == SAME_WAY for check in result.checks):
        blank = {name: _blank(part) for name in EFFECTS if (part := figures.get(name))}
        result = replace(
            result.with_figures(**blank, withheld=MOVED_FIRST, regions_differ=None, dose=None),
            response=_emptied(result.response),
            projection=_emptied(result.projection),
            level={name: _emptied(each) if name in TOTALS else each for name, each in result.level.items()},
            differences={},
        )
    else:
        parts = {
            "average": figures.average,
            "direct": figures.direct,
            "indirect": figures.indirect,
            "overall": figures.overall,
        }
        known = Units.of(figures).known
        result = result.with_figures(
            **{name: part.replace(estimate=None) for name, part in parts.items() if part and not known(part)}
        )
    return withhold_total(result)


def withhold_total[E: EstimateData](result: E) -> E:
    """The total has no size where the effect has none, or where it has no useful upper limit."""
    figures, total = result.figures, result.figures.averted
    if total and figures.withheld:
        return replace(result.with_figures(averted=total.blank()), averted=_emptied(result.averted))
    if total and within_reason(figures, total).upper is None:
        return result.with_figures(averted=total.replace(estimate=None))
    return result


def _blank(part: Interval | Mapping[str, Any]) -> Mapping[str, Any]:
    return part.blank() if isinstance(part, Interval) else {name: _blank(each) for name, each in part.items()}


def _emptied(table: xr.Dataset) -> xr.Dataset:
    estimated = [
        name for name, each in table.items() if each.dtype.kind == "f" and not str(name).startswith("observed")
    ]
    return table.assign({name: xr.full_like(table[name], np.nan) for name in estimated})
