"""`estimate`: the policy's effect over time, through what, and whether it is wearing off."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from epicausal.api.analysis import analyse
from epicausal.api.data import Data, open_panel
from epicausal.api.estimate_options import Options
from epicausal.api.estimate_result import Estimate
from epicausal.api.labelled import projection_dataset, response_dataset
from epicausal.api.summary import summarise
from epicausal.api.what_if import policy_path, what_if
from epicausal.effects.checks.run import run_checks
from epicausal.study.build import population_of


def estimate(
    data: Data = None,
    *,
    treatment: str,
    outcome: str,
    mediators: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
    cluster: str | None = None,
    population: str | None = None,
    ordered: bool = False,
    method: str = "basis",
    scale: str = "auto",
    delay: int | None = None,
    lags: int | None = None,
    horizon: int = 4,
    seed: int = 0,
    device: str = "cpu",
    checks: bool = False,
    **reading: Any,
) -> Estimate:
    """Estimate the effect of `treatment` on `outcome`, period by period.

    `data` is a Dataset, a long DataFrame, a path or a data set's name; left out, it is the built-in example.
    `ordered` says that `mediators` are listed causes first. `checks` also runs the slow checks.
    `delay`, `lags` and `horizon` count periods. Other keywords, such as `region` and `time`, go to `read_panel`.
    """
    given = Options(
        str(treatment), str(outcome), mediators, covariates, cluster, population, ordered,  # type: ignore[arg-type]
        method, scale, delay, lags, horizon, seed, device,
    )  # fmt: skip
    needed = [*given.roles.mediators, *given.roles.covariates]
    panel = open_panel(data, counts=[given.outcome], averaged=[given.treatment], needed=needed, **reading)
    options = given.resolved(panel)
    subject, notes = analyse(panel, options, checks)
    study, graph, response = subject.study, subject.fit.graph, subject.response

    first, last = graph.lags + np.flatnonzero(response.supported)[[0, -1]]
    lifted = policy_path(panel, study, float(np.nanmin(study.treatment)), 0, first)
    people, depletion = population_of(panel, options.roles), subject.fit.unseen_depletion
    averted = what_if(panel, study, graph, response.supported, lifted, (first, last), people, depletion)
    source = os.fspath(data) if isinstance(data, str | os.PathLike) else None if data is None else "DATA"
    figures = summarise(panel, options, subject, averted, notes) | {"command": given.command(source, reading, checks)}
    return Estimate(
        panel=panel,
        options=options,
        graph=graph,
        response=response_dataset(study, graph, response),
        projection=projection_dataset(study, graph, response, subject.period),
        averted=averted,
        figures=figures,
        depletion=depletion,
        checks=run_checks(subject, options.seed),
    )
