"""Regions that share one policy path, as one series."""

from dataclasses import replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.level.algebra import ratio
from epicausal.fit.level.curve import Curve, EventStudy
from epicausal.fit.level.one_series.fit import fit_series
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.staggered.twoway import period_effects

# The noise model's work grows with the cube of the periods, so longer series are fitted in blocks of periods.
LONGEST = 420


def fit_pooled(programme: Programme) -> Curve:
    """More regions make the series steadier, but its uncertainty still comes from the periods."""
    series = _pooled(programme) if len(programme.outcome) > 1 else programme
    series = replace(series, controls=series.on_model_scale(series.controls))
    found = fit_series(series) if series.dose.shape[1] <= LONGEST else _fit_blocks(series)
    gaps, predicted = (
        None if each is None else np.where(programme.seen, each, np.nan) for each in (found.gaps, found.predicted)
    )
    events = found.events and replace(found.events, regions=found.events.regions * programme.seen.any(axis=1).sum())
    clusters = np.zeros(len(programme.outcome), np.intp)
    return replace(found, used=programme.seen, clusters=clusters, gaps=gaps, predicted=predicted, events=events)


def _pooled(programme: Programme) -> Programme:
    """Counts add up, unless regions have weights. All else is averaged. An absent region keeps its usual share."""
    seen, weights = programme.seen, programme.weights

    def mean(values: Floats) -> Floats:
        known = seen & np.isfinite(values)
        return np.where(known.any(axis=0), period_effects(values, weights[:, None] * known), np.nan)[None]

    def total(values: Floats) -> Floats:
        known = seen & np.isfinite(values)
        values, level = np.where(known, values, 0.0), np.ones(seen.shape[1])
        for _ in range(1 if known.all() else 20):
            sizes = ratio(values.sum(axis=1), known @ level)
            level = ratio(values.sum(axis=0), sizes @ known)
        shares = sizes if np.ptp(weights) == 0 else weights * (sizes > 0) * sizes.sum() / (weights @ (sizes > 0))
        scaled = ratio(shares, sizes) @ values
        return np.where(known.any(axis=0), ratio(scaled * shares.sum(), shares @ known), np.nan)[None]

    joined = total if programme.log else mean
    people = programme.offset.any()
    return replace(
        programme,
        outcome=joined(programme.outcome),
        dose=programme.dose[:1],
        covariates=np.array([mean(column) for column in programme.covariates]).reshape(-1, 1, seen.shape[1]),
        controls=np.array([joined(column) for column in programme.controls]).reshape(-1, 1, seen.shape[1]),
        offset=np.log(total(np.exp(programme.offset))) if people else np.zeros((1, seen.shape[1])),
        weights=np.ones(1),
        clusters=None,
    )


def _fit_blocks(series: Programme) -> Curve:
    """Fit the means of blocks of periods, one of which starts with the policy, and spread the effects back."""
    periods = series.dose.shape[1]
    size = -(-periods // LONGEST)
    size = 7 * -(-size // 7) if series.year > 360 else size
    block = (np.arange(periods) + -series.in_force[0].argmax() % size) // size
    # A block in which the policy is lifted keeps only its treated periods.
    kept = series.seen[0] & (series.treated[0] | (np.bincount(block, series.treated[0]) == 0)[block])
    members = ((block == np.arange(block[-1] + 1)[:, None]) & kept).astype(float)

    def mean(values: Floats) -> Floats:
        number = np.isfinite(values) @ members.T
        return np.where(number > 0, ratio(np.nan_to_num(values) @ members.T, number), np.nan)

    found = fit_series(
        replace(
            series,
            outcome=mean(series.outcome) * (size if series.log else 1),
            dose=mean(series.dose),
            covariates=mean(series.covariates),
            controls=mean(series.controls),
            offset=mean(series.offset),
            year=series.year / size,
            phase_in=-(-series.phase_in // size),
        )
    )
    treated, events = series.treated[0], found.events
    deviations = np.hstack([found.deviations[:, block] * treated, found.deviations[:, len(members) :]])
    return replace(
        found,
        effect=np.where(treated, found.effect[block], np.nan),
        deviations=deviations,
        mass=found.mass @ ratio(members, members.sum(axis=1, keepdims=True)),
        events=events and EventStudy(events.since * size, events.estimate, events.deviations, events.regions),
        gaps=None if found.gaps is None else found.gaps[:, block],
        predicted=None if found.predicted is None else found.predicted[:, block],
        surge=None if found.surge is None else int(np.argmax(block == found.surge)),
    )
