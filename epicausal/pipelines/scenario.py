"""From estimates and a change of policy to the two forecasts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.arrays import Floats
from epicausal.errors import EpicausalError
from epicausal.forecasting import scenario as moves
from epicausal.forecasting.quantiles import LOWER, MEDIAN, SCORES, UPPER
from epicausal.forecasting.scenario import Effect
from epicausal.forecasting.series import middle_of_week
from epicausal.panel.calendar import show
from epicausal.panel.log import listed
from epicausal.parallel import one_thread
from epicausal.pipelines.command import command_line
from epicausal.pipelines.forecast import ForecastRequest, run_forecast
from epicausal.pipelines.forecast_data import read_outcome
from epicausal.pipelines.incomplete import with_left_out
from epicausal.pipelines.labels import matched
from epicausal.pipelines.scenario_estimate import carried, caveats, step_response
from epicausal.results.estimate import Estimate
from epicausal.results.forecast import Forecast
from epicausal.results.scenario import Scenario
from epicausal.summaries.common import ENDS, Interval
from epicausal.summaries.forecast import ScenarioDetails

BEYOND = "A path rises far above anything in the data, where the effect is an extrapolation."
LAGS = 8  # of the response that are worked out, however short the horizon


def run_scenario(
    estimates: Mapping[str, Estimate],
    values: dict[str, float],
    start: Any,
    horizon: int,
    incomplete: int | None,
    labels: dict[str, str],
) -> Scenario:
    """`estimates` and their new `values` are by treatment. The rest is as in `scenario`."""
    first = next(iter(estimates.values()))
    (panel, left_out), summary = with_left_out(first.panel), first.summary
    incomplete = left_out + (incomplete or 0) if left_out else incomplete
    outcome, log = summary.outcome, summary.scale == "log"
    request = ForecastRequest(horizon, "combined", "log" if log else "auto", None, incomplete, None, {})
    plain = _forecast(panel[[outcome]], outcome, request)
    start, wait = _start(plain, start)
    observed, since = plain.history["observed"], np.arange(horizon) - wait

    past, coming, moved, cautions = [], [], np.zeros(observed.sizes["region"], bool), []
    for name, estimate in estimates.items():
        policy = carried(with_left_out(estimate.panel)[0][name]).sel(region=observed["region"], time=observed["time"])
        response = step_response(estimate, max(horizon, min(LAGS, observed.sizes["time"] // 3)))
        lags, dose = np.arange(-1, response.shape[1]), np.nan_to_num(values[name] - policy.isel(time=-1))
        past.append(moves.footprint(policy.to_numpy().T, response, horizon))
        coming.append(np.array([np.outer(np.interp(since, lags, np.append(0, each)), dose) for each in response]))
        moved |= dose != 0
        prefix = f"For '{name}': " * (len(estimates) > 1)
        cautions += [*(prefix + each for each in caveats(estimate.summary)), *_cautions(policy, values[name])]

    neutral = plain
    if (imprint := np.sum(past, 0)[0, :-horizon].T).any():
        neutral = _forecast(_without(panel[[outcome]], observed, imprint, log), outcome, request, incident=outcome)
    held = [each[:, -horizon:] for each in past]
    effects = Effect.of(held, log), Effect.of(list(np.add(held, coming)), log), Effect.of(coming, log)
    words = {**summary.labels, **matched(labels, panel.variables)}
    made = plain.details.replace(
        members=neutral.details.members, labels=words, command=_command(values, start, horizon)
    )
    details = ScenarioDetails(
        **made,
        changes=values,
        start=start,
        changed_regions=int(moved.sum()),
        caveats=cautions,
        effect_scale="log" if effects[-1].log else "linear",
        difference=None,
    )
    with one_thread():
        return _scenario(plain, neutral, *effects, details)


def _forecast(panel: xr.Dataset, outcome: str, request: ForecastRequest, **reading: Any) -> Forecast:
    """The panel has been read once, so it is taken as it stands."""
    read = read_outcome(panel, outcome, step=None, keep_aggregates=True, **reading)
    return run_forecast(read, request, None, lambda _: "")


def read_changes(changes: Mapping[str, float] | Iterable[str]) -> dict[str, float]:
    texts = [changes] if isinstance(changes, str) else changes
    pairs = list(texts.items()) if isinstance(texts, Mapping) else [str(each).rpartition("=")[::2] for each in texts]
    values = {str(name): float(pd.to_numeric(value, errors="coerce")) for name, value in pairs}
    if not values or "" in values or len(values) < len(pairs) or not np.isfinite(list(values.values())).all():
        raise EpicausalError("--set takes each treatment once, as COL=VALUE with a number, such as masks=1.")
    return values


def _start(base: Forecast, start: Any) -> tuple[str, float]:
    """The start in words, and how many forecast periods pass before it. A day inside a week gives a fraction."""
    times = base.quantiles["time"].to_numpy()
    dated = times.dtype.kind == "M"
    if start is None:
        return show(times[0]), 0.0
    when: Any = (
        pd.to_datetime(str(start), errors="coerce", format="ISO8601") if dated else pd.to_numeric(start, "coerce")
    )
    if pd.isna(when):
        raise EpicausalError(f"--from must be a {'date' if dated else 'period'} such as {show(times[0])}, not {start}.")
    when = np.array(when.to_datetime64() if dated else when).astype(times.dtype)[()]
    edges = np.append(base.history["time"].to_numpy()[-1], times).astype(float)
    wait = float(np.interp(when.astype(float), edges, np.arange(-1, len(times)), right=np.inf))
    if when not in times and dated and base.details.period == "week":
        first_day = middle_of_week(times[0], base.details.week_date) - 3
        wait = (when.astype("datetime64[D]").astype(float) - first_day) / 7
    if wait < 0:
        raise EpicausalError(
            f"The change starts on {show(when)}, within the data. Give --from {show(times[0])} or later, or for "
            "another past use the estimate's counterfactual."
        )
    if wait >= len(times):
        raise EpicausalError(f"The change starts after the last period, {show(times[-1])}. Lengthen the horizon.")
    return show(when), wait


def _cautions(history: xr.DataArray, value: float) -> list[str]:
    lowest, highest, unknown = float(history.min()), float(history.max()), history.isnull().all("time")
    found = []
    if not lowest <= value <= highest:
        found.append(f"'{history.name}' has only been seen from {lowest:g} to {highest:g}, so {value:g} extrapolates.")
    if unknown.any():
        found.append(f"'{history.name}' is unknown in {listed(history['region'][unknown].values)}, so it stays there.")
    return found


def _without(panel: xr.Dataset, observed: xr.DataArray, imprint: Floats, log: bool) -> xr.Dataset:
    """The outcome as if the policy had stayed at its recent mean.

    A forecaster that saw the real one would expect the policy to go on reacting to cases, which is not "no change".
    """
    values = observed * np.exp(-imprint.clip(-moves.FARTHEST, moves.FARTHEST)) if log else observed - imprint
    values = values.round() if log and not (observed % 1).sum() else values
    return xr.Dataset({next(iter(panel.data_vars)): values}, attrs=panel.attrs)


def _scenario(
    plain: Forecast, neutral: Forecast, held: Effect, changed: Effect, change: Effect, details: ScenarioDetails
) -> Scenario:
    """`held` and `changed` lead from the `neutral` forecast to the two scenarios, and `change` between them."""
    quantiles, parts = neutral.quantiles.to_numpy().swapaxes(0, 1), plain.history["in_total"].to_numpy()
    positive, correlations = plain.details.scale == "log", np.array(neutral.details.correlations)
    bounds = (0.0 if positive else -np.inf, plain.details.upper or np.inf)
    paths = [np.clip(moves.changed(quantiles, each), *bounds) for each in (held, changed)]
    sums, added = np.full((2, *quantiles.shape[::2]), np.nan), None
    if parts.any():
        sums[:] = [moves.changed_total(quantiles, each, parts, correlations, positive) for each in (held, changed)]
        sums = np.clip(sums, *bounds)
        added = Interval.of(moves.difference(paths[0], sums[0], change, parts, correlations))
    counted = parts if parts.any() else ~np.isnan(quantiles[0, :, 0])
    relative = moves.relative(paths[0], change, counted, correlations, SCORES[[MEDIAN, LOWER, UPPER]])
    relative /= 1 if change.log else counted.sum()
    if np.nanmax(np.array(paths)[..., MEDIAN]) > 2 * np.nanmax(np.abs(plain.history["observed"])):
        details = details.replace(caveats=[*details.caveats, BEYOND])

    like, both = plain.quantiles, plain.sums.copy()
    both[0, -len(quantiles) :] = sums[0]
    return Scenario.beside(
        replace(plain, quantiles=like.copy(data=paths[0].swapaxes(0, 1)), sums=both),
        details=details.replace(difference=added),
        changed=like.copy(data=paths[1].swapaxes(0, 1)),
        changed_sums=both[:, -len(quantiles) :].copy(data=sums[1:]),
        effect=pd.DataFrame({"time": like["time"].to_numpy(), **dict(zip(ENDS, relative.T, strict=True))}),
    )


def _command(values: Mapping[str, float], start: str, horizon: int) -> str:
    settings = {name: f"{value:g}" for name, value in values.items()}
    return command_line("scenario", "DIR", {"set": settings, "from": start, "horizon": horizon})
