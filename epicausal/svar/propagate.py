"""How a change spreads through B_t and W_t."""

from collections.abc import Callable

import numpy as np

from epicausal.arrays import Floats


def reduced_form(weights: Floats) -> Floats:
    """Solve out the same-period links of (..., 1 + lags, cause, effect) weights.

    The result is (..., effect, input). The inputs are the causes from the oldest lag to the present, where a variable's
    present value stands for the push on its equation.
    """
    depth, causes, variables = weights.shape[-3:]
    identity, links = np.eye(variables), weights[..., 0, :variables, :]
    # B is acyclic, so the inverse of I - B is a finite sum of its powers.
    spread = identity + links
    for _ in range(variables - 2):
        spread = identity + links @ spread
    inputs = weights[..., ::-1, :, :].copy()
    inputs[..., -1, :variables, :] = identity
    return (inputs.reshape(*weights.shape[:-3], depth * causes, variables) @ spread).swapaxes(-1, -2)


def propagate(reduced: Floats, pushes: Floats, incidence: Floats, relative: Callable[[Floats], Floats]) -> Floats:
    """Return the change in every cause, as (..., step, cause, row).

    `reduced` is (..., step, effect, input). `pushes` is (..., step, cause, row): what is added to each variable's
    equation, and the change in wear. The last cause is the burden, which gains `incidence` (..., step, row) times
    `relative` of the change in the log outcome.
    """
    steps, variables, inputs = reduced.shape[-3:]
    causes, rows = pushes.shape[-2:]
    batch, history = np.broadcast_shapes(reduced.shape[:-3], pushes.shape[:-3]), inputs // causes - 1
    change = np.zeros((*batch, history + steps, causes, rows))
    change[..., history:, :, :] = pushes
    burden = np.zeros((*batch, rows))
    for step in range(steps):
        window = change[..., step : step + history + 1, :, :]
        window[..., -1, -1, :] = burden
        current = reduced[..., step, :, :] @ window.reshape(*batch, inputs, rows)
        window[..., -1, :variables, :] = current
        burden += incidence[..., step, :] * relative(current[..., -1, :])
    return change[..., history:, :, :]


def linearly(change: Floats) -> Floats:
    """A small change in a log, as a relative change."""
    return change
