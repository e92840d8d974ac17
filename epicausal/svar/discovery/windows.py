"""Kernel windows for the DYNAMO methods: local regressions, and the choice of bandwidth."""

from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.svar.discovery.basis import pilot
from epicausal.svar.discovery.families import Families
from epicausal.svar.discovery.problem import Problem
from epicausal.svar.discovery.search import OrderSearch
from epicausal.svar.discovery.smoothing import JITTER, Smoother

BANDWIDTHS = (0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.9)
# A half-window must hold this many periods, and this many rows.
FEWEST_PERIODS = 1.5
FEWEST_ROWS = 15
# Longer series share each fit between neighbouring periods.
MOST_TARGETS = 500
MOST_WEIGHTS = 2_000_000
VALIDATION_TARGETS = 40
NARROWEST_SEARCH = 0.15


@dataclass(frozen=True)
class Windows:
    problem: Problem
    effects: Floats  # (region, period, variable): the responses, less any region effects
    bandwidth: float

    @classmethod
    def of(cls, problem: Problem, bandwidth: float | None) -> "Windows":
        """A window is too short to estimate region effects, so they come from a spline fit to all periods."""
        fit = pilot(problem)
        effects = problem.causes[..., : problem.variables]
        if problem.is_panel:
            fitted = np.einsum("rtv,tvj->rtj", problem.causes, fit.paths.weights[:-1])
            effects = fitted + Smoother.splines(problem.present, 1).cleared(effects - fitted)
        parents = [np.flatnonzero(column) for column in fit.paths.support[0].T]
        return cls(problem, effects, bandwidth or choose_bandwidth(problem, effects, parents))

    def search(self) -> OrderSearch:
        """The order search, on overlapping windows that share each row out between them."""
        bandwidth = max(self.bandwidth, NARROWEST_SEARCH)
        smoother = Smoother.local(self.problem.present, bandwidth, self.targets(int(np.ceil(1 / bandwidth)) + 1))
        shared = replace(smoother, weight=smoother.weight / smoother.weight.sum(axis=0))
        return OrderSearch(Families(self.problem, shared, self.effects))

    def targets(self, most: int = MOST_TARGETS) -> Floats:
        return even_targets(self.problem, most)

    def at_every_period(self, most: int = MOST_TARGETS, size: int = 2) -> tuple[Smoother, Ints]:
        """Windows on at `most` so many targets, and the one that serves each period and the next."""
        targets = self.targets(most)
        smoother = Smoother.local(self.problem.present, self.bandwidth, targets, size)
        return smoother, nearest_target(targets, self.problem.present.shape[1] + 1)


@dataclass(frozen=True)
class LocalFit:
    """One response on its parents, in every window."""

    smoother: Smoother
    columns: Floats  # (region, period, column): the parents, then the intercept
    coefficients: Floats  # (window, column, term)
    inverse: Floats  # (window, column * term, column * term)

    @classmethod
    def of(cls, smoother: Smoother, parents: Floats, effect: Floats) -> "LocalFit":
        columns = np.dstack([parents, smoother.present])
        width = columns.shape[2] * smoother.size
        products = smoother.products(np.dstack([columns, effect]))
        inverse: Floats = np.linalg.inv(products[:, :width, :width] + smoother.ridge(width))
        coefficients = inverse @ products[:, :width, width, None]
        return cls(smoother, columns, coefficients.reshape(len(inverse), -1, smoother.size), inverse)

    def at(self, window: Ints, offset: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        """(period, parent) weights and sandwich standard errors, each `offset` periods from its `window`'s target."""
        smoother = self.smoother
        terms = np.column_stack([np.ones(len(offset)), offset])[:, : smoother.size]
        squared = replace(smoother, weight=smoother.weight**2)
        usual = smoother.weight @ (residuals**2).sum(axis=0) / (smoother.information[:, 0, 0] + JITTER)
        meats = [
            usual[:, None, None] * squared.products(self.columns),
            squared.products(self.columns * residuals[..., None]),
        ]
        covariances = (self.inverse @ np.stack(meats) @ self.inverse).reshape(
            2, *self.coefficients.shape, -1, smoother.size
        )
        own = np.einsum("cwvkvl->cwvkl", covariances)[:, window]
        variance = np.einsum("tk,ctvkl,tl->ctv", terms, own, terms).max(axis=0)
        variance *= smoother.present.sum() / smoother.free_rows if len(smoother.present) > 1 else 1
        weights = np.einsum("tvk,tk->tv", self.coefficients[window], terms)
        return weights[:, :-1], np.sqrt(np.maximum(variance[:, :-1], 0))

    def held_out(self, window: Ints, effect: Floats) -> Floats:
        """(region, period) errors in each period's `window` when that row alone is left out of the fit."""
        period = np.arange(len(window))
        rows = (self.columns[..., None] * self.smoother.terms[window, period][:, None]).reshape(*effect.shape, -1)
        rows = rows.swapaxes(0, 1)
        leverage = np.sum(rows @ self.inverse[window] * rows, axis=2).T * self.smoother.weight[window, period]
        fitted = (rows @ self.coefficients[window].reshape(len(window), -1, 1))[..., 0].T
        return (effect - fitted) / np.maximum(1 - leverage, 1e-3)


def narrowest(problem: Problem) -> float:
    """The smallest bandwidth whose windows hold enough data."""
    return float(
        min(max(FEWEST_PERIODS / problem.present.shape[1], FEWEST_ROWS / problem.present.sum()), BANDWIDTHS[-1])
    )


def choose_bandwidth(problem: Problem, effects: Floats, parents: list[Ints]) -> float:
    """Cross-validate the local fits on `parents`, weighting held-out errors by one narrow kernel at each target.

    Without that weight, the bandwidth that wins is that of the best fit to the whole series.
    """
    periods = problem.present.shape[1]
    targets = even_targets(problem, VALIDATION_TARGETS)
    window = nearest_target(targets, periods)
    weight = Smoother.local(problem.present, 1 / len(targets), targets).weight[window, np.arange(periods)]

    def loss(bandwidth: float) -> float:
        smoother, total = Smoother.local(problem.present, bandwidth, targets), 0.0
        for effect, causes in zip(np.moveaxis(effects, 2, 0), parents, strict=True):
            errors = LocalFit.of(smoother, problem.causes[..., causes], effect).held_out(window, effect)
            total += np.log(np.sum(weight * errors**2) + JITTER)
        return total

    return min((bandwidth for bandwidth in BANDWIDTHS if bandwidth >= narrowest(problem)), key=loss)


def even_targets(problem: Problem, most: int) -> Floats:
    periods = problem.present.shape[1]
    return np.linspace(0, periods - 1, min(periods, most, MOST_WEIGHTS // periods))


def nearest_target(targets: Floats, periods: int) -> Ints:
    return np.searchsorted((targets[1:] + targets[:-1]) / 2, np.arange(periods))
