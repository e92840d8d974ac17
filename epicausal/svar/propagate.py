"""How a change spreads through B_t and W_t."""

from collections.abc import Callable

import numpy as np

from epicausal.arrays import Floats


def propagate(weights: Floats, pushes: Floats, incidence: Floats, relative: Callable[[Floats], Floats]) -> Floats:
    """Return the change in every cause, as (..., row, step, cause).

    `weights` is (..., step, 1 + lags, cause, effect). `pushes` is (..., row, step, cause): what is added to each
    variable's equation, and the change in wear. The last cause is the burden, which gains `incidence` (..., row, step)
    times `relative` of the change in the log outcome.
    """
    steps, depth, causes, variables = weights.shape[-4:]
    spread = np.linalg.inv(np.eye(variables) - weights[..., 0, :variables, :])
    direct = weights.copy()
    direct[..., 0, :variables, :] = np.eye(variables)
    reduced = direct[..., ::-1, :, :].reshape(*weights.shape[:-3], depth * causes, variables) @ spread

    rows = np.broadcast_shapes((*weights.shape[:-4], 1), pushes.shape[:-2])
    change = np.zeros((*rows, depth - 1 + steps, causes))
    change[..., depth - 1 :, :] = pushes
    burden = np.zeros(rows)
    for step in range(steps):
        window = change[..., step : step + depth, :]
        window[..., -1, -1] = burden
        current = window.reshape(*rows, depth * causes) @ reduced[..., step, :, :]
        window[..., -1, :variables] = current
        burden += incidence[..., step] * relative(current[..., -1])
    return change[..., depth - 1 :, :]


def linearly(change: Floats) -> Floats:
    """A small change in a log, as a relative change."""
    return change
