"""Each error's weight. It comes from what was known before the error, so it cannot bias the fit."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from epicausal.arrays import TINY, Floats, Mask
from epicausal.model.series.counts import rough_weights
from epicausal.model.series.steps import rate_of, trailing_mean

# Errors are taken as Student's t with these degrees of freedom, which keeps 98% of a normal fit's efficiency.
TAILS = 8.0
# Half-lives, in rows, of the means of a series' earlier squared errors.
MEMORIES = (2.0, 10.0)
# A week's own variance is shrunk toward the usual one, as if this many more series had shown that.
USUAL_SERIES = 10.0
ROUNDS = 4
MOST_FITTED = 20_000  # errors that choose the shares


@dataclass(frozen=True)
class Noise:
    weights: Floats  # (series, row), zero where a row is not usable
    shares: tuple[Floats, Floats] | None  # of each source of variance, for the next round to start from

    @property
    def noisiness(self) -> Floats:
        """How much noisier each error is than the others of its week, within about one either way."""
        logs = -np.log(self.weights + (self.weights == 0))
        logs -= week_means(logs, self.weights)
        spread = np.sqrt(np.vdot(logs * logs, self.weights) / self.weights.sum())
        return np.clip(logs / (2 * spread + 0.1), -1.5, 1.5)


def fit_noise(errors: Floats, usable: Mask, sampling: Floats, week_effects: bool, last: Noise | None) -> Noise:
    """variance = (a + b Poisson variance) x the week's x (c + d recent squared errors + e older ones)."""
    weights = last.weights if last and last.weights.shape == usable.shape else usable * rough_weights(sampling)
    squares = _squares(_centred(errors, weights, week_effects), weights, week_effects)
    usual = _mean(squares, usable) + TINY
    first, second = (
        last.shares if last and last.shares else (np.array([0.3 * usual, min(usual, 1.0)]), np.array([0.4, 0.3, 0.3]))
    )
    base, first = _variance([np.ones_like(sampling), sampling], first, squares, usable)
    if week_effects:
        base *= (USUAL_SERIES + (_held(squares / base) * usable).sum(axis=0)) / (USUAL_SERIES + usable.sum(axis=0))
    ratios = np.where(usable, np.minimum(squares / base, 3 * TAILS), 1.0)
    past = [base * trailing_mean(ratios, rate_of(half_life), 1.0) for half_life in MEMORIES]
    variance, second = _variance([base, *past], second, squares, usable)
    return Noise(usable / variance, (first, second))


def working_errors(errors: Floats, weights: Floats, week_effects: bool, robust: bool) -> Floats:
    """The errors of Fisher scoring under the t distribution, in which outliers are held back."""
    errors = _centred(errors, weights, week_effects)
    if not robust:
        return errors * (weights > 0)
    ratios, usable = _squares(errors, weights, week_effects) * weights, weights > 0
    pull = (TAILS + 1) / (TAILS + ratios)
    slope = max(_mean(pull * (TAILS - ratios) / (TAILS + ratios), usable), 0.3)
    return usable * errors * pull / slope


def week_means(values: Floats, weights: Floats) -> Floats:
    return np.einsum("rt,rt->t", values, weights) / np.maximum(weights.sum(axis=0), TINY)


def _centred(errors: Floats, weights: Floats, week_effects: bool) -> Floats:
    if not week_effects:
        return errors
    errors = errors - week_means(errors, weights)
    scaled = errors**2 * weights
    return errors - week_means(errors, weights / (TAILS * (_mean(scaled, weights > 0) + TINY) + scaled))


def _squares(errors: Floats, weights: Floats, week_effects: bool) -> Floats:
    """With what each error's own part in its week's mean took from it."""
    if not week_effects:
        return errors**2
    return errors**2 / np.maximum(1 - weights / np.maximum(weights.sum(axis=0), TINY), 0.1)


def _mean(values: Floats, usable: Mask) -> float:
    return float((values * usable).sum()) / np.count_nonzero(usable).item()


def _held(ratios: Floats) -> Floats:
    return (TAILS + 1) * ratios / (TAILS + ratios)


def _variance(sources: list[Floats], shares: Floats, squares: Floats, usable: Mask) -> tuple[Floats, Floats]:
    """The most likely sum of `sources`, by multiplicative updates of their `shares`, which so stay positive."""
    some = slice(None, None, usable.size // MOST_FITTED + 1)
    some = some if usable[some].any() else slice(None)
    parts, seen = np.array([source[some][usable[some]] for source in sources], float), squares[some][usable[some]]
    for _ in range(ROUNDS):
        precision = 1 / (shares @ parts + TINY)
        shares = (
            shares * ((parts @ (precision * _held(seen * precision))) / (parts @ precision + TINY)).clip(0.1) ** 1.5
        )
    return reduce(np.add, map(np.multiply, shares.tolist(), sources, strict=True)) + TINY, shares
