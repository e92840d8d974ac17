"""Counts as the growth model sees them: their logs, their Poisson noise and their glitches.

The mean of log(count + 1/2) flattens below about two cases, which shrinks every effect toward zero. So the offset is
lowered with the expected count until that mean has slope one in the log rate, and the mean's shift is taken off.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln

from epicausal.arrays import Floats, Mask
from epicausal.model.series.scale import one_case
from epicausal.model.series.steps import filled, trailing_mean, zeroed
from epicausal.numerics.glitches import glitches

# The expected counts between which the offset is lowered.
RATES = np.geomspace(0.3, 6.0, 40)
# A glitch is e times off the median of its five periods, and five Poisson errors more.
GLITCH_LOG, GLITCH_ERRORS = 1.0, 5.0
# Before the noise is fitted, counts of more than this weigh much the same.
ALIKE = 20.0


@dataclass(frozen=True)
class LogCounts:
    """All are (region, period)."""

    logs: Floats  # a nearly unbiased estimate of the log expected count; missing at glitches
    sampling: Floats  # its Poisson variance, from earlier periods: weights that follow a count itself bias a fit
    glitches: Mask
    silent: Mask  # where earlier periods had next to no cases, so that no change in growth could show


def log_counts(counts: Floats) -> LogCounts:
    """From (region, period) counts or rates, with NaN for missing."""
    cases = counts / one_case(counts)
    complete = zeroed(filled(cases))
    logs = np.log(complete + 0.5)
    glitched = glitches(logs, lambda median: GLITCH_LOG + GLITCH_ERRORS * np.exp(-median / 2)) & np.isfinite(counts)

    expected = trailing_mean(complete, 0.25, complete[:, 0])
    few = expected < RATES[-1]
    offset, shift = (np.interp(expected[few], RATES, values) for values in _corrections())
    logs[few] = np.log(complete[few] + offset) - shift
    logs[glitched | np.isnan(counts)] = np.nan
    return LogCounts(logs, 1 / (trailing_mean(complete, 0.5, complete[:, 0]) + 0.5), glitched, expected < RATES[0] / 2)


def rough_weights(sampling: Floats) -> Floats:
    """Weights from the Poisson variances alone."""
    return 1 / (1 / ALIKE + sampling)


def incidence(counts: Floats, capacity: Floats) -> Floats:
    """What each period adds to the burden: its count over the region's `capacity`. A gap repeats the period before."""
    return zeroed(filled(counts)) / capacity[:, None]


@cache
def _corrections() -> tuple[Floats, Floats]:
    """For each of `RATES`: the offset, and how far the mean log then lies from the log rate, for Poisson counts."""
    cases, offsets = np.arange(40.0)[:, None], np.geomspace(0.5, 0.005, 200)
    chance = np.exp(cases * np.log(RATES) - RATES - gammaln(cases + 1)).T
    slopes = (chance * (cases.T - RATES[:, None])) @ np.log(cases + offsets)
    chosen = offsets[np.abs(slopes - 1).argmin(axis=1)]
    return chosen, (chance * np.log(cases + chosen).T).sum(axis=1) - np.log(RATES)
