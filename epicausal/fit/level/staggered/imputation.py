"""Many regions that adopt at different times: predict the treated cells from the untreated ones.

Treated cells never serve as comparisons, so effects may differ freely by region and time (Borusyak, Jaravel and Spiess,
2024; Gardner, 2022).
"""

from dataclasses import dataclass, replace

import numpy as np

from epicausal.arrays import Floats
from epicausal.fit.level.algebra import ratio, totals
from epicausal.fit.level.curve import Curve, EventStudy
from epicausal.fit.level.grouping import clusters_of
from epicausal.fit.level.programme import Programme
from epicausal.fit.level.staggered import trends
from epicausal.fit.level.staggered.cluster_errors import cluster_errors
from epicausal.fit.level.staggered.first_stage import first_stage
from epicausal.fit.level.staggered.influence import Influence


@dataclass(frozen=True)
class _Trends:
    """What each of the adopters' own trends would mean for a fit that leaves it out."""

    lines: Floats  # (trend, region, period)
    ratios: Floats  # (trend,) its slope over its standard error
    by_period: Floats  # (trend, period) how much of the effect it makes
    by_age: Floats  # (trend, since) and of the event study


def fit_imputation(programme: Programme) -> Curve:
    """Trends are taken to be parallel, unless it is clear that the adopters have one of their own.

    The uncertainty includes the distance to each reading that was not taken, times its chance.
    """
    curve, own = _fit(programme, True)
    if not len(own.lines):
        return curve
    ratios, best, sloping = own.ratios.copy(), int(np.abs(own.ratios).argmax()), None
    if abs(ratios[best]) > trends.WORTH_FITTING and programme.spare > 1:
        covariates = np.concatenate([programme.covariates, own.lines[best, None]])
        sloping = _fit(replace(programme, covariates=covariates), False)[0]
        ratios *= abs(ratio(sloping.slopes[-1], np.linalg.norm(sloping.deviations[:, -1])) / ratios[best])
    chances = trends.chances(ratios, (sloping or curve).freedom)
    # The first reading is that of parallel trends.
    chances = np.r_[1 - chances.sum(), chances]
    # An estimate's square is too large by its variance.
    real = np.r_[1, np.maximum(1 - ratio(1.0, ratios**2), 0)]
    shifts, aged = (np.pad(each, ((1, 0), (0, 0))) for each in (own.by_period, own.by_age))
    curve = replace(curve, drift=float(own.by_period[best] @ curve.mass))
    if sloping and chances[0] < trends.REJECTED:
        slopes, deviations = sloping.slopes[:-1], sloping.deviations[:, :-1]
        curve = replace(sloping, slopes=slopes, deviations=deviations, drift=curve.drift, detrended=True)
        shifts, aged = shifts - own.by_period[best], aged - own.by_age[best]
    assert curve.events is not None
    reach = np.sqrt(chances * real)[:, None]
    # Before adoption the event study is there to show a trend, so it makes no allowance for one.
    aged = np.vstack([curve.events.deviations, reach * aged * (curve.events.since >= 0)])
    deviations = np.vstack([curve.deviations, np.pad(reach * shifts, ((0, 0), (0, len(curve.slopes))))])
    return replace(curve, deviations=deviations, events=replace(curve.events, deviations=aged))


def _fit(programme: Programme, with_trends: bool) -> tuple[Curve, _Trends]:
    treated, untreated, since = programme.imputable, programme.untreated, programme.since
    dose, periods = np.where(treated, programme.dose, 0.0), treated.shape[1]
    stage = first_stage(programme)
    gaps, weights = stage.gaps, stage.weights

    settled = treated & (since >= programme.phase_in)
    counted = np.where(settled.any(axis=0), settled, treated)
    exposure, signed = weights * np.abs(dose), weights * np.sign(dose)
    by_period = ratio(signed * counted, (exposure * counted).sum(axis=0))
    mass = (exposure * settled).sum(axis=0) / (exposure * settled).sum()

    leading = untreated & (since < 0) & treated.any(axis=1, keepdims=True)
    listed = np.unique(since[treated | leading])
    ages = np.where(treated | leading, np.searchsorted(listed, np.nan_to_num(since)), 0)
    usual = dose.sum() / treated.sum() if dose.min() * dose.max() >= 0 else np.abs(dose).sum() / treated.sum()
    by_age = ratio(signed + weights * leading, totals(exposure + weights * leading * usual, ages)[ages])
    lines, left = trends.own_trends(programme, stage.twoway) if with_trends else np.empty((2, 0, *dose.shape))
    by_drift = left * stage.twoway.weights
    by_drift /= (by_drift * left).sum(axis=(1, 2), keepdims=True)
    influence = Influence(by_period, by_age, ages, by_drift, stage.twoway)

    clusters = clusters_of(programme, gaps * ratio(weights, programme.weights[:, None]), untreated)
    deviations, freedom, errors_from = cluster_errors(programme, stage, influence, clusters, mass)
    moves, aged, drifts, sloped = np.split(deviations, np.cumsum([periods, len(listed), len(lines)]), axis=1)
    effect, events = np.split(influence.means(gaps), [periods])
    drift = (by_drift * gaps).sum(axis=(1, 2))
    made = np.reshape([influence.means(each) for each in left], (-1, periods + len(listed))) * drift[:, None]
    shifts, supported = made[:, :periods], treated.any(axis=0)
    if programme.constant:
        effect, moves, shifts = ((each @ mass)[..., None] * supported for each in (effect, moves, shifts))
    curve = Curve(
        effect=np.where(supported, effect, np.nan),
        slopes=stage.slopes,
        deviations=np.hstack([moves * supported, sloped]),
        freedom=freedom,
        mass=mass,
        used=treated | untreated,
        clusters=clusters,
        errors_from=errors_from,
        events=EventStudy(
            listed.astype(np.intp), events, aged, np.bincount(ages[treated | leading], minlength=len(listed))
        ),
        gaps=np.where(treated | untreated, gaps, np.nan),
        predicted=np.where(treated | untreated, stage.values - gaps, np.nan),
        pulls=totals(influence.of_mean(gaps - effect * dose, mass), clusters),
    )
    return curve, _Trends(lines, ratio(drift, np.linalg.norm(drifts, axis=0)), shifts, made[:, periods:])
