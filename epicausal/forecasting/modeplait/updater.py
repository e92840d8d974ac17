"""RegimeUpdater: fold the newest row into the current regime."""

import numpy as np

from epicausal.arrays import Floats
from epicausal.forecasting.history import History
from epicausal.forecasting.modeplait.generator import sources
from epicausal.forecasting.modeplait.graph import find_graph, rows_needed
from epicausal.forecasting.modeplait.regime import EMBEDDING, SAMPLE, Regime
from epicausal.forecasting.rolling import ridge

FORGET = 0.999
LAGS = np.arange(1, EMBEDDING + 1)
POOLED_PENALTY = 15 * LAGS**0.8
OWN_PENALTY = 500 * LAGS**0.3
REFIT_GROWTH = 0.4


def add_row(regime: Regime, history: History, weight: Floats) -> None:
    """Add the newest delay vectors, with a weight for each region, and the core's newest innovations."""
    window = history.steps[: EMBEDDING + 1]
    root = np.sqrt(weight)
    core = window[:, regime.core]
    own = (sources(regime, core) * root[regime.core]).T
    # Regions move together, so n of them count as the square root of n.
    shared = window * (root * float(np.count_nonzero(weight) or 1) ** -0.25)
    regime.gram *= FORGET
    regime.gram[:-1] += own[:, :, None] * own[:, None, :]
    regime.gram[-1] += shared @ shared.T
    innovation = np.where(history.fresh[regime.core], core[0] - regime.rollout[-1, 0] @ core[1:], 0.0)
    add_sample(regime, innovation[None])


def add_periods(regime: Regime, history: History, rows: int, sign: int = 1) -> None:
    """Count the newest `rows` periods and their growth for the regime, or with `sign` -1 take them back."""
    levels = history.levels[: rows + history.week]
    total = np.log(np.exp(levels).sum(1)) if history.log else levels.sum(1)
    both = np.concatenate([levels, total[:, None]], axis=1)
    regime.growth += sign * (both[:rows] - both[history.week :]).sum(0)
    regime.periods += sign * rows


def add_sample(regime: Regime, innovations: Floats) -> None:
    """Add rows (newest first), and find the graph again once the sample has grown enough."""
    regime.sample = np.concatenate([innovations, regime.sample])[:SAMPLE]
    regime.unfitted += len(innovations)
    if regime.unfitted >= REFIT_GROWTH * regime.fitted:
        refit_graph(regime)


def refit_graph(regime: Regime) -> None:
    if len(regime.sample) >= rows_needed(len(regime.core)) and len(regime.core):
        regime.demixing, regime.graph = find_graph(regime.sample)
        regime.fitted, regime.unfitted = len(regime.sample), 0


def refit_operators(regime: Regime) -> None:
    """Solve for each component's operator, shrunk towards the pooled one, and take its powers."""
    shared = ridge(regime.gram[-1], POOLED_PENALTY)
    operators = np.vstack([ridge(regime.gram[:-1], OWN_PENALTY, shared), shared])
    row = operators
    for ahead in range(regime.rollout.shape[1]):
        regime.rollout[:, ahead] = row
        row = row[:, :1] * operators
        row[:, :-1] += regime.rollout[:, ahead, 1:]
