"""The normal posterior of a linearised equation, and its uncertainty when the errors' model is not trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from epicausal.arrays import Floats
from epicausal.fit.equation.regression import Key

# Each block of coefficients has a prior mean, and a root of its prior covariance.
Priors = Mapping[Key, tuple[Floats, Floats]]


@dataclass(frozen=True)
class Likelihood:
    grams: Floats  # (group, column + 1, column + 1) over the errors' variance, with the errors last
    at: Floats  # (coefficient,) where it is linearised; any further columns are the signals'

    @cached_property
    def gram(self) -> Floats:
        return self.grams.sum(axis=0)

    @property
    def information(self) -> Floats:
        return self.gram[: len(self.at), : len(self.at)]

    def score(self, coefficients: Floats) -> Floats:
        return self.gram[: len(self.at), -1] - self.information @ (coefficients - self.at)

    def scores(self, coefficients: Floats) -> Floats:
        """(group, coefficient), less their mean."""
        own = self.grams[:, : len(self.at)]
        scores = own[:, :, -1] - own[:, :, : len(self.at)] @ (coefficients - self.at)
        return scores - scores.mean(axis=0)


@dataclass(frozen=True)
class Posterior:
    likelihood: Likelihood
    priors: Priors

    @cached_property
    def slices(self) -> dict[Key, slice]:
        ends = np.cumsum([0, *(len(mean) for mean, _ in self.priors.values())]).tolist()
        return {key: slice(*pair) for key, pair in zip(self.priors, pairwise(ends), strict=True)}

    @cached_property
    def root(self) -> Floats:
        """(coefficient, direction) of the prior covariance."""
        found, start = np.zeros((len(self.likelihood.at), sum(root.shape[1] for _, root in self.priors.values()))), 0
        for key, (_, root) in self.priors.items():
            found[self.slices[key], start : start + root.shape[1]] = root
            start += root.shape[1]
        return found[:, found.any(axis=0)]

    @cached_property
    def pull(self) -> Floats:
        """(direction, coefficient): how the mean moves with one standard deviation of the prior's."""
        return np.linalg.solve(self._curvature, self.root.T).astype(float, copy=False)

    @cached_property
    def covariance(self) -> Floats:
        return self.root @ self.pull

    @cached_property
    def mean(self) -> Floats:
        prior = np.concatenate([mean for mean, _ in self.priors.values()])
        return prior + self.covariance @ self.likelihood.score(prior)

    def with_priors(self, changed: Priors) -> Posterior:
        return Posterior(self.likelihood, {**self.priors, **changed})

    def jackknife(self) -> Floats:
        """(group, coefficient): how the mean moves without each group."""
        size, scores = len(self.mean), self.likelihood.scores(self.mean)
        # The root is mostly zeros, and there is a product with it for every group.
        root, groups = csr_array(self.root.T), len(scores)
        halves = root @ self.likelihood.grams[:, :size, :size].reshape(-1, size).T
        own = (root @ halves.reshape(-1, size).T).reshape(root.shape[0], -1, groups)
        curvatures = self._curvature - np.moveaxis(own, -1, 0)
        moves = np.linalg.solve(curvatures, (scores @ self.root)[:, :, None])[:, :, 0] @ self.root.T
        return -moves

    def modelled(self) -> Floats:
        """(direction, coefficient): a root of the covariance, which holds if the errors' model does."""
        return np.linalg.solve(np.linalg.cholesky(self._curvature), self.root.T)

    @cached_property
    def _curvature(self) -> Floats:
        """(direction, direction): the posterior's precision along the prior's root."""
        found = self.root.T @ self.likelihood.information @ self.root
        diagonal = np.einsum("ii->i", found)
        diagonal += 1 + 1e-12 * diagonal
        return found
