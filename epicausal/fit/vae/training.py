"""Train the VAE, and keep a nonlinear scale only for the variables that clearly need one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from epicausal.arrays import Floats, Mask
from epicausal.fit.constraints import augmented_lagrangian, cyclicity
from epicausal.fit.graph import DynamicGraph
from epicausal.fit.rows import BATCH_ROWS, minibatch
from epicausal.fit.tensors import as_array, cycle_cost, usable_device
from epicausal.fit.vae.model import BasisVae, Batch
from epicausal.fit.vae.networks import HIDDEN, Perceptron, slope_deviations

FEWEST_ROWS = 100
STEPS = 100
# A nonlinear scale must raise its variable's ELBO by this much a row, and by `EVIDENCE` in all.
GAIN = 0.01
EVIDENCE = 4.0
# A density can be made to spike at a repeated value, so a variable with this share of one value keeps its scale.
MOST_TIED = 0.1


@dataclass(frozen=True)
class Scales:
    """A variable that stays linear has `latent` equal to the data and `slope` one."""

    latent: Floats  # (region, time, variable): the encoded data, with the data's mean and variance
    slope: Floats  # (region, time, variable): the decoder's derivative there
    deviations: Floats  # (direction, time, variable): deviations of the log of each period's mean slope
    curved: Mask  # (variable,): which scales are nonlinear


def learn_scales(
    values: Floats,
    graph: DynamicGraph,
    *,
    fixed: Sequence[int],
    allowed: Mask,
    region_effects: bool,
    week_effects: bool,
    seed: int,
    device: str,
) -> Scales:
    """Learn the scales on which `values` (region, time, variable) follow a linear graph, starting from `graph`.

    `graph.times` are the last periods of `values`, and NaN is missing. `allowed` is (1 + lags, cause, effect).
    The variables in `fixed` keep their scale.
    """
    place, rng = usable_device(device), np.random.default_rng(seed)
    centre, unit = np.nanmean(values, axis=(0, 1)), np.nanstd(values, axis=(0, 1))
    unit = np.where(unit > 0, unit, 1.0)
    standard, variables = (values - centre) / unit, len(unit)
    sample, complete = minibatch(standard[:, -len(graph.times) - graph.lags :], graph.lags, rng)
    free = np.array([index not in fixed and not _is_tied(sample[..., index]) for index in range(variables)])
    if not free.any() or complete.sum() < FEWEST_ROWS:
        return _scales(values, np.empty(0), np.zeros_like(free), 0)

    def tensor(array: Floats | Mask) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=place)

    for index in np.flatnonzero(free):
        sample[..., index] = _untied(sample[..., index], rng)
    batch = Batch(tensor(np.nan_to_num(sample)), tensor(complete[..., None]), region_effects, week_effects)
    allowed = allowed.reshape(-1, variables) & free & ~np.eye(allowed.size // variables, variables, dtype=bool)
    start = (np.nan_to_num(graph.weights) * unit[:, None] / unit).reshape(-1, *allowed.shape) * allowed
    draws = tensor(rng.normal(size=(*complete.shape, variables)))

    def trained(curved: Mask) -> tuple[BasisVae, Floats]:
        model = BasisVae(batch, tensor(start), tensor(allowed), tensor(curved))
        return model, train(model, draws, free)

    (_, baseline), (model, bound) = trained(np.zeros_like(free)), trained(free)
    gain, needed = np.where(free, bound - baseline, 0.0), GAIN + EVIDENCE / complete.sum()
    curved = gain > needed
    if curved.any() and (curved != free).any():
        model, bound = trained(curved)
    if not (bound - baseline)[free].sum() > needed:
        curved[:] = False
    return _scales(values, _apply(model.encoder(), tensor(standard)), curved, int(complete.sum()))


def _scales(values: Floats, applied: Floats, curved: Mask, fitted: int) -> Scales:
    latent, slope = values.copy(), np.ones_like(values)
    deviations = np.zeros((curved.sum(), HIDDEN + 1, *values.shape[1:]))
    for number, index in enumerate(np.flatnonzero(curved)):
        (encoded, log_slope, segment), own = applied[..., index], values[..., index]
        latent[..., index] = np.nanmean(own) + np.nanstd(own) * (encoded - np.nanmean(encoded)) / np.nanstd(encoded)
        slope[..., index] = np.where(np.isnan(own), np.nan, np.nanstd(encoded) * np.exp(-log_slope))
        deviations[number, ..., index] = slope_deviations(segment.astype(int), slope[..., index], fitted)
    return Scales(latent, slope, deviations.reshape(-1, *values.shape[1:]), curved)


@torch.no_grad()
def _apply(encoder: Perceptron, values: Tensor) -> Floats:
    """The encoded `values`, their log slopes and their segments, a few regions at a time to bound the memory."""
    chunks = values.split(max(10 * BATCH_ROWS // values.shape[1], 1))
    steps = (encoder, encoder.log_slope, encoder.segment)
    return np.array([np.concatenate([as_array(step(chunk)) for chunk in chunks]) for step in steps])


def train(model: BasisVae, draws: Tensor, modelled: Mask) -> Floats:
    """Maximise the ELBO of the `modelled` variables under acyclicity, and return each variable's, a row."""
    counted = draws.new_tensor(modelled)

    def squares() -> Tensor:
        return (model.same_period() ** 2).mean(0, keepdim=True)

    def minimise(rho: Floats, alpha: Floats) -> Floats:
        optimiser = torch.optim.LBFGS(
            model.parameters(), max_iter=STEPS, tolerance_change=1e-5, history_size=20, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            total = cycle_cost(squares(), rho, alpha) - model(draws)[0] @ counted
            total.backward()
            return total

        optimiser.step(loss)
        return cyclicity(as_array(squares()))[0]

    augmented_lagrangian(minimise, graphs=1, tolerance=1e-3, penalty=1e4)
    return as_array(model(draws)[0])


def _is_tied(values: Floats) -> bool:
    _, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return bool(counts.max(initial=0) >= MOST_TIED * counts.sum())


def _untied(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread each repeated value evenly between its neighbours, as if it had been rounded."""
    seen, spread = np.isfinite(values), values.copy()
    levels, place, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
    spread[seen] += (counts[place] > 1) * np.gradient(levels)[place] * rng.uniform(-0.5, 0.5, len(place))
    return spread
