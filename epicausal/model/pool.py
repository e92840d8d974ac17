"""Merging regions that are no separate evidence into one series."""

from dataclasses import replace
from functools import partial

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.model.series.grouped import mean_by, sum_by
from epicausal.model.series.scale import one_case
from epicausal.model.series.steps import filled
from epicausal.model.study import Study

# Regions with many more cases than this weigh equally in pooled growth; smaller ones weigh by their cases.
AMPLE_CASES = 100.0


def pool(study: Study, series: Ints) -> Study:
    """One row for each number in `series`. Values are chained from changes, so regions that come and go make no jumps.

    Counts become whole numbers of cases, on the scale of the regions' sum.
    """
    size = np.bincount(series)
    if size.max() == 1:
        return study
    mean, first = partial(mean_by, groups=series), np.unique(series, return_index=True)[1]
    columns = {}
    for name, values in study.columns.items():
        if name in study.treatments:
            columns[name] = mean(values)
        elif name in study.signals or (name == study.outcome and study.scale == "log"):
            cases = values / one_case(values)
            weight = 1 / (1 + (cases[:, 1:] + cases[:, :-1]) / (2 * AMPLE_CASES))
            half = mean(weight) / (2 * size[:, None])
            steps = np.log((mean(weight * cases[:, 1:]) + half) / (mean(weight * cases[:, :-1]) + half))
            total = mean(cases) * size[:, None] + 0.5
            path = np.exp(_chain(np.log(total), steps))
            path *= np.nansum(total, axis=1, keepdims=True) / np.fmax(np.nansum(path, axis=1, keepdims=True), 1e-300)
            columns[name] = np.floor(path)
        else:
            columns[name] = _chain(mean(values), mean(np.diff(values)))
    return replace(
        study,
        columns=columns,
        precision=np.float64,
        regions=study.regions[first],
        population=None if study.population is None else sum_by(study.capacity, series),
        clusters=None if study.clusters is None else study.clusters[first],
    )


def _chain(level: Floats, steps: Floats) -> Floats:
    """Follow `steps` where they are known, and `level` elsewhere. Gaps in `level` stay gaps."""
    complete = filled(level)
    moves = np.column_stack([complete[:, 0], np.where(np.isnan(steps), np.diff(complete), steps)])
    return np.where(np.isnan(level), np.nan, moves.cumsum(axis=1))
