"""The outcome under another path of the treatment, with the same shocks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.effects.feedback import other_feedback, shown_depletion
from epicausal.effects.policy_change import PolicyChange, ratio
from epicausal.effects.uncertain import Uncertain, through
from epicausal.fit.graph import DynamicGraph
from epicausal.model.series.steps import shifted
from epicausal.model.study import Study
from epicausal.parallel import in_background

# Uncertainty is carried along this many directions, the ones that matter most to a few probe regions.
DIRECTIONS = 5
PROBES = 16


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
        weights, given, depletion = shown_depletion(graph)
        graph = replace(graph, weights=weights)
    periods, log = max(end + 1 - study.delay, 1), study.scale == "log"
    change = PolicyChange.to(policies, study, graph, supported, periods)
    others = other_feedback(graph, depletion) if log and graph.lags else []

    with in_background(lambda: [*change.effect(np.array(others))] if others else [], change.gain.size) as other_effects:
        effect, quantile = _effect(change, graph, given, study)
        observed = shifted(study.observed, study.delay).T[:periods].copy()
        seen = np.isfinite(observed) & (end >= study.delay)
        sums = _Sums(np.where(seen, observed, 0), seen, room, log, effect, other_effects(), quantile)

    def dated(values: Floats) -> Floats:
        """From the treatment's periods, on the last axis, to the outcome's."""
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(study.delay, 0)])[..., : end + 1]

    with in_background(lambda: (sums.to("t"), sums.to("r")), seen.size) as margins:
        cells, total = dated(np.where(seen, sums.to("tr"), np.nan).swapaxes(1, 2)), sums.to("")
        by_period, by_region = margins()
    bounded = (sums.central + sums.observed).sum(axis=0) >= room * (1 - 1e-9)
    return Counterfactual(cells, dated(by_period), by_region, total, bounded & log)


def _effect(change: PolicyChange, graph: DynamicGraph, given: Floats, study: Study) -> tuple[Uncertain, float]:
    """The (period, region) effect along a few directions, and its t quantile. `given` conditions the deviations."""
    regions = len(study.regions)
    probes = study.ranking[np.linspace(0, regions - 1, min(PROBES, regions)).astype(int)]
    probe = through(graph, change.of(probes).effect)
    probe = replace(probe, deviations=np.tensordot(given, probe.deviations, 1))
    flat = probe.deviations.reshape(len(probe.deviations), -1)
    principal = np.linalg.eigh(flat @ flat.T)[1][:, -DIRECTIONS:].T
    fewer = replace(graph, deviations=np.tensordot(principal @ given, graph.deviations, 1), jackknife=0)
    return through(fewer, change.effect), float(probe.linear(lambda values: values.sum(axis=(-2, -1))).quantile())


class _Sums:
    """Sums of the change in the outcome's own unit. Arrays are (period, region), and `room` is (region,)."""

    def __init__(
        self,
        observed: Floats,
        seen: Mask,
        room: Floats,
        log: bool,
        effect: Uncertain,
        others: list[Floats],
        quantile: float,
    ) -> None:
        self.observed, self.seen, self.room, self.log = observed, seen, room, log
        self.effect, self.quantile, self.spare = effect, quantile, room - observed.sum(axis=0)
        self.sizes = [ratio(each) if log else each for each in (effect.estimate, *others)]
        self.central = self._change(self.sizes[0])
        self.pulls = effect.deviations * (observed * self.sizes[0] if log else seen).astype(effect.estimate.dtype)

    def to(self, kept: str) -> Floats:
        """The estimate and its limits, summed to the axes `kept`, of t and r.

        The limits move the path in the direction that changes that sum most, under each kind of feedback.
        """
        if kept == "tr":
            error = self.effect.error
        else:
            pull: Floats = np.einsum(f"dtr->d{kept}", self.pulls).astype(float)
            pull /= np.linalg.norm(pull, axis=0) + 1e-300
            error = np.einsum(f"dtr,d{kept}->tr", self.effect.deviations, pull.astype(self.pulls.dtype))
        move = ratio(self.quantile * error) if self.log else self.quantile * error
        ways = (np.divide, np.multiply) if self.log else (np.subtract, np.add)
        sums = [np.einsum(f"tr->{kept}", self.central)]
        sums += [np.einsum(f"tr->{kept}", self._change(way(size, move))) for size in self.sizes for way in ways]
        return np.array([sums[0], reduce(np.minimum, sums), reduce(np.maximum, sums)])

    def _change(self, size: Floats) -> Floats:
        """From an effect, which is a ratio on the log scale. A region's cases stop at its `room`."""
        if not self.log:
            return np.where(self.seen, size, 0).astype(float)
        observed, extra = self.observed, self.observed * (size - 1)
        full = np.flatnonzero(extra.sum(axis=0) > self.spare)
        so_far = (observed[:, full] + extra[:, full]).cumsum(axis=0)
        extra[:, full] = np.diff(np.minimum(so_far, self.room[full]), axis=0, prepend=0) - observed[:, full]
        return extra
