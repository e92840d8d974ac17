"""ModeEstimator: does a regime still describe the newest rows?"""

import numpy as np
from scipy.special import chdtrc

from epicausal.arrays import Floats, Ints
from epicausal.forecasting.members.modeplait.generator import sources
from epicausal.forecasting.members.modeplait.regime import EMBEDDING, Regime
from epicausal.forecasting.state.history import History
from epicausal.forecasting.state.rolling import TINY

WINDOWS = np.array([12, 16, 24, 32, 48, 64])
SURGE, SURGE_POWER = 2.5, 8
PHASE_WEEKS = 3
PHASE_GROWTH = 0.07


def phase_of(history: History, current: int) -> int:
    """1 or -1 once the regions' total has clearly risen or fallen in each recent week, and until then `current`."""
    weeks = np.exp(history.levels[: (PHASE_WEEKS + 1) * history.week]).reshape(PHASE_WEEKS + 1, -1).sum(1)
    growth = np.log(weeks[:-1] / weeks[1:]).tolist()
    clear = abs(sum(growth)) > PHASE_WEEKS * PHASE_GROWTH and min(growth) * max(growth) > 0
    return (1 if growth[0] > 0 else -1) if clear else current


def one_step_errors(regime: Regime, steps: Floats, rows: int) -> Floats:
    """The errors (rows, core) that `regime` would have made on the newest `rows`."""
    own = sources(regime, steps[:, regime.core])
    delays = own[np.arange(1, rows + 1)[:, None] + np.arange(EMBEDDING)]
    return (own[:rows] - np.einsum("rlc,cl->rc", delays, regime.rollout[:-1, 0])) @ regime.mixing


def misfit(regime: Regime, errors: Floats, windows: Ints) -> Floats:
    """-log p, for each of the newest `windows`, of the test that the demixed `errors` (rows, core) are white.

    Sources that move together show a wrong graph. A source whose errors repeat shows wrong modes. Operators
    soon learn a new rhythm, so a surge in the errors adds to that evidence.
    """
    demixed = errors @ regime.demixing
    sizes = np.abs(demixed) / (np.abs(demixed).mean(0) + TINY)
    bounded = np.tanh(sizes) * np.sign(demixed)
    width = errors.shape[1]
    repeats = np.zeros_like(bounded)
    repeats[:-1] = bounded[:-1] * bounded[1:]
    chance = chdtrc(max(width, 1), _score(repeats, windows) / (1 + windows / max(regime.periods, 1)))
    chance /= _surge(sizes.sum(1), windows) ** SURGE_POWER
    if regime.fitted and width > 1:
        pairs = (bounded[:, :, None] * bounded[:, None, :])[:, np.tri(width, k=-1, dtype=bool)]
        chance = np.minimum(chance, chdtrc(pairs.shape[1], _score(pairs, windows) / (1 + windows / regime.fitted)))
    return -np.log(chance + TINY)


def _surge(sizes: Floats, windows: Ints) -> Floats:
    """By what factor beyond SURGE the errors in each window exceed the earlier ones, or else 1."""
    inside, earlier = sizes.cumsum()[windows - 1], len(sizes) - windows
    ratio = (inside / windows) / ((sizes.sum() - inside) / np.maximum(earlier, 1) + 1e-6)
    return np.where(earlier >= WINDOWS[0], np.maximum(ratio / SURGE, 1.0), 1.0)


def _score(products: Floats, windows: Ints) -> Floats:
    """Chi-square if each column of `products` has mean zero, whatever its changing spread."""
    inside = (np.arange(len(products)) < windows[:, None]).astype(float)
    return ((inside @ products) ** 2 / (inside @ products**2 + TINY)).sum(1)
