"""The estimates of an imputation as linear functions of the cells, and so how noise in the cells moves them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.fit.level.algebra import totals
from epicausal.fit.level.staggered.twoway import TwoWay


@dataclass(frozen=True)
class Influence:
    """The estimates are a mean gap for each period, one for each time since adoption, the drifts, and the slopes."""

    by_period: Floats  # (region, period) each cell's weight in its period's mean
    by_age: Floats  # and in the mean of its time since adoption
    ages: Ints  # (region, period) that time, numbered from 0
    by_drift: Floats  # (drift, region, period) weights that are orthogonal to the first stage
    twoway: TwoWay

    @cached_property
    def age_count(self) -> int:
        return int(self.ages.max()) + 1

    def means(self, gaps: Floats) -> Floats:
        """The estimates by period, and then by time since adoption."""
        return np.r_[(self.by_period * gaps).sum(axis=0), totals(self.by_age * gaps, self.ages)]

    def of_regions(self, noise: Floats) -> Floats:
        """(region, estimate): how each region's `noise` moves the estimates."""
        within, scores = self.twoway.scores(noise)
        drifts = np.einsum("krt,rt->rk", self.by_drift, within)
        return self._moved(scores, [self.by_period * within, self._by_age(self.by_age * within, self.ages), drifts])

    def of_mean(self, noise: Floats, mass: Floats) -> Floats:
        """(region,) how it moves the mean of the periods' estimates, with these weights."""
        within, scores = self.twoway.scores(noise)
        return (self.by_period * within) @ mass + scores @ (mass @ self._passed_on[: len(mass)])

    def of_treated(self, variances: Floats) -> Floats:
        """(estimate,) its variance from independent noise in treated cells, which the first stage does not see."""
        means = np.r_[(self.by_period**2 * variances).sum(axis=0), totals(self.by_age**2 * variances, self.ages)]
        return np.pad(means, (0, len(self._passed_on) - len(means)))

    def of_paths(self, paths: Floats, scale: Floats, regions: Ints) -> Floats:
        """(path, estimate): how each of the (path, period) `paths` moves them, if these regions share it at `scale`."""
        weights, by_period, by_age = (each[regions] for each in (self.twoway.weights, self.by_period, self.by_age))
        ages, scale = self.ages[regions], scale[regions]
        absorbed = paths @ (self.twoway.shares[regions] * scale).T
        fitted, direct = (paths * (each * scale).sum(axis=0) - absorbed @ each for each in (weights, by_period))
        aged = paths @ self._by_age((by_age * scale).T, ages.T) - absorbed @ self._by_age(by_age, ages)
        slopes = paths @ (self.twoway.covariates[:, regions] * weights * scale).sum(axis=1).T
        drifts = paths @ (self.by_drift[:, regions] * scale).sum(axis=1).T
        return self._moved(np.hstack([fitted, slopes]), [direct, aged, drifts])

    def _moved(self, scores: Floats, direct: list[Floats]) -> Floats:
        moved = scores @ self._passed_on.T
        return moved + np.hstack([*direct, np.zeros((len(scores), len(self.twoway.covariates)))])

    @cached_property
    def _passed_on(self) -> Floats:
        """(estimate, coefficient): how the first stage's scores reach each estimate."""
        periods, twoway = self.by_period.shape[1], self.twoway
        cells = totals(self.by_age, self.ages * periods + np.arange(periods), self.age_count * periods)
        direct = np.vstack([np.diag(self.by_period.sum(axis=0)), cells.reshape(-1, periods)])
        by_region = np.hstack([self.by_period, self._by_age(self.by_age, self.ages)])
        loading = np.column_stack([direct - by_region.T @ twoway.shares, *map(self.means, twoway.covariates)])
        drifts = np.zeros((len(self.by_drift), len(twoway.inverse)))
        return np.vstack([-loading @ twoway.inverse, drifts, twoway.inverse[periods:]])

    def _by_age(self, values: Floats, ages: Ints) -> Floats:
        """Sum each row's values by their ages."""
        places = ages + self.age_count * np.arange(len(ages))[:, None]
        return totals(values, places, len(ages) * self.age_count).reshape(len(ages), -1)
