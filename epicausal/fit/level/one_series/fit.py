"""One series against its own trend and seasons, and against any control series."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from epicausal.arrays import Floats
from epicausal.fit.level.algebra import ratio, root, standardised
from epicausal.fit.level.curve import Curve, EventStudy, event_study
from epicausal.fit.level.one_series.baseline import Baseline, fit_baseline
from epicausal.fit.level.one_series.courses import average, courses
from epicausal.fit.level.one_series.noise import SHORTEST_HISTORY
from epicausal.fit.level.programme import Programme

# The sensitivity of these two is in docs/benchmarks-programmes.md.
# Lasting noise is never well known, so t intervals have at most this many degrees of freedom.
MOST_FREEDOM = 25
# Against forecasts that erred less than it expected, the model counts as this many of them, none overlapping.
MODEL_WEIGHT = 3.0


def fit_series(programme: Programme) -> Curve:
    """Fit a programme that has one region."""
    dose, since, treated = np.nan_to_num(programme.dose[0]), programme.since[0], programme.treated[0]
    periods, before = len(dose), int(programme.untreated.sum())
    graded = before < 2  # doses are compared, since there is no history without the policy
    settled = treated & (graded | (since >= programme.phase_in))
    mass = settled * (1.0 if graded else np.abs(dose))
    mass /= mass.sum()
    baseline = fit_baseline(programme, settled)
    order, unit = baseline.order, baseline.unit

    lower = cholesky(baseline.covariance, lower=True)
    covariates, spreads = standardised(programme.covariates[:, 0, order], np.ones(len(order), bool))
    white = solve_triangular(lower, np.column_stack([baseline.values, np.diag(dose)[order], covariates.T]), lower=True)
    outcome, doses, others = white[:, 0], white[:, 1 : 1 + periods], white[:, 1 + periods :]
    if graded:
        error = 3 / np.linalg.norm(doses.sum(axis=1))
    else:
        error = np.linalg.norm(ratio(mass, dose)[order[before:]] @ lower[before:, before:])
    candidates, phasing = courses(since, mass, float(error), programme.course, graded), treated & ~settled
    mean, covariance = average(candidates, outcome, doses * settled, np.column_stack([doses[:, phasing], others]))

    # Each period of the phase-in had a coefficient of its own, which takes that period's place.
    first_slope = periods + phasing.sum()
    places = np.r_[np.where(phasing, periods + np.cumsum(phasing) - 1, np.arange(periods)), first_slope : len(mean)]
    scale = unit * np.r_[treated, ratio(1.0, spreads)]
    effect, slopes = np.split(mean[places] * scale, [periods])
    shocks = outcome - others @ mean[first_slope:]
    history = int((programme.untreated[0] & (since < 0)).sum())
    inflation = _forecast_errors(lower, shocks, history, int(np.nanmax(since) + 1), programme.year)
    deviations = inflation * root(covariance[np.ix_(places, places)]) * scale

    solved = cho_solve((lower, True), lower @ (shocks - doses @ effect / unit))
    if baseline.surge.any():
        # It is or is not the policy's doing. With even chances, half of it is both the mean and the deviation.
        half = ratio(unit * baseline.surge * (baseline.surge[order] @ solved) / 2, dose) * treated
        effect, deviations = effect + half, np.vstack([deviations, np.pad(half, (0, len(slopes)))])
    gaps, predicted = np.full((2, *programme.dose.shape), np.nan)
    if not graded:
        gaps[0, order] = unit * _gaps(lower, shocks, before)
        predicted[0, order] = unit * baseline.values - gaps[0, order] + programme.offset[0, order]
    moves = deviations[:, :periods]
    return Curve(
        effect=np.where(treated, effect, np.nan),
        slopes=slopes,
        deviations=deviations,
        freedom=float(np.clip(len(order) - 3 - len(slopes) - phasing.sum(), 1, MOST_FREEDOM)),
        mass=mass,
        used=programme.seen,
        clusters=np.zeros(1, np.intp),
        errors_from="periods",
        events=None if graded else _events(programme, baseline, lower, shocks, inflation, effect, moves),
        donors=baseline.loadings @ solved if len(programme.controls) else None,
        gaps=None if graded else gaps,
        predicted=None if graded else predicted,
        shocks=shocks[1:history],
        surge=int(np.argmax(baseline.surge > 0)) if baseline.surge.any() else None,
    )


def _gaps(lower: Floats, shocks: Floats, before: int) -> Floats:
    """Each period less its prediction from the untreated ones, other than itself."""
    inverse = solve_triangular(lower[:before, :before], np.eye(before), lower=True)
    return np.r_[shocks[:before] @ inverse / (inverse**2).sum(axis=0), lower[before:, before:] @ shocks[before:]]


def _forecast_errors(lower: Floats, shocks: Floats, history: int, horizon: int, year: float) -> float:
    """How many times larger than the model expects its errors were, in forecasts from earlier dates."""
    first = max(SHORTEST_HISTORY, int(1.5 * year))
    squares = []
    for origin in range(first, history - min(horizon, 6) + 1):
        ahead = slice(origin, min(origin + horizon, history))
        weights = lower[ahead, ahead].sum(axis=0)
        squares.append((weights @ shocks[ahead]) ** 2 / (weights @ weights))
    record, trials = sum(squares) / len(squares) if squares else 1.0, min(len(squares) / horizon, MODEL_WEIGHT)
    return float(np.sqrt(max(record, (trials * record + MODEL_WEIGHT) / (trials + MODEL_WEIGHT))))


def _events(
    programme: Programme,
    baseline: Baseline,
    lower: Floats,
    shocks: Floats,
    inflation: float,
    effect: Floats,
    deviations: Floats,
) -> EventStudy:
    """After adoption, the fitted course. Before it, the errors of a forecast made a little earlier."""
    since, dose = programme.since[0], np.where(programme.treated[0], programme.dose[0], 0.0)
    history = int((programme.untreated[0] & (since < 0)).sum())
    ahead = slice(history - min(history // 3, int(programme.year) or 12), history)
    errors = baseline.unit * lower[ahead, ahead]
    leads = since[baseline.order[ahead]], errors @ shocks[ahead], inflation * errors.T
    return event_study(since, dose, effect, deviations, leads)
