"""One panel to its result, by the model that suits it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.effects.checks.record import Check, judged, skipped
from epicausal.effects.level.run import run_level_checks
from epicausal.errors import EpicausalError
from epicausal.estimation.choice import by_the_data, plan
from epicausal.estimation.dynamic.analysis import analyse
from epicausal.estimation.dynamic.estimate import estimate_dynamic
from epicausal.estimation.level.data import level_data
from epicausal.estimation.level.estimate import estimate_level, evaluation_of
from epicausal.estimation.options import Options
from epicausal.estimation.record import EstimateData, JointEstimate
from epicausal.estimation.summary import interval
from epicausal.model.build import days_of
from epicausal.panel.log import counted
from epicausal.panel.neighbours import with_neighbours
from epicausal.reporting.units import ENDS, Units, sign

# Up to this many rows, the other model is cheap enough to fit without being asked.
MOST_ROWS = 20_000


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
    for each in result.estimates.values():
        each.figures["acts_on_reason"] = chosen.choice.reason
        if len(chosen.options.treatments) == 1:
            each.checks.append(other_model(each, checks))
    return result


def all_checks(result: EstimateData) -> list[Check]:
    """Every check of a result, the slow ones too."""
    panel, options = result.panel, result.options
    if result.level:
        checks = run_level_checks(evaluation_of(panel, options, level_data(panel, options)), True, options.seed)
    else:
        checks = analyse(panel, options, thorough=True).checks(result.figures["treatment"])
    return [*checks, other_model(result, True)] if len(options.treatments) == 1 else checks


def other_model(result: EstimateData, thorough: bool) -> Check:
    """It fails if the two models reach different conclusions, unless the data clearly call for this one."""
    panel, figures = result.panel, result.figures
    other = "level" if figures["acts_on"] == "growth" else "growth"
    if figures["scale"] != "log" or days_of(panel) > 7:
        return skipped("model", "Only weekly or daily counts can be modelled by their growth as well as their level.")
    if not thorough and panel[figures["outcome"]].size > MOST_ROWS:
        return skipped("model", f"For so many rows, a change of {other} is fitted only with the slow checks.")
    options = replace(result.options, acts_on=other, mediators=(), method="basis", lags=None, horizon=None)
    options = replace(options, modifiers=None)
    try:
        if other == "level":
            options = replace(options, signals=(), delay=None)
            found, when = evaluation_of(panel, options, level_data(panel, options)).overall, "while in force"
        else:
            subject = analyse(panel, options, False).subjects[figures["treatment"]]
            horizon = subject.study.delay + subject.finding.response.step
            found, when = subject.average, f"after {counted(horizon, figures['period'])}"
    except EpicausalError:
        return skipped("model", f"The data allow no model of a change of {other}.")

    rows = {"as reported": figures["average"], f"a change of {other}": interval(found)}
    own, theirs = map(sign, rows.values())
    table = pd.DataFrame(
        [(name, *(np.nan if row[end] is None else row[end] for end in ENDS), sign(row)) for name, row in rows.items()],
        columns=["variant", *ENDS, "sign"],
    )
    sentence = f"As a change of {other}, the data show {Units.of(figures).phrase(interval(found))} {when}."
    if figures["withheld"]:
        return skipped("model", "With no size for the effect, there is nothing to set against another model.")
    suited = by_the_data(panel, result.options)
    if suited.acts_on == other:
        sentence += f" That model suits them better, because {suited.reason}."
    elif own != theirs:
        sentence += f" That model suits them less, because {suited.reason}."
    failed = own != theirs if suited.acts_on == other else own * theirs < 0 and other == "growth"
    check = judged("model", failed, sentence, table, f"a model of the outcome's {other} reaches another conclusion")
    return check if failed or own else replace(check, status="not applicable")
