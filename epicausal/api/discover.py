"""`discover`: time-varying graphs, with no treatment or outcome needed."""

from collections.abc import Iterable, Sequence
from typing import Any

from epicausal.discovery.methods import Method
from epicausal.discovery.rules import Rules
from epicausal.files import PathLike
from epicausal.panel.request import names_of
from epicausal.parallel import one_thread, workers
from epicausal.pipelines.data import Data
from epicausal.pipelines.discover import read_edges, run_discovery
from epicausal.pipelines.discover_data import prepare
from epicausal.results.discovery import Discovery


def discover(
    data: Data = None,
    *,
    variables: Sequence[str] | str = (),
    treatment: str | None = None,
    outcome: str | None = None,
    required: Iterable[Sequence[Any]] = (),
    forbidden: Iterable[Sequence[Any]] = (),
    order: Sequence[str] = (),
    method: str = "basis",
    lags: int | None = None,
    scale: str = "auto",
    equal_variances: bool = False,
    nonlinear: bool = False,
    solver: str = "search",
    bandwidth: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
    at: Sequence[Any] = (),
    out: PathLike | None = None,
    **reading: Any,
) -> Discovery:
    """Find a sparse causal graph for each period of a panel or of one long series.

    Edges are `(cause, effect)` or `(cause, effect, lag)`. With no lag, a required edge is a same-period one, and a
    forbidden edge is forbidden at every lag. `order` lists columns, causes first. `equal_variances` declares that all
    noise variances are equal in the data's units. The other keywords are the options of `epicausal discover`.
    """
    chosen = Method(method, lags, nonlinear, solver, bandwidth, seed, device)
    roles = [None if name is None else str(name) for name in (treatment, outcome)]
    rules = Rules(roles[0], roles[1], read_edges(required), read_edges(forbidden), names_of(order))
    prepared = prepare(data, names_of(variables), rules, scale, reading)
    with workers(jobs, scheduler), one_thread():
        result = run_discovery(prepared, rules, chosen, equal_variances)
    if out is not None:
        result.write(out, at)
    return result
