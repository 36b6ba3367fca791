"""A second process that works beside this one, which is how a default run uses two cores."""

import gc
import math
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Generic

from ilpmine.core.parallel import (
    Item,
    Outcome,
    has_workers,
    in_worker,
    run_parallel,
    starting_deaf_workers,
    with_warnings,
)
from ilpmine.core.progress import stage

_FEEDER_PATIENCE_S = 0.2
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class SecondProcess:
    """Takes calls in turn. With no `pool`, each is made in this process once it is wanted.

    Between them it imports each module of `preload`, or calls it if it is `module:function`.
    """

    def __init__(self, pool: Executor | None = None, preload: Sequence[str] = ()) -> None:
        self.pool = pool
        self._preloading = threading.Thread(target=self._load, args=(preload,), daemon=True)
        if pool:
            self._preloading.start()

    def start(self, call: Callable[[], Outcome]) -> Callable[[], Outcome]:
        """Return the function that waits for the outcome, or makes the call if it was killed."""
        try:
            future = self.pool.submit(call) if self.pool else None
        except BrokenExecutor:
            future = None
        if future is None:
            return call
        return lambda: call() if isinstance(future.exception(), BrokenExecutor) else future.result()

    def offer(self, call: Callable[[], Outcome]) -> Callable[[], Outcome | None]:
        """Like `start`, for a call not worth waiting for: until it is done, there is None."""
        with suppress(BrokenExecutor):
            if self.pool:
                future = self.pool.submit(call)
                return lambda: future.result() if future.done() and not future.exception() else None
        return lambda: None

    def call(self, call: Callable[[], Outcome]) -> Outcome:
        """Make a call there, and nowhere else."""
        assert self.pool
        return self.pool.submit(call).result()

    def wait(self) -> None:
        """Return once it has nothing left to do."""
        self._preloading.join()
        self.call(int)

    def _load(self, names: Sequence[str]) -> None:
        with suppress(Exception):  # It has been ended, or the calls themselves will say why.
            for name in names:
                self.call(partial(_preload, name))


NO_SECOND_PROCESS = SecondProcess()
_running = ContextVar("running", default=NO_SECOND_PROCESS)


class SharedWork(Generic[Item, Outcome]):
    """Items that the second process begins on at once, and that this one joins in `finish`.

    An item may be done twice, so `function` must only return something, and write nothing.
    With `jobs`, or on a cluster, they wait for `finish` and go to those workers instead.
    """

    def __init__(
        self,
        function: Callable[[Item], Outcome],
        items: Sequence[Item],
        second: SecondProcess,
        jobs: int | None,
    ) -> None:
        self.function = function
        self._items, self._jobs, self._waiting = items, jobs, deque(range(len(items)))
        self._theirs: dict[int, tuple[Outcome, list[str]]] = {}
        self._handing_out = None
        if second.pool and not has_workers(jobs):
            self._handing_out = threading.Thread(target=self._hand_out, args=(second,), daemon=True)
            self._handing_out.start()

    def finish(self, label: str) -> list[Outcome]:
        """Return the outcomes in the items' order."""
        if self._handing_out is None:
            return run_parallel(self.function, self._items, self._jobs, label)
        outcomes, shown, began = dict[int, Outcome](), 0, time.monotonic()
        with stage(label, len(self._items)) as advance:
            for position in self._unclaimed():
                outcomes[position] = self.function(self._items[position])
                while shown < len(outcomes) + len(self._theirs):
                    advance()
                    shown += 1
            if len(outcomes) < len(self._items):
                # Should the other process have stalled, its last item is soon done here too.
                usual_s = (time.monotonic() - began) / len(outcomes) if outcomes else None
                self._handing_out.join(usual_s and 2 * usual_s)
            for position, item in enumerate(self._items):
                if position in self._theirs:
                    outcomes[position] = with_warnings(*self._theirs[position])
                elif position not in outcomes:
                    outcomes[position] = self.function(item)
        return [outcomes[position] for position in range(len(self._items))]

    def _hand_out(self, second: SecondProcess) -> None:
        # A call that fails there, perhaps for want of memory, is made again in `finish`.
        with suppress(Exception):
            second.wait()
            for position in self._unclaimed():
                call = partial(in_worker, Path.cwd(), self.function, self._items[position])
                self._theirs[position] = second.call(call)

    def _unclaimed(self) -> Iterator[int]:
        with suppress(IndexError):
            while True:
                yield self._waiting.popleft()


@contextmanager
def second_process(jobs: int | None, *preload: str) -> Iterator[SecondProcess]:
    """Start the process, which gets ready with `preload` in the meantime.

    With `jobs` of 1, or no core to spare, there is none. A block inside another has the same one.
    """
    from joblib import cpu_count, effective_n_jobs
    from joblib.externals.loky import ProcessPoolExecutor
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        # One thread adds up in one order, so that no result depends on the cores. The matrices
        # are small, and further threads would only wait for each other.
        stack.enter_context(threadpool_limits(1, "blas"))
        if _running.get().pool or jobs == 1 or cpu_count() == 1 or effective_n_jobs(2) == 1:
            yield _running.get()
            return
        stack.callback(_join_feeders, set(threading.enumerate()))
        with starting_deaf_workers():
            pool = ProcessPoolExecutor(1, initializer=_settle_in, env=_ONE_THREAD)
            stack.callback(pool.shutdown, kill_workers=True)
            pool.submit(int)  # This starts it.
        stack.callback(_running.reset, _running.set(SecondProcess(pool, preload)))
        yield _running.get()


def _join_feeders(earlier: set[threading.Thread]) -> None:
    """A queue's thread frees its semaphores as it ends. If exit cuts that short, loky warns."""
    for thread in set(threading.enumerate()) - earlier:
        if thread.name == "QueueFeederThread":
            thread.join(_FEEDER_PATIENCE_S)


def _settle_in() -> None:
    from joblib.externals.loky import process_executor

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no masks.
    # Otherwise loky takes the libraries that it loads for a leak, and replaces it with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf


def _preload(name: str) -> None:
    gc.disable()  # Scanning a library's lasting objects is a fifth of the time to import it.
    if callable(found := resolve_name(name)):
        found()
    gc.freeze()
    gc.enable()
