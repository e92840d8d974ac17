"""The two simplest members: a damped trend, and the last value."""

from functools import cache
from typing import ClassVar

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.members.member import Lesson
from epicausal.forecasting.state.history import History

DAMPING = 0.75
SPAN = 3


class Trend:
    """Its slope is between the newest weekly change and the median of the last three."""

    name: ClassVar[str] = "trend"
    prior: ClassVar[tuple[float, float]] = (1.0, 1.0)

    def update(self, lesson: Lesson) -> Floats:
        return damped_trend(lesson.history, len(lesson.misses))


class Persistence:
    name: ClassVar[str] = "persistence"
    prior: ClassVar[tuple[float, float]] = (1.0, 1.0)

    def update(self, lesson: Lesson) -> Floats:
        return np.zeros_like(lesson.misses)


def damped_trend(history: History, horizon: int) -> Floats:
    """Changes (horizon, regions) from the newest level. Daily data keep last week's pattern of weekdays."""
    week, levels = history.week, history.levels
    changes = levels[: SPAN * week] - levels[week : (SPAN + 1) * week]
    slopes = changes.reshape(SPAN, week, -1).sum(1)
    slope = (np.sort(slopes, axis=0)[SPAN // 2] + slopes[0]) / (2 * week)
    same_weekday, reach = _calendar(horizon, week)
    return levels[same_weekday] - levels[0] + reach * slope


@cache
def _calendar(horizon: int, week: int) -> tuple[Ints, Floats]:
    """For each horizon, the newest row on its weekday, and the damped number of weeks (horizon, 1) since that row."""
    weeks, weekday = np.divmod(np.arange(horizon), week)
    return week - 1 - weekday, (DAMPING * (1 - DAMPING ** (weeks + 1)) / (1 - DAMPING))[:, None]
