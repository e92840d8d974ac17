"""From weights over time to edges by period: when each is clearly present, and whether its direction is settled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_propagation
from scipy.special import erf

from epicausal.arrays import Floats, Mask
from epicausal.discovery.problem import Found, Problem
from epicausal.discovery.search.graph import Graph
from epicausal.fit.svar.equation import StructuralEquation

# An edge is shown where its weight is `CLEAR` standard errors from zero, in runs of periods that reach `PEAK`.
# The first is a 95% interval, and the second allows for many periods. See docs/benchmarks-discovery.md.
CLEAR = 2.0
PEAK = 3.0

# An equation's (period + 1, parent) weights and their errors, which take rows to be independent.
Smoother = Callable[[StructuralEquation], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Paths:
    """Standardised weights and errors, (period + 1, cause, effect), and the probability that each edge ever exists."""

    weights: Floats
    errors: Floats
    probability: Floats

    @classmethod
    def of(cls, graph: Graph, smoother: Smoother) -> Paths:
        probability = np.tile(graph.probability, (graph.equations[0].regression.data.periods + 1, 1, 1))
        weights, errors = np.zeros((2, *probability.shape))
        for equation in graph.equations:
            if equation.parents:
                edges = np.s_[:, equation.causes, equation.effect]
                weights[edges], errors[edges] = smoother(equation)
                errors[edges] *= np.sqrt(equation.design_effects.dependence)
        return cls(weights, errors, probability)

    def take(self, other: Paths, periods: slice) -> None:
        for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            ours[periods] = theirs[periods]

    def found(self, problem: Problem, settled: Mask, settings: dict[str, object], cut_short: bool) -> Found:
        """Keep the clear and the required edges. `settled` is (cause, effect), or that for each period."""
        weights, errors = problem.in_units(self.weights), problem.in_units(self.errors)
        score = np.abs(weights) / np.where((errors > 0) & problem.comparable, errors, np.inf)
        confidence = self.probability.reshape(weights.shape) * erf(score / np.sqrt(2))
        along_time = np.pad(np.ones((3, 1, 1, 1), dtype=bool), [(0, 0), *[(1, 1)] * 3])
        kept = binary_propagation(score >= PEAK, along_time, score >= CLEAR) | problem.required
        weights = np.where(kept, weights, 0.0)
        return Found(weights, errors, confidence, directed(kept, settled), settings, cut_short=cut_short)


def directed(edges: Mask, settled: Mask) -> Mask:
    """False at the `edges` (period, 1 + lags, cause, effect) that are same-period and not `settled`."""
    undirected = np.zeros_like(edges)
    undirected[:, 0] = edges[:, 0] & ~settled
    return ~undirected
