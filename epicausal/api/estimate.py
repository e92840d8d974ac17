"""`estimate`: the policy's effect over time, through what, and whether it is wearing off."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, overload

import pandas as pd

from epicausal.estimation.options import Options
from epicausal.files import PathLike
from epicausal.panel.neighbours import read_pairs
from epicausal.parallel import one_thread, workers
from epicausal.pipelines.command import command_line, source_name
from epicausal.pipelines.data import Data
from epicausal.pipelines.estimate import EstimateRequest, estimate_from
from epicausal.pipelines.labels import Labels, read_labels
from epicausal.results.comparison import Comparison
from epicausal.results.estimate import Estimate
from epicausal.results.groups import Estimates

Days = str | float | tuple[float, float] | None


@overload
def estimate(data: Data = None, *, treatment: Any, outcome: str, by: str, **options: Any) -> Estimates: ...
@overload
def estimate(data: Data = None, *, treatment: str, outcome: str, by: None = None, **options: Any) -> Estimate: ...
@overload
def estimate(
    data: Data = None, *, treatment: list[str], outcome: str, by: None = None, **options: Any
) -> Comparison: ...
def estimate(
    data: Data = None,
    *,
    treatment: str | Sequence[str],
    outcome: str,
    mediators: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
    signals: Sequence[str] | None = None,
    controls: Sequence[str] | None = None,
    modifiers: Sequence[str] | None = None,
    neighbours: PathLike | pd.DataFrame | None = None,
    cluster: str | None = None,
    population: str | None = None,
    weights: str | None = None,
    ordered: bool = False,
    method: str = "basis",
    scale: str = "auto",
    acts_on: str = "auto",
    course: str = "auto",
    reporting_delay: Days = None,
    generation_time: Days = None,
    delay: int | None = None,
    lags: int | None = None,
    horizon: int | None = None,
    phase_in: int | None = None,
    incomplete: int | None = None,
    labels: Labels = None,
    seed: int = 0,
    device: str = "cpu",
    checks: bool = False,
    by: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    **reading: Any,
) -> Estimate | Comparison | Estimates:
    """Estimate the effect of `treatment` on `outcome`, period by period.

    Args:
        data: A Dataset, a long DataFrame, a path or a data set's name. Left out, it is the built-in example.
        treatment: The policy's column. A list of several gives a `Comparison` of them, from one fit.
        outcome: What it should change, such as new cases.
        mediators: What it may act through. By default those that a named data set declares.
        covariates: Columns to adjust for.
        signals: Counts that run ahead of the outcome and that policy follows. For deaths or admissions, the cases.
        controls: Series that the policy does not touch, for a change of level. Shell-style patterns work.
        modifiers: Fixed traits of regions by which the effect may differ.
        neighbours: A table of `region`, `neighbour` and an optional `weight`. With it, effects may cross borders.
        cluster: A column that groups regions which set policy together. By default they are found from the data.
        population: The column of residents, which bounds the cases averted and measures depletion.
        weights: A column by which to weigh regions in averages.
        ordered: Whether `mediators` are listed causes first.
        method: `basis`, `vae` or `dynamo`.
        scale: `auto`, `log` or `linear`.
        acts_on: `auto`, or whether the policy changes the outcome's `growth` or its `level`.
        course: `auto`, or whether the effect is `constant` or `varying` over time.
        reporting_delay: Days from infection to the outcome, as a mean or (mean, sd). By default it is learned.
        generation_time: Days between infections, likewise. With it, effects are also given on R.
        delay: Periods from a change to its first horizon.
        lags: Recent periods that each get their own weight in the history.
        horizon: Periods over which to follow a change. By default 4, or 28 days; for a change of level, all.
        phase_in: Periods after adoption that the overall change of level leaves out.
        incomplete: Last periods to leave out as not fully reported. By default the data's releases tell, if any.
        labels: The words to use for columns in sentences and figures, such as `{"aces": "heart attacks"}`.
        seed: For the VAE and the placebos.
        device: The torch device for the VAE.
        checks: Whether to run the slow checks too.
        by: A column. The result is then a mapping with one estimate for each of its values.
        jobs: Processes over which `checks` and `by` spread their fits.
        scheduler: The address of a Dask cluster to use in their place.
        out: A folder for the result's files.
        **reading: Passed to `read_panel`, such as `region`, `time` and `step`.

    Returns:
        An `Estimate`; with several treatments a `Comparison`; with `by`, `Estimates`.

    Example:
        >>> result = ec.estimate("example", treatment="policy", outcome="cases")
        >>> result.summary["trend"]["verdict"]
        'weakening'
    """
    arguments = locals()
    options = Options(**{each.name: arguments[each.name] for each in fields(Options)})
    others = {"incomplete": None if incomplete is None else str(incomplete), "by": by, "checks": checks}
    others["neighbours"] = None if neighbours is None else source_name(neighbours, "NEIGHBOURS")
    words = read_labels(labels)
    command = command_line("estimate", data, {**options.flags, **reading, **others, "label": words})
    request = EstimateRequest(
        options, checks, command, None if neighbours is None else read_pairs(neighbours), words, by
    )
    with workers(jobs, scheduler), one_thread():
        result = estimate_from(data, reading, incomplete, request)
    if out is not None:
        result.write(out)
    return result
