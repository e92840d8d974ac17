"""One pass over a stream: its scale, its forecasts and its shift flags, in fixed memory."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.choices import FORECAST_METHODS, SCALES
from epicausal.errors import EpicausalError, unknown_name
from epicausal.forecasting.forecaster import Forecaster
from epicausal.forecasting.mix import MEMBERS, SCORED, Mix, Present
from epicausal.forecasting.scale import Scale, revised
from epicausal.forecasting.shifts import COMPLETE, Completeness, Flag, ShiftDetector
from epicausal.forecasting.state.history import DEPTH
from epicausal.forecasting.state.rolling import push

MAX_HORIZON = 52
MAX_PENDING = 20_000_000  # regions x horizon x horizon
MAX_VALUE = 1e30


@dataclass(frozen=True)
class Settings:
    """`week` is 7 for daily rows, and otherwise 1. `weights_file` holds other networks than the shipped ones."""

    horizon: int = 4
    method: str = "combined"
    scale: str = "auto"
    week: int = 1
    weights_file: str = ""

    def __post_init__(self) -> None:
        if self.method not in FORECAST_METHODS:
            raise unknown_name("forecasting method", self.method, FORECAST_METHODS)
        if self.scale not in SCALES:
            raise unknown_name("scale", self.scale, SCALES)
        if not isinstance(self.horizon, int | np.integer) or not 1 <= self.horizon <= MAX_HORIZON:
            raise EpicausalError(
                f"--horizon must be a whole number of periods from 1 to {MAX_HORIZON}, not {self.horizon}."
            )
        object.__setattr__(self, "horizon", int(self.horizon))


@dataclass
class Monitor:
    settings: Settings
    recent: Floats  # (DEPTH, regions) the values as given, newest first
    forecaster: Forecaster
    detector: ShiftDetector
    mix: Mix
    first_day: float  # the middle of the first row's week, in days since 1970; NaN unless rows are dated weeks
    step: int = 0  # rows seen

    @classmethod
    def empty(cls, regions: int, settings: Settings, first_day: float = np.nan) -> Monitor:
        if regions * settings.horizon**2 > MAX_PENDING:
            raise EpicausalError(
                f"{regions:,} regions at horizon {settings.horizon} are past the limit of {MAX_PENDING:,} for regions "
                "x horizon x horizon. Shorten the horizon, or keep fewer regions."
            )
        parts = _parts(regions, settings, Scale(log=settings.scale != "linear"))
        return cls(settings, np.full((DEPTH, regions), np.nan), *parts, first_day)

    @property
    def scale(self) -> Scale:
        return self.forecaster.scale

    @property
    def mixed(self) -> bool:
        """Whether the networks take part. They know counts and rates, and no pattern of weekdays."""
        return self.settings.method == "combined" and self.settings.week == 1 and self.scale.log

    @property
    def weights(self) -> dict[str, float]:
        """The share of each member that takes part in the forecast."""
        if not self.mixed:
            return {MEMBERS[-1] if self.forecaster.combined else self.forecaster.modeplait.name: 1.0}
        shares = self.mix.weights(self.first_day)
        return {name: float(share) for name, share in zip(MEMBERS, shares, strict=True) if share}

    def update(self, values: Floats, completeness: Completeness = COMPLETE, coming: int = 0) -> list[Flag]:
        """Take one row (regions,), with NaN for what is missing, and return the flags that it raises.

        `coming` is how many more rows will be given before a forecast is wanted. It saves work, and changes no number.
        """
        if (np.abs(values) > MAX_VALUE).any():
            raise EpicausalError(f"A value is infinite or beyond {MAX_VALUE:g}. Correct it, or leave it blank.")
        push(self.recent, values)
        scale = revised(self.scale, self.recent, automatic=self.settings.scale == "auto")
        if scale != self.scale:
            self._restart(scale, coming)
        self.step += 1
        return self._take(self.recent, self.step - 1, completeness, coming)

    def quantiles(self) -> Floats:
        """The forecast (horizon, regions, levels) in the data's units. A region with no recent value has NaN."""
        if self.mixed:
            return self.mix.quantiles(self._present(self.recent, self.step - 1))[: self.settings.horizon]
        return self.forecaster.quantiles()[: self.settings.horizon]

    def _present(self, recent: Floats, step: int) -> Present:
        return Present(self.forecaster, recent[:DEPTH], self.first_day + 7 * step, self.settings.weights_file)

    def _take(self, recent: Floats, step: int, completeness: Completeness, coming: int) -> list[Flag]:
        self.forecaster.update(recent[0])
        if self.mixed:
            self.mix.update(self._present(recent, step), coming)
        return self.detector.update(recent, self.scale, self.settings.week, step, completeness)

    def _restart(self, scale: Scale, coming: int) -> None:
        """Learn the remembered rows again on another scale. What was forecast and flagged stands."""
        self.forecaster, self.detector, self.mix = _parts(self.recent.shape[1], self.settings, scale)
        padded = np.vstack([self.recent, np.full_like(self.recent, np.nan)])
        for back in range(min(self.step, DEPTH - 1), 0, -1):
            self._take(padded[back:], self.step - back, COMPLETE, coming + back)


def _parts(regions: int, settings: Settings, scale: Scale) -> tuple[Forecaster, ShiftDetector, Mix]:
    """Members are scored on the same weeks whatever the horizon, so that it changes no nearer forecast."""
    horizon = max(settings.horizon, SCORED)
    forecaster = Forecaster.empty(regions, horizon, settings.week, scale, settings.method == "combined")
    return forecaster, ShiftDetector.empty(regions), Mix.empty(regions, horizon)
