"""How fast each region is growing now, from a filter that tells a change of pace from noise and from glitches."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from epicausal.arrays import Floats
from epicausal.forecasting.scale import Scale
from epicausal.forecasting.state.rolling import TINY

WEEKS = 24
# Each pair of these standard deviations is one model: of the weekly change in growth, and of reporting noise.
DRIFTS, NOISES = np.array([0.015, 0.04, 0.09, 0.2, 0.45]), np.array([0.01, 0.04, 0.09, 0.2, 0.5])
DAMPING = 0.9
FIRST_GROWTH = 0.4  # its standard deviation before any data
# A week is ordinary, or growth turns, or its report is a glitch: the chance, and the multiples of the two variances.
CASES = np.array([(0.9, 1, 1), (0.08, 9, 1), (0.02, 1, 30)], np.float32)
MEMORY = 0.93  # weekly discount of the evidence for each model
QUIET_WEEKS = 4  # without a case, after which there is no growth to speak of
FEWEST_TO_POOL = 4  # regions
LATE_TOGETHER = 0.5  # the share of a nowcast's variance that regions have in common
USUAL_STEP = 0.15  # on a linear scale, the mean step is scaled to this


@dataclass(frozen=True)
class Growth:
    """The last week's change (regions,) in the log of the expected value, or on a linear scale in that value."""

    estimate: Floats
    error: Floats

    @property
    def limits(self) -> Floats:
        """The estimate and its 95% limits (3, regions)."""
        return self.estimate + ndtri(np.array([[0.5], [0.025], [0.975]])) * self.error


def current_growth(values: Floats, variance: Floats, scale: Scale, week: int) -> Growth:
    """From `values` (periods, regions), and the `variance` that late reports leave in each, in the data's units.

    Days are summed over the seven-day spans that end with the last.
    A region with under two values, or no recent case, has NaN.
    """
    weeks = min(len(values) // week, WEEKS)
    shape = (weeks, week, values.shape[1])
    totals = scale.usable(values[len(values) - weeks * week :]).reshape(shape).sum(1)
    # The days of one week are late together.
    variance = np.sqrt(variance[len(values) - weeks * week :]).reshape(shape).sum(1) ** 2
    if scale.log:
        counts, size = totals / (scale.unit or 1.0) + 0.5, np.ones(shape[-1])
        levels, variance = np.log(counts), variance / ((scale.unit or 1.0) * counts) ** 2
    else:
        steps = np.abs(np.diff(totals, axis=0))
        size = np.nansum(steps, axis=0) / np.maximum(np.isfinite(steps).sum(0), 1) / USUAL_STEP + TINY
        levels, variance, size = (
            (totals - np.nansum(totals, axis=0) / max(weeks, 1)) / size,
            variance / size**2,
            size / week,
        )
    variance, known = np.nan_to_num(variance), np.where(np.isfinite(levels).sum(0) >= 2, size, np.nan)
    if scale.log:
        known[~(totals[-QUIET_WEEKS:] > 0).any(0) & (totals[-QUIET_WEEKS:] == 0).any(0)] = np.nan
    if not scale.log or np.isfinite(known).sum() < FEWEST_TO_POOL:
        estimate, slope_variance = _slopes(levels, variance, np.full((weeks, 1), 0.0 if scale.log else np.inf))
        return Growth(estimate * known, np.sqrt(slope_variance) * known)
    # What all regions share is measured far better than any one of them, so it is filtered apart.
    common, common_variance = _common(levels, variance)
    shared, shared_variance = _slopes(common, common_variance, np.full((weeks, 1), np.inf))
    own, own_variance = _slopes(levels - common, variance * (1 - LATE_TOGETHER), common)
    return Growth((shared + own) * known, np.sqrt(shared_variance + own_variance) * known)


def late_variance(deviations: Floats) -> Floats:
    """The variance (periods,) of a sum over regions of nowcasts with these standard `deviations`."""
    return LATE_TOGETHER * deviations.sum(1) ** 2 + (1 - LATE_TOGETHER) * (deviations**2).sum(1)


def _common(levels: Floats, late: Floats) -> tuple[Floats, Floats]:
    """The path (weeks, 1) of the regions' mean step, and the variance that counting and late reports leave in it."""
    steps = np.diff(levels, axis=0)
    seen = np.isfinite(steps)
    roughness = np.nansum(np.abs(np.diff(steps, axis=0)), axis=0) / np.maximum(seen.sum(0) - 1, 1)
    counting = np.nan_to_num(np.exp(-levels))
    weights = seen / (0.02 + roughness**2 + counting[1:] + counting[:-1])
    weights /= weights.sum(1, keepdims=True) + TINY
    path = np.append(0, (weights * np.nan_to_num(steps)).sum(1).cumsum())
    weights = np.vstack([weights[:1], weights])
    variance = (weights**2 * counting).sum(1) + late_variance(weights * np.sqrt(late))
    return path[:, None], np.where(weights.any(1), variance, 1e6)[:, None]


def _slopes(levels: Floats, variance: Floats, base: Floats) -> tuple[Floats, Floats]:
    """The last slope (regions,) and its variance, over all models. `levels` plus `base` are the logs of counts."""
    slope, slope_variance, evidence = _filtered(*(each.astype(np.float32) for each in (levels, variance, base)))
    weights = _posterior(evidence)
    estimate = (weights * slope).sum(0)
    return estimate, (weights * (slope_variance + (slope - estimate) ** 2)).sum(0)


def _filtered(levels: np.ndarray, late: np.ndarray, base: np.ndarray) -> tuple[Floats, Floats, Floats]:
    """The last slope, its variance, and the log likelihood, each (models, regions), of a damped local linear trend.

    Each week is filtered under all CASES, whose results are merged by their moments.
    """
    drift, noise = (each.reshape(-1, 1).astype(np.float32) ** 2 for each in np.meshgrid(DRIFTS, NOISES))
    chance, turn, glitch = CASES.T[..., None, None]
    level, slope, level_var, covariance, slope_var, evidence = np.zeros((6, len(drift), levels.shape[1]), np.float32)
    started = np.zeros(levels.shape[1], bool)
    for observed, revision, offset in zip(levels, late, base, strict=True):
        seen = started & np.isfinite(observed)
        slope, covariance, slope_var = DAMPING * slope, DAMPING * covariance, DAMPING**2 * slope_var
        level, level_var, covariance = level + slope, level_var + 2 * covariance + slope_var, covariance + slope_var
        surprise = np.where(seen, observed - level, 0)
        # Poisson's variance, for a count between the expected and the observed one.
        counting = np.exp(-np.maximum(offset + level + surprise / 2, -1))
        shock = drift * turn
        variance = level_var + shock + (noise + counting) * glitch + revision
        fits = np.log(chance) - (surprise**2 / variance + np.log(variance)) * seen / 2
        best = fits.max(0)
        shares = np.exp(fits - best)
        evidence = MEMORY * evidence + best + np.log(shares.sum(0))
        shares /= shares.sum(0)
        with_level, with_slope = level_var + shock, covariance + shock
        to_level, to_slope = with_level / variance * seen, with_slope / variance * seen
        level_gain, slope_gain = (shares * to_level).sum(0), (shares * to_slope).sum(0)
        level_off, slope_off = (to_level - level_gain) * surprise, (to_slope - slope_gain) * surprise
        level, slope = level + level_gain * surprise, slope + slope_gain * surprise
        level_var = (shares * (with_level * (1 - to_level) + level_off**2)).sum(0)
        covariance = (shares * (with_slope * (1 - to_level) + level_off * slope_off)).sum(0)
        slope_var = (shares * (slope_var + shock - with_slope * to_slope + slope_off**2)).sum(0)
        if (first := ~started & np.isfinite(observed)).any():
            level[:, first], slope[:, first], covariance[:, first] = observed[first], 0, 0
            level_var[:, first] = noise + revision[first] + np.exp(-offset - observed[first])
            slope_var[:, first] = FIRST_GROWTH**2
            started |= first
    return slope.astype(float), np.maximum(slope_var, 0).astype(float), evidence.astype(float)


def _posterior(evidence: Floats) -> Floats:
    """Each region's weights (models, regions), under a prior that all regions estimate together."""
    likelihood, prior = softmax(evidence, axis=0), np.ones((len(evidence), 1))
    for _ in range(5):
        weights = prior * likelihood
        weights /= weights.sum(0)
        prior = weights.sum(1, keepdims=True) + 0.5
    return weights
