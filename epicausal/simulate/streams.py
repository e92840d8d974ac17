"""Streams whose regimes and shifts are known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from epicausal.arrays import Floats, Ints


@dataclass(frozen=True)
class GraphStream:
    """`values` (rows, variables), and the graph in force at each row: `graphs[kinds[row]]`, with (i, j) for i -> j."""

    values: Floats
    kinds: Ints
    graphs: Floats


def graph_stream(
    sequence: Sequence[int] = (1, 2, 3, 2, 1), *, variables: int = 5, segment: int = 500, seed: int = 0
) -> GraphStream:
    """ModePlait's generator: a random acyclic graph for each kind in `sequence`, with drifting Laplace noise."""
    rng = np.random.default_rng(seed)
    kinds = np.unique(sequence, return_inverse=True)[1]
    graphs = np.array([_random_graph(variables, rng) for _ in range(kinds.max() + 1)])
    segments = []
    for place, kind in enumerate(kinds):
        noise = _drifting_noise(len(kinds) * segment, variables, rng)[place * segment : (place + 1) * segment]
        segments.append(noise @ np.linalg.inv(np.eye(variables) - graphs[kind]))
    return GraphStream(np.concatenate(segments), kinds.repeat(segment), graphs)


def shifting_counts(
    regions: int, weeks: int, onset: int, change: float, *, noise: float = 0.08, seed: int = 0
) -> Floats:
    """Counts (weeks, regions) whose weekly log growth moves by `change` from week `onset` on, with reporting `noise`.

    Each region has its own size and earlier growth.
    """
    rng = np.random.default_rng(seed)
    since = np.arange(weeks)[:, None] - (onset - 1)
    level = rng.uniform(np.log(1e3), np.log(1e5), regions) + rng.uniform(-0.1, 0.1, regions) * since
    return np.exp(level + change * np.maximum(since, 0) + rng.normal(0, noise, (weeks, regions))).round()


def _random_graph(variables: int, rng: np.random.Generator) -> Floats:
    shape = (variables, variables)
    weights = np.triu(rng.random(shape) < 0.5, k=1) * rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape)
    order = rng.permutation(variables)
    return weights[np.ix_(order, order)]


def _drifting_noise(rows: int, variables: int, rng: np.random.Generator) -> Floats:
    shocks = rng.normal(0, rng.uniform(0.01, 0.1, variables), (rows, variables))
    shocks[0] = np.log(rng.uniform(0.1, 0.5, variables))
    memory = rng.uniform(0.8, 0.998, variables)
    log_scale = np.column_stack([lfilter([1], [1, -each], own) for each, own in zip(memory, shocks.T, strict=True)])
    return rng.laplace(0, np.exp(log_scale))
