"""A regime's demixing and causal graph, from its innovations. Entry (i, j) of a graph is the edge i -> j."""

import numpy as np
from scipy.linalg import qr

from epicausal.arrays import Floats
from epicausal.numerics.order import laplace_deviance, order_by_noise

BIC_WEIGHT = 2.0


def rows_needed(width: int) -> int:
    """The fewest rows from which a graph of `width` variables is estimated."""
    return 3 * width + 1


def innovations_of(sample: Floats) -> Floats:
    """The residuals (rows, variables) of `sample` (rows, 1 + lags, variables) on its lags, and zero where missing.

    All variables share one filter, which leaves the way they are mixed unchanged.
    """
    known = ~np.isnan(sample[:, :1])
    mean = np.where(known, sample, 0.0).sum(0) / np.maximum(known.sum(0), 1)
    centred = np.where(known, sample - mean, 0.0).swapaxes(1, 2)
    spread = np.abs(centred[..., 0] - centred[..., 1]).mean(0)
    stacked = (centred / np.where(spread > 0, spread, 1.0)[:, None]).reshape(-1, sample.shape[1])
    return centred[..., 0] - centred[..., 1:] @ np.linalg.lstsq(stacked[:, 1:], stacked[:, 0], rcond=1e-6)[0]


def find_graph(innovations: Floats) -> tuple[Floats, Floats]:
    """The demixing matrix and the sparse graph of `innovations` (rows, variables), both (variables, variables).

    `innovations @ demixing` are the independent sources. A variable that is constant, or a copy of others, has no edge.
    """
    width = innovations.shape[1]
    demixing, graph = np.eye(width), np.zeros((width, width))
    centred = innovations - innovations.mean(0)
    spread = centred.std(0)
    standard = centred / np.where(spread > 0, spread, 1.0)
    triangle, pivots = qr(standard, mode="r", pivoting=True)
    kept = np.sort(pivots[np.abs(np.diag(triangle)) > 1e-5])
    if len(kept) < 2:
        return demixing, graph
    order = kept[list(order_by_noise(standard.T[kept], laplace_deviance))]
    for place, child in enumerate(order[1:], start=1):
        parents = order[:place]
        dense, sparse = _regress(standard[:, parents], standard[:, child])
        demixing[parents, child] = -dense * spread[child] / spread[parents]
        graph[parents, child] = sparse * spread[child] / spread[parents]
    return demixing, graph


def _regress(parents: Floats, child: Floats) -> tuple[Floats, Floats]:
    """Robust coefficients on all `parents`, and on those that backward elimination by BIC keeps."""
    residual = np.abs(child - parents @ np.linalg.lstsq(parents, child)[0])
    weight = 1 / np.maximum(residual, 2 * residual.mean())
    weighted = parents.T * weight
    inverse = np.linalg.inv(weighted @ parents)
    dense = inverse @ weighted @ child
    variance = np.mean((weight * (child - parents @ dense)) ** 2) / weight.mean()
    variance *= len(child) / (len(child) - len(dense))
    sparse, kept = dense.copy(), np.ones(len(dense), bool)
    while kept.any():
        loss = np.where(kept, sparse**2 / np.where(kept, np.diag(inverse), 1.0), np.inf)
        weakest = loss.argmin()
        if loss[weakest] > BIC_WEIGHT * np.log(len(child)) * variance:
            break
        pivot = inverse[weakest] / inverse[weakest, weakest]
        sparse -= sparse[weakest] * pivot
        inverse -= np.outer(inverse[weakest], pivot)
        kept[weakest] = False
    return dense, np.where(kept, sparse, 0.0)
