"""Progress and warnings from library code, shown by whoever is listening."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[..., None]


class Listener:
    """The default listener: silent about progress, and warning through Python's warnings."""

    def stage(self, label: str, total: float | None) -> AbstractContextManager[Advance]:
        """Begin a stage of work."""
        return nullcontext(lambda steps=1: None)

    def warn(self, text: str) -> None:
        """Pass on a warning."""
        warnings.warn(text, stacklevel=3)


class Collector(Listener):
    """Keeps the warnings, for a caller that passes them on later."""

    def __init__(self) -> None:
        self.warnings: list[str] = []

    def warn(self, text: str) -> None:
        """Keep a warning."""
        self.warnings.append(text)


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send progress and warnings to `listener` inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(label: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of work. The block gets `advance(steps=1)`."""
    return (_listener.get() or Listener()).stage(label, total)


def warn(text: str) -> None:
    """Tell the user something that does not stop the work."""
    (_listener.get() or Listener()).warn(text)
