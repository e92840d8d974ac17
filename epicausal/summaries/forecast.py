"""The details and summaries of a forecast, a scenario and a backtest."""

from collections.abc import Mapping, Sequence

from epicausal.summaries.common import Interval, Provenance
from epicausal.summaries.record import Record


class ForecastOptions(Record):
    horizon: int
    method: str
    scale: str
    step: str | None


class ForecastDetails(Provenance):
    """How a forecast was made."""

    week_date: str | None  # which day of a week its date is
    upper: float | None  # the highest value of a share
    latest: str  # how the last periods were taken: completed, left out, settled or as reported
    incomplete: int
    indicators: list[str]
    members: Mapping[str, float]  # their weights in the mix
    correlations: list[float]  # between the regions' errors, by horizon
    generation_time: Sequence[float] | None
    options: ForecastOptions


class ScenarioDetails(ForecastDetails):
    changes: Mapping[str, float]
    start: str
    changed_regions: int
    caveats: list[str]
    effect_scale: str
    difference: Interval | None  # what the change adds over all regions and periods


class ForecastSummary(Record):
    outcome: str
    period: str
    scale: str
    method: str
    horizon: int
    origin: str
    regions: int
    directions: Mapping[str, int]  # the number of regions with each
    regime: int
    shifts: int
    new_shifts: int
    attention: list[str]
    latest: str
    incomplete: int


class ScenarioSummary(Record):
    outcome: str
    period: str
    changes: Mapping[str, float]
    start: str
    changed_regions: int
    difference: Interval | None
    caveats: list[str]
    horizon: int
    effect: Interval  # in the last period


class BacktestDetails(Record):
    outcome: str
    vintages: bool  # whether each forecast came from the release of its day
    notes: list[str]


class BacktestSummary(Record):
    outcome: str
    vintages: bool
    forecasts: int
    origins: int
    scores: Mapping[str, Mapping[str, float]]  # by model, and by the name of the score
