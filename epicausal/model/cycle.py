"""The length of the year in numbered periods, which carry no calendar."""

import numpy as np
from scipy.special import fdtrc

from epicausal.arrays import Floats
from epicausal.model.series.steps import filled

CYCLES = (4, 12, 52)  # quarters, months and weeks
CLEAR = 0.01


def yearly_cycle(outcome: Floats, treatment: Floats) -> int:
    """The cycle whose waves clearly predict the regions' mean beyond its trend, policy and last value. Otherwise 0."""
    series, policy = (np.nan_to_num(filled(each)).mean(axis=0) for each in (outcome, treatment))
    period = np.arange(1, len(series))
    known = np.column_stack([period, *(each - each.mean() for each in (policy[1:], series[:-1]))])
    known = np.column_stack([np.ones(len(period)), known / (known.std(axis=0) + 1e-300)])

    def misfit(columns: Floats) -> tuple[float, int]:
        found, _, rank, _ = np.linalg.lstsq(columns, series[1:], rcond=1e-9)
        return float(((series[1:] - columns @ found) ** 2).sum()), int(rank)

    (plain, spent), chances = misfit(known), {0: CLEAR}
    for cycle in (cycle for cycle in CYCLES if len(period) >= max(2 * cycle, 12)):
        waves = [wave(2 * np.pi * turns * period / cycle) for turns in (1, 2) for wave in (np.sin, np.cos)]
        left, rank = misfit(np.column_stack([known, *waves]))
        freedom = rank - spent, len(period) - rank
        chances[cycle] = fdtrc(*freedom, (plain - left) / max(left, 1e-300) * freedom[1] / max(freedom[0], 1))
    return min(chances, key=chances.__getitem__)
