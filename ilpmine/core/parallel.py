"""Independent pieces of work, in this process, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CONNECT_TIMEOUT_S = 10

_on_cluster: ContextVar[bool] = ContextVar("on_cluster", default=False)


def run_parallel(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None = None,
    label: str = "Working",
) -> list[Outcome]:
    """Call `function` on every item and return the outcomes in the items' order.

    `jobs` is the number of processes: one by default, and every core for -1. Inside `cluster`
    the calls go to its workers, so `function` and the items must carry all that they need.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs is {jobs}. Give a number of processes, or -1 for every core.")
    work = list(items)
    calls: Iterable[Outcome]
    if _on_cluster.get() or (jobs not in (None, 1) and len(work) > 1):
        from joblib import Parallel, delayed

        processes = -1 if _on_cluster.get() else jobs
        # Without memory maps, no copy of participants' data is left in a shared temporary folder.
        pool = Parallel(n_jobs=processes, return_as="generator", max_nbytes=None)
        calls = pool(delayed(function)(item) for item in work)
    else:
        calls = map(function, work)
    outcomes = []
    with stage(label, len(work)) as advance:
        for outcome in calls:
            outcomes.append(outcome)
            advance()
    return outcomes


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Send the parallel work inside the block to the Dask scheduler at `address`."""
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In the ilpmine folder, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Start one with `dask scheduler` and give the address that it prints."
        ) from None
    token = _on_cluster.set(True)
    try:
        with client, parallel_config(backend="dask"):
            yield
    finally:
        _on_cluster.reset(token)
