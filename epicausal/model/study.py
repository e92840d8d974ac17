"""The named variables of an estimate, and their roles."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from epicausal.arrays import Floats, Ints
from epicausal.model.series.steps import filled, zeroed
from epicausal.model.terms.drivers import Driver

Scale = Literal["log", "linear"]


@dataclass(frozen=True)
class Study:
    """`columns` holds each variable in its own unit, as (region, period) with NaN for missing."""

    columns: Mapping[str, Floats]
    treatments: tuple[str, ...]
    mediators: tuple[str, ...]
    outcome: str
    covariates: tuple[str, ...]
    signals: tuple[str, ...]  # counts that run ahead of the outcome
    regions: NDArray[np.generic]
    times: NDArray[np.generic]
    days: float  # in a period
    scale: Scale
    delay: int  # periods from a change to its first horizon
    population: Floats | None  # (region,) NaN where unknown
    clusters: Ints | None  # (region,) numbered from 0, or None where they are yet to be found
    traits: Mapping[str, Floats] = field(default_factory=dict)  # (region,) by which the effect may differ
    neighbours: csr_array | None = None  # (region, neighbour) weights, whose rows sum to one or zero
    precision: type[np.floating] = np.float64  # of the arrays over regions that a fit works on

    @property
    def observed(self) -> Floats:
        """The outcome in its own unit."""
        return self.columns[self.outcome]

    @property
    def stride(self) -> int:
        """The periods in one row of a fit. Days are fitted seven at a time, which removes the weekdays' pattern."""
        return 7 if self.days == 1 else 1

    def rounded(self, values: Floats) -> Floats:
        """In the study's `precision`."""
        return cast(Floats, values.astype(self.precision, copy=False))

    def dose(self, treatment: str) -> Floats:
        """The treatment above its lowest value, with gaps carried over."""
        return self._doses[treatment]

    @cached_property
    def _doses(self) -> dict[str, Floats]:
        return {name: self.as_dose(name, filled(self.columns[name])) for name in self.treatments}

    def as_dose(self, treatment: str, path: Floats) -> Floats:
        """A (region, period) `path` of the treatment, above its lowest observed value."""
        return self.rounded(zeroed(path - np.nanmin(self.columns[treatment])))

    def driven(self, driver: Driver, dose: Floats) -> Floats:
        """The driver's series for a (region, period) `dose`."""
        series, weights = driver.series(dose), self.neighbours
        if driver.kind == "trait":
            return series * (self.traits[driver.trait] - self.traits[driver.trait].mean())[:, None]
        if weights is not None and driver.kind == "neighbours":
            return weights @ series
        for _ in range(int(driver.scale) if driver.kind == "crossing" else 0):
            assert weights is not None
            series = weights @ series - weights.sum(axis=1)[:, None] * series
        return series

    @cached_property
    def capacity(self) -> Floats:
        """(region,) what divides the cases so far to give the burden."""
        if self.population is None:
            return np.ones(len(self.regions))
        return np.nan_to_num(self.population, nan=np.nanmedian(self.population))

    @cached_property
    def ranking(self) -> Ints:
        """The regions from the lowest outcome to the highest: an order that their names and positions do not affect."""
        return np.lexsort([np.nansum(np.diff(self.observed) ** 2, axis=1), np.nansum(self.observed, axis=1)])

    def with_columns(self, changed: Mapping[str, Floats]) -> Study:
        return replace(self, columns={**self.columns, **changed})

    def without(self, dropped: Collection[str]) -> Study:
        """Leave out mediators, covariates or signals."""
        mediators, covariates, signals = (
            tuple(name for name in role if name not in dropped)
            for role in (self.mediators, self.covariates, self.signals)
        )
        return replace(self, mediators=mediators, covariates=covariates, signals=signals)

    def of(self, regions: Ints) -> Study:
        """Some regions, in that order. Only all of them keep their neighbours."""
        weights = self.neighbours if len(regions) == len(self.regions) else None
        return replace(
            self,
            columns={name: values[regions] for name, values in self.columns.items()},
            regions=self.regions[regions],
            traits={name: values[regions] for name, values in self.traits.items()},
            neighbours=None if weights is None else weights[regions][:, regions],
            population=None if self.population is None else self.capacity[regions],
            clusters=None if self.clusters is None else np.unique(self.clusters[regions], return_inverse=True)[1],
        )

    def until(self, periods: int) -> Study:
        """Keep the first periods."""
        columns = {name: values[:, :periods] for name, values in self.columns.items()}
        return replace(self, times=self.times[:periods], columns=columns)
