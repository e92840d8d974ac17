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

    data: a Dataset, a long DataFrame, a path or a data set's name. `reading` takes `read_panel`'s options. Where the
        data hold releases or report dates, the periods that are still being reported are completed.
    horizon: how many periods ahead.
    method: `combined`, or `modeplait` alone.
    scale: `log` (counts and rates), `linear`, or `auto`, which is `log` unless negative values are common.
    step: daily data become weeks unless it is `day`.
    incomplete: how many last periods are not fully reported, where there are no releases. 0 takes all as they are.
    indicators: columns that lead the outcome, such as emergency visits.
    generation_time: its mean, or its mean and standard deviation, in days. With it, growth is also given as R.
    labels: the words to use for a column.
    state: a file to carry on from, which is then brought up to date. Its earlier runs serve as releases.
    out: a folder for the files.

    >>> forecast("example", outcome="cases", generation_time=(5, 2.5)).growth.head()
    """
    outcome = str(outcome)
    read = read_outcome(data, outcome, indicators, step=step, **reading)
    request = ForecastRequest(horizon, method, scale, step, incomplete, generation_time, read_labels(labels))
    result = run_forecast(read, request, state, lambda options: command_line("forecast", data, options | reading))
    if out is not None:
        result.write(out)
    return result
