"""ModeGenerator: a regime's forecasts, and its modes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from epicausal.arrays import Floats
from epicausal.forecasting.members.modeplait.regime import EMBEDDING, Regime
from epicausal.forecasting.scale import softened
from epicausal.forecasting.state.history import History

FEWEST_MODE_ROWS = 12


def sources(regime: Regime, steps: Floats) -> Floats:
    """The core's `steps` (rows, core), each less what its parents explain."""
    return steps - steps @ regime.graph


def roll_out(regime: Regime, steps: Floats) -> Floats:
    """The coming steps (horizon, regions), from the newest delay vectors. None exceeds the largest in the window."""
    window = steps[:EMBEDDING]
    coming = regime.rollout[-1] @ window
    own = np.einsum("chl,lc->hc", regime.rollout[:-1], sources(regime, window[:, regime.core]))
    coming[:, regime.core] = own @ regime.mixing
    bound = np.abs(window).max(0)
    return np.minimum(np.maximum(coming, -bound), bound)


def saturated(change: Floats, history: History) -> Floats:
    """Log `change` (horizon, regions), with a rise beyond the last week's highest count slowed to cubic growth."""
    return softened(change, history.levels[: history.week].max(0) - history.levels[0], 3.0)


def eigenvalues(source: Floats) -> NDArray[np.complex128]:
    """The modes of one source (rows,), newest first, that stand out from noise: one of each conjugate pair.

    This is dynamic mode decomposition of its delay vectors, at Gavish and Donoho's rank.
    """
    if len(source) < FEWEST_MODE_ROWS:
        return np.zeros(0, complex)
    delays = sliding_window_view(source - source.mean(), min(len(source), EMBEDDING) // 2).T
    newer, older = delays[:, :-1], delays[:, 1:]
    left, values, right = np.linalg.svd(older, full_matrices=False)
    ratio = min(older.shape) / max(older.shape)
    cut = np.polyval([0.56, -0.95, 1.82, 1.43], ratio) * np.median(values)
    kept = values > max(cut, 1e-8 * np.abs(source).max())
    found = np.linalg.eigvals(left[:, kept].T @ newer @ right[kept].T / values[kept]).astype(complex)
    return found[found.imag >= 0]
