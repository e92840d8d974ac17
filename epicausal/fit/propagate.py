"""How a change spreads through B_t and W_t."""

from collections.abc import Callable

import numpy as np

from epicausal.arrays import Floats


def reduced_form(weights: Floats) -> Floats:
    """Solve the same-period links out of (..., 1 + lags, cause, effect) weights. The first variable has no causes.

    The result is (..., effect, 1 + lags, cause) for the other variables, from the oldest lag to the present.
    """
    depth, causes, variables = weights.shape[-3:]
    identity, links = np.eye(variables - 1), weights[..., 0, 1:variables, 1:].swapaxes(-1, -2)
    # B is acyclic, so the inverse of I - B is a finite sum of its powers.
    spread = identity + links
    for _ in range(variables - 3):
        spread = identity + links @ spread
    inputs = np.moveaxis(weights[..., ::-1, :, 1:], -1, -3).copy()
    inputs[..., -1, 1:variables] = 0
    return (spread @ inputs.reshape(*inputs.shape[:-2], depth * causes)).reshape(inputs.shape)


def propagate(reduced: Floats, pushes: Floats, incidence: Floats, relative: Callable[[Floats], Floats]) -> Floats:
    """Return the change in the outcome, which is the last variable, as (..., step, row).

    `reduced` is (..., step, effect, 1 + lags, cause, row), or has one row for all. `pushes` is (step, 1 + driver, row):
    the change in the treatment, and in each driver. The last cause is the burden, which gains `incidence` (step, row)
    times `relative` of the change in the log outcome.
    """
    *batch, steps, effects, depth, causes, distinct = reduced.shape
    given, moved = [0, *range(effects + 1, causes - 1)], [*range(1, effects + 1), causes - 1]
    rows, kind = incidence.shape[-1], pushes.dtype
    reduced = reduced.reshape(-1, *reduced.shape[-5:]).astype(kind, copy=False)
    draws, pushed = len(reduced), np.pad(pushes, ((depth - 1, 0), (0, 0), (0, 0)))
    on_given, on_moved = (
        reduced.take(each, axis=-2).reshape(draws, steps, effects, -1, distinct) for each in (given, moved)
    )
    recent, burden = np.zeros((draws, 2 * depth, len(moved), rows), kind), np.zeros((draws, rows), kind)
    found = np.empty((steps, draws, rows), kind)
    for step in range(steps):
        # The window slides through `recent`, and then starts over, so that it stays in the processor's cache.
        if (start := step % depth) == 0:
            recent[:, :depth] = recent[:, depth:]
        now = recent[:, start + depth]
        now[:, -1] = burden
        now[:, :-1] = _weighted(on_given[:, step], pushed[None, step : step + depth]) + _weighted(
            on_moved[:, step], recent[:, start + 1 : start + 1 + depth]
        )
        found[step] = now[:, -2]
        burden += incidence[step] * relative(found[step])
    return found.swapaxes(0, 1).reshape(*batch, steps, rows)


def _weighted(weights: Floats, window: Floats) -> Floats:
    """(batch, effect, row), from (batch, effect, input, row) weights and a (batch, lag, cause, row) window.

    The weights may have one row for all. The window may have one batch or one row for all.
    """
    window = window.reshape(len(window), -1, window.shape[-1])
    if weights.shape[-1] > 1:
        return np.einsum("beir,bir->ber", weights, window)
    if len(window) > 1:
        return weights[..., 0] @ window
    return (weights.reshape(-1, window.shape[1]) @ window[0]).reshape(*weights.shape[:2], -1)


def linearly(change: Floats) -> Floats:
    """A small change in a log, as a relative change."""
    return change
