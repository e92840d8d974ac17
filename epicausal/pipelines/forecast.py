"""From the outcome as it was read, and any saved state, to a forecast."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal import __version__
from epicausal.errors import EpicausalError
from epicausal.files import PathLike
from epicausal.forecasting import tables
from epicausal.forecasting.prediction import Evidence, Prediction, growth_of, predict
from epicausal.forecasting.series import Series
from epicausal.forecasting.state.monitor import Settings
from epicausal.generation import parse_days
from epicausal.panel import notes
from epicausal.panel.calendar import show
from epicausal.parallel import one_thread
from epicausal.pipelines.forecast_data import Reading
from epicausal.pipelines.forecast_notes import remarks
from epicausal.pipelines.labels import declared_labels, matched
from epicausal.results.forecast import Forecast
from epicausal.results.forecast_arrays import TOTAL, growth_table, labelled, summed
from epicausal.results.state import State, read_state, write_state
from epicausal.summaries.forecast import ForecastDetails, ForecastOptions


@dataclass(frozen=True)
class ForecastRequest:
    """The options of `forecast`."""

    horizon: int
    method: str
    scale: str
    step: str | None
    incomplete: int | None
    generation_time: Any
    labels: dict[str, str]


def run_forecast(
    read: Reading, request: ForecastRequest, state: PathLike | None, command: Callable[[dict[str, Any]], str]
) -> Forecast:
    """The file `state` is brought up to date. `command` writes options as the line that repeats the run."""
    outcome, incomplete, generation_time = read.outcome, request.incomplete, request.generation_time
    panel, evidence = read.panel, read.evidence(incomplete)
    declared = (panel.attrs.get("generation_time") or None) if generation_time is None else generation_time
    generation = None if declared is None else parse_days(declared)
    words = matched(request.labels, panel.variables)
    earlier = read_state(state) if state else None
    compared = evidence.triangle.revisable or bool(earlier and earlier.is_restated(evidence.series))
    evidence = earlier.joined(evidence) if earlier else evidence
    series = evidence.series
    settings = Settings(request.horizon, request.method, request.scale, series.week)
    resumed = earlier.resumable(series, settings) if earlier else None
    with one_thread():
        prediction = predict(evidence, settings, resumed)
    if np.isnan(prediction.quantiles).all():
        raise EpicausalError(f"No region has enough recent values of '{outcome}' for a forecast. Give more.")

    log = [*notes(panel), *remarks(evidence, prediction)]
    if series.times[-1] < panel["time"].to_numpy()[-1]:
        log.append(f"'{outcome}' is blank after {show(series.times[-1])}, so the forecast starts there.")
    if earlier and not resumed and prediction.completion.untouched:
        log.append("Earlier values, the regions or the options differ from the state's, so it was rebuilt.")
    if generation and not prediction.scale.log:
        generation = None
        log += ["R is not given, since it needs counts or rates on the log scale."] * (generation_time is not None)
    if generation and np.isnan(series.growth_days):
        log.append("The periods have no dates, so R takes each for a week.")
    options = ForecastOptions(horizon=settings.horizon, method=request.method, scale=request.scale, step=request.step)
    given = {
        "incomplete": None if incomplete is None else str(incomplete),
        "indicator": read.indicators,
        "generation_time": "{:g},{:g}".format(*generation) if generation and generation_time is not None else None,
        "label": words,
    }
    details = ForecastDetails(
        **_description(evidence, prediction, compared),
        generation_time=generation and list(generation),
        labels=declared_labels(panel) | words,
        source=panel.attrs.get("source", ""),
        credit=panel.attrs.get("credit", ""),
        notes=log,
        options=options,
        command=command({"outcome": outcome, **options, **given}),
    )
    with one_thread():
        result = _result(series, prediction, earlier, details)
    if state:
        write_state(state, evidence, prediction)
    return result


def _description(evidence: Evidence, prediction: Prediction, compared: bool) -> dict[str, Any]:
    """Only data that were `compared` with an earlier report of the same periods can be called settled."""
    series, completion = evidence.series, prediction.completion
    untouched = "settled" if compared and evidence.triangle.revisable and evidence.incomplete is None else "as reported"
    return {
        "version": __version__,
        "outcome": series.outcome,
        "period": series.period,
        "week_date": series.week_date,
        "scale": "log" if prediction.scale.log else "linear",
        "upper": series.upper if np.isfinite(series.upper) else None,
        "latest": "completed" if completion.nowcast else "left out" if completion.left_out else untouched,
        "incomplete": completion.incomplete,
        "indicators": [each.outcome for each in evidence.indicators],
        "members": prediction.run.monitor.weights,
        "correlations": prediction.correlations.tolist(),
    }


def _result(series: Series, prediction: Prediction, earlier: State | None, details: ForecastDetails) -> Forecast:
    forecaster, scale, depth = prediction.run.monitor.forecaster, prediction.scale, len(prediction.nowcast)
    times = np.concatenate([series.times[len(series.times) - depth :], series.ahead(len(prediction.quantiles))])
    both = labelled(np.concatenate([prediction.nowcast, prediction.quantiles]), series.regions, times, 1 - depth)
    correlations = np.pad(prediction.correlations, (depth, 0), "edge")
    history = xr.Dataset(
        {
            "observed": (("region", "time"), scale.usable(series.values).T),
            "regime": ("time", prediction.regimes),
            "in_total": ("region", prediction.summed),
        },
        {"region": series.regions, "time": series.times},
    )
    by_region, overall = growth_of(series, prediction)
    pace = series.times[-1], scale.log, details.generation_time, np.nan_to_num(series.growth_days, nan=7.0)
    shifts = tables.shift_table(prediction.run.flags, series.regions, series.times)
    return Forecast(
        quantiles=both.isel(horizon=slice(depth, None)),
        completed=both.isel(horizon=slice(depth)),
        sums=summed(both, prediction.summed, correlations, scale.log),
        history=history,
        growth=growth_table(by_region, series.regions, *pace),
        total_growth=growth_table(overall, np.array([TOTAL]), *pace),
        shifts=shifts,
        new_shifts=_new(shifts, series, details.incomplete, earlier),
        regimes=tables.regime_table(forecaster),
        modes=tables.mode_table(forecaster, series.regions),
        edges=tables.edge_table(forecaster, series.regions),
        details=details,
    )


def _new(shifts: pd.DataFrame, series: Series, incomplete: int, earlier: State | None) -> pd.DataFrame:
    """The flags of the last complete week and after it, and those that the state did not have."""
    new = shifts["time"] >= series.times[-min(series.week + incomplete, len(series.times))]
    if earlier:
        known = tables.shift_table(earlier.flags, earlier.evidence.series.regions, earlier.evidence.series.times)
        keys = ["region", "time"]
        new |= ~pd.MultiIndex.from_frame(shifts[keys]).isin(pd.MultiIndex.from_frame(known[keys]))
    return shifts[new].reset_index(drop=True)
