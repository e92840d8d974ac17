"""Region and period effects fitted to the untreated cells, and each cell's gap from that fit."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.level import counts
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.staggered.twoway import TwoWay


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
    used = untreated | programme.imputable
    outcome, offset, dose, covariates = (
        np.where(used, each, 0.0)
        for each in (programme.outcome, programme.offset, programme.dose, programme.covariates)
    )
    weights = given = programme.weights[:, None] * used
    sparse = programme.log and counts.are_sparse(outcome[used])
    if sparse:
        for cells, axis in ((untreated, 0), (untreated, 1), (programme.imputable, None)):
            outcome = counts.never_empty(outcome, cells, axis)
    values = counts.plain_log(outcome) if programme.log else outcome
    passes, effect, usual = counts.PASSES if sparse else 1, 0.0, dose[programme.imputable].mean()
    for remaining in range(passes, 0, -1):
        twoway = TwoWay.of(weights * untreated, covariates)
        gaps, found = twoway.solve(values - offset)
        step = (weights * np.sign(dose) * gaps).sum() / (weights * np.abs(dose)).sum() - effect
        # From far below, a step along the tangent gives the ratio of the counts where its log is wanted.
        rising = remaining < passes and step * usual > 0
        effect += np.log1p(step * usual) / usual if rising else step
        if remaining > 1:
            values, slope = counts.working(outcome, values - gaps + effect * dose)
            weights = given * slope
    thinning = np.zeros(used.shape)
    if programme.log and programme.thinning:
        cells = effect * dose < 0
        expected = (values - gaps)[cells]
        # The variance of a Poisson count's log is one over its mean.
        thinning[cells] = np.exp(-expected) * np.expm1(-effect * dose[cells])
    return FirstStage(twoway, values, gaps * used, weights, found[used.shape[1] :], thinning)
