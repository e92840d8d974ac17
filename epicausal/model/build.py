"""From a panel and the roles of its columns to a `Study`, refusing what cannot be estimated."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats, Ints
from epicausal.errors import EpicausalError, unknown_name
from epicausal.model.places import neighbours_of, traits_of
from epicausal.model.series.scale import are_whole, looks_like_counts
from epicausal.model.study import Scale, Study
from epicausal.model.variation import quoted, separable

MIN_PERIODS = 5
MAX_MEDIATORS, MAX_TREATMENTS = 12, 20
# From so many values on, a fit is in single precision, which moves an estimate by under a hundredth of its error.
SINGLE_PRECISION = 100_000
SAFE_RANGE = (1e-4, 1e8)
DAYS = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "quarter": 365.25 / 4, "year": 365.25}


@dataclass(frozen=True)
class Roles:
    treatments: tuple[str, ...]
    outcome: str
    mediators: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    cluster: str | None = None
    population: str | None = None
    modifiers: tuple[str, ...] = ()


def build_study(
    panel: xr.Dataset, roles: Roles, scale: str = "auto", delay: int | None = None
) -> tuple[Study, list[str]]:
    """Return the study, and notes on what it leaves out. The `delay` is by default 1 for counts, and otherwise 0."""
    names = (*roles.treatments, *roles.mediators, roles.outcome, *roles.covariates, *roles.signals)
    columns = {name: panel[name].values for name in names}
    _require_usable(names, columns, roles)
    outcome = columns[roles.outcome]
    counted = looks_like_counts(outcome)
    model_scale: Scale = "log" if scale == "log" or (scale == "auto" and counted) else "linear"
    if model_scale == "log" and np.count_nonzero(outcome < 0) > 0.2 * np.isfinite(outcome).sum():
        raise EpicausalError(f"'{roles.outcome}' is often negative, so it has no log scale. Use the linear scale.")
    delay = int(counted or model_scale == "log") if delay is None else delay
    periods = int(np.isfinite(outcome[:, delay:]).any(axis=0).sum())
    if periods < MIN_PERIODS:
        raise EpicausalError(
            f"There are too few periods: '{roles.outcome}' has values in {periods} after a delay of {delay}, "
            f"and a fit needs at least {MIN_PERIODS}. Add periods, or shorten the delay."
        )

    notes = []
    for name in (*[roles.outcome] * (counted or model_scale == "log"), *roles.signals):
        if negative := np.count_nonzero(columns[name] < 0):
            if not are_whole(columns[name]):  # the panel's log has the corrections to counts
                notes.append(f"{negative:,} negative values of '{name}' are corrections, and count as missing.")
            columns[name] = np.where(columns[name] < 0, np.nan, columns[name])
    covariates = _with_indicators(panel, roles, columns)
    treatments, mediators, covariates = separable(columns, roles.treatments, roles.mediators, covariates, notes)
    kept = (*treatments, *mediators, roles.outcome, *covariates, *roles.signals)
    study = Study(
        columns={name: columns[name] for name in kept},
        treatments=treatments,
        mediators=mediators,
        outcome=roles.outcome,
        covariates=covariates,
        signals=roles.signals,
        regions=panel["region"].values,
        times=panel["time"].values,
        days=days_of(panel),
        scale=model_scale,
        delay=delay,
        population=population_of(panel, roles),
        clusters=None if roles.cluster is None else _named_clusters(panel, roles.cluster),
        traits=traits_of(panel, roles.modifiers),
        neighbours=neighbours_of(panel),
    )
    return replace(study, precision=_precision(study)), notes


def _precision(study: Study) -> type[np.floating]:
    """Single for a large panel, unless a variable's unit is so far from one that its products could overflow."""
    if study.observed.size < SINGLE_PRECISION:
        return np.float64
    logged = {*study.signals, *[study.outcome] * (study.scale == "log")}
    plain = [*(values for name, values in study.columns.items() if name not in logged), *study.traits.values()]
    ranges = [np.nanmax(values) - np.nanmin(values) for values in plain]
    return np.float32 if min(ranges) > SAFE_RANGE[0] and max(ranges) < SAFE_RANGE[1] else np.float64


def population_of(panel: xr.Dataset, roles: Roles) -> Floats | None:
    """Each region's population (NaN where unknown), if it is given and the outcome counts people."""
    outcome = panel[roles.outcome].values
    if roles.population is None or not are_whole(outcome):
        return None
    population = np.fmax.reduce(panel[roles.population].values, axis=1)
    population = np.where(population > 0, population, np.nan)
    if (below := population < np.fmax.reduce(outcome, axis=1)).any():
        region = below.argmax()
        raise EpicausalError(
            f"'{roles.population}' is {population[region]:,g} in region '{panel['region'].values[region]}', which is "
            f"below one period's '{roles.outcome}' there. Give the population in people, not in thousands."
        )
    return population if np.isfinite(population).any() else None


def days_of(panel: xr.Dataset) -> float:
    """Numbered periods are taken for weeks."""
    times = panel["time"].values
    spacing = float(np.diff(times).min() / np.timedelta64(1, "D")) if times.dtype.kind == "M" else DAYS["week"]
    return DAYS.get(panel.attrs.get("period", ""), spacing)


def _require_usable(names: Sequence[str], columns: dict[str, Floats], roles: Roles) -> None:
    for role, most, given in (
        ("mediators", MAX_MEDIATORS, roles.mediators),
        ("treatments", MAX_TREATMENTS, roles.treatments),
    ):
        if len(given) > most:
            raise EpicausalError(f"The limit is {most} {role}. Leave some out, or average similar ones.")
    for name, values in columns.items():
        if names.count(name) > 1:
            raise EpicausalError(f"The column '{name}' is named twice. Give each column one role.")
        if np.isnan(values).all():
            raise EpicausalError(f"The column '{name}' has no values. Choose another column, or other periods.")
    for role, name in (*(("treatment", name) for name in roles.treatments), ("outcome", roles.outcome)):
        lowest, highest = np.fmin.reduce(columns[name], axis=1), np.fmax.reduce(columns[name], axis=1)
        if role == "treatment" and len(roles.treatments) > 1:
            continue
        if np.nanmin(lowest) == np.nanmax(highest):
            raise EpicausalError(
                f"The {role} '{name}' is constant (always {np.nanmin(lowest):g}), so there is no effect to "
                "estimate. Choose a column, or a span of periods, in which it changes."
            )
        if np.nanmax(highest - lowest) == 0:
            raise EpicausalError(
                f"The {role} '{name}' is constant over time in every region, so no effect can be told from other "
                "differences between them. Choose a column, or a span of periods, in which it changes."
            )


def _with_indicators(panel: xr.Dataset, roles: Roles, columns: dict[str, Floats]) -> tuple[str, ...]:
    """The covariates, where one of categories gives a column of 0 and 1 for each but its most common."""
    if worded := [name for name in roles.mediators if "categories" in panel[name].attrs]:
        raise EpicausalError(f"A mediator needs numbers, and {quoted(worded)} holds categories. Make it a covariate.")
    names = []
    for name in roles.covariates:
        if "categories" not in panel[name].attrs:
            names.append(name)
            continue
        codes, labels = columns[name], json.loads(panel[name].attrs["categories"])
        for code in np.argsort(-np.bincount(codes[np.isfinite(codes)].astype(int)), kind="stable")[1:]:
            names.append(f"{name}={labels[code]}")
            columns[names[-1]] = np.where(np.isnan(codes), np.nan, codes == code)
    return tuple(names)


def _named_clusters(panel: xr.Dataset, name: str) -> Ints:
    if name not in panel.variables or name == "time":
        raise unknown_name("column", name, set(panel.variables) - {"time"})
    labels = panel[name].values
    if labels.ndim == 2:
        if (np.fmax.reduce(labels, axis=1) > np.fmin.reduce(labels, axis=1)).any():
            raise EpicausalError(f"The cluster column '{name}' changes over time. Each region needs one cluster.")
        labels = np.fmax.reduce(labels, axis=1)
    numbers = pd.factorize(pd.Series(labels).mask(labels.astype(str) == ""), sort=True)[0]
    if (numbers < 0).any():
        region = panel["region"].values[numbers.argmin()]
        raise EpicausalError(f"The cluster column '{name}' is blank for region '{region}'. Fill it in.")
    return numbers
