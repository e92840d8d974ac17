"""Forecasts from past origins, scored beside persistence."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.calibration import MEDIAN
from epicausal.forecasting.monitor import Monitor, Settings
from epicausal.forecasting.scores import persistence, score
from epicausal.progress import track

PERSISTENCE_WEEKS = 104


@dataclass(frozen=True)
class Replay:
    """The data as they stood, and the later truth on the same grid. Both are (periods, regions)."""

    settings: Settings
    values: Floats
    truth: Floats
    times: np.ndarray  # of the origins, which are the last rows of `values`


def replay(job: Replay) -> dict[str, Floats]:
    """Each score, the `median` and the `observed` value, as (origins, model, horizon, regions).

    The models are the method and persistence. Both are scored on the same targets, and the rest are NaN.
    """
    horizon, regions = job.settings.horizon, job.values.shape[1]
    monitor = Monitor.empty(regions, job.settings)
    truth = np.vstack([job.truth, np.full((horizon, regions), np.nan)])
    scored: dict[str, Floats] = defaultdict(lambda: np.empty((len(job.times), 2, horizon, regions)))
    first = len(job.values) - len(job.times)
    for row, values in enumerate(track(job.values, len(job.values), "Backtesting")):
        monitor.update(values)
        if row >= first:
            scale = monitor.scale
            naive = persistence(job.values[: row + 1], horizon, scale, PERSISTENCE_WEEKS * job.settings.week)
            quantiles = np.array([monitor.forecaster.quantiles(), naive])
            observed = np.broadcast_to(scale.usable(truth[row + 1 : row + 1 + horizon]), quantiles.shape[:-1])
            scores = {"observed": observed, "median": quantiles[..., MEDIAN], **score(quantiles, observed, scale.log)}
            comparable = ~np.isnan(scores["wis"]).any(0)
            for name, found in scores.items():
                scored[name][row - first] = np.where(comparable, found, np.nan)
    return dict(scored)
