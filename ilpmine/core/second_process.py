"""A second process that works beside this one, which is how a default run uses two cores."""

import gc
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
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

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class SecondProcess:
    """Takes calls in turn. With no `pool`, each is made in this process once it is wanted."""

    def __init__(self, pool: Executor | None = None) -> None:
        self.pool = pool

    def start(self, call: Callable[[], Outcome]) -> Callable[[], Outcome]:
        """Return the function that waits for the call's outcome."""
        return self.pool.submit(call).result if self.pool else call


NO_SECOND_PROCESS = SecondProcess()


class SharedWork(Generic[Item, Outcome]):
    """Items that the second process begins on at once, and that this one joins in `finish`.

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
        outcomes, shown = dict[int, Outcome](), 0
        with stage(label, len(self._items)) as advance:
            for position in self._unclaimed():
                outcomes[position] = self.function(self._items[position])
                while shown < len(outcomes) + len(self._theirs):
                    advance()
                    shown += 1
            if len(outcomes) < len(self._items):
                self._handing_out.join()
            for position, item in enumerate(self._items):
                if position in self._theirs:
                    outcomes[position] = with_warnings(*self._theirs[position])
                elif position not in outcomes:
                    outcomes[position] = self.function(item)
        return [outcomes[position] for position in range(len(self._items))]

    def _hand_out(self, second: SecondProcess) -> None:
        # A call that fails there, perhaps for want of memory, is made again in `finish`.
        with suppress(Exception):
            second.start(int)()  # It claims nothing until it has done its earlier calls.
            for position in self._unclaimed():
                call = partial(in_worker, Path.cwd(), self.function, self._items[position])
                self._theirs[position] = second.start(call)()

    def _unclaimed(self) -> Iterator[int]:
        with suppress(IndexError):
            while True:
                yield self._waiting.popleft()


@contextmanager
def second_process(jobs: int | None, *preload: str) -> Iterator[SecondProcess]:
    """Start the process, which imports the modules `preload` in the meantime.

    With `jobs` of 1, or no core to spare, there is none.
    """
    from joblib import cpu_count, effective_n_jobs
    from joblib.externals.loky import ProcessPoolExecutor
    from threadpoolctl import threadpool_limits

    with ExitStack() as stack:
        # One thread adds up in one order, so that no result depends on the cores. The matrices
        # are small, and further threads would only wait for each other.
        stack.enter_context(threadpool_limits(1, "blas"))
        if jobs == 1 or cpu_count() == 1 or effective_n_jobs(2) == 1:
            yield NO_SECOND_PROCESS
            return
        with starting_deaf_workers():
            deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Windows has no masks.
            pool = ProcessPoolExecutor(1, initializer=deaf, env=_ONE_THREAD)
            stack.callback(pool.shutdown, kill_workers=True)
            pool.submit(_preload, preload)
        yield SecondProcess(pool)


def _preload(modules: Sequence[str]) -> None:
    gc.disable()  # Scanning a library's lasting objects is a fifth of the time to import it.
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()
