"""What every fitting method returns."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from epicausal.arrays import Floats
from epicausal.model.terms.drivers import Driver


@dataclass(frozen=True)
class DynamicGraph:
    """X_t = X_t B_t + sum over lags of X_{t-lag} W_{t,lag} + noise. Entry (i, j) is the edge i -> j.

    `weights` is (time, 1 + lags, cause, effect): B_t at lag 0, then W_t. Causes past `names` are the `drivers`,
    which the treatments' paths determine, and last the burden: the outcome so far, for each inhabitant.
    `deviations` is (direction, *weights.shape), and their outer products sum to the covariance of `weights`.
    The first `jackknife` of them each leave out one cluster. `freedom` is the degrees of freedom of t intervals.
    """

    names: tuple[str, ...]
    times: NDArray[np.generic]
    weights: Floats
    deviations: Floats
    freedom: float = np.inf
    jackknife: int = 0
    drivers: tuple[Driver, ...] = ()

    @property
    def lags(self) -> int:
        return int(self.weights.shape[1]) - 1

    @property
    def raised(self) -> tuple[str, ...]:
        """The treatments that the first variable stands for: itself, or several of which it is the mean."""
        return tuple(driver.treatment for driver in self.drivers if driver.kind == "departure") or self.names[:1]

    @property
    def B(self) -> xr.DataArray:
        """Same-period weights over (time, cause, effect)."""
        return self._labelled().sel(lag=0, drop=True).rename("B")

    @property
    def W(self) -> xr.DataArray:
        """Lagged weights over (time, lag, cause, effect), from lag 1."""
        return self._labelled().isel(lag=slice(1, None)).rename("W")

    def _labelled(self) -> xr.DataArray:
        names = list(self.names)
        coords = {"time": self.times, "lag": np.arange(self.lags + 1), "cause": names, "effect": names}
        return xr.DataArray(self.weights[:, :, : len(names)], coords=coords, dims=list(coords))
