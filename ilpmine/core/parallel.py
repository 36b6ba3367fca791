"""Independent pieces of work, in this process, on this machine's cores or on a Dask cluster."""

import gc
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ilpmine.core.errors import InputError
from ilpmine.core.progress import Collector, listening, stage, warn

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# Starts a call, and returns the function that waits for its outcome.
Starter = Callable[[Callable[[], Any]], Callable[[], Any]]

CONNECT_TIMEOUT_S = 10
RARE_COLLECTIONS = 200_000
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_on_cluster: ContextVar[bool] = ContextVar("on_cluster", default=False)
_working_folder = threading.Lock()  # A worker's threads share one.


def run_parallel(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    jobs: int | None = None,
    label: str = "Working",
    *,
    local: bool = False,
    helper: Starter | None = None,
) -> list[Outcome]:
    """Call `function` on every item and return the outcomes in the items' order.

    `jobs` is the number of processes: one by default, and every core for -1. Inside `cluster`
    the calls go to its workers unless they are `local`, so `function` and the items must carry
    all that they need. Otherwise one process shares them with its `helper`, a `second_process`.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"jobs is {jobs}. Give a number of processes, or -1 for every core.")
    work = list(items)
    calls: Iterable[Outcome]
    if _on_cluster.get() and not local:
        calls = _through_joblib(function, work, "dask", -1)
    elif jobs not in (None, 1) and len(work) > 1:
        calls = _through_joblib(function, work, "loky", min(jobs or 1, os.cpu_count() or 1))
    elif helper not in (None, when_asked):
        return _shared(function, work, helper, label)  # type: ignore[arg-type]
    else:
        calls = map(function, work)
    outcomes = []
    with stage(label, len(work)) as advance:
        for outcome in calls:
            outcomes.append(outcome)
            advance()
    return outcomes


def _shared(
    function: Callable[[Item], Outcome], work: list[Item], start: Starter, label: str
) -> list[Outcome]:
    """Each process takes the next item whenever it is free."""
    waiting, folder = deque(range(len(work))), Path.cwd()
    theirs: dict[int, tuple[Outcome, list[str]]] = {}

    def hand_out() -> None:
        # A call that fails there is made again here, where its error or its outcome is the same.
        with suppress(Exception):
            start(int)()  # Until it has done what it was given earlier.
            for position in _drained(waiting):
                theirs[position] = start(partial(_in_worker, folder, function, work[position]))()

    handing_out = threading.Thread(target=hand_out, daemon=True)
    handing_out.start()
    with stage(label, len(work)) as advance:
        ours: dict[int, Outcome] = {}
        shown = 0
        for position in _drained(waiting):
            ours[position] = function(work[position])
            while shown < len(ours) + len(theirs):
                advance()
                shown += 1
        if len(ours) < len(work):
            handing_out.join()
        for position, item in enumerate(work):
            if position in theirs:
                ours[position] = _with_warnings(*theirs[position])
            elif position not in ours:
                ours[position] = function(item)
    return [ours[position] for position in range(len(work))]


def _drained(waiting: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _with_warnings(outcome: Outcome, texts: list[str]) -> Outcome:
    for text in texts:
        warn(text)
    return outcome


def when_asked(function: Callable[[], Outcome]) -> Callable[[], Outcome]:
    """The `Starter` that runs a call in this process, once its outcome is wanted."""
    return function


@contextmanager
def second_process(jobs: int | None, *preload: str) -> Iterator[Starter]:
    """Yield a way to start calls in another process, which imports `preload` in the meantime.

    With `jobs` of 1, or no core to spare, there is no such process.
    """
    from joblib import cpu_count, effective_n_jobs
    from joblib.externals.loky import ProcessPoolExecutor

    if jobs == 1 or cpu_count() == 1 or effective_n_jobs(2) == 1:
        yield when_asked
        return
    with ExitStack() as stack:
        with _starting_deaf_workers():
            deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Windows has no masks.
            pool = ProcessPoolExecutor(1, initializer=deaf, env=_ONE_THREAD)
            stack.callback(pool.shutdown, kill_workers=True)
            pool.submit(_preload, *preload)
        yield lambda function: pool.submit(function).result


@contextmanager
def _starting_deaf_workers() -> Iterator[None]:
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


def _preload(*modules: str) -> None:
    gc.disable()  # Scanning a library's lasting objects is a fifth of the time to import it.
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.set_threshold(RARE_COLLECTIONS)
    gc.enable()


def _through_joblib(
    function: Callable[[Item], Outcome], work: list[Item], backend: str, jobs: int
) -> Iterable[Outcome]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(backend=backend):
        # Without memory maps, no copy of participants' data is left in a shared temporary folder.
        pool = Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None)
    # joblib keeps a call's arguments on one Dask worker, where they are lost if it dies. Bound to
    # the function, they stay with the scheduler, which can send the call to another worker.
    calls = (delayed(partial(_in_worker, Path.cwd(), function, item))() for item in work)
    with _starting_deaf_workers() if backend == "loky" else nullcontext():
        outcomes = pool(calls)
    for outcome, texts in outcomes:
        yield _with_warnings(outcome, texts)


def _in_worker(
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
        with client, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        _on_cluster.reset(token)
