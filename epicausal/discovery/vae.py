"""The `vae` method: the sparse spline graph on learned scales, carried back to the data's by Jacobians."""

from dataclasses import replace

import numpy as np

from epicausal.discovery.linear import fit_basis
from epicausal.discovery.problem import Found, Problem
from epicausal.discovery.search.size import choose_size
from epicausal.fit.decoder import jacobians
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.vae import learn_scales


def fit_vae(problem: Problem, lags_given: bool, seed: int, device: str) -> Found:
    """Unless `lags_given`, lags are chosen again on the learned scales, since a distortion can pass for a lag."""
    start = choose_size(problem, lags_given)
    found = fit_basis(start)
    weights = found.weights[:-1]
    names = tuple(map(str, range(problem.variables)))
    scales = learn_scales(
        problem.values,
        DynamicGraph(names, np.arange(len(weights)), weights, weights[None][:0]),
        fixed=np.flatnonzero(~problem.allowed.any(axis=(0, 1))).tolist(),
        allowed=start.problem.allowed,
        region_effects=problem.is_panel,
        week_effects=problem.is_panel,
        seed=seed,
        device=device,
    )
    if scales.curved.any():
        found = fit_basis(choose_size(replace(problem, values=scales.latent), lags_given))
        factor = jacobians(scales, found.weights[:-1].shape)
        factor = np.concatenate([factor, factor[-1:]])
        found = replace(found, weights=found.weights * factor, errors=found.errors * factor)
    return replace(found, curved=tuple(np.flatnonzero(scales.curved).tolist()))
