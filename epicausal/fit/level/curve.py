"""What a level design returns for one equation."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from epicausal.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class EventStudy:
    """The effect by periods since adoption. Before it, the model's errors, which should be near zero."""

    since: Ints
    estimate: Floats
    deviations: Floats  # (direction, since)
    regions: Ints  # how many are behind each point


@dataclass(frozen=True)
class Curve:
    """One equation's fit. The outer products of `deviations` sum to the covariance of `effect` and `slopes`."""

    effect: Floats  # (period,) for one unit of the dose; missing where the data say nothing
    slopes: Floats  # (covariate,)
    deviations: Floats  # (direction, period + covariate)
    freedom: float  # degrees of freedom of t intervals
    mass: Floats  # (period,) each period's share in the overall effect
    used: Mask  # (region, period) the cells behind it
    clusters: Ints  # (region,)
    errors_from: str  # clusters, placebos or periods
    events: EventStudy | None = None
    donors: Floats | None = None  # the weight of each control series, or of each region in a synthetic control
    gaps: Floats | None = None  # (region, period) the outcome less its prediction with no policy, on the model scale
    predicted: Floats | None = None  # that prediction, up to a constant for each region
    pulls: Floats | None = None  # (cluster,) how far each moves the overall effect from what the others show
    shocks: Floats | None = None  # (period,) one series' errors in forecasts one step ahead, in standard errors
    surge: int | None = None  # the period in which one series surged, well after the policy
    drift: float = 0.0  # how much of the overall difference the adopters' own earlier trend would make, if it went on
    detrended: bool = False  # that was taken out of the effect

    @property
    def overall(self) -> tuple[float, float]:
        """The mean effect and its standard error."""
        spread = self.deviations[:, : len(self.mass)] @ self.mass
        return float(np.nan_to_num(self.effect) @ self.mass), float(np.linalg.norm(spread))


def event_study(
    since: Floats, dose: Floats, effect: Floats, deviations: Floats, leads: tuple[Floats, Floats, Floats]
) -> EventStudy:
    """That of one region, from arrays that end in (period,). `dose` is zero where there is no effect to report.

    `leads` holds the times before adoption of an earlier forecast, its errors, and their deviations.
    """
    ages, usual = np.unique(since[dose != 0]), dose[dose != 0].mean()
    members = (since == ages[:, None]) * np.abs(dose)
    means = (members / members.sum(axis=1, keepdims=True)).T
    times, errors, spread = leads
    return EventStudy(
        np.r_[times, ages].astype(np.intp),
        np.r_[errors / usual, effect @ means],
        block_diag(spread / usual, deviations @ means),
        np.ones(len(times) + len(ages), np.intp),
    )
