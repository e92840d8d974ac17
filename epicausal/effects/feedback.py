"""The epidemic's feedback on itself, which decides where a path far from the observed one goes."""

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.graph import DynamicGraph

# Up to this share of a period's cases may be imported.
MOST_IMPORTED = 0.2
# The standard errors at which depletion counts as shown.
SHOWN = 3.0


def shown_depletion(graph: DynamicGraph) -> tuple[Floats, Floats, float]:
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


def other_feedback(graph: DynamicGraph, depletion: float) -> list[Floats]:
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
