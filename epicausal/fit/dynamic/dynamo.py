"""The `dynamo` method for a study: kernel-weighted local-linear fits in place of the curves' priors.

The history, the delay and the noise span all periods, so they come from the `basis` fit. The intervals are that fit's,
widened by the distance between the two curves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.dynamic.assemble import Assembly
from epicausal.fit.equation.solve import Fit
from epicausal.fit.equation.weights import week_means
from epicausal.fit.kernel import local_departure
from epicausal.model.terms.parts import hats


@dataclass(frozen=True)
class LocalAssembly(Assembly):
    @cached_property
    def _departures(self) -> dict[str, Floats]:
        return {name: _departure(self.system.fits[name]) for name in self._sampled}

    def centre(self, name: str) -> Floats:
        return super().centre(name) + self._departures[name]

    @cached_property
    def deviations(self) -> dict[str, Floats]:
        own = np.eye(len(self._sampled))[:, :, None]
        return {
            name: np.vstack([deviations, own[k] * self._departures[name]])
            for k, (name, deviations) in enumerate(self._sampled.items())
        }


def _departure(fit: Fit) -> Floats:
    """(coefficient,): the local fits' values at the curves' knots, less the basis fit's."""
    equation, regression, weights = fit.equation, fit.settled, fit.noise.weights
    curved = [term for term in equation.terms if term.cause and term.knots > 1 and term.active and not term.taps]
    departure = np.zeros_like(fit.posterior.mean)
    if not curved:
        return departure
    through = regression.delayed_filter
    series = np.array([regression.exposures[term.name] @ through for term in curved])
    if regression.week_effects:
        series -= np.array([week_means(each, weights) for each in series])[:, None]
    grams, scores = (
        np.einsum("jrt,krt->tjk", series * weights, series),
        np.einsum("jrt,rt->tj", series, fit.errors * weights),
    )
    # A row speaks of the period whose change has, on average, just arrived.
    rises = np.diff(regression.responses[0], prepend=0)
    late = (1 - rises / rises[-1]).sum() if rises[-1] else 0.0
    dated, periods = equation.rows.starts + (equation.rows.stride - 1) / 2 - late, np.arange(equation.rows.periods)
    paths = np.column_stack([np.interp(dated, periods, regression.curve(term)) for term in curved])
    gaps = local_departure(grams, scores - scores.mean(axis=0), paths)
    for term, gap in zip(curved, gaps.T, strict=True):
        by_period = np.interp(periods, dated, gap)
        departure[fit.posterior.slices[term.name]] = np.linalg.lstsq(hats(len(periods), term.knots), by_period)[0]
    return departure
