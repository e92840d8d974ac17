"""Blocks of a regression's columns, which are formed for a few series at a time and never held whole."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.fit.equation.bands import Banded
from epicausal.fit.equation.history import History
from epicausal.model.series.steps import like


class Columns(Protocol):
    def __len__(self) -> int: ...

    def fill(self, out: Floats, some: slice) -> None:
        """Write them into (column, series, row) `out`, for `some` of the series."""


@dataclass(frozen=True)
class Filtered:
    """Each column is `source` times a matrix."""

    source: Floats  # (series, period)
    filters: Banded  # (column, period, row)
    windows: Ints | None = None  # (column, period): the only periods that each matrix takes, or None for all

    def __len__(self) -> int:
        return len(self.filters.matrices)

    def fill(self, out: Floats, some: slice) -> None:
        source = self.source[some]
        self.filters.apply(source if self.windows is None else source.take(self.windows, axis=1).swapaxes(0, 1), out)


@dataclass(frozen=True)
class Scaled:
    """Each column is `source` times a curve."""

    source: Floats  # (series, row)
    curves: Floats  # (column, row)

    def __len__(self) -> int:
        return len(self.curves)

    def fill(self, out: Floats, some: slice) -> None:
        np.multiply(self.source[some], self.curves[:, None], out=out)


class OwnHistory:
    """The history's predictors; then those whose weights vary over time; then those that vary with the noise."""

    def __init__(self, change: Floats, history: History, noisiness: Floats) -> None:
        self.plain = Filtered(change, history.filters(change))
        self.waves, self.history, self.noisiness = like(history.waves, change)[:, None, None], history, noisiness

    def __len__(self) -> int:
        return len(self.history.priors) + len(self.history.noisy)

    def fill(self, out: Floats, some: slice) -> None:
        history, plain, noisy = self.history, len(self.plain), len(self.history.priors)
        self.plain.fill(out[:plain], some)
        by_wave = out[plain:noisy].reshape(len(self.waves), len(history.varying), *out.shape[1:])
        np.multiply(out[history.varying], self.waves, out=by_wave)
        np.multiply(out[history.noisy], self.noisiness[some], out=out[noisy:])
