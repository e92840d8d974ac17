"""Many independent fits, in order, with one progress bar."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def run_all(task: Callable[[Item], Outcome], items: Iterable[Item], label: str) -> list[Outcome]:
    """Apply `task` to each item through joblib's active backend. `task` and the items must pickle."""
    from joblib import Parallel, delayed

    from epicausal.progress import track

    work = list(items)
    results = Parallel(return_as="generator")(delayed(task)(item) for item in work)
    return list(track(results, len(work), label))
