"""One equation as a linear regression: its columns, whitened and cleared of fixed effects."""

from dataclasses import dataclass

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

# A column that the fixed effects shrink to this share of its sum of squares holds only rounding error.
ABSORBED = 1e-14
# Eases the penalty on quick bends: 0 penalises curvature, and 1 is close to a random walk. Policies end abruptly.
ROUGHNESS = 1.0
SPARE_ROWS = 3


@dataclass(frozen=True)
class Regression:
    """Column k is `series[term[k]]` times `curves[:, k]`. The last series is the target."""

    equation: Equation
    series: Floats  # (term + 1, region, period), centred, and zero where absent
    present: Mask  # (region, period)
    sampling: Floats  # (region, 1 + period)
    week_effects: bool
    term: Ints  # (column,)
    curves: Floats  # (period, column)
    blocks: Ints  # (column,) which penalty, or FREE
    absorbs: bool = True  # whether `clean` removes the fixed effects

    @property
    def mixes(self) -> Floats:
        """(column, 1 + lags, variable)"""
        return np.array([term.mix for term in self.equation.terms])[self.term]

    @property
    def free_rows(self) -> int:
        """Rows, less the fixed effects."""
        weeks = self.present.any(axis=0).sum() - 1 if self.week_effects else 0
        return int(self.present.sum() - self.present.any(axis=1).sum() - weeks)

    def columns_of(self, extra: str | None) -> Mask:
        return np.array([term.extra == extra and term.early is None for term in self.equation.terms])[self.term]

    @property
    def echoes(self) -> Floats:
        """(column, column): one where the second column is the first a period early."""
        place = np.arange(len(self.term)) - np.searchsorted(self.term, self.term)
        source = np.array([-1 if term.early is None else term.early for term in self.equation.terms])[self.term]
        return ((self.term[:, None] == source) & (place[:, None] == place)).astype(float)

    def filter(self, noise: Noise) -> Filter:
        return make_filter(noise if self.equation.is_growth else Noise(), self.present, self.sampling)

    def columns(self) -> Floats:
        """(column + 1, region, period) raw columns, with the target last."""
        columns = np.empty((len(self.term) + 1, *self.present.shape))
        for column, term, curve in zip(columns, self.term, self.curves.T, strict=False):
            np.multiply(self.series[term], curve, out=column)
        columns[-1] = self.series[-1]
        return columns

    def clean(self, columns: Floats, whitener: Filter) -> Floats:
        """Whiten `columns` and remove the fixed effects, overwriting them."""
        columns = whitener.whiten(columns)
        if not self.absorbs:
            return columns
        before = _sums_of_squares(columns)
        absorb(columns, whitener.level, self.week_effects)
        columns[_sums_of_squares(columns) <= ABSORBED * before] = 0
        return columns

    def paths(self, coefficients: Floats) -> Floats:
        """Each term's coefficient over time, as (..., period, term)."""
        return (coefficients[..., None, :] * self.curves) @ np.eye(len(self.equation.terms))[self.term]

    def weights(self, coefficients: Floats, causes: int) -> Floats:
        """The fitted part of the target's column of B_t and W_t, as (..., period, 1 + lags, cause)."""
        mixes = self.mixes[:, :, :causes]
        loadings = (self.curves.T[:, :, None, None] * mixes[:, None]).reshape(len(mixes), -1)
        return (coefficients @ loadings).reshape(*coefficients.shape[:-1], len(self.curves), *mixes.shape[1:])


def build_regression(study: Study, equation: Equation) -> Regression:
    lags = equation.lags
    rows = study.rows(lags)
    own = np.zeros_like(equation.anchor)
    own[0, equation.target] = 1
    terms = [*equation.terms, Term(own - equation.anchor)]
    periods = len(study.times[rows])
    series = np.zeros((len(terms), len(study.regions), periods))
    for total, term in zip(series, terms, strict=True):
        if term.early is not None:
            total += filled(study.values[term.mix[0].argmax()])[:, 1:][:, rows]
        elif term.baseline is not None:
            total += filled(study.values[term.baseline])[:, : lags + 1].mean(axis=1, keepdims=True)
        for lag, variable in np.argwhere(term.mix * term.is_lagged):
            total += term.mix[lag, variable] * study.values[variable, :, rows.start - lag : rows.stop - lag]
    present = np.isfinite(series.sum(axis=0))
    np.copyto(series, 0.0, where=~present)

    week_effects = study.design == "cross-region"
    if week_effects:
        weight = present / (0.05 + study.sampling[:, rows])
        centre = np.einsum("jrt,rt->jt", series, weight / np.maximum(weight.sum(axis=0), 1e-300))[:, None, :]
    else:
        origin = np.nanmean(study.values, axis=(1, 2))
        origin[TREATMENT] = filled(study.treatment)[0, 0]
        centre = np.array([(term.mix @ origin).sum() if term.mix.any() else -1 for term in terms])[:, None, None]
    before = _sums_of_squares(series)
    series -= centre
    series *= present
    series[_sums_of_squares(series) <= ABSORBED**2 * 1e4 * before] = 0

    place = [(number, column) for number, term in enumerate(equation.terms) for column in range(term.size)]
    blocks = [FREE if column < equation.terms[number].free else 2 * number + (column > 1) for number, column in place]
    bends = np.array([max(column - 0.5, 1.0) for _, column in place])
    return Regression(
        equation=equation,
        series=series,
        present=present,
        sampling=study.sampling[:, max(rows.start - 1, 0) : rows.stop],
        week_effects=week_effects,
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


def _sums_of_squares(columns: Floats) -> Floats:
    flat = columns.reshape(len(columns), -1)
    return np.vecdot(flat, flat)


def cross_products(columns: Floats) -> Floats:
    flat = columns.reshape(len(columns), -1)
    return flat @ flat.T
