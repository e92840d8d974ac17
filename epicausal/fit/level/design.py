"""Which level design the treatment's variation allows."""

from dataclasses import replace
from typing import Literal

import numpy as np

from epicausal.errors import EpicausalError
from epicausal.fit.level.algebra import carried
from epicausal.fit.level.grouping import shared_paths
from epicausal.fit.level.programme import Programme, dose_of
from epicausal.fit.level.staggered.twoway import period_effects
from epicausal.model.series.absorb import within

Design = Literal["series", "synthetic", "imputation", "regression"]

# These five choose between designs that are each valid. None enters an estimate.
# Imputation suits regions that switch up to this often, on average: on, off and on again.
MOST_SWITCHES = 3.0
# With doses of several sizes, it must reach this share of the treated cells. Otherwise doses are compared.
LEAST_IMPUTED = 0.3
# A comparison in one period only, among at least this many with the policy, is just a ragged start.
RAGGED_START = 4
# A dose that covers its range more often than this goes up and down.
OFTEN = 1.5
# The dynamic model needs this many periods.
FEWEST_FOR_LAGS = 10
# The work of a comparison grows with the cube of the periods.
MOST_PERIODS = 1500


def switches_often(programme: Programme) -> bool:
    """Whether the dose goes up and down, and so may follow the outcome, over enough periods to model that."""
    dose = carried(programme.dose)
    travelled, spans = np.abs(np.diff(dose)).sum(), np.ptp(dose, axis=1).sum()
    return bool(travelled > OFTEN * spans and dose.shape[1] >= FEWEST_FOR_LAGS)


def choose_design(programme: Programme, regression: bool) -> tuple[Design, Programme]:
    """The design, and the programme as that design reads it. `regression` asks for that one in a panel."""
    seen, dose = programme.seen, np.where(programme.seen, programme.dose, 0.0)
    if not programme.treated.any():
        return "series", programme
    apart = within(np.where(seen, dose, np.nan))
    differs = (np.ptp(dose) > 0) and np.abs(apart[seen]).max() > 1e-6 * np.ptp(dose)
    highest, lowest = np.where(seen, dose, -np.inf).max(axis=0), np.where(seen, dose, np.inf).min(axis=0)
    ragged = np.count_nonzero(highest > lowest) == 1 and programme.treated.any(axis=0).sum() >= RAGGED_START
    if not differs or ragged:
        path = dose_of(np.where(seen.any(axis=0), period_effects(dose, seen.astype(float)), np.nan)[None])
        return "series", replace(programme, dose=np.broadcast_to(path, seen.shape))

    if seen.shape[1] > MOST_PERIODS:
        raise EpicausalError(
            f"Levels can be compared between regions over {MOST_PERIODS:,} periods at most, and the data have "
            f"{seen.shape[1]:,}. Use weeks or months, or keep fewer with --start and --end."
        )
    cells, switches = programme.imputable, np.count_nonzero(np.diff(programme.in_force), axis=1)
    graded = np.ptp(dose[programme.treated]) > 1e-6 * np.ptp(dose)
    reached = cells.sum() > graded * LEAST_IMPUTED * programme.treated.sum()
    if regression or not reached or switches.sum() > MOST_SWITCHES * np.count_nonzero(switches):
        return "regression", programme
    regions = cells.any(axis=1)
    clusters = np.arange(len(cells)) if programme.clusters is None else programme.clusters
    members = clusters == clusters[regions.argmax()]
    alone = not (regions & ~members).any() and not shared_paths(carried(programme.dose[members])).any()
    return "synthetic" if alone and not members.all() else "imputation", programme
