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

    Args:
        data: A Dataset, a long DataFrame, a path or a data set's name. Left out, it is the built-in example.
        variables: The columns of the graph. By default every column of numbers, or a data set's main ones.
        treatment: A column that has no parents.
        outcome: A column that has no children in its own period.
        required: Edges to keep, as `(cause, effect)` for the same period, or `(cause, effect, lag)`.
        forbidden: Edges to rule out, as `(cause, effect)` for every lag, or `(cause, effect, lag)`.
        order: Columns in their same-period order, causes first.
        method: `basis`, `vae` or `dynamo`.
        lags: Periods of history. By default they are chosen from the data.
        scale: `log`, `linear`, or `auto`, which takes the logs of counts.
        equal_variances: Whether all noise variances are known to be equal, in the data's units.
        nonlinear: For `dynamo`, whether to fit neural networks in place of lines.
        solver: For `dynamo`, `search` or the paper's `lagrangian`.
        bandwidth: For `dynamo`, a window's half-width as a share of the periods. By default it is cross-validated.
        seed: For `vae` and `nonlinear`.
        device: The torch device for them.
        jobs: Processes over which `lagrangian` spreads its windows.
        scheduler: The address of a Dask cluster to use in their place.
        at: The periods whose graphs `out` draws.
        out: A folder for the result's files.
        **reading: Passed to `read_panel`, such as `region` and `time`.

    Example:
        >>> graphs = ec.discover("example", treatment="policy", outcome="cases")
        >>> bool(graphs.B.sel(cause="policy", effect="mobility").mean() < 0)
        True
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
