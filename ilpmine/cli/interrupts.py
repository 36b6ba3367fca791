"""Ctrl-C ends a command with one line and exit code 130, whenever it comes."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

EXIT_INTERRUPTED = 130
_RETRY_S = 0.01
# Code that would lose a KeyboardInterrupt, or report it as a broken installation.
_FRAGILE = ("importlib._bootstrap", "_frozen_importlib", "llvmlite.")


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Run a whole command. Whatever fails after Ctrl-C is a consequence, and is not shown."""
    pressed = []

    def interrupt(_: int, frame: FrameType | None) -> None:
        pressed.append(True)
        if not _is_fragile(frame):
            raise KeyboardInterrupt
        _interrupt_soon()

    def unraisable(event: Any) -> None:  # A finaliser or a callback cannot pass it on.
        if isinstance(event.exc_value, KeyboardInterrupt):
            _interrupt_soon()
        elif not pressed:
            sys.__unraisablehook__(event)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = unraisable
    try:
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Only Python's own shutdown is left.
    except (KeyboardInterrupt, Exception):
        if not pressed:
            raise
        print("Stopped.", file=sys.stderr)
        sys.exit(EXIT_INTERRUPTED)


def _is_fragile(frame: FrameType | None) -> bool:
    while frame and not frame.f_globals.get("__name__", "").startswith(_FRAGILE):
        frame = frame.f_back
    return frame is not None


def _interrupt_soon() -> None:
    timer = threading.Timer(_RETRY_S, _thread.interrupt_main)
    timer.daemon = True
    timer.start()
