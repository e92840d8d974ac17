"""The regression design: one equation for each mediator and for the outcome, joined into a graph."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.errors import EpicausalError
from epicausal.fit.level import counts
from epicausal.fit.level.algebra import ratio
from epicausal.fit.level.grouping import clusters_of
from epicausal.fit.level.links import Columns, Links, columns_of, estimate_links, fit_links
from epicausal.fit.level.local import fit_local
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.record import stacked


@dataclass(frozen=True)
class System:
    weights: Floats  # (period, cause, effect)
    deviations: Floats
    freedom: float
    used: Mask  # (region, period)
    clusters: Ints
    outcome: Links  # that variable's own equation


def variables_of(programme: Programme, mediators: Floats) -> Floats:
    """(variable, region, period): the dose, the mediators and the outcome on its model scale."""
    return np.array([programme.dose, *mediators, programme.on_model_scale(programme.outcome)])


def fit_system(programme: Programme, values: Floats, order: list[int], local: bool) -> System:
    """`values` is as `variables_of` gives it, and `order` lists the mediators, from 0, with causes first."""
    periods, outcome = values.shape[2], len(values) - 1
    complete = np.isfinite(values).all(axis=0) & programme.seen
    spent = 2 * len(values) + len(programme.covariates) - 3
    if complete.sum() <= complete.any(axis=0).sum() + complete.any(axis=1).sum() + spent:
        raise EpicausalError("Too few rows are complete to fit the model. Use fewer mediators or covariates.")
    covariates, given = programme.covariates, programme.weights[:, None] * complete
    weights = np.zeros((periods, len(values), len(values)))
    blocks = [np.zeros((0, *weights.shape[:-1]))] * len(values)

    chain = [0, *(1 + mediator for mediator in order), outcome]
    clusters, fitted = programme.clusters, []
    for position in range(len(chain) - 1, 0, -1):
        effect = chain[position]
        series = np.concatenate([values[chain[:position]], covariates])
        trending = np.arange(len(series)) < position
        varying = trending & (not programme.constant)
        target, columns = np.where(complete, values[effect], 0.0), columns_of(series, varying, given)
        if effect == outcome and programme.log and counts.are_sparse(programme.outcome[complete]):
            target, columns = _working(programme, target, series, varying, trending, given)
        if clusters is None:
            residuals = columns.residuals(target, columns.paths(estimate_links(columns, target, trending)[0]))
            clusters = clusters_of(programme, residuals, complete)
        links = fit_links(columns, target, trending, clusters, programme.year)
        links = fit_local(columns, links) if local else links
        weights[:, chain[:position], effect] = links.paths[:, :position]
        blocks[effect] = np.zeros((len(links.deviations), *weights.shape[:-1]))
        blocks[effect][:, :, chain[:position]] = links.deviations[:, :, :position]
        fitted.append(links)
    assert clusters is not None
    freedom = min(each.freedom for each in fitted)
    return System(weights, stacked(blocks), freedom, complete, clusters, fitted[0])


def compared(dose: Floats, used: Mask) -> Mask:
    """The periods in which the dose differs between regions."""
    means = ratio(np.where(used, dose, 0.0).sum(axis=0), used.sum(axis=0))
    return (used & (np.abs(dose - means) > 1e-7 * np.nanmax(np.abs(dose)))).any(axis=0)


def _working(
    programme: Programme, target: Floats, series: Floats, varying: Mask, trending: Mask, given: Floats
) -> tuple[Floats, Columns]:
    """The working response for small counts, and the columns with its weights."""
    fitted = given > 0
    cases, offset = (np.where(fitted, each, 0.0) for each in (programme.outcome, programme.offset))
    weights = given
    for _ in range(counts.PASSES - 1):
        columns = columns_of(series, np.zeros_like(varying), weights)
        mean = target - columns.residuals(target, columns.paths(estimate_links(columns, target, trending)[0]))
        values, slope = counts.working(cases, mean + offset)
        target, weights = (values - offset) * fitted, given * slope
    return target, columns_of(series, varying, weights)
