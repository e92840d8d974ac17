"""One panel to its result, by the model that suits it."""

from dataclasses import replace

import pandas as pd
import xarray as xr

from epicausal.effects.checks.record import Check
from epicausal.effects.level.run import run_level_checks
from epicausal.estimation.alternative import model_check
from epicausal.estimation.choice import plan
from epicausal.estimation.dynamic.analysis import analyse
from epicausal.estimation.dynamic.estimate import estimate_dynamic
from epicausal.estimation.level.data import level_data
from epicausal.estimation.level.estimate import estimate_level, evaluation_of
from epicausal.estimation.options import Options
from epicausal.estimation.record import EstimateData, JointEstimate
from epicausal.panel.neighbours import with_neighbours


def run_estimate(
    given: Options, checks: bool, command: str, pairs: pd.DataFrame | None, panel: xr.Dataset
) -> JointEstimate:
    """`pairs` are the neighbours. A panel that is used again does not keep those of an earlier run."""
    panel = panel.drop_attrs(deep=False).assign_attrs({k: v for k, v in panel.attrs.items() if k != "neighbours"})
    panel = panel if pairs is None else with_neighbours(panel, pairs)
    chosen = plan(panel, given)
    if chosen.design is None:
        result = estimate_dynamic(panel, chosen.options, checks, command)
    else:
        only = estimate_level(panel, chosen.options, chosen.design, checks, command)
        result = JointEstimate({chosen.options.treatments[0]: only})
    estimates = {
        name: each.with_figures(acts_on_reason=chosen.choice.reason) for name, each in result.estimates.items()
    }
    if len(chosen.options.treatments) == 1:
        estimates = {
            name: replace(each, checks=[*each.checks, model_check(each, checks)]) for name, each in estimates.items()
        }
    return replace(result, estimates=estimates)


def all_checks(result: EstimateData) -> list[Check]:
    """Every check of a result, the slow ones too."""
    panel, options = result.panel, result.options
    if result.level:
        checks = run_level_checks(evaluation_of(panel, options, level_data(panel, options)), True, options.seed)
    else:
        checks = analyse(panel, options, thorough=True).checks(result.figures.treatment)
    return [*checks, model_check(result, True)] if len(options.treatments) == 1 else checks
