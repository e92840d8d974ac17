"""Which model answers: growth or level, and for a level a design or the dynamic model."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.estimation.level.data import LevelData, level_data
from epicausal.estimation.options import Options
from epicausal.fit.level.design import choose_design, switches_often
from epicausal.model.acts_on import SHORTEST_MONTH, Choice, choose_acts_on
from epicausal.model.build import days_of
from epicausal.model.design import switches
from epicausal.model.series.scale import looks_like_counts

# One policy path that covers its range this often is its own comparison, and can show how its effect changes.
MANY_SWITCHES = 12
FOR_GROWTH = {"signals": "--signal", "reporting_delay": "--reporting-delay", "generation_time": "--generation-time"}
FOR_DESIGNS = {"controls": "--control", "phase_in": "--phase-in", "weights": "--weights"}


@dataclass(frozen=True)
class Plan:
    choice: Choice
    options: Options  # resolved, and with the choice in `acts_on`
    design: LevelData | None  # None for the dynamic model


def plan(panel: xr.Dataset, given: Options) -> Plan:
    """Options that the chosen model has no use for are refused."""
    options = given.resolved(panel)
    choice = _choice(panel, options, _flags(given, FOR_GROWTH))
    because = f"The policy is taken to change the {choice.acts_on} of '{options.outcome}', because {choice.reason}"
    if choice.acts_on == "growth":
        linear = [*["--scale linear"] * (options.scale == "linear"), *["--lags 0"] * (options.lags == 0)]
        if unused := _flags(given, FOR_DESIGNS) + linear:
            raise EpicausalError(f"{because}. {unused[0]} is for a change of level: drop it, or use --acts-on level.")
        return Plan(choice, replace(options, acts_on="growth", scale="log"), None)
    if unused := _flags(given, FOR_GROWTH):
        raise EpicausalError(f"{because}. {unused[0]} is for a change of growth: drop it, or use --acts-on growth.")
    delay = 0 if options.delay is None and days_of(panel) >= SHORTEST_MONTH else options.delay
    options = replace(options, acts_on="level", signals=(), generation_time=None, delay=delay)
    return Plan(choice, options, _design(panel, options))


def by_the_data(panel: xr.Dataset, options: Options) -> Choice:
    outcome, treatment = panel[options.outcome].values, panel[options.treatments[0]].values
    counts = options.scale == "log" or looks_like_counts(outcome)
    if counts and not (np.isfinite(outcome).any() and np.isfinite(treatment).any()):
        return Choice("growth", "the data show no steady level")
    return choose_acts_on(outcome, treatment, days_of(panel), counts)


def _flags(options: Options, flags: dict[str, str]) -> list[str]:
    return [flag for name, flag in flags.items() if getattr(options, name)]


def _choice(panel: xr.Dataset, options: Options, for_growth: list[str]) -> Choice:
    if options.acts_on != "auto":
        return Choice("growth" if options.acts_on == "growth" else "level", "--acts-on says so")
    if options.scale == "linear":
        return Choice("level", "the scale is linear")
    if options.lags == 0:
        return Choice("level", "the model has no lags")
    found = by_the_data(panel, options)
    # Weights say nothing of the kind of change, so they settle nothing.
    for_level = _flags(replace(options, weights=None), FOR_DESIGNS)
    if found.acts_on == "growth" and for_level and not for_growth:
        return Choice("level", f"{for_level[0]} is given")
    if found.acts_on == "level" and for_growth and not for_level and days_of(panel) < SHORTEST_MONTH:
        return Choice("growth", f"{for_growth[0]} is given")
    return found


def _design(panel: xr.Dataset, options: Options) -> LevelData | None:
    """The data for a level design, unless the dynamic model is needed or suits the policy better."""
    flags = _flags(options, FOR_DESIGNS)
    need = "Several treatments need" if len(options.treatments) > 1 else "--lags needs" * bool(options.lags)
    need = need or "--modifier needs" * bool(options.modifiers) or "--neighbours needs" * ("neighbours" in panel.attrs)
    if not need:
        if options.horizon is not None and options.horizon < (options.delay or 0):
            raise EpicausalError(
                f"The horizon ({options.horizon}) is shorter than the delay ({options.delay}), so no effect would "
                "show. Lengthen the horizon."
            )
        data = level_data(panel, options)
        whole = data if options.horizon is None else level_data(panel, replace(options, horizon=None))
        design = choose_design(whole.programme, options.method != "basis")[0]
        if design == "series" and options.method != "basis":
            need = f"With one policy path, --method {options.method} needs"
        elif design == "regression" and options.horizon is not None:
            need = "With no one date of adoption, --horizon needs"
        elif (design == "regression" and options.lags is None and not flags and switches_often(data.programme)) or (
            design == "series" and not flags and switches(data.programme.dose) > MANY_SWITCHES
        ):
            return None
        else:
            return data
    if flags:
        raise EpicausalError(f"{need} the dynamic model, which has no {flags[0]}. Leave one of the two out.")
    return None
