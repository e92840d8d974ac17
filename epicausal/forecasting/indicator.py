"""What a series that leads the outcome adds to its forecast."""

from collections.abc import Sequence

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.quantiles import MEDIAN
from epicausal.forecasting.scale import Scale
from epicausal.forecasting.state.rolling import TINY

WEEKS = 104  # of origins that are fitted
LAGS = 5
MOST_REGIONS = 200  # that are fitted
COMMON_LAGS = 3
PENALTY = 0.5
SHARE = 0.7  # of the gain, since the forecast already knows more than the first regression
CATCH_UP = 0.3


def guided(quantiles: Floats, outcome: Floats, indicators: Sequence[Floats], scale: Scale, week: int) -> Floats:
    """`quantiles` (horizon, regions, levels), moved and narrowed by what the `indicators` know.

    `outcome` and each indicator are (periods, regions). One regression for all regions predicts the outcome's change
    from its own last steps, and a second adds the indicators'. Their difference moves the forecast, so an indicator
    that has never helped changes almost nothing.
    """
    kept = slice(-(WEEKS + LAGS) * week, None)
    values = scale.usable(outcome[kept])
    levels, offset, size = _levels(values, scale.log)
    own = _terms(levels, week)
    others = [_terms(_levels(each[kept], not (each < 0).any())[0], week) for each in indicators]
    terms = np.concatenate([own, *others], axis=-1)
    # An indicator serves a region if it has its newest step. Earlier steps that are missing count as none.
    usable = np.isfinite(own[..., 0]) & np.any([np.isfinite(each[..., 0]) for each in others], axis=0)
    terms = np.nan_to_num(terms)
    weights = usable / (np.nan_to_num(scale.counting_noise(scale.forward(values))) ** 2 + 0.01) * 0.01
    fitted = np.argsort(weights.sum(0), kind="stable")[-MOST_REGIONS:]
    moved, behind = quantiles.copy(), np.mean([_behind(own, each, weights) for each in others], axis=0)
    for ahead in range(1, min(len(quantiles), len(levels) - 1) + 1):
        change = (levels[ahead:] - levels[:-ahead])[:, fitted]
        extra, left = _gain(terms[:-ahead, fitted], change, weights[:-ahead, fitted] / week, own.shape[-1])
        now = np.log(quantiles[ahead - 1] + offset[:, None]) if scale.log else quantiles[ahead - 1]
        centre, width = now[:, [MEDIAN]], np.where(usable[-1], left**0.5, 1.0)[:, None]
        shift = (SHARE * terms[-1] @ extra + CATCH_UP * behind) * usable[-1] * size
        now = centre + shift[:, None] + (now - centre) * width
        moved[ahead - 1] = np.maximum(np.exp(now) - offset[:, None], 0.0) if scale.log else now
    return moved


def _levels(values: Floats, log: bool) -> tuple[Floats, Floats, Floats]:
    """`values` on a scale that has no unit, with the offset and the size (regions,) that lead back from it."""
    count = np.maximum(np.isfinite(values).sum(0), 1)
    if not log:
        size = 5 * np.nansum(np.abs(np.diff(values, axis=0)), axis=0) / count + TINY
        return values / size, np.zeros_like(size), size
    smallest = np.where(values > 0, values, np.inf).min(0)
    offset = 0.01 * np.nansum(values, axis=0) / count + np.where(
        (values == 0).any(0) & (smallest < np.inf), smallest, TINY
    )
    return np.log(values + offset), offset, np.ones_like(offset)


def _terms(levels: Floats, week: int) -> Floats:
    """The last LAGS weekly steps, and their means over regions, as (periods, regions, terms)."""
    padded = np.vstack([np.full((LAGS * week, levels.shape[1]), np.nan), levels])
    steps = np.clip(padded[week:] - padded[:-week], -1, 1)
    lagged = np.stack([steps[(LAGS - 1 - lag) * week :][: len(levels)] for lag in range(LAGS)], axis=-1)
    common = np.nansum(lagged, axis=1, keepdims=True) / np.maximum(np.isfinite(lagged).sum(1, keepdims=True), 1)
    return np.concatenate([lagged, np.broadcast_to(common, lagged.shape)[..., :COMMON_LAGS]], axis=-1)


def _behind(own: Floats, other: Floats, weights: Floats) -> Floats:
    """How far the outcome's newest value (regions,) lies below its usual ratio to an indicator, from their terms.

    Such a gap is often a faulty first report, of which revised history shows nothing. It counts as far as the two
    series' steps are correlated.
    """
    both = np.nan_to_num(np.array([own[..., 0], other[..., 0]]) * np.isfinite(own[..., 0] + other[..., 0]))
    (a, ab), (_, b) = np.einsum("itr,jtr,tr->ij", both, both, weights)
    fading = np.arange(LAGS - 1, -1, -1) / (LAGS - 1)
    gap = np.nan_to_num(other[-1, :, :LAGS] - own[-1, :, :LAGS]) @ fading
    return np.clip(gap, -1, 1) * max(ab, 0) / np.sqrt((a + PENALTY) * (b + PENALTY))


def _gain(terms: Floats, change: Floats, weights: Floats, own: int) -> tuple[Floats, float]:
    """What the terms after the first `own` add to each coefficient, and the share of the error that they leave."""
    weights = weights * np.isfinite(change)
    # Regions move together, so n of them count as the square root of n.
    weights = (weights / np.sqrt(np.maximum((weights > 0).sum(1, keepdims=True), 1))).ravel()
    terms, change = terms.reshape(len(weights), -1), np.nan_to_num(change).ravel()
    if weights.sum() < 10:
        return np.zeros(terms.shape[1]), 1.0
    fits, sizes, robust = np.zeros((2, terms.shape[1])), np.zeros(2), weights
    for place, width in enumerate((own, terms.shape[1])):
        rows = terms[:, :width]
        for _ in range(3):
            weighted = rows.T * robust
            fits[place, :width] = np.linalg.solve(weighted @ rows + PENALTY * np.eye(width), weighted @ change)
            errors = np.abs(change - terms @ fits[place])
            sizes[place] = np.average(errors, weights=weights) + TINY
            robust = weights * sizes[place] / np.maximum(errors, sizes[place])
    return fits[1] - fits[0], float(min(sizes[1] / sizes[0], 1))
