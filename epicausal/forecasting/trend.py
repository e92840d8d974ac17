"""A damped trend that steps over one bad period."""

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.history import History

DAMPING = 0.75
SPAN = 3


def damped_trend(history: History, horizon: int) -> Floats:
    """Changes (horizon, regions) from the newest level. Daily data keep last week's pattern of weekdays."""
    week, levels = history.week, history.levels
    weekly = levels[: SPAN * week].reshape(SPAN, week, -1) - levels[week : (SPAN + 1) * week].reshape(SPAN, week, -1)
    slopes = weekly.mean(1)
    slope = (np.sort(slopes, axis=0)[SPAN // 2] + slopes[0]) / 2
    weeks, weekday = np.divmod(np.arange(horizon), week)
    reach = DAMPING * (1 - DAMPING ** (weeks + 1)) / (1 - DAMPING)
    return levels[week - 1 - weekday] - levels[0] + reach[:, None] * slope
