"""Acyclicity: its smooth measure, the solver that drives it to zero, and the cut that makes it exact."""

from collections.abc import Callable

import networkx as nx
import numpy as np
from scipy.linalg import expm

from epicausal.arrays import Floats, Mask

MOST_ROUNDS = 30
HIGHEST_PENALTY = 1e16
# h stays under exp(200) = 1e87, so its square times the highest penalty is still a number.
HIGHEST_EXPONENT = 200


def cyclicity(squares: Floats) -> tuple[Floats, Floats]:
    """h = trace(exp(S)) - d for squared weights S (..., d, d), and dh/dS. It is zero only without cycles.

    A line search tries huge weights. Capping them keeps h finite, and leaves its zeros where they are.
    """
    walks = expm(np.minimum(squares, HIGHEST_EXPONENT / squares.shape[-1]))
    return np.trace(walks, axis1=-2, axis2=-1) - squares.shape[-1], walks.swapaxes(-1, -2)


def augmented_lagrangian(
    minimise: Callable[[Floats, Floats], Floats], graphs: int, tolerance: float, penalty: float = 1.0
) -> None:
    """Drive the cyclicity h of each of `graphs` independent problems below `tolerance`.

    `minimise(rho, alpha)` lowers loss + rho h^2 / 2 + alpha h from where it last stopped, and returns h.
    All three are (graphs,). rho starts at `penalty`, and grows tenfold whenever h fails to fall to a quarter.
    """
    rho, alpha, accepted = np.full(graphs, penalty), np.zeros(graphs), np.full(graphs, np.inf)
    for _ in range(MOST_ROUNDS):
        cycles = minimise(rho, alpha)
        unmet = (cycles > tolerance) & (rho < HIGHEST_PENALTY)
        if not unmet.any():
            return
        fell = cycles <= accepted / 4
        alpha = np.where(unmet & fell, alpha + rho * cycles, alpha)
        rho = np.where(unmet & ~fell, 10 * rho, rho)
        accepted = np.where(fell, cycles, accepted)


def acyclic_part(strength: Floats) -> Mask:
    """Keep the edges of `strength` (d, d) above zero, strongest first, but none that would close a cycle."""
    graph = nx.empty_graph(len(strength), nx.DiGraph)
    edges = np.argwhere(strength > 0)
    for cause, effect in edges[np.argsort(-strength[strength > 0])].tolist():
        if not nx.has_path(graph, effect, cause):
            graph.add_edge(cause, effect)
    return nx.to_numpy_array(graph, dtype=bool)


def without_cycles(strength: Floats, required: Mask) -> Mask:
    """The `required` edges and those of positive `strength`, less the weakest of any same-period cycle.

    `strength` and the result are ((1 + lags) * d, d), and `required` is (1 + lags, d, d).
    """
    strength, variables = np.where(required.reshape(strength.shape), np.inf, strength), strength.shape[1]
    return np.vstack([acyclic_part(strength[:variables]), strength[variables:] > 0])
