"""How a series wanders when no policy acts: a sum of covariance patterns whose sizes are learned from the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import toeplitz
from scipy.linalg.lapack import dpotrf, dpotri

from epicausal.arrays import Floats, Mask
from epicausal.fit.level.algebra import compressed

# The sensitivity of the priors is in docs/benchmarks-programmes.md.
# The prior's standard deviation for each log variance, and the tails of that t distribution.
PRIOR_SPREAD, PRIOR_FREEDOM = 1.3, 3.0
# The patterns' prior standard deviations, over a year, for a series whose steps have a variance of two.
PASSING, SWINGS, WALK, LINE, BENDING = 0.5, 0.3, 0.5, 0.3, 0.15
WAVE, MONTHS, CHANGING_WAVE, WEEKDAYS = 1.0, 0.3, 0.1, 0.5
# Levels and coefficients with no prior get this standard deviation, in units of the noise.
VAGUE = 1e3
# This much variance in each period keeps a covariance invertible beside those.
FLOOR = 1e-4
# Nothing is learned from fewer periods than this.
SHORTEST_HISTORY = 8
MOST_STEPS = 40
TOLERANCE = 0.01


@dataclass(frozen=True)
class Sample:
    """Independent series, as (series, seen period), that have the same periods."""

    seen: Mask
    values: Floats


def periods_in_year(year: float) -> float:
    """The year that the priors reckon with. Days count as weeks, and periods of no known length as two months."""
    return min(year, 52.0) or 6.0


def drift(periods: int, year: float, lasting: float = 1.0, slope: float = 0.0) -> list[Floats]:
    """Passing noise, quick and slow swings, a random walk, a straight trend, and a trend whose slope wanders.

    `lasting` multiplies the variance of all but the first. `slope` is the least that is expected of the straight trend.
    """
    unit = periods_in_year(year)
    time = np.arange(periods) / unit
    apart, middle = np.abs(time[:, None] - time), time - time.mean()
    wandering = np.exp(-apart / 3).cumsum(axis=0).cumsum(axis=1) / unit**2
    # A long period averages passing noise away, so trends stand out more against it.
    trending = max(2.5 / unit, 1)
    return [
        PASSING**2 * np.eye(periods),
        lasting * SWINGS**2 * np.exp(-apart * 6),
        lasting * SWINGS**2 * np.exp(-apart),
        lasting * WALK**2 * np.minimum(time[:, None], time),
        max(lasting * LINE**2, slope**2) * trending * np.outer(middle, middle),
        lasting * BENDING**2 * trending**2 * wandering,
    ]


def seasons(periods: int, year: float) -> list[Floats]:
    """A smooth yearly wave, each month's own level, and a wave that changes from year to year. For days, weekdays."""
    if year < 2:
        return []
    lag = np.arange(periods)
    angle = 2 * np.pi * lag / year
    patterns = [
        WAVE**2 * (np.cos(angle) + 0.3 * np.cos(2 * angle)),
        MONTHS**2 * np.exp(40 * (np.cos(angle) - 1)),
        CHANGING_WAVE**2 * np.cos(angle) * np.exp(-lag / (2 * year)),
        *([WEEKDAYS**2 * (lag % 7 == 0)] if year > 360 else []),
    ]
    return [toeplitz(each) for each in patterns]


def step_size(paths: Floats, seen: Mask, year: float, free: Floats) -> Floats:
    """The size of each path's noise: its steps beyond a trend, the seasons and the `free` paths, over root two."""
    steps = np.diff(paths[:, seen])
    angle = 2 * np.pi * np.arange(len(seen)) / max(year, 1)
    waves = [wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos) if year >= 2 * turns]
    columns = np.diff(np.vstack([free, np.arange(len(seen)), *waves])[:, seen])[: max(steps.shape[1] // 3, 1)]
    fitted, _, rank, _ = np.linalg.lstsq(columns.T, steps.T, rcond=1e-9)
    return np.sqrt(((steps - fitted.T @ columns) ** 2).sum(axis=1) / (2 * max(steps.shape[1] - rank, 1)))


def learn_sizes(samples: Sequence[Sample], known: Floats, patterns: Floats) -> Floats:
    """The posterior mean of each pattern's multiplier.

    The series have the (period, period) covariance `known`, plus multiples of (pattern, period, period) `patterns`.
    The mode is found by average-information scoring, and the posterior is taken to be log-normal around it.
    """
    blocks = [(known[np.ix_(each.seen, each.seen)], patterns[:, each.seen][:, :, each.seen].copy()) for each in samples]
    # Only the series' cross-products matter, so many series cost no more than there are periods.
    series = [compressed(each.values) for each in samples]
    logs, previous, reach = np.zeros(len(patterns)), np.zeros(len(patterns)), 1.0
    for _ in range(MOST_STEPS):
        sizes = np.exp(logs)
        precision = (PRIOR_FREEDOM + 1) / (PRIOR_FREEDOM * PRIOR_SPREAD**2 + logs**2)
        score, information = -precision * logs, np.diag(precision)
        for sample, values, (fixed, parts) in zip(samples, series, blocks, strict=True):
            flat = parts.reshape(len(parts), -1)
            inverse = _inverse(fixed + (sizes @ flat).reshape(fixed.shape))
            solved = values @ inverse
            pulls = sizes[:, None, None] * (solved @ parts)
            score += (np.tensordot(pulls, solved, 2) - len(sample.values) * sizes * (flat @ inverse.ravel())) / 2
            information += np.tensordot(pulls @ inverse, pulls, ((1, 2), (1, 2))) / 2
        step = np.linalg.solve(information, score)
        reach = reach / 2 if step @ previous < 0 else min(1.5 * reach, 1.0)
        previous = reach * step / max(np.abs(step).max() / 1.5, 1)
        logs += previous
        if np.abs(step).max() < TOLERANCE:
            break
    return np.exp(logs + np.minimum(np.diag(np.linalg.inv(information)), PRIOR_SPREAD**2) / 2)


def _inverse(covariance: Floats) -> Floats:
    lower = dpotri(dpotrf(covariance, lower=True)[0], lower=True)[0]
    return lower + lower.T - np.diag(np.diag(lower))
