"""Forecasts from past origins, scored beside persistence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.evaluation.scores import persistence, score
from epicausal.forecasting.prediction import Completion, Evidence, complete, final_quantiles
from epicausal.forecasting.quantiles import MEDIAN
from epicausal.forecasting.state.monitor import Monitor, Settings
from epicausal.progress import track

PERSISTENCE_WEEKS = 104


@dataclass(frozen=True)
class Replay:
    """The data as they stood, and the later `truth` (periods, regions) on the same grid."""

    settings: Settings
    evidence: Evidence
    truth: Floats
    origins: int  # how many of the last periods

    @property
    def times(self) -> np.ndarray:
        return self.evidence.series.times[-self.origins :]


def replay(job: Replay) -> dict[str, Floats]:
    """Each score, the `median` and the `observed` value, as (origins, model, horizon, regions).

    The models are the method and persistence. Both are scored on the same targets, and the rest are NaN.
    """
    values = job.evidence.series.values
    horizon, regions, first = job.settings.horizon, values.shape[1], len(values) - job.origins
    truth = np.vstack([job.truth, np.full((horizon + len(values), regions), np.nan)])
    scored: dict[str, Floats] = defaultdict(lambda: np.full((job.origins, 2, horizon, regions), np.nan))
    for row, forecast, monitor in _forecasts(job):
        scale = monitor.scale
        naive = persistence(values[: row + 1], horizon, scale, PERSISTENCE_WEEKS * job.settings.week)
        quantiles = np.array([forecast, naive])
        observed = np.broadcast_to(scale.usable(truth[row + 1 : row + 1 + horizon]), quantiles.shape[:-1])
        scores = {"observed": observed, "median": quantiles[..., MEDIAN], **score(quantiles, observed, scale.log)}
        comparable = ~np.isnan(scores["wis"]).any(0)
        for name, found in scores.items():
            scored[name][row - first] = np.where(comparable, found, np.nan)
    return dict(scored)


def _forecasts(job: Replay) -> Iterator[tuple[int, Floats, Monitor]]:
    """Each origin's row and quantiles, from one pass."""
    series, whole = job.evidence.series, complete(job.evidence, job.settings.scale)
    monitor = Monitor.empty(len(series.regions), whole.lengthened(job.settings), series.first_day)
    first = len(whole.values) - job.origins
    for row, values in enumerate(track(whole.values, len(whole.values), "Backtesting")):
        monitor.update(values, whole.completeness(row), max(first - row, 0))
        if row >= first:
            origin = row + whole.left_out
            completion = Completion(whole.values[: row + 1], whole.nowcast, whole.left_out)
            yield origin, final_quantiles(until(job.evidence, origin), completion, monitor)[1], monitor


def until(evidence: Evidence, row: int) -> Evidence:
    """Without the periods after `row`. At the last, an indicator that is more up to date stays so."""
    if row == len(evidence.series.times) - 1:
        return evidence
    end = evidence.series.times[row]
    indicators = tuple(each.until(end) for each in evidence.indicators)
    return replace(evidence, series=evidence.series.until(end), indicators=indicators)
