"""The rows of a fit, and the matrices that turn a series over periods into its part in each row's change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import toeplitz

from epicausal.arrays import Floats, Ints

ROUNDING = 1e-14


@dataclass(frozen=True)
class Rows:
    """Each row is `stride` periods, and the last row ends with the last period. Matrices are (row, period)."""

    periods: int
    stride: int

    def __len__(self) -> int:
        return self.periods // self.stride

    @cached_property
    def starts(self) -> Ints:
        """Each row's first period."""
        return np.arange(self.periods % self.stride, self.periods, self.stride)

    @property
    def firsts(self) -> slice:
        """`starts`, as a slice."""
        return slice(self.periods % self.stride, None, self.stride)

    def of_period(self, periods: Ints) -> Ints:
        return np.clip((periods - self.starts[0]) // self.stride, 0, len(self) - 1)

    def mean(self, values: Floats) -> Floats:
        """From (..., period) to (..., row)."""
        if self.stride == 1:
            return values
        return values[..., self.starts[0] :].reshape(*values.shape[:-1], -1, self.stride).mean(axis=-1)

    @cached_property
    def at_start(self) -> Floats:
        return np.eye(self.periods)[self.starts]

    @cached_property
    def at_once(self) -> Floats:
        return self.change(np.ones(self.periods + 2))

    def change(self, response: Floats) -> Floats:
        """For a series with this `response` to a step, which is longer than the study. It was constant before."""
        pulses, stride = np.diff(response, prepend=0), self.stride
        # A period's weight in a row's mean, and so in its change, depends only on how long before the row it lies.
        in_mean = np.convolve(pulses[: self.periods], np.ones(stride) / stride)[: self.periods]
        in_change = in_mean - np.pad(in_mean, (stride, 0))[: self.periods]
        in_change[np.abs(in_change) < ROUNDING * np.abs(response).max()] = 0
        matrix = toeplitz(in_change, np.zeros(self.periods))[self.starts + stride - 1]
        before = pulses[-1] * np.arange(1, self.periods + 1) - response[: self.periods]
        matrix[1:, 0] += np.diff(self.mean(before))
        matrix[0] = 0
        return matrix

    def unseen(self, matrix: Floats) -> Floats:
        """`matrix` as if each row's own periods repeated the one before: a policy may react to the row's outcome."""
        row, own = np.arange(len(self))[:, None], self.starts[:, None] + np.arange(self.stride)
        kept = matrix.copy()
        kept[row, own] = 0
        kept[row[:, 0], np.maximum(self.starts - 1, 0)] += matrix[row, own].sum(axis=1)
        return kept
