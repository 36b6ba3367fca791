"""The hidden folder in which an output is put together: one writer at a time, and none left over.

A writer holds a lock that the system frees when its process ends. So a workspace whose lock is
free was left by a run that was killed, and anyone may clear it away.
"""

import errno
import hashlib
import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.io.store.swap import JOURNAL, undo_swap

WAIT_S = 600
_PREFIX = ".ilpmine-partial-"
_ADVICE = {
    errno.ENOSPC: "Free some space, or choose another place.",
    errno.EDQUOT: "Free some space, or choose another place.",
    errno.EACCES: "Close programs that hold it open, or choose another place.",
}


class _Terminated(BaseException):
    """SIGTERM arrived."""


@contextmanager
def workspace(target: Path, home: Path) -> Iterator[Path]:
    """Yield an empty folder in `home`, from which renaming to `target` is atomic.

    It waits for any other writer of `target`, and first repairs what a killed one left.
    """
    folder = _folder_for(target, home)
    with writing(target), _tidy_on_sigterm():
        home.mkdir(parents=True, exist_ok=True)
        with _locked(folder, target):
            _clear(folder)
            sweep(home)
            try:
                folder.mkdir(mode=0o700)
                yield folder
            finally:
                _clear(folder)


def finish_swap(folder: Path) -> None:
    """Before an output folder is read, wait for a swap that is under way, or undo a killed one."""
    with suppress(OSError):  # The reader says what is wrong with a folder that it cannot open.
        target = folder.resolve()
        if (_folder_for(target, target) / JOURNAL).exists():
            with workspace(target, target):
                pass


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Report a failure of the file system in the block as a problem with `target`."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "Choose another place.")
        raise InputError(
            f"Could not write {target}: {error.strerror or error}. "
            f"Nothing there was changed. {advice}"
        ) from error


def sweep(home: Path) -> None:
    """Remove the workspaces that killed runs left in `home`, except one with a swap to undo."""
    for folder in {path.with_suffix("") for path in home.glob(f"{_PREFIX}*")}:
        with suppress(OSError), _locked(folder):  # It may be in use, or another user's.
            if not (folder / JOURNAL).exists():
                shutil.rmtree(folder)


def _folder_for(target: Path, home: Path) -> Path:
    key = hashlib.sha256(os.fsencode(target.relative_to(home))).hexdigest()[:12]
    return home / f"{_PREFIX}{key}"


def _clear(folder: Path) -> None:
    if folder.exists():
        undo_swap(folder)
        shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, awaited: Path | None = None) -> Iterator[None]:
    """Hold a workspace's lock. If it is taken, wait for an `awaited` output or raise OSError."""
    from filelock import FileLock, Timeout

    path = folder.with_suffix(".lock")
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1 if awaited else 0)
    except Timeout:
        if not awaited:
            raise
        warn(f"Another run is writing {awaited}. Waiting for it to finish.")
        try:
            lock.acquire(timeout=WAIT_S)
        except Timeout:
            raise InputError(
                f"Another run is still writing {awaited}. Let it finish, or choose another place."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # A waiter that then locks the deleted file starts again.
            path.unlink()
        lock.release()


@contextmanager
def _tidy_on_sigterm() -> Iterator[None]:
    """Let the block clean up before SIGTERM ends the process, unless the program handles it."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    received = []

    def stop(*_: object) -> None:
        received.append(True)
        raise _Terminated

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:
            signal.raise_signal(signal.SIGTERM)
