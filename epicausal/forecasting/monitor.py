"""One pass over a stream: its scale, its forecasts and its shift flags, in fixed memory."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats
from epicausal.choices import FORECAST_METHODS, SCALES
from epicausal.errors import EpicausalError, unknown_name
from epicausal.forecasting.forecaster import Forecaster
from epicausal.forecasting.history import DEPTH
from epicausal.forecasting.rolling import push
from epicausal.forecasting.scale import Scale, revised
from epicausal.forecasting.shifts import Flag, ShiftDetector

MAX_HORIZON = 52
MAX_PENDING = 20_000_000  # regions x horizon x horizon
MAX_VALUE = 1e30


@dataclass(frozen=True)
class Settings:
    """`week` is 7 for daily rows, and otherwise 1."""

    horizon: int = 4
    method: str = "combined"
    scale: str = "auto"
    week: int = 1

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
    step: int = 0  # rows seen

    @classmethod
    def empty(cls, regions: int, settings: Settings) -> "Monitor":
        if regions * settings.horizon**2 > MAX_PENDING:
            raise EpicausalError(
                f"{regions:,} regions at horizon {settings.horizon} are past the limit of {MAX_PENDING:,} for regions "
                "x horizon x horizon. Shorten the horizon, or keep fewer regions."
            )
        forecaster = _new_forecaster(regions, settings, Scale(log=settings.scale != "linear"))
        return cls(settings, np.full((DEPTH, regions), np.nan), forecaster, ShiftDetector.empty(regions))

    @property
    def scale(self) -> Scale:
        return self.forecaster.scale

    def update(self, values: Floats) -> list[Flag]:
        """Take one row (regions,), with NaN for what is missing, and return the flags that it raises."""
        if (np.abs(values) > MAX_VALUE).any():
            raise EpicausalError(f"A value is infinite or beyond {MAX_VALUE:g}. Correct it, or leave it blank.")
        push(self.recent, values)
        scale = revised(self.scale, self.recent, automatic=self.settings.scale == "auto")
        if scale != self.scale:
            self._restart(scale)
        self.step += 1
        return self._take(self.recent, self.step - 1)

    def _take(self, recent: Floats, step: int) -> list[Flag]:
        self.forecaster.update(recent[0])
        return self.detector.update(recent, self.scale, self.settings.week, step)

    def _restart(self, scale: Scale) -> None:
        """Learn the remembered rows again on another scale. What was forecast and flagged stands."""
        regions = self.recent.shape[1]
        self.forecaster, self.detector = _new_forecaster(regions, self.settings, scale), ShiftDetector.empty(regions)
        padded = np.vstack([self.recent, np.full_like(self.recent, np.nan)])
        for back in range(min(self.step, DEPTH - 1), 0, -1):
            self._take(padded[back:], self.step - back)


def _new_forecaster(regions: int, settings: Settings, scale: Scale) -> Forecaster:
    return Forecaster.empty(regions, settings.horizon, settings.week, scale, settings.method == "combined")
