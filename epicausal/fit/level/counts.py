"""Logs of counts that stay unbiased where the counts are small.

The mean of log(count + 1/2) flattens below two cases, which would shrink every effect. So fits match that log to its
mean under a Poisson law, by iterating on a working response. With large counts this is the plain log.
"""

from functools import cache

import numpy as np
from scipy.special import gammaln

from epicausal.arrays import Floats, Mask

# Where nearly all counts reach this, the plain log is within 0.1% of the working response.
LARGE = 8
# The sensitivity of these two is in docs/benchmarks-programmes.md.
PASSES = 6
# Half a case, the usual correction, biases a sum of many empty periods.
TRACE = 0.1
LOG_MEANS = np.linspace(-12, 4, 321)


def plain_log(counts: Floats) -> Floats:
    return np.log(counts + 0.5)


def are_sparse(counts: Floats) -> bool:
    return bool(np.mean(counts < LARGE) > 0.01)


def never_empty(counts: Floats, cells: Mask, axis: int | None) -> Floats:
    """Share a trace of a case among the `cells` of each line along `axis` that has none, to keep its log finite."""
    empty = cells & ((counts * cells).sum(axis=axis, keepdims=True) == 0)
    return counts + empty * TRACE / np.maximum(cells.sum(axis=axis, keepdims=True), 1)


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
