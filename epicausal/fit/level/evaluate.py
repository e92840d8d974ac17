"""From a programme to its graph, by the design that suits it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from epicausal.arrays import Floats, Mask
from epicausal.errors import EpicausalError
from epicausal.fit.level.curve import Curve
from epicausal.fit.level.design import Design, choose_design
from epicausal.fit.level.encoded import fit_encoded
from epicausal.fit.level.one_series.controls import as_covariates
from epicausal.fit.level.one_series.pooling import fit_pooled
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.record import LevelFit, graph_of
from epicausal.fit.level.routes import split
from epicausal.fit.level.staggered.imputation import fit_imputation
from epicausal.fit.level.staggered.twoway import TwoWay
from epicausal.fit.level.synthetic import fit_synthetic
from epicausal.fit.level.system import System, compared, fit_system, variables_of
from epicausal.numerics.order import causal_order

PREDICTING: dict[Design, Callable[[Programme], Curve]] = {
    "series": fit_pooled,
    "synthetic": fit_synthetic,
    "imputation": fit_imputation,
}


@dataclass(frozen=True)
class Method:
    name: str = "basis"
    ordered: bool = False  # the mediators are listed causes first
    seed: int = 0
    device: str = "cpu"
    regression: bool = False  # a panel gets that design, whatever its treatment


def evaluate(
    programme: Programme, mediators: Floats, names: tuple[str, ...], times: NDArray[np.generic], method: Method
) -> LevelFit:
    """`mediators` is (mediator, region, period), and `names` are the treatment's, theirs and the outcome's."""
    if not programme.treated.any() or np.ptp(programme.dose[programme.seen]) == 0:
        raise EpicausalError(
            f"'{names[0]}' does not vary in the periods that have complete data. Add periods, shorten the delay, or "
            "use fewer covariates."
        )
    design, programme = choose_design(programme, method.regression)
    if design != "series":
        programme = as_covariates(programme)
    order, settled = _order(programme, mediators, method.ordered, design != "series")
    if design == "regression":
        return _regression(programme, mediators, names, times, method, order, settled)

    def fit(equation: Programme) -> Curve:
        _require_comparison(equation, design, names[0])
        curve = PREDICTING[design](equation)
        return _beyond_counting(curve, equation) if equation.log and design != "series" else curve

    total = fit(programme)
    if not total.overall[1] > 0:
        raise EpicausalError(f"'{names[-1]}' varies too little without '{names[0]}' to measure its noise. Add data.")
    weights, deviations = split(total, programme, mediators, order, fit)
    graph = graph_of(names, times, weights, deviations, total.freedom)
    return LevelFit(
        design, programme, graph, np.isfinite(total.effect), total.mass, total.used, total.clusters, total.errors_from,
        order, settled, total.pulls, total,
    )  # fmt: skip


def _regression(
    programme: Programme,
    mediators: Floats,
    names: tuple[str, ...],
    times: NDArray[np.generic],
    method: Method,
    order: list[int],
    settled: Mask,
) -> LevelFit:
    values = variables_of(programme, mediators)
    phasing = programme.in_force & (programme.since < programme.phase_in)
    fitted = replace(programme, outcome=np.where(phasing, np.nan, programme.outcome))

    def refit(latent: Floats) -> System:
        return fit_system(replace(fitted, log=False), latent, order, False)

    found = fit_system(fitted, values, order, method.name == "dynamo")
    supported = compared(programme.dose, found.used)
    if not supported.any() or not found.deviations[:, :, 0].any():
        raise EpicausalError(
            f"'{names[0]}' does not vary between regions in the rows that have complete data. Use fewer "
            "mediators or covariates, or a shorter phase-in."
        )
    if method.name == "vae":
        found = fit_encoded(found, values, refit, method.seed, method.device)
    graph = graph_of(names, times, found.weights, found.deviations, found.freedom)
    mass = (programme.weights @ (found.used & programme.treated)) * supported
    return LevelFit(
        "regression", programme, graph, supported, mass / mass.sum(), found.used, found.clusters,
        found.outcome.errors_from, order, settled, found.outcome.pulls, residuals=found.outcome.residuals,
    )  # fmt: skip


def _require_comparison(programme: Programme, design: Design, treatment: str) -> None:
    cells = programme.treated if design == "series" else programme.imputable
    if not cells.any() or (design == "series" and np.ptp(programme.dose[programme.seen]) == 0):
        raise EpicausalError(f"'{treatment}' does not vary in the rows that have every mediator. Leave one out.")
    if design != "series" and programme.spare < 1:
        raise EpicausalError(
            f"Too few rows are without '{treatment}' to measure the noise. Add regions or earlier periods, or use "
            "fewer covariates, mediators or controls."
        )
    if (longest := int(programme.since[cells].max()) + 1) <= programme.phase_in:
        raise EpicausalError(
            f"The phase-in of {programme.phase_in} leaves nothing: the data follow '{treatment}' for {longest} periods "
            "at most. Shorten it."
        )


def _beyond_counting(curve: Curve, programme: Programme) -> Curve:
    """No comparison is surer than its counts allow, which residuals cannot show where most counts are zero.

    The least variance of a ratio of rates is the sum of the reciprocals of the counts in it.
    """
    treated, untreated = programme.imputable, programme.untreated
    adopters, later = treated.any(axis=1, keepdims=True), treated.any(axis=0)
    groups = [treated, untreated & adopters, untreated & later, untreated & ~adopters & ~later]
    least = sum(1 / (programme.outcome[cells].sum() + 0.5) for cells in groups[not programme.thinning :] if cells.any())
    lacking = least / np.abs(programme.dose[treated]).mean() ** 2 - curve.overall[1] ** 2
    if lacking <= 0:
        return curve
    shift = np.pad(np.isfinite(curve.effect) * np.sqrt(lacking), (0, len(curve.slopes)))
    return replace(curve, deviations=np.vstack([curve.deviations, shift]))


def _order(programme: Programme, mediators: Floats, ordered: bool, compares: bool) -> tuple[list[int], Mask]:
    if ordered or len(mediators) < 2:
        return list(range(len(mediators))), np.ones((len(mediators), len(mediators)), bool)
    seen = programme.seen & np.isfinite(mediators).all(axis=0)
    if compares:
        twoway = TwoWay.of(seen.astype(float), np.where(seen, [programme.dose, *programme.covariates], 0.0))
        residuals = np.array([twoway.solve(np.where(seen, each, 0.0))[0][seen] for each in mediators])
    else:
        residuals = np.diff(mediators)[:, np.diff(programme.dose) == 0]
    return causal_order(residuals.T)
