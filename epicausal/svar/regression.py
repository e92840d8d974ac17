"""One equation as a linear regression: its columns and its residuals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from epicausal.arrays import Floats, Ints, Mask
from epicausal.errors import EpicausalError
from epicausal.study.absorb import absorb
from epicausal.study.drivers import filled
from epicausal.study.study import TREATMENT, Study
from epicausal.svar.equations import Equation, Term
from epicausal.svar.noise import Filter, Noise, make_filter
from epicausal.svar.penalised import FREE
from epicausal.svar.splines import spline_basis

# A series that centring shrinks to this share of its sum of squares holds only rounding error.
FLAT = 1e-24
# Eases the penalty on quick bends: 0 penalises curvature, and 1 is close to a random walk. Policies end abruptly.
ROUGHNESS = 1.0
SPARE_ROWS = 3


@dataclass(frozen=True)
class Regression:
    """Column k is `series[term[k]]` times `curves[:, k]`. The last two series are the target and a constant."""

    equation: Equation
    series: Floats  # (term + 2, region, period), centred, and zero where absent
    present: Mask  # (region, period)
    sampling: Floats  # (region, 1 + period)
    week_effects: bool
    term: Ints  # (column,)
    curves: Floats  # (period, column)
    blocks: Ints  # (column,) which penalty, or FREE

    @cached_property
    def mixes(self) -> Floats:
        """(column, 1 + lags, variable)"""
        return self.equation.mixes[self.term]

    @cached_property
    def free_rows(self) -> int:
        """Rows, less the fixed effects."""
        weeks = self.present.any(axis=0).sum() - 1 if self.week_effects else 0
        return int(self.present.sum() - self.present.any(axis=1).sum() - weeks)

    def columns_of(self, extra: str | None) -> Mask:
        return np.array([term.extra == extra and term.early is None for term in self.equation.terms])[self.term]

    @cached_property
    def echoes(self) -> Floats:
        """(column, column): one where the second column is the first a period early."""
        place = np.arange(len(self.term)) - np.searchsorted(self.term, self.term)
        source = np.array([-1 if term.early is None else term.early for term in self.equation.terms])[self.term]
        return ((self.term[:, None] == source) & (place[:, None] == place)).astype(float)

    def of(self, regions: Ints) -> "Regression":
        return replace(
            self, series=self.series[:, regions], present=self.present[regions], sampling=self.sampling[regions]
        )

    def filter(self, noise: Noise) -> Filter:
        return make_filter(noise, self.present, self.sampling) if self.equation.is_growth else Filter(self.present)

    def columns(self, whitener: Filter) -> Floats:
        """(column + 2, region, period): the whitened columns, then the target, then the constant."""
        picks = np.append(self.term, [-2, -1])
        return whitener.whiten(self.series, picks, np.vstack([self.curves.T, np.ones((2, len(self.curves)))]))

    def clean(self, series: Floats, noise: Noise) -> Floats:
        """Whiten (column, region, period) `series` and remove the fixed effects."""
        white = self.filter(noise).with_level(series)
        return absorb(white[1:], white[0], self.week_effects)

    def residuals(self, coefficients: Floats, noise: Noise) -> Floats:
        """(region, period) whitened residuals, zero where a row is absent."""
        fitted = np.einsum("jrt,jt->rt", self.series[:-2], self.paths(coefficients).T.copy())
        return self.clean((self.series[-2] - fitted)[None], noise)[0]

    def paths(self, coefficients: Floats) -> Floats:
        """Each term's coefficient over time, as (..., period, term)."""
        spread = np.eye(len(self.equation.terms))[self.term]
        return self.curves @ (coefficients[..., None] * spread)

    def weights(self, coefficients: Floats, causes: int) -> Floats:
        """The fitted part of the target's column of B_t and W_t, as (..., period, 1 + lags, cause)."""
        return np.tensordot(self.paths(coefficients), self.equation.mixes[:, :, :causes], 1)


def build_regression(study: Study, equation: Equation) -> Regression:
    lags = equation.lags
    rows = study.rows(lags)
    own = np.zeros_like(equation.anchor)
    own[0, equation.target] = 1
    terms = [*equation.terms, Term(own - equation.anchor)]
    periods = len(study.times[rows])
    series, present = _series(study, terms, rows)

    place = [(number, column) for number, term in enumerate(equation.terms) for column in range(term.size)]
    blocks = [FREE if column < equation.terms[number].free else 2 * number + (column > 1) for number, column in place]
    bends = np.array([max(column - 0.5, 1.0) for _, column in place])
    return Regression(
        equation=equation,
        series=series,
        present=present,
        sampling=study.sampling[:, max(rows.start - 1, 0) : rows.stop],
        week_effects=study.design == "cross-region",
        term=np.array([number for number, _ in place]),
        curves=np.hstack([spline_basis(periods, term.size) for term in equation.terms]) * bends**ROUGHNESS,
        blocks=np.array(blocks),
    )


def require_rows(regression: Regression) -> Regression:
    """Refuse a regression that would leave next to nothing for its residuals."""
    terms = sum(term.extra is None and term.is_lagged for term in regression.equation.terms)
    if regression.free_rows < terms + SPARE_ROWS:
        raise EpicausalError(
            f"There are too few periods with complete data: {regression.present.sum()} rows have every column and "
            f"{regression.equation.lags} periods before them, for {terms} terms and the fixed effects. "
            "Add periods, or use fewer lags, mediators or covariates."
        )
    return regression


def _series(study: Study, terms: list[Term], rows: slice) -> tuple[Floats, Mask]:
    """Each term's centred (region, period) values and then a constant, and the rows that have them all."""
    values = list(study.values)
    for covariate in range(study.burden + 1, len(values)):
        # Centring by week would let large gaps between regions swamp a covariate's changes.
        values[covariate] = values[covariate] - filled(values[covariate])[:, :1]
    present = np.ones(study.treatment[:, rows].shape, dtype=bool)
    series = np.empty((len(terms) + 1, *present.shape))
    for total, term in zip(series[:-1], terms, strict=True):
        if term.early is not None:
            total[:] = filled(values[term.mix[0].argmax()])[:, 1:][:, rows]
        elif term.baseline is not None:
            total[:] = filled(values[term.baseline])[:, : rows.start + 1].mean(axis=1, keepdims=True)
        else:
            total[:] = 0
            for lag, variable in np.argwhere(term.mix):
                total += term.mix[lag, variable] * values[variable][:, rows.start - lag : rows.stop - lag]
        present &= np.isfinite(total)

    weight = present / (0.05 + study.sampling[:, rows])
    weight /= np.maximum(weight.sum(axis=0), 1e-300)
    absent = np.nonzero(~present)
    if study.design == "before-after":
        origin = np.nanmean(values, axis=(1, 2))
        origin[TREATMENT] = filled(study.treatment)[0, 0]
    for total, term in zip(series[:-1], terms, strict=True):
        total[absent] = 0
        before = np.vdot(total, total)
        if study.design == "cross-region":
            total -= np.einsum("rt,rt->t", total, weight)
        else:
            total -= (term.mix @ origin).sum() if term.mix.any() else -1
        total[absent] = 0
        if np.vdot(total, total) <= FLAT * before:
            total[:] = 0
    series[-1] = present
    return series, present
