"""The final values of the periods that are still being reported, from how earlier periods were revised."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from epicausal.arrays import Floats, Ints, Mask
from epicausal.forecasting.late_reports.releases import Triangle
from epicausal.forecasting.quantiles import LEVELS, MEDIAN, deviation
from epicausal.forecasting.scale import Scale
from epicausal.forecasting.state.rolling import TINY

FOLLOWED_WEEKS = 4  # and longer, while revisions mostly go one way
SETTLED = 0.003  # a mean revision below this is none
SHORT, VERY_SHORT = 0.02, 0.1  # a period is incomplete if all regions lack the first share, or one lacks the second
DISCOUNTS = (0.7, 0.88, 0.97)  # weekly, for the factors, which are averaged
MEMORY, OWN_MEMORY = 0.97, 0.9  # weekly discounts of errors: all regions', and a region's own
POOLING = 3.0  # the weight of all regions against a region's own, in periods
OTHER_WEEKDAY = 0.15  # the weight of releases on another day of the week
HUBER = 1.5  # revisions further from the usual one, in typical distances, count as this far
FAR_TOO_LOW = 3.0  # standard deviations below the weeks before, past which a report counts as not yet made
CAUTION = 2.0  # on the variance of what the weeks before suggest, since a wave can turn
HEAVY_TAILS = np.pi**2 / 4  # the variance of a t distribution with 3 degrees of freedom, over its squared mean size
PRIOR_SHAPE, PRIOR_ERRORS = stdtrit(3, LEVELS), 30.0


@dataclass(frozen=True)
class Nowcast:
    """Arrays start with (periods, regions), for the last periods of a series, and are on the model's scale."""

    quantiles: Floats  # (periods, regions, levels)
    scaled: Floats  # each report times its factor, with no help from the weeks before
    variance: Floats  # of `scaled` about the final value
    incomplete: int  # how many of the last periods are reported clearly too low


@dataclass(frozen=True)
class _Completed:
    """One period. Arrays start with (regions,)."""

    quantiles: Floats
    scaled: Floats
    variance: Floats
    revision: float  # the usual size of what is still to come


def nowcast(values: Floats, triangle: Triangle, scale: Scale, week: int) -> Nowcast | None:
    """The nowcast for the end of `values` (periods, regions), or None if the releases show no late reports."""
    reports, periods = scale.usable(triangle.values), len(triangle.values)
    latest = scale.usable(values[-periods:])
    reached = np.arange(periods)[::-1] + triangle.age
    if not _shows_late_reports(reports, latest, reached):
        return None
    last = _last_lag(reports, latest, reached, week)
    reported = scale.forward(latest)
    final = np.where(np.isnan(reports[:, last]), reported, scale.forward(reports[:, last]))
    quantiles, scaled, variance = reported[..., None].repeat(len(LEVELS), -1), reported.copy(), np.zeros_like(final)
    depth = incomplete = 0
    # The oldest open period is completed first, and then serves as the truth for the younger ones.
    for row in np.flatnonzero(reached < last).tolist():
        past = reports[:row, reached[row]]
        if not np.isfinite(past + final[:row]).any():
            continue
        found = _completed(np.vstack([past, latest[row]]), final[: row + 1], quantiles[row - 1], scale, week)
        if depth or found.revision >= SETTLED:
            depth = max(depth, periods - row)
            if scale.log and _is_short(found.scaled - reported[row]):
                incomplete = max(incomplete, periods - row)
            quantiles[row], scaled[row], variance[row] = found.quantiles, found.scaled, found.variance
            final[row] = found.quantiles[:, MEDIAN]
    return Nowcast(quantiles[-depth:], scaled[-depth:], variance[-depth:], incomplete) if depth else None


def _shows_late_reports(reports: Floats, latest: Floats, reached: Ints) -> bool:
    """Whether several periods were revised, or most first reports rose. One correction is no pattern."""
    change = latest[:, None] - reports
    if (np.abs(change) > 1e-9 * np.abs(latest[:, None])).any((1, 2)).sum() > 1:
        return True
    first = change[reached > reached[-1], min(reached[-1], reports.shape[1] - 1)]
    return bool(2 * (first > 0).sum() > np.isfinite(first).sum())


def _last_lag(reports: Floats, latest: Floats, reached: Ints, week: int) -> int:
    """The lag at which a report counts as final: the first whose later revisions are not mostly in one direction."""
    lags = np.arange(reports.shape[1])
    later = np.nan_to_num((latest[:, None] - reports) / (np.abs(latest[:, None]) + np.abs(reports) + TINY))
    later = np.clip(later, -0.1, 0.1) * (reached[:, None] > lags)[..., None]
    one_way = 2 * np.abs(later.sum((0, 2))) > np.abs(later).sum((0, 2))
    return int(lags[(lags >= FOLLOWED_WEEKS * week) & ~one_way].min(initial=lags[-1]))


def _is_short(shortfall: Floats) -> bool:
    known = shortfall[np.isfinite(shortfall)]
    return bool(len(known) and (known.mean() >= SHORT or known.max() >= VERY_SHORT))


def _completed(reports: Floats, final: Floats, older: Floats, scale: Scale, week: int) -> _Completed:
    """Complete the last row of `reports` (periods, regions), which are all at one lag.

    `final` has the earlier rows' final levels, and `older` (regions, levels) the quantiles of the last of them.
    """
    seen = np.isfinite(reports + final)
    seen[-1] = False
    recent = _memory(len(seen), MEMORY, week)[-1][:, None] * seen
    counting = np.nan_to_num(scale.counting_noise(final)) ** 2
    precise = recent / (counting + 0.01)
    size = 1.0 if scale.log else np.abs(np.nan_to_num(final)).mean(0) + TINY

    def gaps_from(levels: Floats) -> tuple[Floats, float]:
        gaps = np.where(seen, final - levels, 0.0) / size
        return gaps, float(np.average(np.minimum(np.abs(gaps), 0.5), weights=precise))

    # A common factor comes first, since log(1 + x) would understate it where counts are small.
    usual = _usual_factor(reports, scale.back(final), precise) if scale.log else 0.0
    level = scale.forward(reports * np.exp(usual))
    revision, (gaps, distance) = gaps_from(scale.forward(reports))[1], gaps_from(level)
    expected, expected_variance = _from_earlier_weeks(final, older, week)
    counting[-1] = np.nan_to_num(scale.counting_noise(np.fmax(level[-1], expected[-1]))) ** 2
    # Which cases come late is partly chance, which matters most in small counts.
    chance = counting * max(np.expm1(usual), revision)
    steady = max(distance, 1e-6) ** 2
    typical = np.sqrt(chance + max(steady - np.average(chance, weights=precise) / 2, steady / 4))

    factor = _factors(gaps, seen, typical, week)
    scaled, spread = level + factor * size, _spreads((gaps - factor) / typical, seen, week) * typical * size
    # The weeks before are a second witness. A report far below them is more likely one that has not come.
    surprise, variance = np.nan_to_num(expected - scaled), spread**2
    if scale.log and revision >= SHORT:
        variance = variance + np.maximum(surprise.clip(0) ** 2 - FAR_TOO_LOW**2 * (variance + expected_variance), 0)
    pull = variance / (variance + expected_variance)
    median, spread = scaled + pull * surprise, np.sqrt(variance * (1 - pull)) + TINY

    weeks = recent.any(1).sum() / week
    offsets = spread[-1, :, None] * _shape(((final - median) / spread)[seen], recent[seen], weeks)
    # Few releases leave the factor itself in doubt, and the periods that served as the truth were not final either.
    unsure = (np.abs(usual + factor[-1]) + revision) * size * 0.3 / (weeks + 1) ** 1.5
    offsets = np.sign(PRIOR_SHAPE) * np.hypot(offsets, unsure[:, None] * PRIOR_SHAPE)
    return _Completed(median[-1, :, None] + offsets, scaled[-1], HEAVY_TAILS * variance[-1] + unsure**2, revision)


def _memory(periods: int, discount: float, week: int) -> Floats:
    """The matrix that gives, for each period, a discounted sum over the periods before it."""
    ago = np.arange(periods)[:, None] - np.arange(periods)
    return np.where(ago % week == 0, 1.0, OTHER_WEEKDAY) * (ago > 0) * discount ** (np.abs(ago) / week)


def _usual_factor(reports: Floats, final: Floats, weights: Floats) -> float:
    """The median log ratio of the final value to the report. A report of zero has no ratio."""
    usable = (weights > 0) & (reports > 0) & (final > 0)
    if not usable.any():
        return 0.0
    ratios = np.log(final[usable] / reports[usable])
    return float(np.quantile(ratios, 0.5, weights=weights[usable], method="inverted_cdf"))


def _factors(gaps: Floats, seen: Mask, typical: Floats, week: int) -> Floats:
    """What to add to each report (periods, regions), as judged from the `gaps` of the periods before it."""
    centre = np.nanmedian(np.where(seen | ~seen.any(0), gaps, np.nan), axis=0) * (seen.sum(0) > 2)
    bounded, weight = np.clip(gaps, centre - HUBER * typical, centre + HUBER * typical), seen / typical**2
    pooling, guesses = POOLING * weight.sum() / seen.sum(), []
    for discount in DISCOUNTS:
        memory = _memory(len(gaps), discount, week)
        sums, weights = memory @ (weight * bounded), memory @ weight
        common = sums.sum(1, keepdims=True) / (weights.sum(1, keepdims=True) + TINY)
        guesses.append((sums + pooling * common) / (weights + pooling))
    return np.mean(guesses, axis=0)


def _spreads(errors: Floats, seen: Mask, week: int) -> Floats:
    """The mean size of each region's earlier `errors` (periods, regions), shrunk to that of all regions."""
    sizes, own = np.minimum(np.abs(errors), 6) * seen, _memory(len(seen), OWN_MEMORY, week)
    recent = _memory(len(seen), MEMORY, week)[-1]
    common = (recent @ sizes).sum() / (recent @ seen).sum() + 1e-6
    return (own @ sizes + POOLING * common) / (own @ seen + POOLING)


def _from_earlier_weeks(final: Floats, older: Floats, week: int) -> tuple[Floats, Floats]:
    """Each row's level as the two weeks before it suggest, and the variance (regions,) of that guess."""
    before = np.vstack([np.full((2 * week + 1, final.shape[1]), np.nan), final])
    growth = np.nan_to_num(before[2 * week : -1] - before[week : -week - 1])
    expected = before[week + 1 : -week] + (0.3 if week == 1 else 0.7) * growth
    misses = np.abs(final - expected)[-26 * week : -1]
    count = np.isfinite(misses).sum(0)
    variance = np.where(count >= 3, np.nansum(misses**2, axis=0) / np.maximum(count - 2, 1), 1 / TINY)
    return expected, CAUTION * variance + np.nan_to_num(deviation(older)) ** 2 + TINY


def _shape(errors: Floats, weights: Floats, weeks: float) -> Floats:
    """The quantiles (levels,) of `errors` about a median of zero. Few errors lean on a heavy-tailed prior."""
    found = np.quantile(errors, LEVELS, weights=weights, method="inverted_cdf")
    evidence = np.sqrt(len(errors) * weeks)
    return (evidence * (found - found[MEDIAN]) + PRIOR_ERRORS * PRIOR_SHAPE) / (evidence + PRIOR_ERRORS)
