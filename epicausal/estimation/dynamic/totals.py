"""Adding the total averted to an estimate of the dynamic model."""

from dataclasses import replace

import xarray as xr

from epicausal.estimation.dynamic.analysis import study_of
from epicausal.estimation.dynamic.what_if import lifted
from epicausal.estimation.record import EstimateData
from epicausal.estimation.summary import averted_figures
from epicausal.estimation.withhold import withhold_total
from epicausal.parallel import one_thread


def with_total[E: EstimateData](result: E, averted: xr.Dataset | None = None) -> E:
    """`averted` is the counterfactual with no policy. Unless it is given, it follows from the result's graph."""
    if averted is None:
        with one_thread():
            study = study_of(result.panel, result.options)[0]
            averted = lifted(result.panel, study, result.graph, result.response["supported"].values)
    total = averted_figures(averted, result.figures.treatment_range[0])
    return withhold_total(replace(result.with_figures(averted=total), averted=averted))
