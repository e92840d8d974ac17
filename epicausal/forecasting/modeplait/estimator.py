"""ModeEstimator: does a regime still describe the newest rows?"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtrc

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.history import History
from epicausal.forecasting.modeplait.generator import mixed, sources
from epicausal.forecasting.modeplait.regime import EMBEDDING, Regime
from epicausal.forecasting.rolling import TINY

WINDOWS = np.array([12, 16, 24, 32, 48, 64])
PHASE_WEEKS = 3
PHASE_GROWTH = 0.07


def phase_of(history: History, current: int) -> int:
    """1 or -1 once the regions' total has clearly risen or fallen in each recent week, and until then `current`."""
    weeks = np.exp(history.levels[: (PHASE_WEEKS + 1) * history.week]).reshape(PHASE_WEEKS + 1, -1).sum(1)
    growth = np.log(weeks[:-1] / weeks[1:]).tolist()
    clear = abs(sum(growth)) > PHASE_WEEKS * PHASE_GROWTH and min(growth) * max(growth) > 0
    return (1 if growth[0] > 0 else -1) if clear else current


def one_step_errors(regime: Regime, steps: Floats, rows: int) -> tuple[Floats, Floats]:
    """The core's errors (rows, core) under the sources' own operators, and under the pooled one."""

    def residuals(values: Floats, operators: Floats) -> Floats:
        delays = sliding_window_view(values[1 : rows + EMBEDDING], EMBEDDING, axis=0)
        return values[:rows] - (delays * operators).sum(-1)

    core = steps[:, regime.core]
    own = mixed(regime, residuals(sources(regime, core), regime.rollout[:-1, 0]))
    return own, residuals(core, regime.rollout[-1, 0])


def misfit(regime: Regime, errors: Floats, windows: Ints) -> Floats:
    """-log p, for each of the newest `windows`, of the test that the demixed `errors` (rows, core) are white.

    Sources that move together show a wrong graph. A source whose errors repeat shows wrong modes.
    """
    demixed = errors @ regime.demixing
    bounded = np.tanh(demixed / (np.abs(demixed).mean(0) + TINY))
    width = errors.shape[1]
    repeats = np.zeros_like(bounded)
    repeats[:-1] = bounded[:-1] * bounded[1:]
    chance = chdtrc(max(width, 1), _score(repeats, windows) / (1 + windows / max(regime.periods, 1)))
    if regime.fitted and width > 1:
        pairs = (bounded[:, :, None] * bounded[:, None, :])[:, np.tri(width, k=-1, dtype=bool)]
        chance = np.minimum(chance, chdtrc(pairs.shape[1], _score(pairs, windows) / (1 + windows / regime.fitted)))
    return -np.log(chance + TINY)


def _score(products: Floats, windows: Ints) -> Floats:
    """Chi-square if each column of `products` has mean zero, whatever its changing spread."""
    inside = (np.arange(len(products)) < windows[:, None]).astype(float)
    return ((inside @ products) ** 2 / (inside @ products**2 + TINY)).sum(1)
