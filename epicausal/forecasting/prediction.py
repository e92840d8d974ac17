"""From the data as they stand to the nowcast, the forecast, the total and the growth. This gives the steps' order."""

from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.errors import EpicausalError
from epicausal.forecasting import total
from epicausal.forecasting.growth import Growth, current_growth, late_variance
from epicausal.forecasting.indicator import guided
from epicausal.forecasting.late_reports.nowcast import Nowcast, nowcast
from epicausal.forecasting.late_reports.releases import Triangle
from epicausal.forecasting.quantiles import MEDIAN, at_least, widened
from epicausal.forecasting.scale import Scale, scale_of
from epicausal.forecasting.series import Series
from epicausal.forecasting.shifts import COMPLETE, Completeness
from epicausal.forecasting.state.monitor import MAX_HORIZON, Monitor, Settings
from epicausal.forecasting.state.run import Run
from epicausal.progress import track

# The share of the nowcast's error that is added to the forecast's, which has had revised values to learn from.
CARRIED = 1.0


@dataclass(frozen=True)
class Evidence:
    """All that is known on the day of a forecast. `incomplete` is the user's word on the last periods, if given."""

    series: Series
    triangle: Triangle
    indicators: tuple[Series, ...] = ()
    incomplete: int | None = None


@dataclass(frozen=True)
class Completion:
    """The series as it is forecast from. Arrays are (periods, regions)."""

    values: Floats  # with the nowcast's medians, or without the periods that are left out
    nowcast: Nowcast | None
    left_out: int

    @property
    def untouched(self) -> bool:
        return self.nowcast is None and not self.left_out

    @property
    def incomplete(self) -> int:
        """How many of the last periods are reported clearly too low."""
        return self.nowcast.incomplete if self.nowcast else self.left_out

    def lengthened(self, settings: Settings) -> Settings:
        """With a horizon that spans the periods left out too."""
        if settings.horizon + self.left_out > MAX_HORIZON:
            raise EpicausalError(f"--horizon and --incomplete may add up to {MAX_HORIZON} at most. Lower one of them.")
        return replace(settings, horizon=settings.horizon + self.left_out)

    def completeness(self, row: int) -> Completeness:
        back = len(self.values) - row
        if self.nowcast is None or back > len(self.nowcast.quantiles):
            return COMPLETE
        spread = np.nan_to_num(self.nowcast.variance[-back])
        return Completeness(np.minimum(spread, 1e30), back <= self.nowcast.incomplete)


@dataclass(frozen=True)
class Prediction:
    """Quantiles are (periods, regions, levels) in the data's units, and NaN where there are none."""

    completion: Completion
    run: Run
    nowcast: Floats  # of the last periods, if any
    quantiles: Floats
    summed: Mask  # (regions,) those in the total; none if the outcome does not add up
    correlations: Floats  # (horizon,) of the regions' errors

    @property
    def scale(self) -> Scale:
        return self.run.monitor.scale

    @property
    def regimes(self) -> list[int]:
        """Each period's regime. Those that are left out keep the last."""
        return self.run.regimes + self.run.regimes[-1:] * self.completion.left_out


def complete(evidence: Evidence, scale_name: str = "auto") -> Completion:
    """Releases that show late reports complete the last periods. Without them, the `incomplete` ones are left out."""
    series, stated = evidence.series, evidence.incomplete
    if stated is not None and not (isinstance(stated, int | np.integer) and 0 <= stated < len(series.times)):
        raise EpicausalError(
            f"--incomplete must be a whole number of periods, fewer than the data's {len(series.times)}, not {stated}."
        )
    if stated != 0 and evidence.triangle.revisable:
        scale = scale_of(series.values, scale_name)
        found = nowcast(series.values, evidence.triangle, scale, series.week)
        if found and (found.incomplete or not stated):
            values, medians = series.values.copy(), _in_units(found.quantiles[..., MEDIAN], scale, series)
            values[-len(medians) :] = medians
            short = min(max(found.incomplete, stated or 0), len(medians))
            return Completion(values, replace(found, incomplete=short), 0)
    return Completion(series.values[: len(series.times) - (stated or 0)], None, int(stated or 0))


def predict(evidence: Evidence, settings: Settings, resumed: Run | None = None) -> Prediction:
    """A `resumed` run has seen the first rows as they are. It goes on only if no period needs completing."""
    series, completion = evidence.series, complete(evidence, settings.scale)
    run = resumed if resumed and completion.untouched else None
    run = run or Run(Monitor.empty(len(series.regions), completion.lengthened(settings), series.first_day))
    rows = range(run.monitor.step, len(completion.values))
    for row in track(rows, len(rows), "Forecasting"):
        run.update(completion.values[row], completion.completeness(row), rows.stop - 1 - row)
    last, quantiles = final_quantiles(evidence, completion, run.monitor)
    summed = total.parts(series.values) & ~np.isnan(quantiles[0, :, 0]) & series.additive
    errors = run.monitor.forecaster.calibration.recent_errors()[completion.left_out :][: len(quantiles)]
    return Prediction(completion, run, last, quantiles, summed, total.correlation(errors, quantiles * summed[:, None]))


def final_quantiles(evidence: Evidence, completion: Completion, monitor: Monitor) -> tuple[Floats, Floats]:
    """The nowcast and the forecast, from a `monitor` that has taken all of the `completion`'s rows."""
    series, scale, skipped = evidence.series, monitor.scale, completion.left_out
    quantiles = monitor.quantiles()
    if evidence.indicators:
        leading = [_newest(each, series, len(completion.values)) for each in evidence.indicators]
        quantiles = guided(quantiles, completion.values, leading, scale, series.week)
    last = quantiles[:0]
    if completion.nowcast:
        levels = completion.nowcast.quantiles
        last, offsets = _in_units(levels, scale, series), np.nan_to_num(levels[-1] - levels[-1][:, [MEDIAN]])
        quantiles = scale.back(widened(scale.forward(quantiles), CARRIED * offsets))
    elif skipped:
        last, quantiles = _above_reports(quantiles, series, scale, skipped)
    return np.minimum(last, series.upper), np.minimum(quantiles, series.upper)


def growth_of(series: Series, prediction: Prediction) -> tuple[Growth, Growth]:
    """The current growth of each region, and that of their total."""
    scale, completion = prediction.scale, prediction.completion
    values, spread = scale.usable(series.values).copy(), np.zeros_like(series.values)
    values[len(completion.values) :] = np.nan
    if found := completion.nowcast:
        # The filter weighs the weeks before by itself, so it is given the reports without their help.
        values[-len(found.scaled) :] = scale.back(found.scaled)
        slope = (scale.unit or 1.0) * np.exp(found.scaled) if scale.log else 1.0
        spread[-len(found.scaled) :] = np.sqrt(found.variance) * slope
    summed = prediction.summed
    whole = total.sum_over_gaps(values[:, summed]), late_variance(np.nan_to_num(spread[:, summed]))[:, None]
    values[:, np.isnan(prediction.quantiles[0, :, 0])] = np.nan
    return current_growth(values, spread**2, scale, series.week), current_growth(*whole, scale, series.week)


def _in_units(levels: Floats, scale: Scale, series: Series) -> Floats:
    """Counts are whole."""
    values = np.minimum(scale.back(levels), series.upper)
    return values.round() if scale.log and not np.nansum(series.values % 1) else values


def _newest(indicator: Series, series: Series, rows: int) -> Floats:
    """The `indicator` beside the first `rows` of `series`. One that is more up to date is moved back by its lead."""
    lead = min(int((indicator.times > series.times[rows - 1]).sum()), 2 * series.week)
    newer = indicator.times > series.times[-1]
    times = np.append(series.times, indicator.times[newer])
    return indicator.on(times[lead : rows + lead], series.regions)


def _above_reports(quantiles: Floats, series: Series, scale: Scale, skipped: int) -> tuple[Floats, Floats]:
    """The forecasts of the `skipped` periods, which cannot end below what is reported, and those that follow them."""
    last, later = scale.forward(quantiles[:skipped]), scale.forward(quantiles[skipped:])
    if scale.log and series.additive:
        raised = at_least(last, scale.forward(series.values[-skipped:]))
        later, last = later + (raised - last)[..., [MEDIAN]].max(0), raised
    return scale.back(last), scale.back(later)
