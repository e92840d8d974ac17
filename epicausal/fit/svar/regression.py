"""Least squares of any variable on any parents, with weights that are splines in time, from one Gram matrix."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from scipy.linalg.blas import dtrsm

from epicausal.arrays import Floats, Ints, Mask
from epicausal.fit.splines import spline_basis
from epicausal.fit.svar.lagged import Lagged, products_of

# A ridge of this share of each column's usual size, so that collinear columns do no harm.
JITTER = 1e-10

# Each parent's cause number and how many terms its weight has, in order of cause number.
Parents = tuple[tuple[int, int], ...]


class SplineRegression:
    """A weight is the first few terms of a basis that runs from smooth to rough. The intercepts are absorbed."""

    def __init__(self, data: Lagged, terms: int, features: Floats | None = None) -> None:
        """`features` (period, cause * feature, region) stand in for the causes, each cause itself first."""
        self.data, self.basis = data, spline_basis(data.periods, terms)
        self.features = data.causes if features is None else features
        gram = self.in_basis(data.products if features is None else products_of(features))
        gram -= data.intercepts.explained(self.features, self.basis)
        causes = data.causes.shape[1]
        self.size = len(gram) // causes  # the most terms that one edge can have
        ridge = np.tile(JITTER * (data.rows @ self.basis**2 + 1), self.features.shape[1])
        effects = self.size * np.arange(data.variables)
        self.gram, self.cross, self.totals = gram + np.diag(ridge), gram[:, effects], gram[effects, effects]
        blocks = np.einsum("vkvl->vkl", self.gram.reshape(causes, self.size, causes, self.size))
        self._blocks = blocks + np.diag(ridge[: self.size])

    def in_basis(self, products: Floats) -> Floats:
        """Each period's (period, column, column) `products` to the cross-products of every column times every term."""
        sums = np.array([np.tensordot(self.basis.T * term, products, 1) for term in self.basis.T])
        return sums.transpose(2, 0, 3, 1).reshape(len(sums) * products.shape[1], -1)

    def shifted(self, cross: Floats, totals: Floats) -> SplineRegression:
        """The same, with these added to the effects' cross-products with the causes, and to their sums of squares."""
        other = copy(self)
        other.cross, other.totals = self.cross + cross, self.totals + totals
        return other

    def columns(self, parents: Parents) -> Ints:
        return np.array([cause * self.size + term for cause, terms in parents for term in range(terms)], int)

    def weights(self, effect: int, parents: Parents) -> Floats:
        """(period, feature)."""
        chosen, coefficients = self.columns(parents), np.zeros(len(self.gram))
        coefficients[chosen] = np.linalg.solve(self.gram[chosen[:, None], chosen], self.cross[chosen, effect])
        return self.basis @ coefficients.reshape(-1, self.basis.shape[1]).T

    def residuals(self, effect: int, parents: Parents, rivals: Sequence[Parents] = ()) -> Floats:
        """(period, 1 + rival, region): those with `parents`, then what each rival's add to them."""
        own = self.weights(effect, parents)
        weights = np.stack([-own, *(own - self.weights(effect, rival) for rival in rivals)], axis=1)
        weights[:, 0, effect * self.size // self.basis.shape[1]] += 1
        return self.data.intercepts.absorb(weights @ self.features)

    def squares(self, effect: int, parents: Parents, candidates: Mask) -> tuple[float, Floats]:
        """The residual sum of squares, and (candidate, terms - 1) that with each of the `candidates` causes added."""
        chosen, size, others = self.columns(parents), self.size, candidates.repeat(self.size)
        rows, cross = self.gram[chosen], self.cross[:, effect]
        sides = np.column_stack([rows.compress(others, axis=1), cross[chosen]])
        whitened = dtrsm(1.0, np.linalg.cholesky(rows.take(chosen, axis=1)).T, sides.T, side=1)
        count, known = np.count_nonzero(candidates), whitened[-1]
        overlap = whitened[:-1].reshape(count, size, len(chosen))

        # The last row of a bordered Cholesky factor holds what each further term takes off the sum of squares.
        bordered = np.empty((count, size + 1, size + 1))
        bordered[:, :size, :size] = self._blocks[candidates] - overlap @ overlap.mT
        bordered[:, size, :size] = cross[others].reshape(count, size) - overlap @ known
        bordered[:, size, size] = 1e100
        gains = (np.linalg.cholesky(bordered)[:, size, :size] ** 2).cumsum(axis=1)
        squares, least = float(self.totals[effect] - known @ known), 1e3 * JITTER * self.data.free_rows
        return max(squares, least), np.maximum(squares - gains, least)


def without(parents: Parents, cause: int) -> Parents:
    return tuple(parent for parent in parents if parent[0] != cause)
