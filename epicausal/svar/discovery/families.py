"""The best parents for one variable among given candidates, by stepwise selection on cross-products."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.svar.discovery.problem import Problem
from epicausal.svar.discovery.smoothing import JITTER, Smoother

# The price, in deviance, of each parameter that lets an edge move in time.
TERM_PRICE = 3.0

# Each parent's cause number and how many terms its weight has, in order of cause number.
Family = tuple[tuple[int, int], ...]
# Variables, causes first.
Order = tuple[int, ...]


@dataclass(frozen=True)
class Fit:
    """One family's fit, and the best way to add each other cause to it."""

    squares: float  # the residual sum, over all windows
    penalty: float
    cost: float
    additions: list[tuple[float, int, int]]  # cost, cause and terms of those that lower the cost, best first
    costs: Floats  # (cause, terms - 1): the cost with that cause added


class Families:
    """Cost is the deviance plus an extended BIC: a price for each edge that grows with the number of candidates."""

    def __init__(self, problem: Problem, smoother: Smoother, features: Floats | None = None) -> None:
        """`features` (region, period, cause * feature) stand in for the causes, each cause itself first."""
        self.problem, self.smoother = problem, smoother
        self.features = problem.causes if features is None else features
        variables, causes = problem.variables, problem.causes.shape[2]
        gram = smoother.gram(self.features)
        self.size = gram.shape[1] // causes  # the most terms that one edge can have
        self.gram = gram + smoother.ridge(gram.shape[1])
        responses = self.size * np.arange(variables)
        self._uncorrected = gram[..., responses], gram[:, responses, responses]
        self.edge_price = np.log(smoother.free_rows) + 2 * np.log(problem.allowed.size)
        blocks = np.einsum("wvkvl->wvkl", self.gram.reshape(len(gram), causes, self.size, causes, self.size))
        self._blocks = blocks + smoother.ridge(self.size)[:, None]
        self._allowed = problem.allowed.reshape(-1, variables)
        self._required = problem.required.reshape(-1, variables)
        self.correct(0.0, 0.0)

    def correct(self, cross: Floats | float, totals: Floats | float) -> None:
        """From now on, add these to the responses' cross-products with the causes, and to their sums of squares."""
        self.cross, self.totals = self._uncorrected[0] + cross, self._uncorrected[1] + totals
        self.fit, self.select = cache(self._fit), cache(self._select)

    def graph(self, order: Order) -> list[Family]:
        """Each variable's family."""
        return [self.select(effect, frozenset(order[: order.index(effect)])) for effect in range(len(order))]

    def _select(self, effect: int, earlier: frozenset[int]) -> Family:
        """Add, drop, swap and resize parents until the cost stops falling. Same-period ones are from `earlier`."""
        variables = self.problem.variables
        candidates = {c for c in np.flatnonzero(self._allowed[:, effect]).tolist() if c >= variables or c in earlier}
        required = np.flatnonzero(self._required[:, effect]).tolist()

        def grown(family: Family, among: set[int]) -> Family:
            best = next((added for added in self.fit(effect, family).additions if added[1] in among), None)
            return family if best is None else tuple(sorted([*family, best[1:]]))

        family: Family = tuple((cause, 1) for cause in required)
        while True:
            while (larger := grown(family, candidates)) != family:
                if self.fit(effect, larger).cost >= self.fit(effect, family).cost:
                    break
                family = larger
            options = [family]
            for cause, _ in family:
                rest = without(family, cause)
                resized = tuple(sorted([*rest, (cause, int(self.fit(effect, rest).costs[cause].argmin()) + 1)]))
                options.append(resized if cause in required else grown(rest, candidates))
            best = min(options, key=lambda option: self.fit(effect, option).cost)
            if best == family:
                return family
            family = best

    def trade(self, effect: int, family: Family, cause: int, most: int) -> tuple[Floats, Floats]:
        """The fall in deviance and the price of adding `cause` to `family`, with one term, two, and up to `most`."""
        fit = self.fit(effect, family)
        prices = self.price(len(family) + 1, len(self.columns(family)) + np.arange(1, most + 1)) - fit.penalty
        return fit.cost - fit.costs[cause, :most] + prices, prices

    def columns(self, family: Family) -> Ints:
        return np.array([cause * self.size + term for cause, terms in family for term in range(terms)], int)

    def fitted(self, effect: int, family: Family, features: Floats) -> Floats:
        """(region, period): the least-squares weights of `family` applied to `features`."""
        chosen = self.columns(family)
        coefficients = np.zeros(self.cross.shape[:2])
        gram = self.gram[:, chosen[:, None], chosen]
        coefficients[:, chosen] = np.linalg.solve(gram, self.cross[:, chosen, effect, None])[..., 0]
        by_term = coefficients.reshape(len(gram), -1, self.smoother.size).swapaxes(1, 2)
        return np.vecdot(features, self.smoother.path(by_term))

    def residuals(self, effect: int, family: Family) -> Floats:
        """(region, period), zero where the row is absent."""
        left = self.problem.causes[..., effect] - self.fitted(effect, family, self.features)
        return self.smoother.cleared(left[..., None])[..., 0]

    def price(self, edges: int, terms: Ints | int) -> Floats:
        """The penalty. It steepens as the rows run out, and is infinite once half of them are spent."""
        rows, spent = self.smoother.free_rows, np.asarray(terms) * self.smoother.freedom_per_term
        plain = edges * self.edge_price + TERM_PRICE * (spent - edges)
        return np.where(2 * spent <= rows, plain * rows / np.maximum(rows - spent, 1), np.inf)

    def _fit(self, effect: int, family: Family) -> Fit:
        chosen, size, windows = self.columns(family), self.size, len(self.gram)
        rows, cross = self.gram[:, chosen], self.cross[..., effect]
        whiten = np.linalg.inv(np.linalg.cholesky(rows[..., chosen]))
        explained, known = whiten @ rows, whiten @ cross[:, chosen, None]
        squares = float(self.totals[:, effect].sum() - (known**2).sum())
        overlap = explained.reshape(windows, len(chosen), len(self._allowed), size).transpose(0, 2, 1, 3)

        # The last row of a bordered Cholesky factor holds what each further term takes off the sum of squares.
        bordered = np.empty((windows, len(self._allowed), size + 1, size + 1))
        bordered[..., :size, :size] = self._blocks - overlap.swapaxes(2, 3) @ overlap
        bordered[..., size, :size] = (cross - (known.swapaxes(1, 2) @ explained)[:, 0]).reshape(windows, -1, size)
        bordered[..., size, size] = 1e100
        gains = (np.linalg.cholesky(bordered)[..., size, :size] ** 2).sum(axis=0).cumsum(axis=1)

        count, least = self.smoother.free_rows, 1e3 * JITTER * self.smoother.free_rows
        penalty = float(self.price(len(family), len(chosen)))
        cost = count * np.log(max(squares, least)) + penalty
        costs = count * np.log(np.maximum(squares - gains, least))
        costs += self.price(len(family) + 1, len(chosen) + np.arange(1, size + 1))
        lowest, terms = costs.min(axis=1), costs.argmin(axis=1) + 1
        lowest[[cause for cause, _ in family]] = np.inf
        better = np.flatnonzero(lowest < cost)
        additions = sorted(zip(lowest[better].tolist(), better.tolist(), terms[better].tolist(), strict=True))
        return Fit(max(squares, least), penalty, float(cost), additions, costs)


def without(family: Family, cause: int) -> Family:
    return tuple(parent for parent in family if parent[0] != cause)
