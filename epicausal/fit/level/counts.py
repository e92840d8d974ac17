"""Logs of counts that stay unbiased where the counts are small.

The mean of log(count + 1/2) flattens below two cases, which would shrink every effect. So fits match that log to its
mean under a Poisson law, by iterating on a working response. With large counts this is the plain log.
"""

from functools import cache

import numpy as np
from scipy.special import gammaln

from epicausal.arrays import Floats

# Where nearly all counts reach this, the plain log is within 0.1% of the working response.
LARGE = 8
PASSES = 6
LOG_MEANS = np.linspace(-12, 4, 321)


def plain_log(counts: Floats) -> Floats:
    return np.log(counts + 0.5)


def are_sparse(counts: Floats) -> bool:
    return bool(np.mean(counts < LARGE) > 0.01)


def log_variance(log_mean: Floats) -> Floats:
    """The variance of a Poisson count's log. It stops at half a case, so that a disease that is gone has a limit."""
    return np.exp(-np.maximum(log_mean, np.log(0.5)))


def working(counts: Floats, log_mean: Floats) -> tuple[Floats, Floats]:
    """The response to regress, and its weight, near the current fit `log_mean`. The weight is one for large counts."""
    excess, slopes = _table()
    log_mean = np.maximum(log_mean, LOG_MEANS[0])
    position = np.minimum((log_mean - LOG_MEANS[0]) / (LOG_MEANS[1] - LOG_MEANS[0]), len(LOG_MEANS) - 1.001)
    index = position.astype(np.intp)
    share = position - index
    bias, slope = (each[index] + share * np.diff(each)[index] for each in (excess, slopes))
    return log_mean + (plain_log(counts) - log_mean - bias) / slope, slope


@cache
def _table() -> tuple[Floats, Floats]:
    """At each of `LOG_MEANS`: how far the mean plain log lies above it, and that mean's slope."""
    counts, means = np.arange(150.0), np.exp(LOG_MEANS)[:, None]
    chances = np.exp(counts * np.log(means) - means - gammaln(counts + 1))
    return chances @ plain_log(counts) - LOG_MEANS, (chances * (counts - means)) @ plain_log(counts)
