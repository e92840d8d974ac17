"""The model of what one series does with no policy: its noise, trend and seasons, and what its controls explain."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.level import counts
from epicausal.fit.level.algebra import centred, standardised
from epicausal.fit.level.one_series import noise
from epicausal.fit.level.one_series.controls import weight_priors
from epicausal.fit.level.one_series.noise import VAGUE, Sample, learn_sizes, step_size
from epicausal.fit.level.programme import Programme

# The sensitivity of these constants is in docs/benchmarks-programmes.md.
# A value this many standard errors from what all the others predict is a glitch or an outbreak, and counts for less.
OUTLYING = 4.0
# The noise in a log rate that is allowed for where counting noise hides it.
USUAL_NOISE = 0.08
# A count's expected value is the mean of about this many cases on either side.
NEARBY_CASES = 30
# A surge multiplies the cases by over this factor within a quarter, and is this many standard errors.
SURGE, CLEAR_SURGE = 3.0, 2.0


@dataclass(frozen=True)
class Baseline:
    """The rows are the seen periods, untreated ones first. All is in units of the noise."""

    order: Ints  # (row,) each one's period
    unit: float
    values: Floats  # (row,)
    covariance: Floats  # (row, row)
    loadings: Floats  # (control, row) the covariance of each control's weight with the values
    surge: Floats  # (period,) a path whose weight is standard normal in `covariance`; zero if there was no surge


def fit_baseline(programme: Programme, settled: Mask) -> Baseline:
    """Learn the noise from all periods, leaving free the effect's size, its build-up and its drift."""
    seen, periods = programme.seen[0], programme.dose.shape[1]
    free = _free_paths(programme, settled)
    values, sampling = _response(programme)
    unit = float(step_size(values[None], seen, programme.year, free)[0])
    unit = max(unit, np.sqrt(np.median(sampling[seen]) / 2), 1e-4 * np.std(values[seen]), 1e-150)
    values = centred(values, seen) / unit
    priors = weight_priors(programme, unit * values, unit)
    patterns = np.array([*_patterns(programme, values, sampling, unit), *(paths.T @ paths for paths, _ in priors)])
    known, vague = VAGUE**2 + np.diag(sampling / unit**2 + noise.FLOOR), VAGUE**2 * free.T @ free

    def learned(known: Floats) -> tuple[Floats, Floats]:
        """The patterns' sizes, and the precision of the values, which is zero for periods that were not seen."""
        sizes = learn_sizes([Sample(seen, values[None, seen])], known + vague, patterns)
        precision, cells = np.zeros_like(known), np.ix_(seen, seen)
        precision[cells] = np.linalg.inv((known + vague + np.tensordot(sizes, patterns, 1))[cells])
        return sizes, precision

    sizes, precision = learned(known)
    if (extra := _outliers(values, precision)).any():
        sizes, precision = learned(known := known + np.diag(extra))
    if (surge := _surge(programme, values, precision, unit)).any():
        sizes, precision = learned(known := known + np.outer(surge, surge))
    loadings = np.zeros((len(programme.controls), periods))
    for size, (paths, makeup) in zip(sizes[len(sizes) - len(priors) :], priors, strict=True):
        loadings += size * makeup.T @ paths * unit
    order = np.r_[np.flatnonzero(programme.untreated[0]), np.flatnonzero(programme.treated[0])]
    covariance = (known + np.tensordot(sizes, patterns, 1))[np.ix_(order, order)]
    return Baseline(order, unit, values[order], covariance, loadings[:, order], surge)


def _free_paths(programme: Programme, settled: Mask) -> Floats:
    """(path, period): the effect's step, its slow and quick ramps, each period of the phase-in, and the covariates."""
    seen, dose = programme.seen[0], np.nan_to_num(programme.dose[0])
    elapsed = np.cumsum(settled) / settled.sum()
    shapes = np.array([np.ones(len(dose)), elapsed, np.minimum(4 * elapsed, 1)])
    shapes = shapes[: 1 if programme.constant else 1 + seen.sum() // noise.SHORTEST_HISTORY]
    effects = np.vstack([dose * settled * shapes, np.diag(dose)[programme.treated[0] & ~settled]])
    return np.vstack([effects / np.abs(dose).max(), standardised(np.nan_to_num(programme.covariates[:, 0]), seen)[0]])


def _response(programme: Programme) -> tuple[Floats, Floats]:
    """The outcome on its model scale, less the offset, and the part of its sampling variance that is taken as known."""
    seen = programme.seen[0]
    outcome, offset = (np.where(seen, each[0], 0.0) for each in (programme.outcome, programme.offset))
    if not programme.log:
        return outcome, np.zeros(len(seen))
    # Nearby periods under the same policy give the expected count. The fewer the cases, the more periods it takes.
    period, state = np.arange(len(seen)), programme.in_force[0]
    reach = max(NEARBY_CASES / max(outcome[seen].mean(), 1e-9), 2.0)
    near = np.exp(-np.abs(period[:, None] - period) / reach) * (state[:, None] == state) * seen
    expected = (near @ outcome + 0.5) / np.maximum(near.sum(axis=1), 1e-9)
    sparse = counts.are_sparse(outcome[seen])
    values = counts.working(outcome, np.log(expected))[0] if sparse else counts.plain_log(outcome)
    # This is half of a Poisson log's variance. The rest is learned, as passing noise.
    return values - offset, 0.5 / expected


def _patterns(programme: Programme, values: Floats, sampling: Floats, unit: float) -> list[Floats]:
    """The patterns of noise, trend and seasons, at the sizes that are expected of this series."""
    periods, before = len(values), values[programme.untreated[0]]
    # Few cases make a series noisy, but do not make its rate wander more.
    beyond_counting = max(unit**2 - 2 * np.median(sampling[programme.seen[0]]), 0) + USUAL_NOISE**2
    lasting = min(beyond_counting / unit**2, 1.0) if programme.log else 1.0
    # However quiet a series is, all of its spread may be trend. A short history cannot tell that from the seasons.
    years = max(len(before) / noise.periods_in_year(programme.year), 1)
    slope = float(before.std()) / years if len(before) else 0.0
    return [*noise.drift(periods, programme.year, lasting, slope), *noise.seasons(periods, programme.year)]


def _outliers(values: Floats, precision: Floats) -> Floats:
    """(period,) extra variance for the values that the others predict badly. It grows with the square of the miss."""
    own = np.where(np.diag(precision) > 0, np.diag(precision), 1.0)
    return OUTLYING * np.maximum((precision @ values) ** 2 / own - OUTLYING**2, 0) / own


def _surge(programme: Programme, values: Floats, precision: Floats, unit: float) -> Floats:
    """The clearest surge that starts a quarter or more after the policy and lasts, at twice its size. Or zeros.

    New codes and outbreaks do that. Falls are not sought, since a season that fails to come is how a vaccine shows.
    """
    seen, period, quarter = programme.seen[0], np.arange(len(values)), round(programme.year / 4)
    if not (programme.log and quarter and programme.untreated.any()):
        return np.zeros(len(values))
    starts = period[programme.treated[0] & (programme.since[0] >= quarter), None]
    steps = np.vstack([np.clip((period - starts + 1) / width, 0, 1) for width in {1, -(-2 * quarter // 3), quarter}])
    above = (steps * seen) @ (values - values[programme.untreated[0]].mean()) / (steps @ seen)
    steps = steps[unit * above > np.log(SURGE)]
    if len(steps):
        information = np.maximum((steps @ precision * steps).sum(axis=1), 10 / VAGUE**2)
        sizes = steps @ precision @ values / information
        best = np.argmax(sizes * np.sqrt(information))
        if sizes[best] > max(CLEAR_SURGE / np.sqrt(information[best]), np.log(SURGE) / unit):
            return 2 * sizes[best] * steps[best]
    return np.zeros(len(values))
