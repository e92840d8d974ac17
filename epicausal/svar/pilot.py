"""Quick fits with stiff curves that settle the noise, the lags and the mediators' order."""

from collections.abc import Collection

import numpy as np
from scipy.optimize import minimize

from epicausal.arrays import Floats, Ints
from epicausal.study.design import rarely_switches
from epicausal.study.study import Study
from epicausal.svar.equations import Equation, Extra, equation_for
from epicausal.svar.noise import Noise
from epicausal.svar.penalised import JITTER
from epicausal.svar.regression import Regression, build_regression, cross_products

# Settings are chosen on about this many rows.
PILOT_ROWS = 8000
MIN_PILOT_REGIONS = 30
# A weak normal prior on logit persistence and the log variance ratios, which steadies short series.
PRIOR_MEAN = np.array([0.5, -1.5, 0.5, 5.0])
PRIOR_SPREAD = np.array([1.5, 2.0, 2.5, 3.0])
# Widens intervals about as much as averaging over the noise's posterior would.
CAUTION = 4.0


def canonical_order(study: Study) -> Ints:
    """The regions in an order that their names and positions do not affect."""
    outcome = study.values[study.outcome]
    return np.lexsort([np.nansum(np.diff(outcome) ** 2, axis=1), np.nansum(outcome, axis=1).astype(np.float32)])


def sample_regions(study: Study, rows: int = PILOT_ROWS) -> Ints:
    """Regions spread evenly from the lowest outcome to the highest, among those with complete rows."""
    usable = np.isfinite(study.values).all(axis=0).sum(axis=1)
    order = canonical_order(study)
    order = order[usable[order] >= usable.max() / 4]
    wanted = max(rows // len(study.times), MIN_PILOT_REGIONS)
    return order[np.linspace(0, len(order) - 1, min(wanted, len(order))).round().astype(int)]


def stiff_outcome(study: Study, lags: int, extras: Collection[Extra] = ()) -> Equation:
    parents = () if rarely_switches(study) else study.mediators
    return equation_for(study, study.outcome, parents, lags).stiff(2 if study.pooled else 4, extras)


def to_noise(point: Floats) -> Noise:
    passing, reporting, sampling = np.exp(point[1:])
    return Noise(0.98 / (1 + np.exp(-point[0])), passing, reporting, sampling)


def noise_deviance(point: Floats, regression: Regression, columns: Floats, caution: float) -> float:
    """Minus twice the log posterior of the noise at `point`, with all coefficients and the scale integrated out.

    `columns` is the regression's own, after a first column of ones. Week effects are taken as centred away.
    `caution` favours noise that leaves the treatment's coefficient, the first, uncertain.
    """
    whitener = regression.filter(to_noise(point))
    white = whitener.whiten(columns.copy())
    sums = np.einsum("krt,rt->kr", white, white[0])[:, regression.present.any(axis=1)]
    gram = cross_products(white[1:]) - (sums[1:] / sums[0]) @ sums[1:].T
    size = np.diag(gram)
    factor = np.linalg.cholesky(gram + np.diag(1e-8 * np.abs(size) + 1e-12 * np.abs(size).max() * (size <= 0)))
    pivots = np.diag(factor)
    rows = max(regression.present.sum() - len(sums[0]) - np.count_nonzero(size[:-1] > 0), 1)
    volume = np.log(sums[0]).sum() - 2 * np.log(whitener.precision[regression.present]).sum()
    fit = 2 * np.log(pivots[:-1][size[:-1] > 0]).sum() + 2 * rows * np.log(pivots[-1])
    if caution:
        fit -= caution * np.log(pivots[-1] ** 2 * (np.linalg.inv(factor[:-1, :-1])[:, 0] ** 2).sum())
    return float(volume + fit + (((point - PRIOR_MEAN) / PRIOR_SPREAD) ** 2).sum())


def fit_noise(regression: Regression, pooled: bool) -> Noise:
    """The most probable noise of a growth equation. Where intervals rest on it (`pooled`), a cautious choice."""
    if not regression.equation.is_growth:
        return Noise()
    columns = np.concatenate([regression.present[None].astype(float), regression.columns()])
    rows = regression.present.sum()
    found = minimize(
        lambda point: noise_deviance(point, regression, columns, CAUTION * pooled) / np.sqrt(rows),
        PRIOR_MEAN,
        method="SLSQP",
        bounds=list(zip(PRIOR_MEAN - 4 * PRIOR_SPREAD, PRIOR_MEAN + 4 * PRIOR_SPREAD, strict=True)),
        options={"eps": 1e-5, "ftol": 0.02 / np.sqrt(rows), "maxiter": 30},
    )
    return to_noise(found.x)


def least_squares(gram: Floats) -> Floats:
    """Coefficients from cross-products that have the target last."""
    size = np.diag(gram)[:-1]
    return np.linalg.solve(gram[:-1, :-1] + np.diag(JITTER * size + (size == 0)), gram[:-1, -1])


def pilot_residuals(regression: Regression, noise: Noise) -> Floats:
    columns = regression.clean(regression.columns(), regression.filter(noise))
    return columns[-1] - np.tensordot(least_squares(cross_products(columns)), columns[:-1], 1)


def choose_lags(regression: Regression, noise: Noise, fewest: int) -> int:
    """The lag order with the lowest AIC, from `fewest` up to the regression's own, on the same rows."""
    gram = cross_products(regression.clean(regression.columns(), regression.filter(noise)))
    reach = (regression.mixes.any(axis=2) * np.arange(regression.equation.lags + 1)).max(axis=1)

    def criterion(lags: int) -> float:
        used = np.append(reach <= lags, True)
        part = gram[np.ix_(used, used)]
        residual = max(part[-1, -1] - least_squares(part) @ part[:-1, -1], 1e-300)
        rows = regression.free_rows
        return float(rows * np.log(residual) + 2 * used.sum() * rows / max(rows - used.sum() - 1, 0.1))

    return min(range(fewest, regression.equation.lags + 1), key=criterion)


def mediator_residuals(study: Study, lags: int) -> Floats:
    """(row, mediator): what the treatment, the past and the fixed effects leave of each mediator."""
    left = []
    for mediator in study.mediators:
        regression = build_regression(study, equation_for(study, mediator, (), lags).stiff(2 if study.pooled else 6))
        left.append(np.where(regression.present, pilot_residuals(regression, Noise()), np.nan).ravel())
    return np.column_stack(left)
