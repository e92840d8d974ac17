"""Score the forecasts that would have been made in the past."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from epicausal.errors import EpicausalError
from epicausal.files import PathLike
from epicausal.parallel import one_thread, workers
from epicausal.pipelines.backtest import run_backtest
from epicausal.pipelines.data import Data
from epicausal.pipelines.forecast_data import read_outcome
from epicausal.results.backtest import Backtest


def backtest(
    data: Data = None,
    *,
    outcome: str,
    horizon: int = 4,
    method: str = "combined",
    scale: str = "auto",
    step: str | None = "week",
    incomplete: int | None = None,
    indicators: str | Iterable[str] = (),
    origins: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    **reading: Any,
) -> Backtest:
    """Forecast from past origins, each with only the data up to it, and score the result beside persistence.

    If the data hold several releases, each release is an origin, and the newest is the truth.

    Args:
        data: A Dataset, a long DataFrame, a path or a data set's name. Left out, it is the built-in example.
        outcome: The column to forecast, such as new cases.
        horizon: How many periods ahead.
        method: `combined`, or `modeplait` alone.
        scale: `log` (counts and rates), `linear`, or `auto`, which is `log` unless negative values are common.
        step: Daily data become weeks unless it is `day`.
        incomplete: How many last periods are not fully reported, where there are no releases. 0 takes all as they are.
        indicators: Columns that lead the outcome, such as emergency visits.
        origins: How many of the last origins to use. By default all after the first third.
        jobs: Processes over which to spread the releases.
        scheduler: The address of a Dask cluster to use in their place.
        out: A folder for the result's files.
        **reading: Passed to `read_panel`, such as `region` and `time`.

    Example:
        >>> ec.backtest("example", outcome="cases", origins=3).summary["origins"]
        3
    """
    if origins is not None and not (isinstance(origins, int | np.integer) and origins >= 1):
        raise EpicausalError(f"--origins must be a whole number of at least 1, not {origins}.")
    outcome = str(outcome)
    read = read_outcome(data, outcome, indicators, step=step, **reading)
    with workers(jobs, scheduler), one_thread():
        result = run_backtest(read, horizon, method, scale, incomplete, origins)
    if out is not None:
        result.write(out)
    return result
