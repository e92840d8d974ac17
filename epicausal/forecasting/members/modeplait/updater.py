"""RegimeUpdater: fold the newest rows into the current regime."""

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.forecasting.members.modeplait.generator import sources
from epicausal.forecasting.members.modeplait.graph import find_graph, innovations_of, rows_needed
from epicausal.forecasting.members.modeplait.regime import EMBEDDING, SAMPLE, SAMPLE_LAGS, Regime
from epicausal.forecasting.state.history import History
from epicausal.forecasting.state.rolling import ridge

FORGET = 0.999
LAGS = np.arange(1, EMBEDDING + 1, dtype=float)
POOLED_PENALTY = 6 * LAGS
OWN_PENALTY = 1500 * LAGS**0.3
REFIT_GROWTH = 0.7


def add_rows(regime: Regime, history: History, weights: Floats) -> None:
    """Add the newest delay vectors, with `weights` (rows, regions) that are zero where a step was not observed."""
    rows, roots = len(weights), np.sqrt(weights)
    delays = np.arange(rows)[:, None] + np.arange(EMBEDDING + 1)
    own = sources(regime, history.steps[:, regime.core]).T[:, delays] * roots.T[regime.core, :, None]
    regime.gram *= FORGET**rows
    regime.gram[:-1] += own.swapaxes(1, 2) @ own
    # Regions move together, so n of them count as the square root of n.
    roots /= np.maximum((weights > 0).sum(1, keepdims=True), 1) ** 0.25
    for back, root in enumerate(roots):
        shared = history.steps[back : back + EMBEDDING + 1] * root
        regime.gram[-1] += shared @ shared.T
    add_sample(regime, history, weights > 0)
    add_periods(regime, history, rows)


def add_periods(regime: Regime, history: History, rows: int, sign: int = 1) -> None:
    """Count the newest `rows` periods and their growth for the regime, or with `sign` -1 take them back."""
    levels = history.levels[: rows + history.week]
    total = np.log(np.exp(levels).sum(1)) if history.log else levels.sum(1)
    both = np.concatenate([levels, total[:, None]], axis=1)
    regime.growth += sign * (both[:rows] - both[history.week :]).sum(0)
    regime.periods += sign * rows


def add_sample(regime: Regime, history: History, observed: Mask) -> None:
    """Add the newest rows, `observed` (rows, regions) or not, and find the graph again once enough have come."""
    rows = history.levels[:, regime.core][np.arange(len(observed))[:, None] + np.arange(SAMPLE_LAGS + 1)]
    rows[:, 0][~observed[:, regime.core]] = np.nan
    regime.sample = np.concatenate([rows, regime.sample])[:SAMPLE]
    regime.unfitted += len(rows)
    if regime.unfitted >= REFIT_GROWTH * regime.fitted:
        refit_graph(regime)


def refit_graph(regime: Regime) -> None:
    if len(regime.core) > 1 and len(regime.sample) >= rows_needed(len(regime.core)):
        regime.demixing, regime.graph = find_graph(innovations_of(regime.sample))
        regime.mixing = np.linalg.inv(np.eye(len(regime.core)) - regime.graph).astype(float)
        regime.fitted, regime.unfitted = len(regime.sample), 0


def refit_operators(regime: Regime) -> None:
    """Solve for each source's operator, shrunk towards the pooled one, and take its powers."""
    shared = ridge(regime.gram[-1], POOLED_PENALTY)
    operators = np.vstack([ridge(regime.gram[:-1], OWN_PENALTY, shared), shared])
    row = operators
    for ahead in range(regime.rollout.shape[1]):
        regime.rollout[:, ahead] = row
        row = row[:, :1] * operators
        row[:, :-1] += regime.rollout[:, ahead, 1:]
