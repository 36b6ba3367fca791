"""Independent pieces of work, in this process, on this machine's cores or on a Dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TypeVar

from ilpmine.core.errors import InputError
from ilpmine.core.extras import optional_library
from ilpmine.core.progress import Collector, listening, stage, warn

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

CONNECT_TIMEOUT_S = 10

_on_cluster: ContextVar[bool] = ContextVar("on_cluster", default=False)
_working_folder = threading.Lock()  # A worker's threads share one.


def run_parallel(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None = None,
    label: str = "Working",
    *,
    local: bool = False,
) -> list[Outcome]:
    """Call `function` on every item and return the outcomes in the items' order.

    `jobs` is the number of processes: one by default, and every core for -1. Inside `cluster`
    the calls go to its workers unless they are `local`, so `function` and the items must carry
    all that they need.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs is {jobs}. Give a number of processes, or -1 for every core.")
    work = list(items)
    calls: Iterable[Outcome]
    if _on_cluster.get() and not local:
        calls = _through_joblib(function, work, "dask", -1)
    elif jobs not in (None, 1) and len(work) > 1:
        calls = _through_joblib(function, work, "loky", min(jobs or 1, os.cpu_count() or 1))
    else:
        calls = map(function, work)
    outcomes = []
    with stage(label, len(work)) as advance:
        for outcome in calls:
            outcomes.append(outcome)
            advance()
    return outcomes


def has_workers(jobs: int | None) -> bool:
    """Whether `run_parallel` would send work to other processes."""
    return _on_cluster.get() or jobs not in (None, 1)


def with_warnings(outcome: Outcome, texts: list[str]) -> Outcome:
    """Pass on the warnings that `in_worker` returned beside an outcome."""
    for text in texts:
        warn(text)
    return outcome


@contextmanager
def starting_deaf_workers() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, and for good in the processes that it starts.

    It reaches every process of a terminal, and workers are ended from here.
    """
    from multiprocessing import resource_tracker

    is_main = threading.current_thread() is threading.main_thread()
    if not (is_main and hasattr(signal, "pthread_sigmask")):
        yield
        return
    pressed: list[bool] = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        resource_tracker.ensure_running()  # Its start would unblock the signal.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def _through_joblib(
    function: Callable[[Item], Outcome], work: list[Item], backend: str, jobs: int
) -> Iterable[Outcome]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend=backend):
        # Without memory maps, no copy of participants' data is left in a shared temporary folder.
        pool = Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None)
    # joblib keeps a call's arguments on one Dask worker, where they are lost if it dies. Bound to
    # the function, they stay with the scheduler, which can send the call to another worker.
    calls = (delayed(partial(in_worker, Path.cwd(), function, item))() for item in work)
    with starting_deaf_workers() if backend == "loky" else nullcontext():
        outcomes = pool(calls)
    for outcome, texts in outcomes:
        yield with_warnings(outcome, texts)


def in_worker(
    folder: Path, function: Callable[[Item], Outcome], item: Item
) -> tuple[Outcome, list[str]]:
    """Make a call in its sender's folder and with no further workers, and return its warnings too.

    A library's own joblib calls, such as a forest's, would otherwise queue behind this one.
    """
    from joblib import parallel_config

    at_home = chdir(folder) if folder.is_dir() else nullcontext()
    collector = Collector()
    with _working_folder, at_home, parallel_config(backend="sequential"), listening(collector):
        return function(item), collector.warnings


@contextmanager
def cluster(address: str) -> Iterator[None]:
    """Send the parallel work inside the block to the Dask scheduler at `address`."""
    distributed = optional_library("distributed", "A scheduler needs Dask", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Start one with `dask scheduler` and give the address that it prints."
        ) from None
    token = _on_cluster.set(True)
    try:
        with client, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        _on_cluster.reset(token)
