"""From results, files and folders to the document of a report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.files import PathLike
from epicausal.panel.names import lookup
from epicausal.pipelines.labels import matched
from epicausal.reporting.labels import relabelled
from epicausal.results.comparison import Comparison
from epicausal.results.estimate import Estimate
from epicausal.results.forecast import Forecast
from epicausal.results.groups import Estimates
from epicausal.results.load import load

if TYPE_CHECKING:
    from epicausal.reporting.document import Document

Result = Estimate | Comparison | Estimates | Forecast
Source = Result | PathLike

SAVED = ("result.nc", "forecast.nc", "scenario.nc")


def document_of(results: Sequence[Result], words: dict[str, str]) -> Document:
    """`words` are labels for columns, beside those that the results have."""
    from epicausal.reporting.compose import compose

    estimates = [each for result in results for each in _estimates(result)]
    forecasts = [result for result in results if isinstance(result, Forecast)]
    columns = [name for each in estimates for name in (*each.panel.variables, *(each.figures.group or ()))]
    columns += [name for each in forecasts for name in (each.details.outcome, *each.details.indicators)]
    # A forecast does not keep the names of its data's other columns.
    words = matched(words, [*columns, *(name for name in words if forecasts and not lookup(name, map(str, columns)))])
    return compose(
        [each.with_figures(labels={**each.figures.labels, **words}).view for each in estimates],
        [replace(each, details=each.details.replace(labels={**each.details.labels, **words})) for each in forecasts],
        list(dict.fromkeys(refusal for result in results for refusal in _refusals(result, words))),
    )


def _estimates(result: Result) -> list[Estimate]:
    if isinstance(result, Estimates):
        return [each for group in result.values() for each in _estimates(group)]
    return result.ranked if isinstance(result, Comparison) else [result] if isinstance(result, Estimate) else []


def _refusals(result: Result, labels: dict[str, str]) -> list[str]:
    """Why a measure or a group has no estimate."""
    if not isinstance(result, Comparison | Estimates):
        return []
    words = {**_estimates(result)[0].figures.labels, **labels}
    found = [
        relabelled(words, f"There is no estimate for '{name}'. {reason}") for name, reason in result.refused.items()
    ]
    return (
        found + [each for part in result.values() for each in _refusals(part, labels)]
        if isinstance(result, Estimates)
        else found
    )


def results_in(source: object) -> list[Result]:
    if isinstance(source, Estimate | Comparison | Estimates | Forecast):
        return [source]
    if not isinstance(source, str | os.PathLike):
        raise EpicausalError(f"A {type(source).__name__} has no report. Give an estimate or a forecast.")
    if Path(source).is_file():
        return results_in(load(source))
    if Path(source, "groups.json").is_file():
        return [Estimates.read(source)]
    if not (saved := [path for name in SAVED if (path := Path(source, name)).is_file()]):
        raise EpicausalError(
            f"There is no {' or '.join(SAVED[:2])} in {source}. "
            "Give a folder that estimate or forecast wrote with --out."
        )
    found = [result for path in saved for result in results_in(path)]
    if not all(_of_same_data(found[0], other) for other in found[1:]):
        raise EpicausalError(
            f"{saved[0]} and {saved[1]} were made from different data. Name the file to report, or name both files "
            "to have them in one report."
        )
    return found


def companions(result: Result, folder: PathLike) -> tuple[list[Result], list[str]]:
    """The folder's results of the other kind that are about the same data, and notes on those that are not."""
    path = Path(folder, SAVED[not isinstance(result, Forecast)]).expanduser()
    try:
        found = results_in(path) if path.is_file() else []
    except EpicausalError as refusal:
        return [], [f"The report leaves out {path}. {refusal}"]
    if all(_of_same_data(result, other) for other in found):
        return found, []
    return [], [f"The report leaves out {path}, which was made from other data."]


def _of_same_data(first: Result, second: Result) -> bool:
    """Judged by the forecast's outcome where the estimate has it too, and else by the source's name."""
    forecast, estimate = (first, second) if isinstance(first, Forecast) else (second, first)
    if not isinstance(forecast, Forecast) or isinstance(estimate, Forecast):
        return True
    panel, seen, outcome = _estimates(estimate)[0].panel, forecast.history["observed"], forecast.details.outcome
    if panel["time"].dtype.kind != seen["time"].dtype.kind or not np.isin(seen["region"], panel["region"]).any():
        return False
    same_name = bool(panel.attrs.get("source") == forecast.details.source)
    if outcome not in panel.data_vars or panel.attrs.get("period") != forecast.details.period:
        return same_name
    ours, theirs = (each.transpose("region", "time").values for each in xr.align(panel[outcome], seen))
    both = (ours > 0) & (theirs > 0)
    # One may be a rate and the other a count, so each region's values need only be in proportion.
    ratios = [mine[kept] / other[kept] for mine, other, kept in zip(ours, theirs, both, strict=True) if kept.sum() > 2]
    if not ratios:
        return same_name
    return bool(np.concatenate([np.isclose(each, np.median(each), rtol=0.02) for each in ratios]).mean() > 0.6)


def folder_of(sources: Sequence[object]) -> Path:
    first = next((Path(source) for source in sources if isinstance(source, str | os.PathLike)), Path())
    return first.parent if first.is_file() else first
