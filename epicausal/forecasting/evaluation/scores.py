"""Scores of quantile forecasts, and the persistence forecast to compare them with."""

import numpy as np
import pandas as pd

from epicausal.arrays import Floats
from epicausal.forecasting.quantiles import LEVELS, MEDIAN
from epicausal.forecasting.scale import Scale


def weighted_interval_score(quantiles: Floats, observed: Floats, levels: Floats = LEVELS) -> Floats:
    """Twice the mean pinball loss of `quantiles` (..., levels) against `observed` (...)."""
    error = observed[..., None] - quantiles
    return 2 * np.maximum(levels * error, (levels - 1) * error).mean(-1)


def score(quantiles: Floats, observed: Floats, log: bool) -> dict[str, Floats]:
    """Each score (...) of `quantiles` (..., LEVELS). `wis_log` scores log(1 + x), and is NaN unless `log`."""

    def covers(lowest: float) -> Floats:
        place = int(np.searchsorted(LEVELS, lowest))
        return ((quantiles[..., place] <= observed) & (observed <= quantiles[..., -1 - place])).astype(float)

    logs = weighted_interval_score(np.log1p(quantiles), np.log1p(observed)) if log else np.full(observed.shape, np.nan)
    return {
        "wis": weighted_interval_score(quantiles, observed),
        "wis_log": logs,
        "mae": np.abs(quantiles[..., MEDIAN] - observed),
        "coverage_50": covers(0.25),
        "coverage_95": covers(0.025),
    }


def persistence(values: Floats, horizon: int, scale: Scale, memory: int) -> Floats:
    """Quantiles (horizon, regions, levels) of "the last value" of `values` (periods, regions).

    Around it lie the region's own changes over each horizon in the last `memory` periods, taken with both signs.
    """
    filled = np.ascontiguousarray(pd.DataFrame(scale.forward(values[-memory - horizon :])).ffill().T)
    regions, periods = filled.shape
    spreads = np.zeros((horizon, regions, len(LEVELS)))
    for ahead in range(1, horizon + 1):
        reach = min(ahead, periods - 1)
        sizes = np.abs(filled[:, reach:] - filled[:, : periods - reach])
        sizes.sort()
        places = (np.abs(2 * LEVELS - 1) * (~np.isnan(sizes)).sum(1, keepdims=True)).astype(int)
        spreads[ahead - 1] = np.take_along_axis(sizes, places, axis=1) * np.sign(LEVELS - 0.5)
    return scale.back(filled[:, -1:] + spreads)
