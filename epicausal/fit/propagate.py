"""How a change spreads through B_t and W_t."""

from collections.abc import Callable

import numpy as np

from epicausal.arrays import Floats


def reduced_form(weights: Floats) -> Floats:
    """Solve the same-period links out of (..., 1 + lags, cause, effect) weights. The treatment has no causes.

    The result is (..., effect, input) for the other variables. The inputs are the treatment and its drivers from the
    oldest lag to the present, and then likewise the other variables and the burden.
    """
    depth, causes, variables = weights.shape[-3:]
    identity, links = np.eye(variables - 1), weights[..., 0, 1:variables, 1:].swapaxes(-1, -2)
    # B is acyclic, so the inverse of I - B is a finite sum of its powers.
    spread = identity + links
    for _ in range(variables - 3):
        spread = identity + links @ spread
    cells = np.arange(depth * causes * variables).reshape(depth, causes, variables)[::-1]
    given, moved = cells[:, [0, *range(variables, causes - 1)]], cells[:, [*range(1, variables), causes - 1]]
    order = np.vstack([given.reshape(-1, variables), moved.reshape(-1, variables)]).T[1:]
    inputs = weights.reshape(*weights.shape[:-3], -1).take(order, axis=-1)
    inputs[..., -variables:-1] = 0
    return spread @ inputs if variables > 2 else inputs


def propagate(reduced: Floats, pushes: Floats, incidence: Floats, relative: Callable[[Floats], Floats]) -> Floats:
    """Return the change in the outcome, which is the last variable, as (..., step, row).

    `reduced` is (..., step, effect, input, row), or has one row for all. `pushes` is (step, 1 + driver, row): the
    change in the treatment, and in each driver. The burden gains `incidence` (step, row) times `relative` of the change
    in the log outcome.
    """
    *batch, steps, effects, inputs, _ = reduced.shape
    rows, depth = incidence.shape[-1], inputs // (pushes.shape[1] + effects + 1)
    pushed = np.concatenate([np.zeros_like(pushes, shape=(depth - 1, *pushes.shape[1:])), pushes])
    recent, burden = np.zeros((*batch, 2 * depth, effects + 1, rows), pushes.dtype), np.zeros_like(incidence[0])
    found, given = np.empty((steps, *batch, rows), pushes.dtype), depth * pushes.shape[1]
    for step in range(steps):
        # The window slides through `recent`, and then starts over, so that it stays in the processor's cache.
        if (start := step % depth) == 0:
            recent[..., :depth, :, :] = recent[..., depth:, :, :]
        now, weights = recent[..., start + depth, :, :], reduced[..., step, :, :, :]
        now[..., -1, :] = burden
        forced = _weighted(weights[..., :given, :], pushed[step : step + depth])
        carried = _weighted(weights[..., given:, :], recent[..., start + 1 : start + 1 + depth, :, :])
        np.add(forced, carried, out=now[..., :-1, :])
        found[step] = now[..., -2, :]
        burden = burden + incidence[step] * relative(found[step])
    return np.moveaxis(found, 0, -2)


def _weighted(weights: Floats, window: Floats) -> Floats:
    """(..., effect, row), from (..., effect, input, row) weights and a (..., lag, cause, row) window.

    Either may have one row for all, and the window may lack the leading axes.
    """
    window = window.reshape(*window.shape[:-3], -1, window.shape[-1])
    if weights.shape[-1] > 1:
        return np.einsum("...eir,...ir->...er", weights, window)
    if window.ndim > 2:
        return weights[..., 0] @ window
    return (weights.reshape(-1, len(window)) @ window).reshape(*weights.shape[:-2], -1)


def linearly(change: Floats) -> Floats:
    """A small change in a log, as a relative change."""
    return change
