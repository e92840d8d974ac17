"""An estimate's outcome under a path of the treatment that the user gives."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.estimation.dynamic.analysis import study_of
from epicausal.estimation.dynamic.what_if import policy_path, position, what_if
from epicausal.estimation.level.tables import level_what_if
from epicausal.estimation.record import EstimateData
from epicausal.model.series.steps import filled


def under_policy(result: EstimateData, policy: Any, shift: int, start: Any, end: Any) -> xr.Dataset:
    """The arguments are those of `Estimate.counterfactual`."""
    if result.figures.withheld:
        raise EpicausalError(f"There is no counterfactual, since {result.figures.withheld}.")
    study = study_of(result.panel, replace(result.options, delay=result.figures.delay))[0]
    first, last = (position(study, time, "") for time in result.averted["time"].values[[0, -1]])
    if result.level and all(each is None for each in (policy, start, end)) and shift == 0:
        return result.averted.copy()
    first = first - study.delay * bool(result.level) if start is None else position(study, start, "start")
    last = last if end is None else position(study, end, "end")
    actual = {name: filled(study.columns[name]) for name in result.graph.raised}
    if result.level and result.figures.averted and policy is None and shift == 0:
        policy = result.figures.averted.reference
    wanted = {name: np.nanmin(each) if policy is None and shift == 0 else policy for name, each in actual.items()}
    paths = {name: policy_path(result.panel, name, wanted[name], shift, first) for name in actual}
    if start is None:
        differs = np.any([np.nan_to_num(paths[name] - actual[name]).any(axis=0) for name in actual], axis=0)
        first = int(np.flatnonzero(differs).min(initial=first))
    if last < first:
        raise EpicausalError("The counterfactual would end before it starts. Give a later end.")
    for name, path in paths.items():
        path[:, :first] = actual[name][:, :first]
    if result.level:
        return level_what_if(study, result.level["effects"], paths[result.graph.names[0]], (first, last))
    supported = result.response["supported"].values
    return what_if(result.panel, study, result.graph, supported, paths, (first, last), result.depletion)
