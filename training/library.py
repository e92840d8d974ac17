"""The past epidemics that the networks learn from, and varied copies of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from epicausal.forecasting.members.inputs import OWN, SHARED, WAVES, YEAR, inputs, time_of_year
from epicausal.forecasting.members.network import REACH
from epicausal.forecasting.state.history import DEPTH

# How copies differ from their source.
WARP = 5  # the most weeks that a summer gains or loses
POWER, SIZE = 0.3, 0.6  # standard deviations of the logs of a season's sharpness and of its size
JITTER = 15.0  # standard deviation of the date, in days
ROUGH = 0.2  # the share of examples whose newest values are not final


@dataclass(frozen=True)
class History:
    values: np.ndarray  # (weeks, regions)
    days: np.ndarray  # the middle of each week, in days since 1970
    counts: bool
    sharpening: tuple[float, float] = (0.85, 1.2)  # the range of powers to which copies are raised


def histories(folder: Path, before: str) -> dict[str, History]:
    """Each real source's weeks that ended before the date `before`."""

    def weekly(
        name: str, counts: bool, time: str = "date", region: str = "location", value: str = "value", to_end: int = 0
    ) -> History:
        rows = pd.read_csv(folder / name, dtype={region: str})
        wide = rows.assign(end=pd.to_datetime(rows[time]) + pd.Timedelta(days=to_end))
        wide = wide.pivot(index="end", columns=region, values=value).asfreq("7D").loc[: pd.Timestamp(before)]
        wide = wide.where(wide >= 0)
        return History(wide.to_numpy(float), wide.index.to_numpy("datetime64[D]").astype(float) - 3, counts)

    countries = {"time": "week_start", "region": "iso3", "to_end": 6}
    found = {
        "ili_states": replace(weekly("histories/ili_states.csv.gz", False), sharpening=(1, 2)),
        "ili_regions": replace(weekly("histories/ili_hhs_regions.csv.gz", False), sharpening=(1, 2)),
        **{f"visits_{name}": weekly(f"histories/ed_visits_{name}.csv.gz", False) for name in ("flu", "covid", "rsv")},
        "admissions_flu": weekly("seasons/flusight-2024-25/truth.csv.gz", True),
        "admissions_covid": weekly("seasons/covid-2024-25/truth.csv.gz", True),
        "pandemic_cases": weekly("panels/countries_weekly.csv.gz", True, value="new_cases", **countries),
        "pandemic_deaths": weekly("panels/countries_weekly.csv.gz", True, value="new_deaths", **countries),
    }
    return {name: each for name, each in found.items() if len(each.days) > 20}


def outbreaks(rng: np.random.Generator, weeks: int = 170) -> History:
    """Regions with a random disease: waning immunity, seasons, drifting transmission, and sudden changes in it."""
    regions = int(rng.choice([1, 6, 20, 40]))
    speed, shared = np.exp(rng.uniform(np.log(0.4), np.log(2.5))), rng.uniform(0, 1)

    def shocks(draw: Callable[[tuple[int, int]], np.ndarray]) -> np.ndarray:
        return np.sqrt(shared) * draw((weeks, 1)) + np.sqrt(1 - shared) * draw((weeks, regions))

    moves = rng.uniform(0.01, 0.08) * shocks(rng.standard_normal)
    moves += rng.uniform(0, 0.3) * shocks(lambda shape: rng.standard_normal(shape) * (rng.random(shape) < 0.04))
    phase = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.2, regions)
    season = rng.uniform(0, 0.3) * (rng.random() < 0.6) * np.cos(2 * np.pi * np.arange(weeks)[:, None] / 52.18 + phase)
    basic, waning, memory = rng.uniform(0.05, 0.7), 1 / rng.uniform(20, 200), rng.uniform(0.6, 0.97)
    imports = 10 ** rng.uniform(-6, -3.5)
    new, drift, rows = imports * rng.lognormal(2, 1, regions), np.zeros(regions), []
    immune = np.full(regions, rng.uniform(0, 1) * -np.expm1(-basic))
    for week in range(weeks):
        drift = memory * drift + moves[week]
        new = np.minimum(new * np.exp(speed * (basic + season[week] + drift + np.log1p(-immune))) + imports, 0.2)
        immune += new * (1 - immune) - waning * immune
        rows.append(new)
    return History(np.array(rows), np.full(weeks, np.nan), False)


def varied(history: History, rng: np.random.Generator, weeks: int = 260) -> History:
    """Some regions and years of `history`, with seasons of other sizes and dates, as noisy counts or rates."""
    total, regions = history.values.shape
    chosen = rng.permutation(regions)[: rng.choice([1, 6, 20, 52], p=[0.1, 0.15, 0.25, 0.5])]
    start = rng.integers(max(total - weeks, 0) + 1) if total > weeks or rng.random() < 0.5 else rng.integers(total - 15)
    rows = np.arange(total)[start : start + weeks]
    # Weeks of summer are dropped or repeated, so that last year's timing is no sure guide.
    summers = np.flatnonzero(np.abs(history.days[rows] % YEAR - 190) < 3.5)
    for at in summers[::-1]:
        rows = np.concatenate([rows[:at], rows[max(at + rng.integers(-WARP, WARP + 1), 0) :]])
    values, days = history.values[rows][:, chosen], history.days[rows]
    if len(chosen) > 6 and rng.random() < 0.15:
        groups = np.array_split(np.arange(len(chosen)), rng.integers(1, 8))
        values = np.column_stack([pd.DataFrame(values[:, group]).mean(axis=1) for group in groups])

    def slowly(spread: float, width: int = 1) -> np.ndarray:
        """A smooth random path, which forgets itself within a year."""
        path = gaussian_filter1d(rng.normal(size=(len(rows) + 100, width)), 13, axis=0)[50:-50]
        return np.exp(spread * path * np.sqrt(2 * np.sqrt(np.pi) * 13))

    gaps, shape = np.isnan(values), np.nan_to_num(values)
    usual = shape.mean(0) + 1e-12
    shape = (
        (shape / usual) ** (rng.uniform(*history.sharpening) * slowly(POWER)) * slowly(SIZE) * slowly(0.15, len(usual))
    )
    if rng.random() < 0.3:
        # Where surgeries close for the holidays, reports dip by the same share each year.
        closed = np.fmax(1 - np.abs((days + 3 + YEAR / 2) % YEAR - YEAR / 2) / rng.uniform(8, 13), 0)
        shape *= np.exp(-np.outer(closed, rng.uniform(0.3, 1) * rng.gamma(2, 0.5, len(usual))))
    if rng.random() < 0.15:
        gaps |= np.outer(np.abs(days % YEAR - 205) < 68, rng.random(len(usual)) < 0.5)  # no reports in summer
    if history.counts:
        values = np.round(shape * usual)
    else:
        shape *= rng.lognormal(0, rng.uniform(0, 0.12), shape.shape) / (shape.mean(0) + 1e-12)
        sizes = np.exp(rng.uniform(2.5, 7) + rng.normal(0, 1, len(usual)))
        values = rng.poisson(shape * sizes) * 0.37 ** (rng.random() < 0.25) if rng.random() < 0.85 else shape
    if rng.random() < 0.3:
        gaps |= rng.random(values.shape) < 0.03
        values = np.where(rng.random(values.shape) < 0.01, values * rng.choice([0, 0, 3], values.shape), values)
    return replace(history, values=np.where(gaps, np.nan, values), days=days)


def examples(history: History, rng: np.random.Generator, share: float) -> list[np.ndarray]:
    """The inputs and the changes that followed, at a share of the weeks. Some see only a short past."""
    regions = history.values.shape[1]
    padded = np.vstack([np.full((DEPTH, regions), np.nan), history.values, np.full((REACH, regions), np.nan)])
    days, found = np.append(np.full(DEPTH, np.nan), history.days), []
    for week in np.flatnonzero(rng.random(len(history.days)) < share):
        window, later = padded[week + DEPTH : week : -1].copy(), padded[week + DEPTH + 1 : week + DEPTH + 1 + REACH]
        if rng.random() < 0.2:
            window[int(np.exp(rng.uniform(0, np.log(60)))) :] = np.nan
        if rng.random() < ROUGH:
            # The newest values are seldom final.
            rough = window[:2] * np.exp(rng.uniform(0, 0.12) * rng.standard_t(3, (2, regions)) * [[1], [0.4]])
            rough[0] *= np.where(rng.random(regions) < rng.beta(0.2, 6), rng.lognormal(0, 1.2, regions), 1)
            window[:2] = np.where(window[:2] % 1 == 0, rough.round(), rough)
        usable = np.isfinite(window[:4]).any(0) & np.isfinite(later).any(0)
        if usable.any():
            given = inputs(window, days[week + DEPTH : week : -1])
            # Seasons come early or late, though holidays do not.
            given.table[:, OWN + SHARED :][:, :WAVES] = time_of_year(history.days[week] + rng.normal(0, JITTER))
            change = np.log(later + given.offset) - given.level
            found.append(np.column_stack([given.table, change.T])[usable][:16].astype(np.float32))
    return found
