"""The search for a causal order, and the order of a few variables from how far their noise is from Gaussian.

The right direction of a linear link leaves the less Gaussian pair of sources (Hyvärinen and Smith 2013).
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from epicausal.arrays import Floats, Mask

# Variables, causes first.
Order = tuple[int, ...]
# What one variable costs, as a deviance, when it may depend on a set of earlier ones.
Cost = Callable[[int, frozenset[int]], float]

# Costs closer than this are tied.
TOLERANCE = 1e-3
# Standard errors by which one direction must lead. It is high because rows of a panel are not independent.
SETTLED = 3.5
FEWEST_ROWS = 10
MOST_ROWS = 100_000


def improved_order(order: Order, cost: Cost, stop: Callable[[], bool] = lambda: False) -> Order:
    """Move each variable to its best place (Andrews et al. 2023), until no move lowers the summed `cost`, or `stop`."""
    before = None
    while order != before:
        before = order
        for variable in before:
            if stop():
                return order
            order = _best_place(order, variable, cost)
    return order


def order_by_noise(columns: Floats, deviance: Callable[[Floats], float]) -> Order:
    """The order of standardised `columns` (variable, row) whose residuals have the least summed `deviance`."""
    gram = columns @ columns.T

    @cache
    def cost(effect: int, earlier: frozenset[int]) -> float:
        return deviance(_residuals(columns, gram, effect, earlier))

    inflation = variance_inflation(gram)
    start = sorted(range(len(gram)), key=lambda variable: (inflation[variable], cost(variable, frozenset())))
    return improved_order(tuple(start), cost)


def variance_inflation(gram: Floats) -> Floats:
    """-log(1 - R²) of each column on the others, rounded so that ties are exact. A search starts with the lowest."""
    return np.round(np.log(np.maximum(np.diag(np.linalg.pinv(gram, hermitian=True)) * np.diag(gram), 1.0)), 5)


def laplace_deviance(residuals: Floats) -> float:
    """Minus twice the log likelihood of Laplace noise, up to a constant."""
    return float(2 * len(residuals) * np.log(np.abs(residuals).mean()))


def causal_order(residuals: Floats) -> tuple[list[int], Mask]:
    """Order the columns of `residuals` (rows, variables), causes first. Rows that hold a NaN are left out.

    Also returns the symmetric `settled` (variables, variables). It is False where the data do not settle which of
    two variables comes first, as with Gaussian noise or no link, and True on the diagonal.
    """
    columns = residuals[np.isfinite(residuals).all(axis=1)].T
    settled = np.eye(len(columns), dtype=bool)
    if columns.shape[1] < FEWEST_ROWS:
        return list(range(len(columns))), settled
    columns = standardised(_thinned(standardised(columns)))
    order = order_by_noise(columns, _negentropy_deviance)
    gram = columns @ columns.T

    def source(effect: int, earlier: frozenset[int]) -> Floats:
        return standardised(_residuals(columns, gram, effect, earlier))

    for place, cause in enumerate(order[:-1]):
        earlier = frozenset(order[:place])
        first = source(cause, earlier)
        for effect in order[place + 1 :]:
            settled[cause, effect] = settled[effect, cause] = _lead(first, source(effect, earlier)) > SETTLED
    return list(order), settled


def standardised(values: Floats) -> Floats:
    """Mean zero and variance one along the last axis. A constant becomes zero."""
    centred = values - values.mean(axis=-1, keepdims=True)
    spread = centred.std(axis=-1, keepdims=True)
    return centred / np.where(spread > 0, spread, 1.0)


def departures(standard: Floats) -> Floats:
    """Each value's contribution to tail weight and to skew, as (2, *standard.shape).

    Under a Gaussian both have mean zero and variance one, and estimating the mean and variance does not move them.
    Half the sum of their squared means approximates the negentropy (Hyvärinen 1998).
    """
    square = standard**2
    bell = np.exp(-square / 2)
    tails = (bell - 2**-0.5 + (square - 1) * 2**-2.5) / (3**-0.5 - 9 / 16) ** 0.5
    skew = standard * (bell - 2**-1.5) / (3**-1.5 - 1 / 8) ** 0.5
    return np.stack([tails, skew])


def _negentropy_deviance(residuals: Floats) -> float:
    """The deviance less its Gaussian part, whose sum is the same in every order."""
    return -len(residuals) * float(np.sum(departures(standardised(residuals)).mean(axis=1) ** 2))


def _residuals(columns: Floats, gram: Floats, effect: int, earlier: frozenset[int]) -> Floats:
    causes, weights = sorted(earlier), np.eye(len(gram))[effect]
    weights[causes] = -np.linalg.lstsq(gram[causes][:, causes], gram[causes, effect])[0]
    return weights @ columns


def _best_place(order: Order, variable: int, cost: Cost) -> Order:
    others = [other for other in order if other != variable]
    totals, passed = [], 0.0
    for place in range(len(order)):
        earlier = frozenset(others[:place])
        totals.append(passed + cost(variable, earlier))
        if place < len(others):
            passed += cost(others[place], earlier) - cost(others[place], earlier | {variable})
    best = int(np.argmax(np.array(totals) < min(totals) + TOLERANCE))
    if totals[best] > totals[order.index(variable)] - TOLERANCE:
        return order
    return (*others[:best], variable, *others[best:])


def _thinned(columns: Floats) -> Floats:
    """At most `MOST_ROWS` rows of `columns` (variable, row), evenly spaced by size, whatever their order."""
    step = -(-columns.shape[1] // MOST_ROWS)
    return columns.take(np.argsort((columns**2).sum(axis=0))[step // 2 :: step], axis=1)


def _lead(cause: Floats, effect: Floats) -> float:
    """The z score of `cause` -> `effect` against the reverse. Both are standardised rows."""
    rows = len(cause)
    slope, lead, influence = cause @ effect / rows, 0.0, np.zeros(rows)
    for sign, first, second in ((1, cause, effect), (-1, effect, cause)):
        for source in (first, standardised(second - slope * first)):
            terms = departures(source)
            means = terms.mean(axis=1)
            lead += sign * (means @ means) / 2
            influence += sign * means @ terms
    return float(lead / np.sqrt(influence.var() / rows + 1 / rows**2))
