"""A panel to an estimate by the dynamic model, or to a comparison of several treatments."""

from collections.abc import Sequence
from functools import partial

import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.estimation.dynamic.analysis import Analysis, analyse
from epicausal.estimation.dynamic.differences import differences
from epicausal.estimation.dynamic.totals import with_total
from epicausal.estimation.dynamic.what_if import lifted
from epicausal.estimation.labelled import projection_dataset, response_dataset
from epicausal.estimation.options import Options
from epicausal.estimation.record import EstimateData, JointEstimate
from epicausal.estimation.summary import summarise
from epicausal.estimation.withhold import withhold
from epicausal.model.variation import PACKAGE
from epicausal.parallel import in_background


def estimate_dynamic(panel: xr.Dataset, options: Options, checks: bool, command: str) -> JointEstimate:
    """`options` are resolved against the panel, and `command` repeats the run."""
    analysis = analyse(panel, options, checks)
    if len(options.treatments) == 1:
        finding = analysis.reviews[options.treatments[0]].finding
        total = partial(lifted, analysis.panel, finding.study, finding.graph, finding.supported)
        with in_background(total, finding.study.observed.size) as finished:
            return JointEstimate({finding.name: with_total(_estimate(analysis, finding.name, command), finished())})
    estimates, refused = {}, {}
    for name in analysis.reviews:
        try:
            estimates[name] = _estimate(analysis, name, command)
        except EpicausalError as refusal:
            refused[name] = str(refusal)
    if not estimates:
        raise EpicausalError(next(iter(refused.values())))
    refused |= dict.fromkeys(_left_out(options.treatments, [*analysis.reviews]), "It has no variation of its own.")
    averages = {name: analysis.reviews[name].average for name in estimates}
    return JointEstimate(estimates, refused, averages)


def _left_out(given: Sequence[str], fitted: Sequence[str]) -> list[str]:
    return [name for name in given if not any(name in (each, *each.split(PACKAGE)) for each in fitted)]


def _estimate(analysis: Analysis, name: str, command: str) -> EstimateData:
    """It still lacks the total averted."""
    panel, review = analysis.panel, analysis.reviews[name]
    study, graph, response = review.study, review.finding.graph, review.finding.response
    checks = analysis.checks(name)
    figures = summarise(panel, analysis.options, review.finding, checks, analysis.notes, command)
    more, tables = differences(review.finding, analysis.options.modifiers or ())
    result = EstimateData(
        panel=panel,
        options=analysis.options,
        graph=graph,
        response=response_dataset(study, graph, response),
        projection=projection_dataset(study, graph, response, review.period),
        averted=xr.Dataset(),
        figures=figures.replace(**more),
        depletion=None,
        checks=checks,
        differences=tables,
    )
    return withhold(result)
