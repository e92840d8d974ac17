"""The outcome under another path of the treatment, with the same shocks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.effects.uncertain import through
from epicausal.study.drivers import filled, incidence, wear
from epicausal.study.study import TREATMENT, Study
from epicausal.study.variants import shifted
from epicausal.svar.graph import DynamicGraph
from epicausal.svar.pilot import canonical_order
from epicausal.svar.propagate import propagate, reduced_form

# Uncertainty is carried along this many directions, the ones that matter most to a few probe regions.
DIRECTIONS = 8
PROBES = 16
# Log changes stop here, far past any population, so that nothing overflows.
FARTHEST = 40.0


@dataclass(frozen=True)
class Counterfactual:
    """The outcome minus the observed one. The first axis of each array holds the estimate and its 95% limits."""

    cells: Floats  # (3, region, period), missing where the outcome is
    by_period: Floats  # (3, period)
    by_region: Floats  # (3, region)
    total: Floats  # (3,)
    bounded: Mask  # (region,) where the estimate reaches the population


def counterfactual(
    study: Study, graph: DynamicGraph, supported: Mask, policy: Floats, end: int, room: Floats, depletion: float
) -> Counterfactual:
    """Follow (region, period) `policy` through period `end`. Periods are the outcome's own.

    `room` is (region,): how many cases each can have. `depletion` is the strongest weight of the burden that the data
    allow but did not show. It widens the intervals toward the observed path.
    """
    periods = max(end + 1 - study.delay, 1)
    first, last = np.flatnonzero(supported)[[0, -1]]
    held = np.clip(np.arange(periods) - graph.lags, first, last)
    actual, lowest = filled(study.treatment), np.nanmin(study.treatment)
    pushes = np.zeros((periods, study.burden + 1, len(actual)))
    pushes[:, TREATMENT] = np.nan_to_num(policy - actual).T[:periods]
    pushes[:, study.wear] = (wear(policy, lowest) - wear(actual, lowest)).T[:periods]
    gain = incidence(study.observed, study.capacity).T[:periods].copy()
    observed = np.nan_to_num(study.observed[:, :periods]) * (end >= study.delay)
    seen = np.isfinite(study.observed[:, :periods]) * (end >= study.delay)
    is_log = study.scale == "log"

    def simulate(regions: Ints | slice) -> Callable[[Floats], Floats]:
        def run(weights: Floats) -> Floats:
            change = propagate(
                reduced_form(weights)[..., held, :, :], pushes[..., regions], gain[:, regions], _relative
            )
            return change[..., study.outcome, :].swapaxes(-1, -2).copy()

        return run

    def outcome(change: Floats) -> Floats:
        if not is_log:
            return change * seen
        return (
            np.diff(np.minimum((observed * (1 + _relative(change))).cumsum(axis=1), room[:, None]), prepend=0)
            - observed
        )

    order = canonical_order(study)
    probe = through(graph, simulate(order[np.linspace(0, len(order) - 1, PROBES).astype(int)]), PROBES // 8)
    flat = probe.deviations.reshape(len(probe.deviations), -1)
    principal = np.linalg.eigh(flat @ flat.T)[1][:, -DIRECTIONS:].T
    reduced = replace(graph, deviations=np.tensordot(principal, graph.deviations, 1), jackknife=0)
    change = through(reduced, simulate(slice(None)), max(len(order) // 8, 1))
    reach = probe.linear(lambda values: values.sum(axis=(-2, -1))).quantile() * change.deviations

    depleted = graph.weights.copy()
    depleted[:, 0, study.burden, study.outcome] += depletion
    # Feedback from the level may weaken outside the range of the data, as that from imported cases does.
    freer, own = graph.weights.copy(), np.s_[:, 1:2, study.outcome, study.outcome]
    freer[own] = (1 + freer[own]) / 2 if is_log else freer[own]
    central = outcome(change.estimate)
    doubted = [outcome(simulate(slice(None))(each)) for each in (depleted, freer) if (each != graph.weights).any()]
    leverage = reach * (observed * (1 + _relative(change.estimate)) if is_log else seen)

    def summed(*axes: int) -> Floats:
        """Move the path as far as the interval allows, in the direction that changes this sum most."""
        slope = leverage.sum(axis=tuple(axis + 1 for axis in axes), keepdims=True) if axes else reach
        move = np.einsum("d...,d...->...", reach, slope / np.maximum(np.linalg.norm(slope, axis=0), 1e-300))
        paths = (central, *doubted, outcome(change.estimate - move), outcome(change.estimate + move))
        sums = np.array([path.sum(axis=axes) for path in paths])
        return np.array([sums[0], sums.min(axis=0), sums.max(axis=0)])

    def dated(values: Floats) -> Floats:
        padded = np.pad(values.reshape(-1, periods), ((0, 0), (0, study.delay)))
        return shifted(padded, -study.delay, 0.0)[:, : end + 1].reshape(*values.shape[:-1], -1)

    cells = dated(np.where(seen, summed(), np.nan))
    bounded = (central + observed).sum(axis=1) >= room * (1 - 1e-9)
    return Counterfactual(cells, dated(summed(0)), summed(1), summed(0, 1), bounded & is_log)


def _relative(change: Floats) -> Floats:
    return np.expm1(np.minimum(change, FARTHEST))
