"""What is stored for one regime, and RegimeCreation."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.state.history import History

EMBEDDING = 60
CORE = 12
SAMPLE, SAMPLE_LAGS = 400, 8
INHERIT = 0.8


@dataclass
class Regime:
    """One pattern of dynamics. Its components are the `core` regions' sources, and last, all regions pooled."""

    core: Ints  # (core,) the regions that are demixed
    phase: int  # 1 rising, -1 falling, 0 neither
    gram: Floats  # (core + 1, EMBEDDING + 1, EMBEDDING + 1) cross-products of delay vectors
    rollout: Floats  # (core + 1, horizon, EMBEDDING) delay vector -> the coming steps
    graph: Floats  # (core, core) sparse
    mixing: Floats  # (core, core) the inverse of I - graph
    demixing: Floats  # (core, core) I - graph, with no edge pruned
    sample: Floats  # (at most SAMPLE, 1 + SAMPLE_LAGS, core) levels with their lags, newest first
    steps: Floats  # (rows, core) the end of its latest spell, newest first
    growth: Floats  # (regions + 1,) summed weekly growth over its periods, and last that of the regions' total
    periods: int = 0
    fitted: int = 0  # rows of `sample` behind the graph
    unfitted: int = 0  # rows added since


def leading_regions(history: History) -> Ints:
    """All regions, or the CORE with the highest usual level. Regions that tie for the last place are left out."""
    if len(history.mean) <= CORE:
        return np.arange(len(history.mean))
    return np.flatnonzero(history.mean > np.partition(history.mean, -CORE - 1)[-CORE - 1])


def create(history: History, phase: int, horizon: int, previous: Regime | None) -> Regime:
    """RegimeCreation: no graph yet, and the `previous` regime's dynamics, discounted, as a start."""
    core = leading_regions(history)
    width = len(core)
    gram = np.zeros((width + 1, EMBEDDING + 1, EMBEDDING + 1))
    if previous is not None:
        _, here, there = np.intersect1d(core, previous.core, return_indices=True)
        gram[[*here, -1]] = INHERIT * previous.gram[[*there, -1]]
    rollout = np.zeros((width + 1, horizon, EMBEDDING))
    sample, steps = np.zeros((0, SAMPLE_LAGS + 1, width)), np.zeros((0, width))
    growth = np.zeros(len(history.mean) + 1)
    return Regime(
        core, phase, gram, rollout, np.zeros((width, width)), np.eye(width), np.eye(width), sample, steps, growth
    )
