"""The delta method: a graph's deviations, carried through a smooth function of its weights."""

from collections.abc import Callable

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.graph import DynamicGraph

# The share of a deviation by which functions are differenced. In single precision, a small one is lost in rounding.
STEP, SINGLE_STEP = 1e-5, 0.1
# Deviations are taken a few at a time, with about this much work for each period.
BATCH_WORK = 2**14


def linearised(graph: DynamicGraph, function: Callable[[Floats], Floats], rows: int = 1) -> tuple[Floats, Floats]:
    """The function's value and its deviations.

    The function must accept a leading axis. `rows` is its work for each weight, which bounds the memory used.
    """
    estimate = function(graph.weights[None])[0]
    batch = max(BATCH_WORK // (graph.weights[0].size * rows), 1)
    step = STEP if estimate.dtype == float else SINGLE_STEP
    deviations = np.empty((len(graph.deviations), *estimate.shape), estimate.dtype)
    for start in range(0, len(deviations), batch):
        some = slice(start, start + batch)
        moved = step * graph.deviations[some]
        moved += graph.weights
        np.subtract(function(moved), estimate, out=deviations[some])
    deviations /= step
    return estimate, deviations
