"""The terms that a treatment brings to an equation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.model.series.steps import rate_of, shifted, trailing_mean
from epicausal.model.terms.drivers import Driver, Kind
from epicausal.model.terms.frame import ADJUSTMENT, FIRST_ROWS, FLAT, MODEST_KNOTS, Frame
from epicausal.model.terms.parts import Term

# The drivers through which an effect may change with the time in force, and their half-lives in rows.
DRIVERS: tuple[tuple[Kind, float], ...] = (("memory", 5.0), ("fatigue", 2.0), ("fatigue", 8.0))
# The half-lives, in rows, of a short and a long memory.
SHORT, LONG = 3.0, 10.0
LEADS = 3
# A dose curve has so many sines. It needs this share of a treatment's values well inside their range.
SINES, GRADED = 3, 0.15


@dataclass(frozen=True)
class Expected:
    """A treatment as the epidemic's history would lead one to expect it. Both are (region, period)."""

    dose: Floats
    fatigue: Floats


def effect_terms(frame: Frame, name: str) -> Iterator[Term]:
    """The effect itself, its change with the time in force and with the dose, and its differences between places."""
    study, dose = frame.study, frame.study.dose(name)
    lasting = frame.long_run and frame.settings.growth  # a model of the level has lags for this
    drivers = [Driver(kind, name, rows * study.stride) for kind, rows in DRIVERS if lasting]
    series = {driver: frame.centred(driver.series(dose)) for driver in drivers}
    yield frame.term(name, dose, "delayed", FLAT, knots=frame.knots, cause=name, drivers=series)
    if lasting:
        # Unlike the drivers above, this one needs no lasting effect to multiply.
        yield _driven(frame, Driver("memory", name, SHORT * study.stride), optional=True)
    if frame.design.learned and is_graded(dose):
        for turns in range(1, SINES + 1):
            bend = _driven(frame, Driver("dose", name, turns, scale=float(dose.max()), own=0.0), optional=turns > 1)
            yield replace(bend, dormant=not frame.settings.dose_curve)
    for trait, values in study.traits.items():
        yield _driven(frame, Driver("trait", name, trait=trait, own=0.0), knots=frame.other_knots)
        yield frame.term(f"{name}: {trait} alone", values[:, None], "growth", ADJUSTMENT, knots=MODEST_KNOTS)
    if frame.design.learned and np.ptp(dose[:, 0]) > 0:  # the first dose is a reaction to an unseen past
        fading = np.exp(-np.arange(frame.rows.periods) / (FIRST_ROWS * study.stride))
        yield frame.term(f"{name}: first, early", dose[:, :1] * fading, "growth", ADJUSTMENT)
        yield frame.term(f"{name}: first", dose[:, :1], "growth", ADJUSTMENT / 3)


def spillover_terms(frame: Frame, name: str, growth: bool) -> Iterator[Term]:
    """The neighbours' policy may act here too. On growth, infections that cross a border also carry its effect over.

    What crosses is lost at home, so those terms vanish where all regions act alike.
    """
    if (weights := frame.study.neighbours) is None:
        return
    linked, returning = float(weights.sum(axis=1).mean()), float((weights * weights.T).sum() / weights.shape[0])
    yield _driven(frame, Driver("neighbours", name, own=0.0, others=linked))
    for times, rows in ((1, SHORT), (1, LONG), (2, SHORT)) if growth else ():
        own = -linked if times == 1 else linked + returning
        driver = Driver("crossing", name, rows * frame.study.stride, scale=times, own=own, others=-own)
        yield _driven(frame, driver)


def expected_terms(frame: Frame, name: str, path: Expected) -> Iterator[Term]:
    """With these in the equation, a treatment's effect comes from what the history did not foretell."""
    study = frame.study
    memories = [trailing_mean(path.dose, rate_of(rows * study.stride), 0.0) for rows in (SHORT, LONG)]
    found = [path.dose, path.fatigue, *memories]
    found += [path.dose * (values - values.mean())[:, None] for values in study.traits.values()]
    if study.neighbours is not None:
        found += [study.neighbours @ series for series in (path.dose, *memories)]
    for number, series in enumerate(found):
        yield frame.term(f"{name}: expected {number}", series, "delayed", ADJUSTMENT, expected=True)


def lead_terms(frame: Frame, name: str) -> Iterator[Term]:
    """The treatment's coming changes, which only a check looks at."""
    steps = np.diff(frame.rows.mean(frame.study.dose(name)), prepend=0)
    for lead in range(1, LEADS + 1):
        yield frame.term(
            lead_name(name, lead), frame.by_period(shifted(steps, lead, 0.0)), "forecast", FLAT, dormant=True
        )


def lead_name(treatment: str, lead: int) -> str:
    return f"{treatment}: lead {lead}"


def is_graded(dose: Floats) -> bool:
    """Whether a policy is often held at a level between its lowest and its highest, and not only passing through."""
    inside = (dose > 0.1 * dose.max()) & (dose < 0.9 * dose.max())
    return bool(np.mean(inside[:, 1:] & inside[:, :-1]) > GRADED)


def _driven(frame: Frame, driver: Driver, **more: bool | int) -> Term:
    series = frame.study.driven(driver, frame.study.dose(driver.treatment))
    return frame.term(driver.name, series, "delayed", FLAT, cause=driver, **more)
