"""What the pretrained networks see of weekly counts or rates. Training and forecasting share this code."""

from dataclasses import dataclass

import numpy as np

from epicausal.arrays import Floats, Mask
from epicausal.forecasting.state.rolling import TINY, bridged

YEAR = 365.2425
STEPS, WAVES = 8, 4
HOLIDAY_DAYS = np.arange(-38, 19, 7)  # middles of the weeks around New Year
# The columns of `Inputs.table`: the region's own, then what needs other regions, and last what needs a date.
OWN, SHARED, DATED = 28, 15, WAVES + len(HOLIDAY_DAYS) + 2


@dataclass(frozen=True)
class Inputs:
    """A network forecasts the change in log(x + `offset`) from `level`. Both are (regions,)."""

    table: Floats  # (regions, OWN + SHARED + DATED)
    level: Floats
    offset: Floats


def inputs(values: Floats, days: Floats) -> Inputs:
    """From `values` (124 weeks, regions), newest first, with NaN for gaps.

    `days` has the middle of each week, in days since 1970, or NaN. No input depends on the unit of a rate.
    """
    seen = ~np.isnan(values)
    length, gap = seen.sum(0), seen.argmax(0)
    span = len(values) - seen[::-1].argmax(0)
    x = np.where(seen, values, 0.0)
    counts = (x == np.floor(x)).all(0)
    smallest = np.where(x > 0, x, np.inf).min(0)
    grain = np.where(counts, 1.0, np.where((values == 0).any(0), smallest / 2, 0.0))
    offset = 0.01 * (np.sqrt(x).sum(0) / np.maximum(length, 1)) ** 2 + grain + TINY
    y = bridged(np.log(values + offset))
    level = y[0].copy()
    y -= level

    steps = y[:27] - y[1:28]
    bends = np.abs(steps[:-1] - steps[1:])
    mean, highest = (y * seen).sum(0) / np.maximum(length, 1), y.max(0)
    noise = bends.sum(0) / np.clip(span - 2, 1, len(bends))
    heights = np.array([mean, highest, y[:13].max(0), y[:26].min(0), y[:8].mean(0), y[:26].mean(0), y.min(0)]) / 2
    own = [
        *(2 * np.clip(steps[:STEPS], -1.5, 1.5)),
        *np.clip(heights, -3, 3),
        *np.sqrt([bends[:4].mean(0), bends[:10].mean(0), noise]),
        2 * np.sqrt(grain / np.exp(level)),
        counts,
        np.minimum(gap, 4) / 2,
        (~seen[1:4] & (span > 4)).mean(0),
        np.log(np.clip(length, 4, 104) / 52) / 2,
        np.minimum(y[:26].argmax(0), 13) / 13,
        (steps[:4] == 0).mean(0),
        *_character(y),
    ]
    weight = (gap == 0) * (length > 1) / (noise + 0.2) ** 2
    weight /= weight.sum() or 1.0
    common = np.array([*own[:4], *own[STEPS : STEPS + 6]]) @ weight
    shared = [*common, np.abs(own[0] - common[0]) @ weight, np.sqrt(weight @ weight), *_character(y @ weight)]
    holiday = np.fmax(1 - np.abs(_from_new_year(days[0]) - HOLIDAY_DAYS) / 7, 0)
    dip = 3 * _holiday_dip(y, seen, days)
    whole = np.concatenate([shared, time_of_year(days[0]), holiday, [dip @ weight]])
    table = np.column_stack([*own, np.broadcast_to(whole, (len(level), len(whole))), dip])
    return Inputs(table, level, offset)


def _character(y: Floats) -> list[Floats]:
    """How steps have carried on after one week and after three, and how fast the level has moved over a month."""
    steps, moves = np.tanh(2 * (y[:-1] - y[1:])), np.abs(y[:-4] - y[4:])
    power = (steps**2).sum(0) + 0.3
    carried = [2 * (steps[lag:] * steps[:-lag]).sum(0) / power for lag in (1, 3)]
    return [*carried, np.log(0.1 + moves.sum(0) / np.maximum((moves > 0).sum(0), 1)) + 0.5]


def _holiday_dip(y: Floats, seen: Mask, days: Floats) -> Floats:
    """How far the weeks from Christmas to New Year lay below those around them in earlier years (regions,)."""
    away = _from_new_year(days) + 3
    dips = np.zeros((1, y.shape[1]))
    if HOLIDAY_DAYS[0] - 7 < away[0] - 3 < HOLIDAY_DAYS[-1] + 7:
        weeks = 12 + np.flatnonzero(np.abs(away[12:-2]) <= 3.5)
        inside = (2 * y[weeks] + np.minimum(y[weeks - 1], y[weeks + 1])) / 3
        known = seen[weeks] & seen[weeks - 2] & seen[weeks + 2]
        dips = np.clip(inside - (y[weeks - 2] + y[weeks + 2]) / 2, -2, 1) * known / np.maximum(known.sum(0), 1)
    return dips.sum(0)


def _from_new_year(days: Floats) -> Floats:
    return (days + YEAR / 2) % YEAR - YEAR / 2


def time_of_year(day: float) -> Floats:
    """Two annual waves (WAVES,), or zeros where there is no date."""
    angle = 2 * np.pi * day / YEAR
    return np.nan_to_num(np.array([np.cos(angle), np.sin(angle), np.cos(2 * angle), np.sin(2 * angle)]))
