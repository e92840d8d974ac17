"""Many independent fits, in order, with one progress bar: here, in worker processes, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from numbers import Integral
from typing import Any

from threadpoolctl import ThreadpoolController

from epicausal.errors import EpicausalError
from epicausal.progress import track

CONNECT_SECONDS = 3
THREAD_ROWS = 100_000


def run_all[Item, Outcome](task: Callable[[Item], Outcome], items: Iterable[Item], label: str) -> list[Outcome]:
    """Apply `task` to each item, on the `workers` in force. `task` and the items must pickle."""
    from joblib import Parallel, delayed

    # joblib scatters a call's arguments over a cluster, where they die with their worker. Bound ones are sent again.
    calls = [delayed(partial(_alone, task, item))() for item in items]
    return list(track(Parallel(return_as="generator")(calls), len(calls), label))


def worth_a_thread(rows: int) -> bool:
    """Whether work on so many rows is mostly spent in numpy, which releases the interpreter's lock."""
    return rows >= THREAD_ROWS


@contextmanager
def in_background[Outcome](task: Callable[[], Outcome], rows: int) -> Iterator[Callable[[], Outcome]]:
    """Give a function that returns the outcome of `task`. With enough `rows`, it starts now in a second thread."""
    if not worth_a_thread(rows):
        yield task
        return
    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(task).result


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Send `run_all` to `jobs` processes (-1 for one a core), or to the Dask scheduler at that address."""
    if jobs is not None and not (isinstance(jobs, Integral) and (jobs >= 1 or jobs == -1)):
        raise EpicausalError(f"--jobs must be a whole number of at least 1, or -1 for every core, not {jobs}.")
    if jobs is None and scheduler is None:
        yield
        return
    from joblib import cpu_count, parallel_config

    if scheduler is None:
        with parallel_config(n_jobs=min(jobs or 1, 4 * cpu_count())):
            yield
    else:
        with _connect(scheduler) as client, parallel_config("dask", client=client):
            yield


def one_thread() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread, so that sums have one order and the numbers do not depend on the machine's cores."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only the libraries that are loaded)

    return ThreadpoolController()


def _alone[Item, Outcome](task: Callable[[Item], Outcome], item: Item) -> Outcome:
    from joblib import parallel_config

    with one_thread(), parallel_config("sequential"):
        return task(item)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise EpicausalError("--scheduler needs Dask. Install epicausal with its extra: '.[cluster]'.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EpicausalError(
            f"No Dask scheduler answers at {address}. Give its address, such as tcp://127.0.0.1:8786, or use --jobs."
        ) from error
    try:
        client.wait_for_workers(1, timeout=3 * CONNECT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise EpicausalError(
            f"The Dask scheduler at {address} has no workers. Start some: dask worker {address}"
        ) from error
    return client
