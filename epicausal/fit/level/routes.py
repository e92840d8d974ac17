"""The split of a predicted effect into the routes through the mediators, and the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.level.algebra import carried
from epicausal.fit.level.curve import Curve
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.record import stacked


def split(
    total: Curve, programme: Programme, mediators: Floats, order: list[int], fit: Callable[[Programme], Curve]
) -> tuple[Floats, Floats]:
    """Same-period weights (period, cause, effect) and their deviations. The total effect stays as it is.

    Each variable gets the same design, with those before it as covariates. Their slopes are the links between them.
    """
    periods, variables = len(total.mass), len(mediators) + 2
    weights = np.zeros((periods, variables, variables))
    blocks = [np.zeros((0, periods, variables))] * variables
    plain = replace(programme, log=False, offset=np.zeros_like(programme.offset), controls=programme.controls[:0])
    for position, effect in enumerate([*(1 + mediator for mediator in order), variables - 1]):
        parents = order[:position]
        own = programme if effect == variables - 1 else replace(plain, outcome=mediators[effect - 1])
        covariates = np.concatenate([mediators[parents], programme.covariates])
        curve = fit(replace(own, covariates=covariates, clusters=total.clusters)) if len(mediators) else total
        causes = [1 + parent for parent in parents]
        weights[:, 0, effect], weights[:, causes, effect] = carried(curve.effect), curve.slopes[:position]
        blocks[effect] = np.zeros((len(curve.deviations), periods, variables))
        blocks[effect][:, :, 0] = carried(np.where(np.isfinite(curve.effect), curve.deviations[:, :periods], np.nan))
        blocks[effect][:, :, causes] = curve.deviations[:, None, periods : periods + position]
    deviations = stacked(blocks)
    if len(mediators):
        reach = np.linalg.inv(np.eye(variables) - weights)
        weights[:, 0, -1] += carried(total.effect) - reach[:, 0, -1]
        # The direct link takes up the difference between the errors of the links together and the total's own.
        moved = np.einsum("tc,dtce,te->dt", reach[:, 0], deviations, reach[:, :, -1], optimize=True)
        deviations[:, :, 0, -1] += (
            total.overall[1] / max(float(np.linalg.norm(moved @ total.mass)), 1e-300) - 1
        ) * moved
    return weights, deviations
