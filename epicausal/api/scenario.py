"""The coming periods under a change of policy, beside no change."""

from collections.abc import Iterable, Mapping
from typing import Any

from epicausal.files import PathLike, all_or_none
from epicausal.pipelines.labels import Labels, read_labels
from epicausal.pipelines.scenario import read_changes, run_scenario
from epicausal.pipelines.scenario_estimate import estimates_of
from epicausal.results.scenario import Scenario


@all_or_none()
def scenario(
    result: Any,
    changes: Mapping[str, float] | Iterable[str],
    *,
    start: Any = None,
    horizon: int = 8,
    incomplete: int | None = None,
    labels: Labels = (),
    out: PathLike | None = None,
) -> Scenario:
    """Forecast an estimate's outcome under a change of policy, beside no change.

    Args:
        result: An estimate or a comparison of several treatments, or the file or folder that holds it.
        changes: Each treatment's new value, which then holds in every region.
        start: The day or period of the change. By default the first after the data.
        horizon: How many periods ahead.
        incomplete: How many last periods are not fully reported, besides those that the estimate left out.
        labels: The words to use for columns, beside those that the estimate has.
        out: A folder for the result's files.

    Example:
        >>> result = ec.estimate("example", treatment="policy", outcome="cases")
        >>> ec.scenario(result, {"policy": 1}, horizon=4).summary["effect"]["upper"] < 0
        True
    """
    values = read_changes(changes)
    estimates = estimates_of(result, list(values))
    made = run_scenario(estimates, values, start, horizon, incomplete, read_labels(labels))
    if out is not None:
        made.write(out)
    return made
