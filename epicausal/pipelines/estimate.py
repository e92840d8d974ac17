"""From the user's data to an estimate, a comparison, or one of them for each group."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.estimation.options import Options
from epicausal.estimation.run import run_estimate
from epicausal.parallel import run_all
from epicausal.pipelines.data import Data, open_groups, open_panel
from epicausal.pipelines.incomplete import complete_part
from epicausal.pipelines.labels import declared_labels, matched
from epicausal.results.comparison import Comparison
from epicausal.results.estimate import Estimate
from epicausal.results.groups import Estimates


@dataclass(frozen=True)
class EstimateRequest:
    """What `estimate` is asked to do with each panel."""

    options: Options
    checks: bool  # the slow ones too
    command: str  # the line that repeats the run
    pairs: pd.DataFrame | None  # of neighbours
    labels: dict[str, str]
    by: str | None


def estimate_from(
    data: Data, reading: dict[str, Any], incomplete: int | None, request: EstimateRequest
) -> Estimate | Comparison | Estimates:
    """`reading` holds the options of `read_panel`."""
    options, by = request.options, request.by
    complete = partial(complete_part, outcome=options.outcome, data=data, incomplete=incomplete)
    complete = partial(complete, **options.columns, **reading)
    if by is None:
        return _result(request, complete(_opened(data, options, reading)))
    panels = open_groups(data, by, **options.columns, **reading)
    panels = {value: complete(panel, group={str(by): value}) for value, panel in panels.items()}
    found = run_all(partial(_or_refusal, request), panels.values(), "Estimating")
    return Estimates.of(str(by), dict(zip(panels, found, strict=True)))


def _opened(data: Data, options: Options, reading: dict[str, Any]) -> xr.Dataset:
    """A signal that is chosen by default is read again as a count, if it was taken for anything else."""
    panel = open_panel(data, **options.columns, **reading)
    signals = options.resolved(panel).signals or ()
    if options.signals is None and any(panel[name].attrs.get("kind") != "events" for name in signals):
        return open_panel(data, **replace(options, signals=signals).columns, **reading)
    return panel


def _result(request: EstimateRequest, panel: xr.Dataset) -> Estimate | Comparison:
    words = declared_labels(panel) | matched(request.labels, [*panel.variables, *filter(None, [request.by])])
    found = run_estimate(request.options, request.checks, request.command, request.pairs, panel)
    estimates = {name: Estimate(**vars(each.with_figures(labels=words))) for name, each in found.estimates.items()}
    if len(request.options.treatments) == 1:
        return next(iter(estimates.values()))
    return Comparison(estimates, found.refused, found.averages)


def _or_refusal(request: EstimateRequest, panel: xr.Dataset) -> Estimate | Comparison | str:
    try:
        return _result(request, panel)
    except EpicausalError as refusal:
        return str(refusal)
