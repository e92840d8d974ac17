"""The courses that an effect on one series may take, and the average over them.

A sharp step shows in the periods around the change, so it can be measured far better than a forecast allows. A gradual
change cannot. Each course is fitted, and counts by how well it explains the series.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from epicausal.arrays import Floats
from epicausal.fit.level.algebra import centred

# The prior chances of a step, a rise, a fade, an end and a path with no shape. Each is shared among its shapes.
# Their sensitivity is in docs/benchmarks-programmes.md.
STEP, RISING, FADING, ENDING, SHAPELESS = 0.4, 0.3, 0.15, 0.05, 0.1
# Rises are complete after these shares of the longest spell.
RISE_TIMES = (0.125, 0.25, 0.5, 0.75, 1.0)
# Fades lose this much of their log over the treated periods.
FADE_RATES = (1.5, 3.0, 6.0)
# An effect may end in any of this many parts of them.
ENDS = 6
# A shapeless path is a random walk that spans these multiples of a forecast's error.
ROUGHNESS = (3.0, 10.0, 40.0)
KNOTS = 24


@dataclass(frozen=True)
class Course:
    """The effect is a free multiple of `shape`, whose mean is one, plus `bends` with standard normal weights."""

    chance: float
    shape: Floats  # (period,)
    bends: Floats  # (period, bend)


def courses(since: Floats, mass: Floats, error: float, course: str, graded: bool) -> list[Course]:
    """The candidates for periods with a positive `mass`. `error` is a forecast's error in their mean effect."""
    counted, flat, none = mass > 0, np.ones(len(mass)), np.empty((len(mass), 0))
    if course == "constant" or counted.sum() < 2:
        return [Course(1.0, flat, none)]
    elapsed = (np.cumsum(counted) - 0.5) / counted.sum()
    age = elapsed if graded else np.where(counted, (since + 0.5) / (since[counted].max() + 1), 1.0)
    shapes = [
        (RISING, [*(np.minimum(age / time, 1) for time in RISE_TIMES), age**2 * (3 - 2 * age)]),
        (FADING, [np.exp(-rate * elapsed) for rate in FADE_RATES]),
        (ENDING, [np.clip(end + 0.5 - ENDS * elapsed, 1e-3, 1) for end in range(1, ENDS)]),
    ]
    knots = min(KNOTS, int(counted.sum()))
    walk = centred(np.clip(knots * elapsed - np.arange(knots)[:, None], 0, 1), mass).T / np.sqrt(knots)
    return [
        *[Course(STEP, flat, none)] * (course != "varying"),
        *(Course(chance / len(kind), shape / (shape @ mass), none) for chance, kind in shapes for shape in kind),
        *(Course(SHAPELESS / len(ROUGHNESS), flat, size * error * walk) for size in ROUGHNESS),
    ]


def average(candidates: list[Course], outcome: Floats, doses: Floats, others: Floats) -> tuple[Floats, Floats]:
    """The posterior mean and covariance of each period's effect, and then of the coefficients of `others`.

    All is whitened: `outcome` (row,), `doses` (row, period) and `others` (row, column).
    """
    periods, extra = doses.shape[1], others.shape[1]
    evidence, means, covariances = [], [], []
    for course in candidates:
        basis = np.column_stack([course.shape, course.bends])
        columns = np.column_stack([doses @ basis, others])
        gram = columns.T @ columns
        prior = np.r_[0, np.ones(basis.shape[1] - 1), np.zeros(extra)] + 1e-9 * np.diag(gram)
        factor = cho_factor(gram + np.diag(prior))
        pull = columns.T @ outcome
        found = cho_solve(factor, pull)
        spread = np.zeros((periods + extra, len(found)))
        spread[:periods, : basis.shape[1]], spread[periods:, basis.shape[1] :] = basis, np.eye(extra)
        evidence.append(np.log(course.chance) + pull @ found / 2 - np.log(np.diag(factor[0])).sum())
        means.append(spread @ found)
        covariances.append(spread @ cho_solve(factor, spread.T))
    chances = np.exp(evidence - np.max(evidence))
    chances /= chances.sum()
    mean = chances @ means
    apart = np.array(means) - mean
    return mean, np.tensordot(chances, covariances, 1) + (apart.T * chances) @ apart
