"""Fitting one equation by Gauss-Newton steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.equation.grams import Groups, group_grams
from epicausal.fit.equation.history import CHANGING, SWINGS, history
from epicausal.fit.equation.measurement import measure
from epicausal.fit.equation.posterior import Likelihood, Posterior, Priors
from epicausal.fit.equation.regression import Key, Part, Regression
from epicausal.fit.equation.shrinkage import Shrinkage
from epicausal.fit.equation.stationary import stationary_whitening
from epicausal.fit.equation.weights import Noise, fit_noise, working_errors
from epicausal.model.design import Design
from epicausal.model.settings import Settings
from epicausal.model.terms.delays import Growth
from epicausal.model.terms.other import Measurement
from epicausal.model.terms.parts import Equation

# Up to so many series choose a stationary model. They are at most this many times as noisy as the second quietest.
NOISE_SERIES, LIKE_NOISE = 30, 3.0
# The largest move in a share that one linearised step can stand for.
LONGEST_STEP = 0.3
# A fit has converged once a step moves no effect by more than this many standard errors. It gets so many more to try.
TOLERANCE, MORE_STEPS = 0.5, 8


@dataclass(frozen=True)
class Fit:
    """One equation's coefficients. `regression` is where the last step began."""

    regression: Regression
    noise: Noise
    errors: Floats  # (series, row) at `regression`, held back and less the week effects
    posterior: Posterior
    freedom: float  # rows, less the coefficients that they pay for
    numerical_error: Floats  # (coefficient,) the last step, or zero if it was the first on these terms and series

    @property
    def equation(self) -> Equation:
        return self.regression.equation

    @cached_property
    def coefficients(self) -> dict[Key, Floats]:
        return {key: self.posterior.mean[where] for key, where in self.posterior.slices.items()}

    @cached_property
    def move(self) -> Floats:
        """(coefficient,): the last step, in full."""
        return self.posterior.mean - self.posterior.likelihood.at

    @property
    def share_move(self) -> float:
        """The last step's largest move in a share."""
        return float(np.abs(self.move[self.posterior.slices[Part.SHARES]]).max(initial=0))

    @property
    def converged(self) -> bool:
        covariance, slices = self.posterior.covariance, self.posterior.slices
        effects = [slices[term.name] for term in self.equation.terms if term.name == term.cause and term.active]
        return self.share_move <= LONGEST_STEP and all(
            self.numerical_error[at].mean() ** 2 <= TOLERANCE**2 * covariance[at, at].mean() for at in effects
        )

    @property
    def next_start(self) -> dict[Key, Floats]:
        """Shares multiply the effects, so a long step overshoots, and is cut."""
        taken = 1.0 if self.share_move <= LONGEST_STEP else min(0.5, LONGEST_STEP / self.share_move)
        reached = self.posterior.likelihood.at + taken * self.move
        return {key: reached[where] for key, where in self.posterior.slices.items()}

    @cached_property
    def settled(self) -> Regression:
        """The regression at the fitted coefficients."""
        return replace(self.regression, coefficients=self.coefficients)

    @cached_property
    def measurement(self) -> Measurement:
        """What of the variable is taken for noise in measuring it."""
        return measure(self.regression.free_change)

    @property
    def residuals(self) -> Floats:
        """(series, row) in their own standard deviations, and zero where a row is not fitted."""
        return self.errors * np.sqrt(self.noise.weights)


@dataclass(frozen=True)
class Solver:
    design: Design
    settings: Settings
    groups: Groups
    even: bool  # whether all rows weigh alike, as they must if an effect in the outcome's own unit is to be a mean

    @property
    def _shrinkage(self) -> Shrinkage:
        return Shrinkage(
            self.design.uncertainty_from == "clusters", self.settings.course == "varying", not self.settings.growth
        )

    def fit(
        self, equation: Equation, start: Fit | None, steps: int, signals: Sequence[Fit] = (), converge: bool = False
    ) -> Fit:
        """Take `steps` from `start`, which may be of fewer terms or other series.

        Take more while they are long, and to `converge`.
        """
        fit = self._step(equation, start, signals)
        for step in range(1, steps + MORE_STEPS):
            if step >= steps and (fit.converged if converge else fit.share_move <= LONGEST_STEP):
                break
            fit = self._step(equation, fit, signals)
        return fit

    def regression(self, equation: Equation, start: Fit | None, signals: Sequence[Fit] = ()) -> Regression:
        """The equation where a step from `start` begins."""
        rows, lags, swings = len(equation.rows), self.settings.lags, SWINGS * isinstance(equation.timing, Growth)
        histories, settled = (history(rows, lags, swings), history(rows, lags, 0)), [each.settled for each in signals]
        blank = Regression(equation, {}, self.design.week_effects, *histories, signals=tuple(settled))
        known = {} if start is None else start.next_start
        at = {key: _resized(known.get(key, mean), len(mean)) for key, (mean, _) in self._priors(blank).items()}
        return replace(blank, coefficients=at)

    def _step(self, equation: Equation, start: Fit | None, signals: Sequence[Fit]) -> Fit:
        regression, week = self.regression(equation, start, signals), self.design.week_effects
        if not self.design.learned:
            regression = replace(regression, given=self._stationary(regression))

        noise = Noise(equation.usable.astype(equation.change.dtype), None)
        if not self.even:
            noise = fit_noise(
                regression.errors, equation.usable, equation.sampling, week, start.noise if start else None
            )
        noisiness = noise.noisiness if self.design.learned else None
        left = regression.errors if noisiness is None else regression.errors - noisiness * regression.noisy_prediction
        # The first step is least squares, or the effect itself could pass for an outlier.
        errors = working_errors(left, noise.weights, week, robust=start is not None and not self.even)
        grams = group_grams(regression.columns(noisiness), errors, noise.weights, self.groups, week)

        spent = 0.0 if start is None else np.vdot(start.posterior.covariance, start.posterior.likelihood.information)
        freedom = max(float(equation.usable.sum() - week * equation.usable.any(axis=0).sum() - spent), 2.0)
        grams /= max(
            grams[:, -1, -1].sum() / freedom,
            1e-12 * float(np.vdot(regression.free_change**2, noise.weights)) / freedom,
            1e-200,
        )
        likelihood = Likelihood(grams, np.concatenate([*regression.coefficients.values()]))
        posterior = Posterior(likelihood, self._priors(regression))
        posterior = self._shrinkage.applied(posterior, equation, start.posterior if start else None)
        repeated = start is not None and start.equation is equation
        return Fit(regression, noise, errors, posterior, freedom, (posterior.mean - likelihood.at) * repeated)

    def _priors(self, regression: Regression) -> Priors:
        """A curve starts as a constant, and the shares and optional terms at zero."""
        equation, learned = regression.equation, self.design.learned
        roots: dict[Key, Floats] = {
            term.name: term.prior
            * (term.active and not term.optional)
            * (np.ones((term.knots, 1)) if term.cause else np.eye(term.knots))
            for term in equation.terms
        }
        roots[Part.TIMING] = np.eye(equation.timing.size)
        roots[Part.SHARES] = np.zeros((equation.shares, 0))
        roots[Part.HISTORY] = np.diag(regression.history.priors[: None if learned else 0])
        roots[Part.NOISY] = CHANGING * np.eye(len(regression.history.noisy) * learned)
        roots[Part.PEERS] = CHANGING * np.eye(len(regression.signal_history.priors) * (equation.peers is not None))
        roots[Part.SIGNALS] = np.diag(np.tile(regression.signal_history.priors, len(regression.signals)))
        return {key: (np.zeros(len(root)), root) for key, root in roots.items()}

    def _stationary(self, regression: Regression) -> Floats:
        """In a small series, passing noise hides the lasting kind. So only the quieter ones choose the model."""
        equation = regression.equation
        roughness = np.sum(np.diff(regression.free_change) ** 2, axis=1, where=equation.usable[:, 1:])
        roughness = np.where(
            equation.usable.any(axis=1), roughness / np.maximum(equation.usable.sum(axis=1), 1), np.inf
        )
        some = np.flatnonzero(roughness <= LIKE_NOISE * np.sort(roughness)[:2][-1])
        some = some[:: len(some) // NOISE_SERIES + 1]
        main = [term for term in equation.terms if term.shape in regression.shapes and term.active]
        columns = [term.series[some] @ regression.shapes[term.shape].T for term in main]
        stacked = np.array([*(each for each in columns if each.any()), regression.free_change[some]])
        growth = isinstance(equation.timing, Growth)
        pulses = equation.rows.mean(regression.shapes["delayed"][-1]) * equation.rows.stride if growth else None
        return stationary_whitening(stacked, equation.usable[some], pulses, regression.week_effects)


def _resized(values: Floats, size: int) -> Floats:
    """A constant becomes a curve, and a curve its mean."""
    return values if len(values) == size else np.full(size, values.mean() if len(values) else 0.0)
