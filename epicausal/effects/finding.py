"""One treatment's effect in a fitted system, and cheap variants of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from epicausal.arrays import Floats, Mask
from epicausal.effects.response import Response, respond, step_pushes, step_response
from epicausal.effects.trend import POWER, thirds
from epicausal.effects.uncertain import Uncertain, through
from epicausal.errors import EpicausalError
from epicausal.fit.dynamic.assemble import Assembly
from epicausal.fit.dynamic.system import System
from epicausal.fit.equation.posterior import Priors
from epicausal.fit.equation.regression import Key
from epicausal.fit.graph import DynamicGraph
from epicausal.model.series.counts import incidence
from epicausal.model.study import Study
from epicausal.model.terms.delays import Growth
from epicausal.model.terms.parts import hats

# An effect has arrived once growth stays within this share of its lasting change.
ARRIVED = 0.05
# A shrunk curve shows a change about where a free line would at the 1% level.
SHOWN = 0.995


@dataclass(frozen=True)
class Finding:
    """The effect of `name`, which is the mean of the treatments that are `raised`, with any others held."""

    assembly: Assembly
    name: str
    raised: tuple[str, ...]
    horizon: int

    @property
    def system(self) -> System:
        return self.assembly.system

    @property
    def study(self) -> Study:
        return self.system.study

    @cached_property
    def treatment(self) -> Floats:
        return sum(self.study.columns[name] for name in self.raised) / np.array(len(self.raised))

    @cached_property
    def graph(self) -> DynamicGraph:
        return self.assembly.graph(self.name, self.raised)

    @cached_property
    def _supported(self) -> Mask:
        return self.system.design.supported(self.treatment, self.system.periods, self.system.present)

    @property
    def speaks(self) -> bool:
        """Whether the data support the effect in any period."""
        return bool(self._supported.any())

    @property
    def supported(self) -> Mask:
        system = self.system
        if not self.speaks:
            raise EpicausalError(
                f"'{self.name}' does not vary in the periods that have complete data, with {system.periods.start} "
                f"periods before them and {self.study.delay} after. Add periods, or use fewer mediators or covariates."
            )
        return self._supported

    @cached_property
    def response(self) -> Response:
        study, periods = self.study, self.system.periods
        gain = incidence(study.observed, study.capacity).mean(axis=0)[periods.start + study.delay :]
        return respond(self.graph, self.supported, gain, self.horizon - study.delay + 1)

    @cached_property
    def growth(self) -> Uncertain | None:
        """The change in weekly log growth once the effect has arrived, averaged as the response is."""
        study, fit, response = self.study, self.system.outcome, self.response
        if not isinstance(fit.equation.timing, Growth):
            return None
        rises = np.diff(fit.settled.responses[0], prepend=0) * study.stride
        arrived = int(np.flatnonzero(np.abs(rises - 1) > ARRIVED).max(initial=0)) + study.stride
        pushes = step_pushes(self.graph, max(arrived - study.delay, study.stride) + 1)

        def last_rise(weights: Floats) -> Floats:
            path = step_response(weights, response.incidence, pushes)[..., response.starts, :].mean(axis=-2)
            return (path[..., -1] - path[..., -1 - study.stride]) * 7 / (study.days * study.stride)

        return through(self.graph, last_rise, len(pushes))

    @property
    def detectable(self) -> float:
        """The smallest change from the first third to the last that the data would show four times in five.

        Curves shrink to a constant, and the error of their change with them. So this is for a free straight line.
        """
        fit, study, assembly = self.system.outcome, self.study, self.assembly
        terms = [fit.equation.term(name) for name in self.raised]
        lines = {term.name: np.vander(np.linspace(-1, 1, term.knots), 2) * term.prior for term in terms}
        free = fit.posterior.with_priors({name: (np.zeros(len(root)), root) for name, root in lines.items()})
        deviations = np.vstack([free.jackknife(), free.pull]) if assembly.jackknife else free.modelled()
        first, last = (third + self.system.periods.start for third in thirds(self.response.starts))
        curves = hats(len(study.times), terms[0].knots)
        change = (curves[last].mean(axis=0) - curves[first].mean(axis=0)) * self.reach
        error = np.linalg.norm(sum(deviations[:, free.slices[name]] @ change for name in lines))
        return float(stdtrit(assembly.freedom, (SHOWN, POWER)).sum() * error)

    @property
    def reach(self) -> float:
        """The response at the summary's horizon to one unit of a term in the outcome's equation."""
        return float(self.system.outcome.settled.responses[0, self.study.delay + self.response.step])

    def average_of(self, pushes: Floats) -> Uncertain:
        """The response to (step, 1 + driver) `pushes` at the last step, averaged as the treatment's is."""
        gain, starts = self.response.incidence, self.response.starts
        return through(
            self.graph, lambda each: step_response(each, gain, pushes)[..., starts, -1].mean(axis=-1), len(pushes)
        )

    def coefficients(self, key: Key, equation: str | None = None) -> Uncertain:
        """Some of an equation's coefficients, by default the outcome's."""
        name, assembly = equation or self.study.outcome, self.assembly
        posterior = self.system.fits[name].posterior
        every = Uncertain(posterior.mean, assembly.deviations[name], assembly.freedom, assembly.jackknife)
        return every[posterior.slices[key]]

    def with_priors(self, changed: Mapping[str, Priors]) -> Finding:
        """The same under other priors for some equations. It needs no pass over the data."""
        fits = {
            name: replace(fit, posterior=fit.posterior.with_priors(changed[name])) if name in changed else fit
            for name, fit in self.system.fits.items()
        }
        return replace(self, assembly=Assembly(replace(self.system, fits=fits)))
