"""An equation at given coefficients: its errors, and how they move with each coefficient."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, reduce

import numpy as np

from epicausal.arrays import TINY, Floats
from epicausal.fit.equation.bands import Banded
from epicausal.fit.equation.columns import Columns, Filtered, OwnHistory, Scaled
from epicausal.fit.equation.history import History
from epicausal.model.series.counts import rough_weights
from epicausal.model.series.grouped import mean_over_regions, sum_by
from epicausal.model.series.steps import like, zeroed
from epicausal.model.terms.parts import Equation, Term, hat_windows, hats

STEP = 1e-5  # by which the timing is differenced


class Part(Enum):
    """The coefficients that belong to no one term."""

    TIMING = 0
    SHARES = 1
    HISTORY = 2
    NOISY = 3
    PEERS = 4
    SIGNALS = 5


Key = str | Part


@dataclass(frozen=True)
class Regression:
    """error = `whitening` x (change - the terms) - what the terms of shape `forecast` and the signals predict.

    The whitening takes off what the `history` predicts, unless a (row, row) matrix is `given`.
    """

    equation: Equation
    coefficients: Mapping[Key, Floats]
    week_effects: bool
    history: History
    signal_history: History
    given: Floats | None = None
    signals: tuple[Regression, ...] = ()

    def curve(self, term: Term) -> Floats:
        curve = hats(self.equation.rows.periods, term.knots) @ self.coefficients[term.name]
        return curve.astype(term.series.dtype)

    @cached_property
    def responses(self) -> Floats:
        """(1 + parameter, period): the timing's response to a step, and then its slope in each parameter."""
        timing, at = self.equation.timing, self.coefficients[Part.TIMING]
        periods = self.equation.rows.periods + timing.reach + 2
        found = np.array([timing.response(at + step, periods) for step in STEP * np.eye(len(at) + 1, len(at), -1)])
        found[1:] = (found[1:] - found[0]) / STEP
        return found

    @cached_property
    def shapes(self) -> dict[str, Floats]:
        """The (row, period) matrix of each shape of term."""
        rows = self.equation.rows
        return {"delayed": rows.change(self.responses[0]), "level": rows.at_once, "growth": rows.at_start}

    @cached_property
    def whitening(self) -> Floats:
        if self.given is not None:
            return self.given
        return np.eye(len(self.equation.rows)) - self.history.matrix(self.coefficients[Part.HISTORY])

    @cached_property
    def exposures(self) -> dict[str, Floats]:
        """Each term's series, with its drivers' shares."""
        found = {term.name: term.series for term in self.equation.terms}
        for term in self.equation.terms:
            for share, series in zip(self.coefficients[Part.SHARES].tolist(), term.drivers.values(), strict=False):
                found[term.name] = found[term.name] + share * series
        return found

    @cached_property
    def pushes(self) -> dict[str, Floats]:
        """The sum of the terms of each shape, as (series, period)."""
        equation, change = self.equation, self.equation.change
        active = [term for term in equation.terms if term.active]
        shapes = dict.fromkeys(["delayed", *(term.shape for term in active)])
        sums: dict[str, Floats] = {
            shape: np.zeros((len(change), equation.rows.periods), change.dtype) for shape in shapes
        }
        for term in active:
            sums[term.shape] += self.exposures[term.name] * self.curve(term)
        return sums

    @cached_property
    def free_change(self) -> Floats:
        """(series, row): the change with the terms taken out, less its mean. Where a gap hides it, it is that mean."""
        left = self.equation.change.copy()
        for shape in (shape for shape in self.shapes if shape in self.pushes):
            left -= _through(self.shapes[shape], self.pushes[shape])
        left -= mean_over_regions(left) if self.week_effects else mean_over_regions(left.T)[:, None]
        return zeroed(left)

    @cached_property
    def joint_change(self) -> Floats:
        """(series, row): the mean free change of each series' cluster, in which small counts weigh less."""
        assert self.equation.peers is not None
        clusters, weights = self.equation.peers.clusters, rough_weights(self.equation.sampling)
        weights = weights * np.isfinite(self.equation.change)
        return (sum_by(self.free_change * weights, clusters) / np.maximum(sum_by(weights, clusters), TINY))[clusters]

    @cached_property
    def treatment_whitening(self) -> Floats:
        """What the own and the cluster's history together do to a treatment's term."""
        peers = self.equation.peers
        return self.whitening - (0 if peers is None else peers.share * self._peer_matrix)

    @cached_property
    def delayed_filter(self) -> Floats:
        """(period, row): how a delayed term's series moves the prediction."""
        return self._filter(self.treatment_whitening, self.shapes["delayed"], True).matrices[0]

    @cached_property
    def _peer_matrix(self) -> Floats:
        return self.signal_history.matrix(self.coefficients[Part.PEERS])

    @cached_property
    def errors(self) -> Floats:
        """(series, row), before the week effects and the weights that vary with the noise."""
        errors = _through(self.whitening, self.free_change)
        for signal, matrix in zip(self.signals, self._signal_matrices, strict=True):
            errors -= _through(matrix, signal.free_change)
        if self.equation.peers is not None:
            errors -= _through(self._peer_matrix, self.joint_change)
        if "forecast" in self.pushes:
            errors -= self.pushes["forecast"][:, self.equation.rows.firsts]
        return errors

    @property
    def noisy_prediction(self) -> Floats:
        """(series, row): what the history adds to its prediction for one unit of noisiness."""
        predictors = self.history.predictors[self.history.noisy]
        return _through(np.tensordot(self.coefficients[Part.NOISY], predictors, 1), self.free_change)

    def columns(self, noisiness: Floats | None) -> list[Columns]:
        """How the prediction moves with each coefficient, in their order, and then with those of the signals' terms.

        `noisiness` is (series, row), or None where the whitening is given.
        """
        found = list(self.term_columns(self.treatment_whitening))
        if noisiness is not None:
            found.append(OwnHistory(self.free_change, self.history, noisiness))
        others = [] if self.equation.peers is None else [self.joint_change]
        for change in (*others, *(signal.free_change for signal in self.signals)):
            found.append(Filtered(change, self.signal_history.filters(change)))
        for signal, matrix in zip(self.signals, self._signal_matrices, strict=True):
            found += signal.term_columns(-matrix, forecasts=False)
        return found

    def term_columns(self, after: Floats, forecasts: bool = True) -> Iterator[Columns]:
        """For the terms, the timing and the shares, where the (row, row) matrix `after` acts on the free change."""
        equation, rows, change = self.equation, self.equation.rows, self.equation.change
        used = {"delayed", *(term.shape for term in equation.terms)} & self.shapes.keys()
        filters = {shape: self._filter(after, self.shapes[shape], shape == "delayed") for shape in used}
        for term in equation.terms:
            series = self.exposures[term.name]
            if term.shape == "forecast":
                curves = hats(rows.periods, term.knots)[rows.firsts].T * forecasts
                yield Scaled(series[:, rows.firsts], curves.astype(change.dtype))
            elif term.knots == 1:
                yield Filtered(series, filters[term.shape])
            else:
                windows, weights = hat_windows(rows.periods, term.knots)
                curved = weights.astype(change.dtype)[..., None] * filters[term.shape].matrices[0, windows]
                yield Filtered(series, Banded(curved), windows)
        for slope in self.responses[1:]:
            yield Filtered(self.pushes["delayed"], self._filter(after, rows.change(slope), True))
        driven = [(list(term.drivers.values()), self.curve(term)) for term in equation.terms if term.drivers]
        for share in range(equation.shares):
            yield Filtered(reduce(np.add, (each[share] * curve for each, curve in driven)), filters["delayed"])

    def _filter(self, after: Floats, shape: Floats, delayed: bool) -> Banded:
        """(1, period, row): a (row, period) `shape`, and then `after`.

        A `delayed` term loses what a series' reaction to the row's own error would add.
        """
        matrix = Banded(shape).apply(after)
        if delayed and self.equation.reactive:
            matrix = self.equation.rows.unseen(matrix)
        return Banded(like(matrix.T[None], self.equation.change))

    @cached_property
    def _signal_matrices(self) -> list[Floats]:
        weights = self.coefficients[Part.SIGNALS].reshape(-1, len(self.signal_history.predictors))
        return [self.signal_history.matrix(each) for each in weights]


def _through(matrix: Floats, series: Floats) -> Floats:
    """Apply a (row, period) `matrix` to each of the (series, period) `series`."""
    return Banded(like(matrix.T, series)).apply(series)
