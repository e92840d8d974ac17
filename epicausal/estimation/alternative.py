"""Fitting the other of growth and level, for the check on that choice."""

from dataclasses import replace

from epicausal.effects.checks import model
from epicausal.effects.checks.model import MODEL, Alternative
from epicausal.effects.checks.record import Check
from epicausal.errors import EpicausalError
from epicausal.estimation.choice import by_the_data
from epicausal.estimation.dynamic.analysis import analyse
from epicausal.estimation.level.data import level_data
from epicausal.estimation.level.estimate import evaluation_of
from epicausal.estimation.record import EstimateData
from epicausal.model.build import days_of
from epicausal.panel.log import counted
from epicausal.reporting.units import Units
from epicausal.summaries.common import Interval

# Up to this many rows, the other model is cheap enough to fit without being asked.
MOST_ROWS = 20_000


def model_check(result: EstimateData, thorough: bool) -> Check:
    panel, figures = result.panel, result.figures
    other = "level" if figures.acts_on == "growth" else "growth"
    if figures.scale != "log" or days_of(panel) > 7:
        return MODEL.skipped("Only weekly or daily counts can be modelled by their growth as well as their level.")
    if not thorough and panel[figures.outcome].size > MOST_ROWS:
        return MODEL.skipped(f"For so many rows, a change of {other} is fitted only with the slow checks.")
    if figures.withheld:
        return MODEL.skipped("With no size for the effect, there is nothing to set against another model.")
    try:
        alternative = _fitted(result, other)
    except EpicausalError:
        return MODEL.skipped(f"The data allow no model of a change of {other}.")
    return model.run(figures.average, alternative)


def _fitted(result: EstimateData, acts_on: str) -> Alternative:
    panel, figures = result.panel, result.figures
    options = replace(
        result.options, acts_on=acts_on, mediators=(), method="basis", lags=None, horizon=None, modifiers=None
    )
    if acts_on == "level":
        options = replace(options, signals=(), delay=None)
        average, when = evaluation_of(panel, options, level_data(panel, options)).overall, "while in force"
    else:
        review = analyse(panel, options, False).reviews[figures.treatment]
        horizon = review.study.delay + review.finding.response.step
        average, when = review.average, f"after {counted(horizon, figures.period)}"
    finding = f"{Units.of(figures).phrase(Interval.of(average.interval()))} {when}"
    return Alternative(acts_on, average, finding, by_the_data(panel, result.options))
