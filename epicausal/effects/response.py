"""The dynamic causal effect, and the response to a treatment that rises by one unit and stays there."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epicausal.arrays import Floats, Ints, Mask
from epicausal.effects.uncertain import Uncertain, through
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.propagate import linearly, propagate, reduced_form

COMPONENTS = ("total", "direct", "indirect")


@dataclass(frozen=True)
class Response:
    values: Uncertain  # (component, start, step), missing where a step falls in an unsupported period
    supported: Mask  # (period,)
    incidence: Floats  # (period,) the mean gain in burden

    @property
    def step(self) -> int:
        """The last step that the data support at any start."""
        return int(np.isfinite(self.values.estimate[0]).any(axis=0).sum()) - 1

    @property
    def starts(self) -> Ints:
        """The periods from which that step is supported."""
        return np.flatnonzero(np.isfinite(self.values.estimate[0, :, self.step]))

    def mean(self, starts: Ints) -> Uncertain:
        """(component,) at the last supported step."""
        return self.values.linear(lambda values: values[..., starts, self.step].mean(axis=-1))

    @property
    def average(self) -> Uncertain:
        """The total effect at the last supported step, averaged over its starts."""
        return self.mean(self.starts)[0]


def step_pushes(graph: DynamicGraph, steps: int, own: float = 1.0, others: float = 0.0) -> Floats:
    """(step, 1 + driver): what is set by a lasting rise in a region's `own` treatment, and in all the `others`'.

    Where the dose has a curve, this is its mean slope.
    """
    pushes = np.zeros((steps, 1 + len(graph.drivers)))
    pushes[:, 0] = own
    for place, driver in enumerate(graph.drivers, start=1):
        pushes[:, place] = driver.series(np.ones((1, steps)))[0] * (own * driver.own + others * driver.others)
    return pushes


def step_response(weights: Floats, gain: Floats, pushes: Floats) -> Floats:
    """The outcome's change as (..., start, step). Its first step is gamma + beta' (I - C')^-1 alpha.

    `weights` is (..., period, 1 + lags, cause, effect), `gain` (period,) the mean gain in burden, and `pushes`
    (step, 1 + driver). Steps past the last period reuse its weights.
    """
    steps = len(pushes)
    weights = weights[..., :steps, :, :]
    periods = weights.shape[-4]
    padded = np.minimum(np.arange(periods + steps - 1), periods - 1)
    reduced = sliding_window_view(np.moveaxis(reduced_form(weights), -3, -1).take(padded, axis=-1), periods, axis=-1)
    gains = sliding_window_view(gain[padded], periods)
    return propagate(np.moveaxis(reduced, -2, -4), pushes[..., None], gains, linearly).swapaxes(-1, -2)


def components(weights: Floats, gain: Floats, pushes: Floats) -> Floats:
    """`step_response` for each of `COMPONENTS`, as (..., component, start, step)."""
    total = direct = step_response(weights, gain, pushes)
    if (variables := weights.shape[-1]) > 2:
        held = np.delete(weights[..., :: variables - 1], np.s_[1 : variables - 1], axis=-2)
        direct = step_response(held, gain, pushes)
    return np.stack([total, direct, total - direct], axis=-3)


def respond(graph: DynamicGraph, supported: Mask, gain: Floats, steps: int) -> Response:
    """The response over so many `steps` from the first horizon on. `supported` and `gain` are (period,)."""
    known = np.logical_and.accumulate(sliding_window_view(np.pad(supported, (0, steps - 1)), steps), axis=1)
    pushes = step_pushes(graph, steps)
    values = through(graph, lambda weights: components(weights, gain, pushes), steps)
    values = replace(values, estimate=np.where(known, values.estimate, np.nan))
    return Response(replace(values, deviations=np.where(known, values.deviations, np.nan)), supported, gain)
