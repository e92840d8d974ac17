"""From a system's coefficients to a `DynamicGraph`, with the directions in which they are uncertain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats, Ints
from epicausal.fit.dynamic.system import System
from epicausal.fit.equation.grams import SHORTEST_BLOCK
from epicausal.fit.equation.regression import Key, Part
from epicausal.fit.equation.solve import Fit
from epicausal.fit.graph import DynamicGraph
from epicausal.model.terms.delays import Growth
from epicausal.model.terms.drivers import BURDEN, Driver
from epicausal.model.terms.other import noise_name
from epicausal.model.terms.parts import hats

# A direction that adds less than this share to the variance of every figure is dropped.
NEGLIGIBLE = 0.02
STEP = 1e-5


@dataclass(frozen=True)
class Assembly:
    """A system's uncertainty, along directions that all its equations and graphs share."""

    system: System

    @property
    def jackknife(self) -> int:
        clustered = self.system.design.uncertainty_from == "clusters"
        return len(self.system.outcome.posterior.likelihood.grams) * clustered

    @property
    def freedom(self) -> float:
        """Blocks of one cluster share its slow shocks and its level of noise, so they add no degrees of freedom.

        Without clusters, an effect's error rests on the slow swings of the noise, of which a series shows few.
        """
        if self.jackknife:
            return min(self.jackknife, int(self.system.design.clusters.max()) + 1) - 1
        return max(self.system.outcome.freedom / SHORTEST_BLOCK, 2.0)

    def centre(self, name: str) -> Floats:
        """The coefficients of the equation of `name`."""
        return self.system.fits[name].posterior.mean

    @property
    def deviations(self) -> dict[str, Floats]:
        """(direction, coefficient) for each equation."""
        return self._sampled

    @cached_property
    def _sampled(self) -> dict[str, Floats]:
        """A group leaves all at once; the other directions are one's own."""
        study = self.system.study
        shared: dict[str, Floats] = {}
        own: dict[str, Floats] = {}
        for name, fit in self.system.fits.items():
            posterior = fit.posterior
            moves = posterior.jackknife() if self.jackknife else np.zeros((0, len(posterior.mean)))
            rest, column = [posterior.pull if self.jackknife else posterior.modelled()], len(posterior.mean)
            rest.append(_model_error(fit))
            for signal in study.signals if name == study.outcome else ():
                # What is uncertain of the policy's effect on a signal carries over to the outcome.
                size = self.system.fits[signal].posterior.slices[Part.SHARES].stop
                carry = -posterior.likelihood.gram[column : column + size, : len(posterior.mean)] @ posterior.covariance
                moves, column = moves + shared[signal][:, :size] @ carry, column + size
                rest.append(own[signal][:, :size] @ carry)
            for mediator in (each for each in study.mediators if noise_name(each) in posterior.slices):
                # So does what is uncertain of a mediator's noise.
                links = posterior.likelihood.information[posterior.slices[noise_name(mediator)]] @ posterior.covariance
                rest.append(links * fit.coefficients[mediator].mean())
            shared[name], own[name] = moves, np.vstack(rest)
        kept = {
            name: _fewer(own[name], shared[name], self.system.fits[name]) for name in own if name not in study.signals
        }
        return {
            name: np.vstack(
                [
                    shared[name],
                    *(rest if k == name else np.zeros((len(rest), kept[name].shape[1])) for k, rest in kept.items()),
                ]
            )
            for name in kept
        }

    def graph(self, name: str, raised: Sequence[str]) -> DynamicGraph:
        """The graph of the treatment `name`, which is the mean of those that are `raised` together."""
        system, study = self.system, self.system.study
        names = (name, *study.mediators, study.outcome)
        drivers = [Driver("departure", each, own=0.0) for each in raised if len(raised) > 1]
        for term in system.outcome.equation.terms:
            fitted = system.outcome.posterior.priors[term.name][1].any()
            sources = [*term.drivers, *[term.cause] * bool(fitted)]
            drivers += [each for each in sources if isinstance(each, Driver) and each.treatment in raised]
        drivers = list(dict.fromkeys(drivers))
        ordered: list[str | Driver] = [*names, *drivers]
        places = {cause: [k] for k, cause in enumerate(ordered) if k}
        places[BURDEN] = [len(names) + len(drivers)]
        places |= {each: [0, *places.get(Driver("departure", each, own=0.0), [])] for each in raised}

        depth = max(_depth(system.fits[each], study.delay * (each == study.outcome)) for each in names[1:])
        periods = np.arange(len(study.times))[system.periods]
        directions = len(self.deviations[study.outcome])
        causes = len(names) + len(drivers) + 1
        found = np.zeros((1 + directions, len(periods), depth, causes, len(names)))
        for effect, each in enumerate(names[1:], start=1):
            fit, delay = system.fits[each], study.delay * (each == study.outcome)
            moving = np.flatnonzero(self.deviations[each].any(axis=1))
            moved = self.centre(each) + STEP * np.vstack([0 * fit.posterior.mean, self.deviations[each][moving]])
            edges = np.zeros((causes, len(moved), len(periods), depth))
            for place, weights in _weights(fit, moved, places, periods, delay, depth):
                edges[place] += weights
            edges[:, 1:] = (edges[:, 1:] - edges[:, :1]) / STEP
            found[np.append(0, 1 + moving), ..., effect] = np.moveaxis(edges, 0, -1)
            if isinstance(fit.equation.timing, Growth):
                found[0, :, 1, effect, effect] += 1
        return DynamicGraph(
            names, study.times[periods], found[0], found[1:], self.freedom, self.jackknife, tuple(drivers)
        )


def _model_error(fit: Fit) -> Floats:
    """(3, coefficient): the shift that the expected policy made, the error of a straight line, and the last step.

    Were the history's model right, that shift would be chance alone. What it leaves is taken to be as large again.
    """
    posterior, terms = fit.posterior, fit.equation.terms
    unadjusted = posterior.with_priors({term.name: (np.zeros(1), np.zeros((1, 0))) for term in terms if term.expected})
    causal = np.zeros_like(posterior.mean)
    for where in (posterior.slices[term.name] for term in terms if term.cause):
        causal[where] = posterior.mean[where]
    return np.array([unadjusted.mean - posterior.mean, _curvature(fit) * causal, fit.numerical_error])


def _curvature(fit: Fit) -> float:
    """The share by which an effect on growth differs across the growth rates that the terms bring about.

    A gamma generation time of mean g and deviation s gives R = (1 + r s²/g)^(g²/s²). So the slope of the daily
    growth r in log R is (1 + r s²/g) / g.
    """
    if not isinstance(timing := fit.equation.timing, Growth):
        return 0.0
    mean, deviation = timing.generation
    return float(fit.regression.pushes["delayed"].std()) / (timing.days * timing.stride) * deviation**2 / mean


def _depth(fit: Fit, delay: int) -> int:
    taps = max(len(term.taps) for term in fit.equation.terms)
    growth = isinstance(fit.equation.timing, Growth)
    return max(fit.equation.timing.reach - delay + growth, taps, 1 + 2 * growth)


def _weights(
    fit: Fit, coefficients: Floats, places: Mapping[str | Driver, list[int]], periods: Ints, delay: int, depth: int
) -> list[tuple[int, Floats]]:
    """Each cause's place and its (draw, period, lag) weights, for (draw, coefficient) `coefficients`.

    What arrives before the first horizon counts as arriving at it.
    """
    equation, slices = fit.equation, fit.posterior.slices
    timing = coefficients[:, slices[Part.TIMING]] - fit.coefficients[Part.TIMING]
    response = (fit.settled.responses[0] + timing @ fit.settled.responses[1:])[:, delay : delay + depth]
    order = 1 + isinstance(equation.timing, Growth)
    pulses = np.diff(response, order, prepend=np.zeros((len(response), order)))[:, None]
    earlier, found = np.maximum(periods[:, None] - np.arange(depth), 0), []
    for term in equation.terms:
        if term.cause is None or term.cause not in places:
            continue
        curve = coefficients[:, slices[term.name]] @ hats(equation.rows.periods, term.knots).T
        weights = curve[:, earlier] * pulses
        if term.taps:
            weights = curve[:, periods + delay, None] * np.pad(term.taps, (0, depth - len(term.taps)))
        found += [(place, weights) for place in places[term.cause]]
        for share, driver in zip(coefficients[:, slices[Part.SHARES]].T, term.drivers, strict=False):
            found.append((places[driver][0], share[:, None, None] * weights))
    return found


def _fewer(own: Floats, shared: Floats, fit: Fit) -> Floats:
    """As few directions as give the same covariance for the coefficients that reach the graph."""
    slices = fit.posterior.slices
    keys: list[Key] = [*(term.name for term in fit.equation.terms if term.cause), Part.TIMING, Part.SHARES]
    reaching = np.vstack([own, shared])[:, np.concatenate([np.r_[slices[key]] for key in keys])]
    axes, sizes, _ = np.linalg.svd(reaching / (np.linalg.norm(reaching, axis=0) + 1e-300), full_matrices=False)
    axes, sizes, _ = np.linalg.svd(axes[: len(own), sizes > 1e-7], full_matrices=False)
    return axes[:, sizes**2 > NEGLIGIBLE].T @ own
