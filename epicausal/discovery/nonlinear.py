"""Nonlinear DYNAMO: kernel-weighted networks on the edges that pass an additive screen."""

import numpy as np
from scipy.special import expit

from epicausal.discovery.edges import directed
from epicausal.discovery.problem import Found
from epicausal.discovery.search.additive import Screen
from epicausal.fit.constraints import without_cycles
from epicausal.fit.kernel import even_targets, nearest_target
from epicausal.fit.svar.training import Trainer

MOST_TARGETS = 25
# The deviance that an edge must explain: about BIC's log n + 2 log m, for a window of 200 rows and 50 edges.
EDGE_PENALTY = 14.0


def fit_nonlinear(screened: Screen, bandwidth: float | None, seed: int, device: str) -> Found:
    """Where the screen left a direction open, the networks are given the edge both ways round.

    A link need not have one sign, so its weight is the root mean square of its slope, and has no standard error.
    """
    problem, probability = screened.problem, screened.probability.copy()
    trainer = Trainer(problem, screened.causes, screened.effects, problem.required, seed, device)
    bandwidth = bandwidth or trainer.choose_bandwidth(probability > 0)
    probability[0] += (probability[0] * ~screened.settled).T
    targets = even_targets(problem.periods, MOST_TARGETS)
    slopes, deviances = trainer.fit(probability > 0, bandwidth, targets)

    margins, nearest = deviances - EDGE_PENALTY, nearest_target(targets, problem.periods + 1)
    kept = np.array([without_cycles(margin, problem.required) for margin in margins])
    weights = problem.in_units((slopes * kept)[nearest]) * (problem.comparable | problem.required)
    confidence = probability * problem.comparable * expit(margins / 2)[nearest].reshape(weights.shape)
    errors, settled = np.full(weights.shape, np.nan), directed(weights != 0, screened.settled)
    return Found(weights, errors, confidence, settled, {"bandwidth": bandwidth}, cut_short=screened.cut_short)
