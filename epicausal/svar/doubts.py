"""Deviations for errors of the model itself, which more regions do not shrink."""

from dataclasses import replace

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.svar.solve import Solution

# Growth in logs only approximates an epidemic, so the weights of its causes may be off by this share.
GROWTH_ERROR = 0.025
# Up to about this many rows, the other allowances for bias are wide enough to hold that.
FEW_ROWS = 2000


def model_doubts(solution: Solution) -> list[Floats]:
    """Each is (column,). Only the outcome's growth has any."""
    regression = solution.regression
    if not regression.equation.is_growth:
        return []
    causes = regression.mixes[:, :, : regression.equation.target]
    share = GROWTH_ERROR * np.sqrt(max(1 - FEW_ROWS / regression.present.sum(), 0))
    doubts = [share * causes.any(axis=(1, 2)) * solution.coefficients]
    if regression.columns_of("means").any():
        doubts.append(_from_changes_alone(solution, np.asarray(causes[..., 1:].any(axis=(1, 2)))))
    return doubts


def _from_changes_alone(solution: Solution, of_mediators: Mask) -> Floats:
    """The mediators' weights move to those of a fit that holds each region's means fixed, and the others follow.

    With many regions, the drift in a mediator's weight is read mostly from their usual levels of it. That is right only
    if those levels matter as much as changes do. Holding the means fixed avoids this, but biases the treatment's
    weight, since the mean policy follows the outcome. So that fit only widens the split into routes.
    """
    used = solution.used
    larger = replace(solution, used=used | solution.regression.columns_of("means"))
    shift, others = (larger.coefficients - solution.coefficients)[used], ~of_mediators[used]
    rows = solution.curvature[others]
    shift[others] = -np.linalg.solve(rows[:, others], rows[:, ~others] @ shift[~others])
    return shift @ solution.widening
