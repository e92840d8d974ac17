"""Priors that shrink to nothing unless the data show more: an average over no change and changes of many shapes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import softmax

from epicausal.arrays import Floats

# A family of shapes: its prior chance, and the roots of its members' covariances as (member, coefficient, rank).
Family = tuple[float, Floats]

# The prior chances of a slow curve, a random walk and one step. The rest is the chance of no change.
SLOW, WALK, STEP = 0.2, 0.2, 0.1
# Past the usual size, a size's chance falls with its cube, so that the prior's variance stays near the usual one.
TAIL = 1.5
MOST_INFORMED = 0.95


def mixture_prior(
    information: Floats, score: Floats, families: Sequence[Family], sizes: Floats, usual: float, nothing: bool
) -> tuple[Floats, Floats]:
    """The mean and a root of the normal prior that gives the same posterior mean and covariance as the mixture.

    `information` and `score` are the likelihood's at zero, with all other coefficients integrated out.
    Of the possible `sizes`, those far past the `usual` one are ever less likely.
    Without `nothing`, the mixture leaves out the chance that the coefficients are zero.
    """
    chances = [(1 - sum(chance for chance, _ in families)) * nothing + 1e-300]
    likely = (1 + (sizes / usual) ** 2) ** -TAIL
    evidence, means, spreads = [np.zeros(1)], [np.zeros((1, len(score)))], []
    for chance, roots in families:
        informed, axes = np.linalg.eigh(roots.swapaxes(1, 2) @ information @ roots)
        roots = roots @ axes
        seen, prior = score @ roots, sizes[:, None, None] ** 2
        left = prior / (1 + prior * np.maximum(informed, 0))
        chances += list(np.repeat(chance * likely / likely.sum() / len(roots), len(roots)))
        evidence.append((left * seen**2 + np.log(left / prior)).sum(axis=-1).ravel() / 2)
        means.append(np.einsum("mjd,smd->smj", roots, left * seen).reshape(-1, len(score)))
        scaled = (roots * np.sqrt(left)[:, :, None]).reshape(-1, *roots.shape[1:])
        spreads.append(scaled @ scaled.swapaxes(1, 2))
    posterior, each = softmax(np.log(chances) + np.concatenate(evidence)), np.concatenate(means)
    mean = posterior @ each
    covariance = np.tensordot(posterior[1:], np.concatenate(spreads), 1) + (each - mean).T * posterior @ (each - mean)

    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(np.maximum(variances, 0))
    informed, axes = np.linalg.eigh(root.T @ information @ root)
    root = root @ axes / np.sqrt(1 - np.minimum(informed, MOST_INFORMED))
    return mean - root @ root.T @ (score - information @ mean), root


@lru_cache(maxsize=16)
def curve_families(knots: int, quick: bool) -> list[Family]:
    """Curves over evenly spaced knots, with mean zero and a variance of about one."""
    position = np.linspace(0, 1, knots)
    distance = np.abs(position - position[:, None])
    centring = np.eye(knots) - 1 / knots

    def root(covariance: Floats) -> Floats:
        variances, axes = np.linalg.eigh(centring @ covariance @ centring)
        return (axes * np.sqrt(np.maximum(variances, 0) * knots / variances.sum()))[None]

    steps = np.triu(np.ones((knots, knots)), 1)[:-1] @ centring
    smooth = np.concatenate([root(np.exp(-rate * distance**2)) for rate in (2, 8, 32)[: 3 if quick else 1]])
    return [(SLOW, smooth), (WALK, root(-distance)), (STEP, 2 * steps[:, :, None])]
