"""A screen for nonlinear links: the order search on sums of smooth functions of each cause."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from epicausal.arrays import Floats, Mask
from epicausal.discovery.problem import Problem
from epicausal.discovery.search.graph import pruned_graph
from epicausal.discovery.search.order import OrderSearch
from epicausal.discovery.search.parents import ParentSearch
from epicausal.discovery.search.size import deepest_lag
from epicausal.fit.svar.regression import SplineRegression

# Each cause enters as itself and as these cosines of its rank, each with a weight of this many terms in time.
WAVES = np.arange(2, 7)
TERMS = 4


@dataclass(frozen=True)
class Screen:
    problem: Problem  # cut back to the lags that are needed
    probability: Floats  # (1 + lags, cause, effect) that each edge ever exists, or zero if it was not chosen
    settled: Mask  # (cause, effect)
    causes: Floats  # (period, cause, region) as z scores
    effects: Floats  # (period, variable, region) likewise, less their fixed effects
    cut_short: bool


def screen(problem: Problem, lags_given: bool) -> Screen:
    scores = (problem.values - np.nanmean(problem.values, axis=(0, 1))) / problem.unit
    ranks = rankdata(scores.reshape(-1, problem.variables), axis=0, nan_policy="omit").reshape(scores.shape)
    waves = np.cos(np.pi * WAVES * ((ranks - 0.5) / np.isfinite(scores).sum(axis=(0, 1)))[..., None])
    features = problem.with_history(np.concatenate([scores[..., None], waves], axis=3).reshape(*scores.shape[:2], -1))
    # A curved link also moves its effect's mean as it strengthens.
    problem = replace(problem, intercept_terms=max(problem.intercept_terms, TERMS))
    parents = ParentSearch(problem, SplineRegression(problem, TERMS, problem.intercepts.centre(features.copy())))
    search = OrderSearch(parents)
    order = search.best_order()
    graph = pruned_graph(parents, order)
    if not lags_given:
        return screen(problem.with_lags(deepest_lag(problem, graph)), lags_given=True)
    effects = np.stack([each.least_squares for each in graph.equations], axis=1) @ features
    effects += np.stack([each.residuals for each in graph.equations], axis=1)
    probability, settled = graph.probability.reshape(problem.allowed.shape), search.settled(order)
    return Screen(problem, probability, settled, problem.with_history(scores), effects, search.is_spent())
