"""Complete the last weeks of an outcome, forecast it in every region, and measure and flag its growth."""

from collections.abc import Iterable
from typing import Any

from epicausal.files import PathLike, all_or_none
from epicausal.pipelines.command import command_line
from epicausal.pipelines.data import Data
from epicausal.pipelines.forecast import ForecastRequest, run_forecast
from epicausal.pipelines.forecast_data import read_outcome
from epicausal.pipelines.labels import Labels, read_labels
from epicausal.results.forecast import Forecast


@all_or_none()
def forecast(
    data: Data = None,
    *,
    outcome: str,
    horizon: int = 4,
    method: str = "combined",
    scale: str = "auto",
    step: str | None = "week",
    incomplete: int | None = None,
    indicators: str | Iterable[str] = (),
    generation_time: Any = None,
    labels: Labels = (),
    state: PathLike | None = None,
    out: PathLike | None = None,
    **reading: Any,
) -> Forecast:
    """Forecast `outcome` as 23 quantiles for each region and their total, with a nowcast, current growth and flags.

    Where the data hold releases or report dates, the periods that are still being reported are completed.

    Args:
        data: A Dataset, a long DataFrame, a path or a data set's name. Left out, it is the built-in example.
        outcome: The column to forecast, such as new cases.
        horizon: How many periods ahead.
        method: `combined`, or `modeplait` alone.
        scale: `log` (counts and rates), `linear`, or `auto`, which is `log` unless negative values are common.
        step: Daily data become weeks unless it is `day`.
        incomplete: How many last periods are not fully reported, where there are no releases. 0 takes all as they are.
        indicators: Columns that lead the outcome, such as emergency visits.
        generation_time: Days between infections, as a mean or (mean, sd). With it, growth is also given as R.
        labels: The words to use for columns, such as `{"sari": "SARI admissions"}`.
        state: A file to carry on from, which is then brought up to date. Its earlier runs serve as releases.
        out: A folder for the result's files.
        **reading: Passed to `read_panel`, such as `region` and `time`.

    Example:
        >>> fc = ec.forecast("example", outcome="cases", generation_time=(5, 2.5))
        >>> fc.quantiles.sizes["horizon"], "reproduction" in fc.growth
        (4, True)
    """
    outcome = str(outcome)
    read = read_outcome(data, outcome, indicators, step=step, **reading)
    request = ForecastRequest(horizon, method, scale, step, incomplete, generation_time, read_labels(labels))
    result = run_forecast(read, request, state, lambda options: command_line("forecast", data, options | reading))
    if out is not None:
        result.write(out)
    return result
