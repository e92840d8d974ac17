"""The fit of a level design."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.level.curve import Curve
from epicausal.fit.level.design import Design
from epicausal.fit.level.programme import Programme


@dataclass(frozen=True)
class LevelFit:
    """The graph's variables are the treatment, the mediators and the outcome. It has no lags."""

    design: Design
    programme: Programme
    graph: DynamicGraph
    supported: Mask  # (period,) where the data speak of the effect
    mass: Floats  # (period,) each one's share in the overall effect
    used: Mask  # (region, period)
    clusters: Ints  # (region,)
    errors_from: str
    order: list[int]  # of the mediators, causes first, numbered from 0
    settled: Mask  # (mediator, mediator) whether the data decide which comes first
    pulls: Floats | None  # (cluster,) how far each moves the overall effect
    curve: Curve | None = None  # the total effect's own fit, in designs that predict the untreated outcome
    residuals: Floats | None = None  # (region, period) of the outcome, in the regression design


def graph_of(
    names: tuple[str, ...], times: NDArray[np.generic], weights: Floats, deviations: Floats, freedom: float
) -> DynamicGraph:
    """From (period, cause, effect) `weights`. The burden, a graph's last cause, has no weight here."""
    weights, deviations = (np.insert(each, len(names), 0, axis=-2)[..., None, :, :] for each in (weights, deviations))
    return DynamicGraph(names, times, weights, deviations, freedom)


def stacked(blocks: list[Floats]) -> Floats:
    """Join the deviations of independent equations. Each is (direction, ..., cause), and they gain the last axis."""
    whole = np.zeros((sum(map(len, blocks)), *blocks[0].shape[1:], len(blocks)))
    for effect, (block, end) in enumerate(zip(blocks, np.cumsum([len(each) for each in blocks]), strict=True)):
        whole[end - len(block) : end, ..., effect] = block
    return whole
