"""The graph in a given order: the parents that hold up under their design effects, free of Nickell's bias."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from epicausal.arrays import Floats
from epicausal.discovery.search.parents import ParentSearch
from epicausal.fit.svar.design_effects import unit_root_effect
from epicausal.fit.svar.equation import StructuralEquation
from epicausal.fit.svar.nickell import without_nickell_bias
from epicausal.fit.svar.regression import Parents, without
from epicausal.numerics.order import Order

MOST_CORRECTIONS = 8
# The change in every standardised weight, averaged over time, at which the correction has converged.
CONVERGED = 0.003


@dataclass(frozen=True)
class Graph:
    equations: list[StructuralEquation]  # of each variable
    probability: Floats  # (cause, effect) that each edge ever exists, or zero if it was not chosen

    @property
    def most_terms(self) -> int:
        return max(most_terms(each.parents) for each in self.equations)


def corrected_graph(search: ParentSearch, order: Order) -> Graph:
    """In a panel with lags, correct the bias from region effects in turns with the selection."""
    problem, graph = search.problem, pruned_graph(search, order)
    for _ in range(MOST_CORRECTIONS if problem.is_panel and problem.lags else 0):
        regression = without_nickell_bias(search.regression, graph.equations)
        corrected = ParentSearch(problem, regression, search.measured, start=search)
        last, graph = graph, pruned_graph(corrected, order)
        pairs = zip(graph.equations, last.equations, strict=True)
        if max(np.abs((new.least_squares - old.least_squares).mean(axis=0)).max() for new, old in pairs) < CONVERGED:
            break
    return graph


def pruned_graph(search: ParentSearch, order: Order) -> Graph:
    equations, probability = [], np.zeros(search.required.shape)
    for effect, selected in enumerate(search.in_order(order)):
        equation, margins = pruned(search, effect, selected)
        probability[equation.causes, effect] = expit(margins / 2)
        equations.append(equation)
    return Graph(equations, probability)


def pruned(search: ParentSearch, effect: int, parents: Parents) -> tuple[StructuralEquation, Floats]:
    """Shorten or drop the parents whose evidence comes from a few noisy rows, or from rows that move together.

    Each one's fall in deviance is divided by its design effect. Also returns what that leaves above each penalty.
    """
    problem = search.problem
    while True:
        design_effects = search.design_effects(effect, parents)
        margins, shortened = np.zeros(len(parents)), []
        for place, (cause, terms) in enumerate(parents):
            falls, penalties = search.gain(effect, without(parents, cause), cause, terms)
            if not problem.is_panel and cause % problem.variables != effect:
                overstated = unit_root_effect(problem.causes[:, effect], problem.causes[:, cause])
                falls = falls[0] + (falls - falls[0]) / overstated
            net = falls / design_effects.total[place] - penalties
            margins[place] = np.inf if search.required[cause, effect] else net.max()
            shortened.append((cause, int(net.argmax()) + 1))
        if tuple(shortened) != parents:
            parents = tuple(shortened)
        elif margins.min(initial=np.inf) <= 0:
            parents = without(parents, parents[margins.argmin()][0])
        else:
            return StructuralEquation(search.regression, effect, parents, design_effects), margins


def most_terms(parents: Parents) -> int:
    return max((terms for _, terms in parents), default=0)
