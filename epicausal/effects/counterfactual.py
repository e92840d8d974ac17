"""The outcome under another path of the treatment, with the same shocks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.effects.uncertain import through
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.propagate import linearly, propagate, reduced_form
from epicausal.model.counts import incidence
from epicausal.model.series import shifted
from epicausal.model.study import Study

# Uncertainty is carried along this many directions, the ones that matter most to a few probe regions.
DIRECTIONS = 5
PROBES = 16
# Log changes stop here, far past any population, so that nothing overflows.
FARTHEST = 40.0
# Up to this share of a period's cases may be imported.
MOST_IMPORTED = 0.2
# The standard errors at which depletion counts as shown.
SHOWN = 3.0


@dataclass(frozen=True)
class Counterfactual:
    """The outcome minus the observed one. The first axis of each array holds the estimate and its 95% limits."""

    cells: Floats  # (3, region, period), missing where the outcome is
    by_period: Floats  # (3, period)
    by_region: Floats  # (3, region)
    total: Floats  # (3,)
    bounded: Mask  # (region,) where the estimate reaches the population


def counterfactual(
    study: Study,
    graph: DynamicGraph,
    supported: Mask,
    policies: Mapping[str, Floats],
    end: int,
    room: Floats,
    depletion: float | None,
) -> Counterfactual:
    """Follow the (region, period) `policies` of the graph's treatments through period `end` of the outcome.

    `room` is (region,): how many cases each can have. `depletion` is the strongest weight of the burden that the data
    allow but did not show. It widens the intervals toward the observed path. With none, the graph says.
    """
    given = np.eye(len(graph.deviations))
    if depletion is None:
        weights, given, depletion = _shown_depletion(graph)
        graph = replace(graph, weights=weights)
    periods = max(end + 1 - study.delay, 1)
    first, last = np.flatnonzero(supported)[[0, -1]]
    held = np.clip(np.arange(periods) - np.searchsorted(study.times, graph.times[0]), first, last)
    is_log = study.scale == "log"

    def by_period(values: Floats) -> Floats:
        return values.T[:periods].copy()

    pushes, advanced = _pushes(study, graph, policies, periods), shifted(study.observed, study.delay)
    gain, observed = by_period(study.rounded(incidence(advanced, study.capacity))), by_period(advanced)
    seen = np.isfinite(observed) & (end >= study.delay)
    observed[~seen] = 0
    spare = room - observed.sum(axis=0)

    def simulate(pushes: Floats, gain: Floats, weights: Floats) -> Floats:
        reduced = reduced_form(weights).astype(pushes.dtype)[..., held, :, :, None]
        return propagate(reduced, pushes, gain, _relative)

    def outcome(effect: Floats) -> Floats:
        """From a (period, region) effect, which is a ratio on the log scale, to a change in the outcome's own unit."""
        if not is_log:
            return effect * seen
        extra = observed * (effect - 1)
        full = np.flatnonzero(extra.sum(axis=0) > spare)
        so_far = (observed[:, full] + extra[:, full]).cumsum(axis=0)
        extra[:, full] = np.diff(np.minimum(so_far, room[full]), axis=0, prepend=0) - observed[:, full]
        return extra

    as_effect, combine = (_ratio, (np.divide, np.multiply)) if is_log else (linearly, (np.subtract, np.add))
    regions = len(study.regions)
    probes = study.ranking[np.linspace(0, regions - 1, min(PROBES, regions)).astype(int)]
    everywhere = partial(simulate, pushes, gain)
    probe = through(graph, partial(simulate, pushes[..., probes].astype(float), gain[:, probes]))
    probe = replace(probe, deviations=np.tensordot(given, probe.deviations, 1))
    flat = probe.deviations.reshape(len(probe.deviations), -1)
    principal = np.linalg.eigh(flat @ flat.T)[1][:, -DIRECTIONS:].T
    fewer = replace(graph, deviations=np.tensordot(principal @ given, graph.deviations, 1), jackknife=0)
    change = through(fewer, everywhere)
    quantile = float(probe.linear(lambda values: values.sum(axis=(-2, -1))).quantile())

    alternatives = _alternatives(graph, depletion) if is_log and graph.lags else []
    effects = [as_effect(change.estimate), *(as_effect(everywhere(np.array(alternatives))) if alternatives else ())]
    central = outcome(effects[0])
    pulls = change.deviations * study.rounded(observed * effects[0] if is_log else seen)

    def summed(kept: str) -> Floats:
        """Sum to the axes `kept`, of t and r. The limits move the path in the direction that changes that sum most."""
        if kept == "tr":
            error = change.error
        else:
            pull: Floats = np.einsum(f"dtr->d{kept}", pulls).astype(float)
            size = np.linalg.norm(pull, axis=0) + 1e-300
            error = np.einsum(f"dtr,d{kept}->tr", change.deviations, study.rounded(pull / size))
        move = as_effect(quantile * error)
        paths = chain([central], (outcome(way(effect, move)) for effect in effects for way in combine))
        sums = [np.einsum(f"tr->{kept}", path) for path in paths]
        return np.array([sums[0], reduce(np.minimum, sums), reduce(np.maximum, sums)])

    def dated(values: Floats) -> Floats:
        """From the treatment's periods, on the last axis, to the outcome's."""
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(study.delay, 0)])[..., : end + 1]

    cells = dated(np.where(seen, summed("tr"), np.nan).swapaxes(1, 2))
    bounded = (central + observed).sum(axis=0) >= room * (1 - 1e-9)
    return Counterfactual(cells, dated(summed("t")), summed("r"), summed(""), bounded & is_log)


def _shown_depletion(graph: DynamicGraph) -> tuple[Floats, Floats, float]:
    """The weights given that the burden has none, unless it clearly slows growth.

    A path far above the observed one multiplies the burden's weight, and one of the wrong sign would explode. Also
    returns the matrix that conditions the deviations likewise, and the strongest weight that is then left unseen.
    """
    weights, given, unseen = graph.weights, np.eye(len(graph.deviations)), 0.0
    # Lags past the first hold minus the weight of the latest incidence. All together hold that of the burden.
    for lags, sign in ((slice(1, None), -1), (slice(None), 1)):
        estimate, moves = weights[0, lags, -1, -1].sum(), given @ graph.deviations[:, 0, lags, -1, -1].sum(axis=1)
        if (error := float(np.linalg.norm(moves))) > 0 and sign * estimate > -SHOWN * error:
            weights = weights - np.tensordot(moves * estimate / error**2, graph.deviations, 1)
            given = given - np.outer(moves, moves) / error**2
            unseen = min(float(estimate) - 2 * error, 0.0) * (sign > 0)
    return weights, given, unseen


def _pushes(study: Study, graph: DynamicGraph, policies: Mapping[str, Floats], periods: int) -> Floats:
    """(period, 1 + driver, region): the change in the treatment, and in each driver."""
    actual = {name: study.dose(name)[:, :periods] for name in policies}
    doses = {name: study.as_dose(name, path[:, :periods]) for name, path in policies.items()}
    rise = reduce(np.add, (doses[name] - actual[name] for name in policies)) / len(policies)
    pushes = np.empty((periods, 1 + len(graph.drivers), len(study.regions)), rise.dtype)
    pushes[:, 0] = rise.T
    for place, driver in enumerate(graph.drivers, start=1):
        change = study.driven(driver, doses[driver.treatment]) - study.driven(driver, actual[driver.treatment])
        pushes[:, place] = (change - rise if driver.kind == "departure" else change).T
    return pushes


def _alternatives(graph: DynamicGraph, depletion: float) -> list[Floats]:
    """Other weights that may hold outside the range of the data: with more depletion, or less feedback from the level.

    Imported cases look like such feedback, but they cannot hold back a large rise. Other feedback may halve.
    It also shows as the outcome's memory of the policy.
    """
    weights = graph.weights
    depleted, freer, outcome = weights.copy(), weights.copy(), weights.shape[-1] - 1
    depleted[:, 0, -1, -1] += depletion
    feedback = 1 - weights[:, 1, outcome, outcome].mean()
    freer[:, 1, outcome, outcome] += np.clip(feedback, 0, max(feedback / 2, MOST_IMPORTED))
    memories = [place for place, each in enumerate(graph.drivers, start=outcome + 1) if each.kind == "memory"]
    freer[:, :, memories, outcome] = 0
    return [each for each in (depleted, freer) if (each != weights).any()]


def _ratio(change: Floats) -> Floats:
    return np.exp(change.clip(-FARTHEST, FARTHEST))


def _relative(change: Floats) -> Floats:
    return _ratio(change) - 1
