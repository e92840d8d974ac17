"""Forecasts from past origins, scored against what came."""

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.forecasting.evaluation.backtests import Replay, replay, until
from epicausal.forecasting.prediction import Evidence, complete
from epicausal.forecasting.state.monitor import Settings
from epicausal.panel import notes
from epicausal.parallel import run_all
from epicausal.pipelines.forecast_data import Reading
from epicausal.results.backtest import Backtest
from epicausal.summaries.forecast import BacktestDetails

FIRST_ORIGIN = 7


def run_backtest(
    read: Reading, horizon: int, method: str, scale: str, incomplete: int | None, origins: int | None
) -> Backtest:
    """The arguments are those of `backtest`."""
    newest, vintages = read.evidence(incomplete), len(read.releases) > 1
    truth = newest.series
    settings = Settings(horizon, method, scale, truth.week)
    replays = _by_release(read, newest, settings, origins) if vintages else _rolling(newest, settings, origins)
    found = run_all(replay, replays, "Backtesting") if len(replays) > 1 else [replay(each) for each in replays]
    if not any(np.isfinite(each["wis"]).any() for each in found):
        raise EpicausalError(
            f"No forecast of '{read.outcome}' could be scored: that takes {FIRST_ORIGIN + 2} periods, or releases "
            "that end in different periods. Give more data."
        )
    coords = {
        "origin": np.concatenate([each.times for each in replays]),
        "model": [method, "persistence"],
        "horizon": np.arange(1, horizon + 1),
        "region": truth.regions,
    }
    scores = {name: (tuple(coords), np.concatenate([each.pop(name) for each in found])) for name in list(found[0])}
    details = BacktestDetails(outcome=read.outcome, vintages=vintages, notes=notes(read.panel))
    return Backtest(xr.Dataset(scores, coords), details)


def _rolling(evidence: Evidence, settings: Settings, origins: int | None) -> list[Replay]:
    series = evidence.series
    last, skipped = len(series.times) - 1, complete(evidence).left_out
    first = max(FIRST_ORIGIN + skipped, last - origins if origins else len(series.times) // 3)
    if first >= last:
        return []
    truth = series.values[: len(series.times) - skipped]
    return [Replay(settings, until(evidence, last - 1), truth, last - first)]


def _by_release(read: Reading, newest: Evidence, settings: Settings, origins: int | None) -> list[Replay]:
    """One replay for the first release that reached each period. Periods that are still incomplete are no truth."""
    truth = newest.series
    truth = truth.until(truth.times[max(len(truth.times) - 1 - complete(newest, settings.scale).incomplete, 0)])
    firsts = {each.times[-1]: day for day, each in [*read.releases.items()][::-1] if each.times[-1] < truth.times[-1]}
    replays = []
    for end in sorted(firsts)[-(origins or len(firsts)) :]:
        evidence = read.evidence(newest.incomplete, firsts[end], truth.regions)
        times = evidence.series.times
        if len(times) > (newest.incomplete or 0):
            later = truth.on(np.concatenate([times, truth.times[truth.times > end]]), truth.regions)
            replays.append(Replay(settings, evidence, later, 1))
    return replays
