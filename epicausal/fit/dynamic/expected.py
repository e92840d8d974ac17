"""The path of a policy that the epidemic's history would lead one to expect.

Each row, a policy closes a share of the gap to its highest level, or loses a share of its dose. Both shares are
logistic in the history. A fit that adjusts for the expected path is biased only so far as this model and the
outcome's are both wrong.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from epicausal.arrays import Floats
from epicausal.model.equations import Equations
from epicausal.model.series.grouped import mean_by
from epicausal.model.series.steps import filled, rate_of, trailing_mean, zeroed
from epicausal.model.terms.policy import Expected

HALF_LIVES = (0.1, 1.0, 3.0, 10.0)  # in rows, of the means against which a level is seen
# The prior's standard deviation of the log odds, for one standard deviation of a predictor.
SPREAD = 1.0
FATIGUE = 4.0  # the half-life, in rows, of the expected time in force
ROUNDS = 6
MOST_FITTED = 12_000  # rows


def expected_paths(equations: Equations, levels: Sequence[Floats]) -> Mapping[str, Expected]:
    """For each treatment, given the (series, row) `levels` that it may follow."""
    study, rows = equations.study, equations.rows
    capacity, levels, weights = study.capacity, [zeroed(filled(level)) for level in levels], np.ones(len(levels[0]))
    if (peers := equations.peers) is not None:
        weights /= np.bincount(peers.clusters)[peers.clusters]
        if peers.share > 0.5:  # the policy follows a whole cluster
            to, back = (np.exp, np.log) if study.scale == "log" else (np.positive, np.positive)
            capacity = mean_by(capacity, peers.clusters)[peers.clusters]
            levels = [back(mean_by(to(level), peers.clusters))[peers.clusters] for level in levels]
    own, common = zip(*(_predictors(level, capacity) for level in levels), strict=True)
    by_series, by_week = own[0] if len(own) == 1 else np.concatenate(own), np.vstack([np.ones(len(rows)), *common])
    some, first = slice(None, None, levels[0].size // MOST_FITTED + 1), equations.first_row
    sample = np.concatenate([by_series[:, some], np.repeat(by_week[:, None], len(weights[some]), axis=1)])

    paths = {}
    for name in study.treatments:
        dose = rows.mean(study.dose(name))
        highest = float(dose.max()) or 1.0
        before, now = dose[some, first - 1 : -1] / highest, dose[some, first:] / highest
        chances = []
        for room, move in ((1 - before, now - before), (before, before - now)):
            odds = _logistic(
                sample[..., first:], np.maximum(move, 0), room, np.minimum(weights * some.step, 1)[some, None]
            )
            own_part = np.tensordot(odds[: len(by_series)].astype(dose.dtype), by_series, 1)
            chances.append(_expit(own_part + (odds[len(by_series) :] @ by_week).astype(dose.dtype)).T.copy())
        rise, kept = highest * chances[0], 1 - chances[1]
        path, fatigue, stay, rate = dose.T.copy(), np.zeros_like(kept), kept - chances[0], rate_of(FATIGUE)
        for row in range(1, len(rows)):
            if row >= first:
                path[row] = stay[row] * path[row - 1] + rise[row]
            fatigue[row] = kept[row] * ((1 - rate) * fatigue[row - 1] + rate * path[row - 1])
        paths[name] = Expected(*(equations.by_period(each.T.copy()) for each in (path, fatigue)))
    return paths


def _predictors(level: Floats, capacity: Floats) -> tuple[Floats, Floats]:
    """Standardised, from the rows before: (predictor, series, row), and (predictor, row) for all series together."""
    found = np.empty((3 + len(HALF_LIVES), *level.shape), level.dtype)
    last = found[0]
    last[:, 1:], last[:, 0] = level[:, :-1], level[:, 0]
    found[1] = last - level[:, :2].mean(axis=1, keepdims=True)
    found[2] = last - last.cumsum(axis=1) / np.arange(1, level.shape[1] + 1, dtype=level.dtype)
    for out, half_life in zip(found[3:], HALF_LIVES, strict=True):
        np.subtract(last, trailing_mean(last, rate_of(half_life), last[:, 0]), out=out)
    last -= np.log(capacity)[:, None]
    for each in found:
        each -= each.mean()
        each /= np.sqrt(np.vdot(each, each) / each.size) or 1.0
    return found, found[1:5].mean(axis=1)


def _expit(odds: Floats) -> Floats:
    """Several times as fast as SciPy's in single precision."""
    return 1 / (1 + np.exp(np.minimum(-odds, 50)))


def _logistic(predictors: Floats, moves: Floats, room: Floats, weights: Floats) -> Floats:
    """The most probable coefficients, where `moves` is a share of `room`."""
    open_ = room > 1e-9
    design, moved, trials = predictors[:, open_], (moves * weights)[open_], (room * weights)[open_]
    odds, ridge = np.zeros(len(design)), np.eye(len(design)) / SPREAD**2
    for _ in range(ROUNDS):
        chance = _expit(odds @ design)
        curvature = design * (trials * chance * (1 - chance)) @ design.T + ridge
        odds += np.linalg.solve(curvature, design @ (moved - trials * chance) - ridge @ odds)
    return odds
