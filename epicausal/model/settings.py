"""The choices of a dynamic fit, and the timing that they give each variable."""

from dataclasses import dataclass

from epicausal.generation import USUAL_SPREAD
from epicausal.model.study import Study
from epicausal.model.terms.delays import GIVEN_SD, USUAL_DAYS, USUAL_GENERATION, Growth, Level, Timing, kind_of

USUAL_LAGS = 3


@dataclass(frozen=True)
class Settings:
    growth: bool = True  # whether treatments change the outcome's growth, or its level
    lags: int = USUAL_LAGS  # recent changes that predict the next, each with its own weight
    course: str = "auto"
    dose_curve: bool = False  # whether a graded treatment's effect may bend with its dose
    order: tuple[str, ...] | None = None  # the mediators, causes first, where the user knows it
    reporting_delay: tuple[float, float] | None = None  # mean and standard deviation in days
    usual_delay: float | None = None  # days: moves the prior's mean, and leaves it wide
    generation_time: tuple[float, float] | None = None

    def timing(self, study: Study, name: str) -> Timing:
        """How a change reaches the variable `name`."""
        if name in study.mediators or (name == study.outcome and not self.growth):
            return Level(study.delay * (name == study.outcome), 2 * self.growth, study.stride)
        (mean, mean_sd), spread = USUAL_DAYS[kind_of(name)], USUAL_SPREAD
        if name == study.outcome and self.reporting_delay is not None:
            mean, sd = self.reporting_delay
            mean_sd, spread = GIVEN_SD * mean, sd / mean
        elif name == study.outcome and self.usual_delay is not None:
            mean = self.usual_delay
        return Growth(mean, mean_sd, spread, self.generation_time or USUAL_GENERATION, study.days, study.stride)
