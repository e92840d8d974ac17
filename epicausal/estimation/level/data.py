"""From a panel and options to what a level design is given."""

import json
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import xarray as xr

from epicausal.arrays import Floats
from epicausal.errors import EpicausalError
from epicausal.estimation.dynamic.analysis import study_of
from epicausal.estimation.options import Options
from epicausal.fit.level.algebra import carried
from epicausal.fit.level.programme import Programme, dose_of
from epicausal.model.acts_on import YEAR
from epicausal.model.cycle import yearly_cycle
from epicausal.model.series.scale import are_whole
from epicausal.model.study import Study
from epicausal.model.variation import quoted
from epicausal.panel.names import lookup, require

# A control series may lack this share of the periods.
MOST_MISSING = 0.1
# Values that are neither whole nor ever zero count as this many cases at their lowest, which leaves their plain log.
PLENTY = 1e4


@dataclass(frozen=True)
class LevelData:
    """The programme's periods are those of the treatment, and its outcome comes `study.delay` later."""

    study: Study
    programme: Programme
    mediators: Floats
    controls: tuple[str, ...]
    notes: list[str]


def level_data(panel: xr.Dataset, options: Options) -> LevelData:
    """`options` are resolved, and name one treatment."""
    study, notes = study_of(panel, replace(options, delay=options.delay or 0))
    log, periods = study.scale == "log", len(study.times) - study.delay

    def stacked(columns: list[Floats], start: int = study.delay) -> Floats:
        return np.array(columns).reshape(-1, *study.observed.shape)[:, :, start : start + periods]

    controls = _usable(panel, _named_controls(panel, options), study, notes)
    series = [study.observed, *(panel.variables[name].values for name in controls)]
    outcome, *others = stacked([_as_cases(each) for each in series] if log else series)
    programme = Programme(
        outcome=outcome,
        dose=dose_of(study.columns[study.treatments[0]])[:, :periods],
        log=log,
        covariates=stacked([study.columns[name] for name in study.covariates]),
        controls=np.array(others).reshape(-1, *outcome.shape),
        offset=stacked([_offset(panel, options, study)])[0],
        weights=_weights(panel, options.weights),
        clusters=study.clusters,
        year=_year(panel, study, notes),
        phase_in=options.phase_in or 0,
        course=options.course,
    )
    if options.horizon is not None:
        late = programme.in_force & (programme.since > options.horizon - study.delay)
        programme = replace(programme, outcome=np.where(late, np.nan, outcome))
    return LevelData(study, programme, stacked([study.columns[name] for name in study.mediators], 0), controls, notes)


def _year(panel: xr.Dataset, study: Study, notes: list[str]) -> float:
    if study.times.dtype.kind == "M" or panel.attrs.get("period") == "year":
        return YEAR / study.days
    if cycle := yearly_cycle(study.observed, study.columns[study.treatments[0]]):
        notes.append(f"The periods have no dates. '{study.outcome}' repeats every {cycle}, which is taken for a year.")
    return cycle


def _named_controls(panel: xr.Dataset, options: Options) -> list[str]:
    """Those given, or else a data set's own. A pattern passes over columns that have another role."""
    roles, columns = options.roles, [str(name) for name in panel.data_vars]
    taken = {*roles.treatments, roles.outcome, *roles.mediators, *roles.covariates}
    taken |= {roles.cluster or "", roles.population or "", options.weights or ""}
    free = [name for name in columns if name not in taken and "categories" not in panel.variables[name].attrs]
    if options.controls is None:
        return sorted(set(json.loads(panel.attrs.get("controls", "[]"))) & set(free))
    found: set[str] = set()
    for given in options.controls:
        if given not in columns and set(given) & set("*?["):
            if not (matches := [name for name in free if fnmatchcase(name.casefold(), given.casefold())]):
                raise EpicausalError(f"No column that has no other role matches '{given}'. Check the pattern.")
            found.update(matches)
        elif (name := lookup(given, columns) or require(given, columns)) in free:
            found.add(name)
        else:
            fault = "has another role" if name in taken else "holds categories"
            raise EpicausalError(f"'{name}' {fault}, so it cannot be a control series. Leave it out.")
    return sorted(found)


def _usable(panel: xr.Dataset, names: list[str], study: Study, notes: list[str]) -> tuple[str, ...]:
    wanted = np.isfinite(study.observed).any(axis=0)
    faults: dict[str, list[str]] = {}
    for name in names:
        values = panel.variables[name].values
        known = np.isfinite(values)
        if np.mean(~known.any(axis=0)[wanted]) > MOST_MISSING:
            faults.setdefault("missing in over a tenth of the periods", []).append(name)
        elif not np.ptp(carried(values), axis=1).any():
            faults.setdefault("constant over time", []).append(name)
        elif study.scale == "log" and np.mean(values[known] < 0) > MOST_MISSING:
            raise EpicausalError(f"The control '{name}' is often negative, so it has no log. Make it a covariate.")
    notes += [f"Control series that are {fault} are left out: {quoted(each)}." for fault, each in faults.items()]
    return tuple(name for name in names if not any(name in each for each in faults.values()))


def _as_cases(values: Floats) -> Floats:
    """Counts as they are. A rate that reaches zero in a region is counted in its smallest step above zero there."""
    values = np.where(values >= 0, values, np.nan)
    if are_whole(values):
        return values
    smallest = np.where(values > 0, values, np.inf).min(axis=1, keepdims=True)
    return values / np.where((values == 0).any(axis=1, keepdims=True), smallest, smallest.min() / PLENTY)


def _offset(panel: xr.Dataset, options: Options, study: Study) -> Floats:
    """The log of the population, for counts. A region that has none is taken to keep its size."""
    if study.scale != "log" or study.population is None or panel[study.outcome].attrs.get("per"):
        return np.zeros(study.observed.shape)
    people = panel[options.population].values
    people = carried(np.where(people > 0, people, np.nan))
    return np.log(np.where(people > 0, people, study.capacity[:, None]))


def _weights(panel: xr.Dataset, name: str | None) -> Floats:
    if name is None:
        return np.ones(panel.sizes["region"])
    values = panel.variables[name].values
    wrong = np.isnan(values).all(axis=1) | (values < 0).any(axis=1) | ("categories" in panel.variables[name].attrs)
    if wrong.any() or not np.nansum(values):
        raise EpicausalError(
            f"The weights '{name}' are blank, negative or no numbers in region "
            f"'{panel['region'].values[wrong.argmax()]}', or are all zero. Give every region a weight."
        )
    means = np.nanmean(values, axis=1)
    return means / means.mean()
