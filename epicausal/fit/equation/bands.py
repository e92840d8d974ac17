"""Products with matrices that are zero away from a band or above a diagonal, as filters in time are."""

from itertools import pairwise

import numpy as np

from epicausal.arrays import Floats

WIDTH = 128  # columns in one product. Fewer would skip more zeros, but slow each product down.


class Banded:
    """(..., input, output) matrices, in runs of outputs, each with only the inputs that reach it."""

    def __init__(self, matrices: Floats) -> None:
        self.matrices, outputs = matrices, matrices.shape[-1]
        self.runs = [(slice(None), slice(None))]
        if outputs >= 2 * WIDTH:
            edges = np.linspace(0, outputs, outputs // WIDTH + 1).astype(int)
            self.runs = [(self._inputs(slice(*pair)), slice(*pair)) for pair in pairwise(edges)]

    def _inputs(self, outputs: slice) -> slice:
        used = self.matrices[..., outputs].any(axis=-1).reshape(-1, self.matrices.shape[-2]).any(axis=0)
        return slice(used.argmax(), len(used) - used[::-1].argmax())

    def apply(self, values: Floats, out: Floats | None = None) -> Floats:
        """`values @ matrices`. Without `out`, both have two axes."""
        out = np.empty((len(values), self.matrices.shape[-1]), values.dtype) if out is None else out
        for inputs, outputs in self.runs:
            np.matmul(values[..., inputs], self.matrices[..., inputs, outputs], out=out[..., outputs])
        return out
