"""Linear DYNAMO by order search and local-linear fits on kernel-weighted cross-products."""

import numpy as np

from epicausal.discovery.edges import Paths, confirmed_graph
from epicausal.discovery.local_fit import LocalFit
from epicausal.discovery.problem import Found
from epicausal.discovery.reversals import fit_by_stretch
from epicausal.discovery.windows import Windows, cleared_effects
from epicausal.numerics.order import Order


def fit_dynamo(windows: Windows) -> Found:
    """Choose each variable's parents from all windows together, then fit their weights at each period."""
    problem, search = windows.problem, windows.search()
    smoother, nearest = windows.at_every_period()
    offset = np.arange(len(nearest)) - windows.targets()[nearest]

    def fit(order: Order) -> Paths:
        paths, splines = Paths.empty(problem), windows.splines.fit(order)
        effects, chosen = cleared_effects(splines), splines.parents
        if not problem.is_panel:
            chosen = confirmed_graph(search.families, order)
        for effect, parents in enumerate(chosen):
            local = LocalFit.of(smoother, problem.of_causes(parents.causes), effects[..., effect])
            paths.put(effect, parents, *local.at(nearest, offset, parents.residuals))
        return paths

    return fit_by_stretch(search, search.best_order(), fit, bandwidth=windows.bandwidth)
