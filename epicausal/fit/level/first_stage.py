"""Region and period effects fitted to the untreated cells, and each cell's gap from that fit."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.fit.level import counts
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.twoway import TwoWay


@dataclass(frozen=True)
class FirstStage:
    """Arrays are (region, period), and zero outside the untreated and the imputable cells."""

    twoway: TwoWay
    values: Floats  # the outcome on its model scale, with its offset
    gaps: Floats
    weights: Floats  # the regions' own, times less than one where counts are sparse
    slopes: Floats  # (covariate,)
    thinning: Floats  # the counting variance that treated cells gain where the policy leaves fewer cases


def first_stage(programme: Programme) -> FirstStage:
    untreated = programme.untreated
    used: Mask = untreated | programme.imputable
    outcome, offset, dose, covariates = (
        np.where(used, each, 0.0)
        for each in (programme.outcome, programme.offset, programme.dose, programme.covariates)
    )
    weights = given = programme.weights[:, None] * used
    values = counts.plain_log(outcome) if programme.log else outcome
    passes = counts.PASSES if programme.log and counts.are_sparse(outcome[used]) else 1
    for remaining in range(passes, 0, -1):
        twoway = TwoWay.of(weights * untreated, covariates)
        gaps, found = twoway.solve(values - offset)
        effect = (weights * np.sign(dose) * gaps).sum() / (weights * np.abs(dose)).sum()
        if remaining > 1:
            values, slope = counts.working(outcome, values - gaps + effect * dose)
            weights = given * slope
    thinning = np.zeros(used.shape)
    if programme.log:
        cells = effect * dose < 0
        expected = (values - gaps)[cells]
        thinning[cells] = counts.log_variance(expected + effect * dose[cells]) - counts.log_variance(expected)
    return FirstStage(twoway, values, gaps * used, weights, found[used.shape[1] :], thinning)
