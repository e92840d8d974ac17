"""All that a scenario takes from an estimate. Only its public surface is used."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from epicausal.arrays import Floats
from epicausal.errors import EpicausalError, unknown_name
from epicausal.model.series.steps import filled
from epicausal.reporting.units import LIMITS
from epicausal.results.comparison import Comparison
from epicausal.results.estimate import Estimate
from epicausal.results.load import load
from epicausal.summaries.estimate import Summary

# Of the treatment's range: small, so that no bound on the epidemic's size bends the response. Halved or doubled, it
# moved the response in eight simulated epidemics by under 0.5%.
NUDGE = 0.1


def estimates_of(source: Any, treatments: list[str]) -> dict[str, Estimate]:
    """The ordinary estimate of each treatment, from an estimate, a comparison, or the file or folder of one."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.is_dir() and not (path := path / "result.nc").is_file():
            raise EpicausalError(f"There is no result.nc in {source}. Give a folder that estimate wrote with --out.")
        source = load(path)
    if isinstance(source, Comparison):
        return {name: source[name] for name in treatments}
    if not isinstance(source, Estimate):
        raise EpicausalError(f"A scenario needs one estimate, not a {type(source).__name__}. Run estimate first.")
    known = source.summary.treatment
    if strangers := [name for name in treatments if name != known]:
        raise unknown_name("estimated treatment", strangers[0], [known])
    return {known: source}


def step_response(estimate: Estimate, periods: int) -> Floats:
    """The change in the outcome, with its 95% limits (3, periods), if the treatment rises by a unit and stays there.

    It is on the model's scale, from the period of the rise on, and is replayed over the estimate's last periods. An
    effect that differed in the periods before those may move as far again, so the limits stretch that way.
    """
    summary = estimate.summary
    if reason := summary.withheld:
        raise EpicausalError(
            f"There is no scenario for '{summary.treatment}', since its estimate has no size: {reason}. "
            "Run forecast for the outlook with no change."
        )
    outcome = estimate.panel[summary.outcome]
    times = outcome["time"][outcome.notnull().any("region")].to_numpy()
    if periods >= len(times) - 1:
        raise EpicausalError(
            f"The estimate spans {len(times)} periods, too few to follow a change for {periods}. Shorten the horizon."
        )
    if (latest := _replayed(estimate, summary, times[-periods:])) is None:
        raise EpicausalError(
            f"The estimate cannot tell what a change of '{summary.treatment}' does over its last {periods} periods, "
            "so there is no scenario. Shorten the horizon, or estimate again on more data."
        )
    earlier = _replayed(estimate, summary, times[-2 * periods : -periods]) if 3 * periods <= len(times) else None
    drift: Floats = np.zeros(periods) if earlier is None else latest[0] - earlier[0]
    return latest + np.clip(drift, [[0.0], [-np.inf], [0.0]], [[0.0], [0.0], [np.inf]])


def _replayed(estimate: Estimate, summary: Summary, times: np.ndarray) -> Floats | None:
    treatment = estimate.panel[summary.treatment]
    nudge = NUDGE * float(treatment.max() - treatment.min())
    replay = estimate.counterfactual(carried(treatment) + nudge, start=times[0], end=times[-1]).reindex(time=times)
    paths, observed = (
        np.array([replay[f"counterfactual_total{end}"] for end in LIMITS]),
        replay["observed_total"].values,
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        regions = replay["observed"].notnull().sum("region").to_numpy()
        change = np.log(paths / observed) if summary.scale == "log" else (paths - observed) / regions
    if not (known := np.isfinite(change).all(0))[-1]:
        return None
    return np.array([np.interp(np.arange(len(times)), np.flatnonzero(known), each[known]) for each in change]) / nudge


def carried(treatment: xr.DataArray) -> xr.DataArray:
    """With each gap filled by the value before it."""
    wide = treatment.transpose("region", "time")
    return wide.copy(data=filled(wide.values)).transpose(*treatment.dims)


def caveats(summary: Summary) -> list[str]:
    """Why the estimate may be wrong: its design, its failed checks and a changing effect."""
    found = [check.sentence for check in summary.checks if check.status == "fail"]
    if summary.design == "before-after":
        found.insert(0, "The estimate has no comparison group. The change that followed may have had another cause.")
    if summary.trend.is_clear:
        found.append(f"The effect has been {summary.trend.verdict}. The scenario takes its latest size.")
    return found
