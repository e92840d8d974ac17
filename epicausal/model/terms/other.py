"""The terms of mediators, covariates and the epidemic's own course."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.model.series.counts import incidence
from epicausal.model.series.steps import filled, shifted, zeroed
from epicausal.model.terms.delays import kind_of
from epicausal.model.terms.drivers import BURDEN
from epicausal.model.terms.frame import ADJUSTMENT, FLAT, Frame
from epicausal.model.terms.parts import Equation, Term

# The prior's largest standard deviation for the weight of the burden. Weekly growth falls by about 1.5 times the share
# infected, and each reported event may stand for up to 20, 300 or 1,000 infections.
DEPLETION = {"cases": 30.0, "admissions": 450.0, "deaths": 1500.0}


@dataclass(frozen=True)
class Measurement:
    """What of a mediator is taken for noise in measuring it. The arrays are (region, row)."""

    noise: Floats
    deviation: Floats  # how that moves with one standard deviation of the noise's size
    share: float  # of the variance that the policy and the fixed effects leave


def mediator_terms(frame: Frame, name: str, measurement: Measurement | None, knots: int) -> Iterator[Term]:
    """What acts is its distance, less any noise, from the region's usual level with no policy."""
    series = zeroed(filled(frame.study.columns[name]))
    usual = _usual_level(frame, series) if frame.design.learned else series[:, :1]
    if frame.design.learned:
        yield frame.term(f"{name}: usual", usual, "delayed", ADJUSTMENT, knots=min(knots, 2))
    if measurement is None:
        yield frame.term(name, series - usual, "delayed", FLAT, knots=knots, cause=name)
        return
    noise, deviation = frame.by_period(measurement.noise), frame.by_period(measurement.deviation)
    yield (own := frame.term(name, series - usual - noise, "delayed", FLAT, knots=knots, cause=name))
    yield Term(noise_name(name), frame.centred(deviation), "delayed", own.prior, dormant=True)


def noise_name(mediator: str) -> str:
    return f"{mediator}: noise"


def covariate_terms(frame: Frame, name: str, growth: bool) -> Iterator[Term]:
    """A covariate may change growth, as another policy does, or the level at once, as testing does."""
    series = zeroed(filled(frame.study.columns[name]))
    yield frame.term(name, series - series[:, :1], "delayed", FLAT)
    if growth:
        yield frame.term(f"{name}: level", series - series[:, :1], "level", FLAT)


def caution_term(frame: Frame, outcome: Equation) -> Term:
    """A mediator may follow the outcome of the row before."""
    level, study = zeroed(filled(outcome.level)), frame.study
    before = frame.by_period(np.column_stack([level[:, 0], level[:, :-1]]))
    taps = (0.0,) * (study.delay + study.stride) + (1.0,)
    return frame.term(study.outcome, before, "level", ADJUSTMENT, cause=study.outcome, taps=taps)


def lag_terms(frame: Frame, name: str, outcome: Floats) -> Iterator[Term]:
    """In a model of the level, the earlier rows of every variable, as in a vector autoregression.

    `outcome` is (region, row) on the model's scale. A graph dates it a delay early, so its lags are longer there.
    """
    study, stride = frame.study, frame.study.stride
    sources = {each: study.dose(each) for each in study.treatments}
    sources |= {each: zeroed(filled(study.columns[each])) for each in study.mediators}
    sources[study.outcome] = frame.by_period(zeroed(filled(outcome)))
    own_delay = study.delay * (name == study.outcome)
    for source, values in sources.items():
        delay = study.delay * (source == study.outcome)
        for lag in range(stride, frame.settings.lags * stride + 1, stride):
            back = lag + own_delay * (source != name)
            series = values[:, np.maximum(np.arange(values.shape[1]) - back, 0)]
            taps, knots = (0.0,) * (back + delay - own_delay) + (1.0,), min(frame.knots, 3) if lag == stride else 1
            prior = 3 * ADJUSTMENT * (stride / lag) ** 2
            yield frame.term(f"{source}: lag {lag}", series, "level", prior, knots=knots, cause=source, taps=taps)


def depletion_terms(frame: Frame, target: Equation, usual_change: float) -> Iterator[Term]:
    """Past cases for each inhabitant may slow growth, and the first level says where in a wave a region began."""
    study = frame.study
    first = zeroed(filled(target.level))[:, : frame.first_row].mean(axis=1, keepdims=True)
    yield frame.term(": first level", first - np.log(study.capacity)[:, None], "forecast", ADJUSTMENT, knots=2)
    if study.population is None:
        return
    burden = shifted(incidence(study.columns[target.name], study.capacity), -1, 0.0).cumsum(axis=1)
    recent, share = burden - shifted(burden, -study.stride, 0.0), 1 / study.stride
    taps = (share, *(0.0,) * (study.stride - 1), -share)
    for name, series, weights in ((": burden", burden, taps[:1]), (": incidence", recent, taps)):
        term = frame.term(name, series, "growth", ADJUSTMENT, cause=BURDEN, taps=weights)
        yield replace(term, prior=min(term.prior, DEPLETION[kind_of(target.name)] / usual_change))


def _usual_level(frame: Frame, series: Floats) -> Floats:
    """(region, 1): its mean, less what the treatments did to it, as judged from their changes."""
    line, centred = frame.study.rounded(np.linspace(-1, 1, frame.rows.periods)), frame.centred(series)
    doses = [frame.centred(frame.study.dose(name)) * curve for name in frame.study.treatments for curve in (1, line)]
    moves = np.array([np.diff(dose).ravel() for dose in doses])
    slopes = np.linalg.lstsq(moves @ moves.T, moves @ np.diff(centred).ravel())[0]
    return (centred.mean(axis=1) - slopes @ np.array([dose.mean(axis=1) for dose in doses]))[:, None]
