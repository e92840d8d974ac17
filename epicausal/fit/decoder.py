"""A graph that was fitted on a VAE's learned scales, in the data's own units."""

from typing import TYPE_CHECKING

import numpy as np

from epicausal.arrays import Floats
from epicausal.model.series.grouped import mean_over_regions
from epicausal.model.series.steps import filled

if TYPE_CHECKING:
    from epicausal.fit.vae import Scales


def decoded(weights: Floats, deviations: Floats, scales: Scales) -> tuple[Floats, Floats]:
    """The last periods' weights, as in a graph, made Jacobians through the decoder; and their deviations."""
    factor, of_scales = jacobians(scales, weights.shape), weights * _effect_less_cause(scales.deviations, weights.shape)
    return weights * factor, np.concatenate([deviations, of_scales]) * factor


def jacobians(scales: Scales, shape: tuple[int, ...]) -> Floats:
    """The effect's mean slope over the cause's, for the last periods' weights of that `shape`.

    Ratios of mean slopes cancel along a path, so a mediator's scale leaves the total effect as it is.
    """
    seen = np.where(np.isfinite(scales.latent), scales.slope, np.nan)
    slope = filled(np.array([mean_over_regions(each) for each in np.moveaxis(seen, -1, 0)])).T
    return np.exp(_effect_less_cause(np.log(slope), shape))


def _effect_less_cause(series: Floats, shape: tuple[int, ...]) -> Floats:
    """From (..., period, variable) to (..., *shape)."""
    (periods, variables), (fitted, depth, causes, _) = series.shape[-2:], shape
    dated = series[..., np.maximum(np.arange(periods - fitted, periods)[:, None] - np.arange(depth), 0), :]
    return dated[..., :1, None, :] - np.pad(dated, [(0, 0)] * (dated.ndim - 1) + [(0, causes - variables)])[..., None]
