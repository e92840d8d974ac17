"""Series that follow from the treatment's or the outcome's own history."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from epicausal.arrays import Floats
from epicausal.study.scale import one_case, to_log

# A policy's wear closes this share of the gap to the policy each period: a half-life of about six.
WEAR_RATE = 0.11
# The sampling variance where no case is expected. Only glitches have more.
MOST_POISSON = 2.0


def filled(values: Floats) -> Floats:
    """Carry the nearest earlier value, or else the first, into each gap of (region, period) values."""
    seen = np.isfinite(values)
    if seen.all():
        return values
    source = np.maximum.accumulate(np.where(seen, np.arange(values.shape[1]), 0), axis=1)
    return np.take_along_axis(values, np.maximum(source, seen.argmax(axis=1)[:, None]), axis=1)


def wear(treatment: Floats, lowest: float) -> Floats:
    """How much of the treatment above `lowest` has been in force for long. Lifting it resets the wear."""
    dose = np.nan_to_num(filled(treatment) - lowest).T
    worn = np.zeros(dose.shape)
    for period in range(1, len(dose)):
        worn[period] = np.minimum(dose[period], (1 - WEAR_RATE) * worn[period - 1] + WEAR_RATE * dose[period - 1])
    return worn.T


def incidence(counts: Floats, capacity: Floats) -> Floats:
    """What each period adds to the burden. A gap counts as much as the period before it."""
    return np.nan_to_num(filled(counts)) / capacity[:, None]


def sampling_variance(counts: Floats) -> Floats:
    """The Poisson variance of each log count.

    The expected count comes from earlier periods, since weights that follow the count itself bias the fit.
    A glitch, far from the median of its five periods, gets more, by its squared distance.
    """
    cases = pd.DataFrame(counts.T / one_case(counts))
    recent = filled(cases.ewm(alpha=0.5).mean().to_numpy().T)
    expected = np.nan_to_num(np.column_stack([recent[:, 0], recent[:, :-1]])) + 1 / MOST_POISSON
    logs = np.nan_to_num(filled(to_log(counts))) - np.log(one_case(counts))
    usual = median_filter(logs, size=(1, 5), mode="nearest")
    glitch = np.abs(logs - usual) > 1 + 5 * np.exp(-usual / 2)
    return 1 / expected + glitch * (MOST_POISSON + (logs - usual) ** 2)
