"""From prepared data to labelled graphs."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr

from epicausal.discovery.methods import MOST_LAGS, TRIED_LAGS, Method, affordable_lags
from epicausal.discovery.problem import Found, Problem
from epicausal.discovery.rules import Edge, Rules
from epicausal.errors import EpicausalError
from epicausal.forecasting.series import following
from epicausal.pipelines.discover_data import Prepared
from epicausal.results.discovery import Discovery
from epicausal.summaries.discovery import DiscoverySummary

CUT_SHORT = (
    "These variables have too many links for every causal order to be compared. Directions that were not tested are "
    "left open, and some same-period edges may only reflect a shared effect. Choose fewer with --variable, or give "
    "--order."
)


def run_discovery(prepared: Prepared, rules: Rules, chosen: Method, equal_variances: bool) -> Discovery:
    problem = _pose(prepared, rules, chosen, equal_variances)
    found = chosen.run(problem)
    problem = problem.with_lags(found.weights.shape[1] - 1)
    summary = DiscoverySummary(
        method=chosen.name,
        nonlinear=bool(chosen.nonlinear),
        variables=prepared.names,
        regions=len(prepared.values),
        rows=int(problem.present.sum()),
        lags=problem.lags,
        **found.settings,
        logged=prepared.logged,
        curved=[sorted(prepared.names)[index] for index in found.curved],
        left_out=prepared.left_out,
        credit=prepared.credit,
        notes=[*prepared.notes, CUT_SHORT] if found.cut_short and not found.settled.all() else prepared.notes,
    )
    return Discovery(_labelled(found, problem, prepared), summary)


def _pose(prepared: Prepared, rules: Rules, method: Method, equal_variances: bool) -> Problem:
    regions, periods, variables = prepared.values.shape
    lags = max(min(TRIED_LAGS, periods // 5), rules.deepest_lag) if method.lags is None else method.lags
    method.check_size(regions, periods, variables, lags)
    if lags >= periods:
        raise EpicausalError(f"There are {periods} periods, which is too few for {lags} lags. Lower --lags.")
    problem = Problem(prepared.values, lags, *rules.masks(sorted(prepared.names), lags), equal_variances)
    return problem.with_lags(max(affordable_lags(problem), rules.deepest_lag)) if method.lags is None else problem


def _labelled(found: Found, problem: Problem, prepared: Prepared) -> xr.Dataset:
    """The periods that have data, then the next one."""
    times, names = prepared.times.to_numpy(), sorted(prepared.names)
    times = np.append(times[problem.lags :], following(times, 1))
    coords = {"time": times, "lag": np.arange(problem.lags + 1), "cause": names, "effect": names}
    arrays = {"weight": found.weights, "error": found.errors, "confidence": found.confidence, "settled": found.settled}
    edges = xr.Dataset({name: (tuple(coords), values) for name, values in arrays.items()}, coords)
    edges["standard"] = (("cause", "effect"), problem.unit[:, None] / problem.unit)
    return edges.isel(time=np.append(problem.rows > 0, True)).sel(cause=prepared.names, effect=prepared.names)


def read_edges(given: Iterable[Sequence[Any]] | None) -> tuple[Edge, ...]:
    edges = []
    for edge in given or ():
        shaped = isinstance(edge, tuple | list) and len(edge) in (2, 3)
        if not shaped or not all(isinstance(lag, Integral) and 0 <= int(lag) <= MOST_LAGS for lag in edge[2:]):
            raise EpicausalError(
                f"{edge!r} is not an edge. Give a list of (cause, effect) or (cause, effect, lag), "
                f"with lags from 0 to {MOST_LAGS}."
            )
        edges.append((str(edge[0]), str(edge[1]), int(edge[2]) if len(edge) == 3 else None))
    return tuple(edges)
