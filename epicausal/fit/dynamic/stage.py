"""Fitting a study's equations in turn, on all of its series or on a sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np

from epicausal.arrays import Ints
from epicausal.fit.dynamic.expected import expected_paths
from epicausal.fit.equation.grams import Groups
from epicausal.fit.equation.measurement import measure
from epicausal.fit.equation.solve import Fit, Solver
from epicausal.model.equations import Equations
from epicausal.model.series.steps import like
from epicausal.model.study import Study
from epicausal.model.terms.other import Measurement
from epicausal.model.terms.parts import Equation, Term
from epicausal.model.terms.policy import expected_terms
from epicausal.numerics.order import causal_order
from epicausal.parallel import in_background

# The steps are taken on a sample of about this many rows, and only the last on all of them.
SAMPLE_ROWS = 12_000
FEWEST_MOVING = 48  # series in a sample whose treatment changes
FIRST_STEPS = 3


@dataclass(frozen=True)
class Stage:
    """Some series, in the order of their `labels`."""

    equations: Equations
    labels: Ints

    @cached_property
    def solver(self) -> Solver:
        equations = self.equations
        groups = Groups.of(self.labels, equations.first_row, len(equations.rows))
        return Solver(equations.design, equations.settings, groups, equations.study.scale == "linear")

    def sample(self) -> Stage:
        """Every so many series, and more of them where few hold a treatment's variation."""
        study = self.equations.study
        step = len(self.labels) * len(self.equations.rows) // SAMPLE_ROWS
        if step > 1:
            moving = min(int(np.count_nonzero(np.ptp(study.dose(name), axis=1))) for name in study.treatments)
            step = min(step, moving // FEWEST_MOVING)
        if step < 2:
            return self
        some = np.arange(0, len(self.labels), step)
        return Stage(Equations(study.of(some), self.equations.design, self.equations.settings), self.labels[some])

    def first_fits(self) -> dict[str, Fit]:
        """Constant effects on the signals and the outcome, with the policy expected from their observed history."""
        study, expected = self.equations.study, self.expected({})
        fits: dict[str, Fit] = {}
        for equation in self._counted(list(study.mediators), expected, {}):
            fits[equation.name] = self.solver.fit(equation.constant(), None, FIRST_STEPS, self._signals(equation, fits))
        return fits

    def order(self, given: tuple[str, ...] | None) -> tuple[list[str], list[list[str]]]:
        """The mediators, causes first, and the pairs whose order is not settled."""
        names = sorted(self.equations.study.mediators)
        if given is not None or len(names) < 2:
            return [name for name in given or names if name in names], []
        fits = [self.solver.fit(self.equations.equation(name, ()).constant(), None, 2) for name in names]
        errors = [np.where(fit.equation.usable, fit.settled.errors, np.nan) for fit in fits]
        centred = [each - np.nan_to_num(each).mean(axis=0) * self.equations.design.week_effects for each in errors]
        ranked, settled = causal_order(np.column_stack([each.ravel() for each in centred]))
        return [names[k] for k in ranked], [[names[a], names[b]] for a, b in np.argwhere(np.triu(~settled))]

    def fit(self, start: Mapping[str, Fit], mediators: list[str], expected: list[Term], steps: int) -> dict[str, Fit]:
        """Take `steps` on every equation from its `start`. `mediators` are causes first."""
        fits = self._fit_each(self._mediating(mediators, expected), start, steps)
        measurements = {name: fit.measurement for name, fit in fits.items() if self._measured}
        return fits | self._fit_each(self._counted(mediators, expected, measurements), start, steps)

    def refine(self, start: Mapping[str, Fit], mediators: list[str], expected: list[Term]) -> dict[str, Fit]:
        """One step from a sample's fits. They tell a mediator's noise already, so the outcome need not wait."""
        mediating, rows = self._mediating(mediators, expected), self.equations.study.observed.size
        with in_background(partial(self._fit_each, mediating, start, 1), rows * bool(mediators)) as fits:
            measurements = {
                each.name: measure(self.solver.regression(each, start[each.name]).free_change)
                for each in mediating
                if self._measured
            }
            counted = self._fit_each(self._counted(mediators, expected, measurements), start, 1)
            return fits() | counted

    @property
    def _measured(self) -> bool:
        """Whether the data can tell a mediator from its noise."""
        return self.equations.long_run and self.equations.settings.growth

    def _mediating(self, mediators: list[str], expected: list[Term]) -> list[Equation]:
        return [self.equations.equation(name, mediators[:place], expected) for place, name in enumerate(mediators)]

    def _counted(
        self, mediators: list[str], expected: list[Term], measurements: Mapping[str, Measurement]
    ) -> list[Equation]:
        """The signals' equations, and then the outcome's."""
        study = self.equations.study
        names = (*study.signals, study.outcome)
        return [self.equations.equation(name, mediators, expected, measurements) for name in names]

    def _fit_each(self, equations: list[Equation], start: Mapping[str, Fit], steps: int) -> dict[str, Fit]:
        fits: dict[str, Fit] = {}
        for equation in equations:
            first = start.get(equation.name) or self.solver.fit(equation.constant(), None, 1)
            fits[equation.name] = self.solver.fit(equation, first, steps, self._signals(equation, fits), converge=True)
        return fits

    def _signals(self, equation: Equation, fits: Mapping[str, Fit]) -> list[Fit]:
        """The fits whose history the equation adjusts for. Only the outcome's has any."""
        study = self.equations.study
        return [fits[signal] for signal in study.signals if equation.name == study.outcome]

    def expected(self, fits: Mapping[str, Fit]) -> list[Term]:
        """Expect the policy from the history with its own effects, as far as `fits` know them, taken out."""
        equations, study = self.equations, self.equations.study
        if not equations.long_run:
            return []
        levels = []
        for name in (*study.signals, study.outcome):
            level = study.rounded(equations.target(name).level)
            if name in fits:
                doses = {source: study.dose(source) for source in study.treatments}
                effects = _total_effects(fits[name], study)
                push = reduce(np.add, (effects[source] * (dose - dose.mean()) for source, dose in doses.items()))
                level = level - push @ like(fits[name].settled.shapes["delayed"].cumsum(axis=0).T, push)
            levels.append(level)
        paths = expected_paths(equations, levels)
        return [term for name, path in paths.items() for term in expected_terms(equations, name, path)]


def _total_effects(fit: Fit, study: Study) -> dict[str, float]:
    """Each treatment's mean effect, with what goes along with it through the mediators."""
    terms = {term.name: term.series for term in fit.equation.terms}
    pushed = sum(terms[name] * fit.coefficients[name].mean() for name in (*study.treatments, *study.mediators))
    moves = np.column_stack([np.diff(terms[name]).ravel() for name in study.treatments])
    return dict(zip(study.treatments, np.linalg.lstsq(moves, np.diff(pushed).ravel())[0].tolist(), strict=True))
