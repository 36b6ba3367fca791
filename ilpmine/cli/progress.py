"""Progress bars and warnings on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from ilpmine.core.progress import Advance, Listener

if TYPE_CHECKING:
    from rich.progress import Progress


class TerminalListener(Listener):
    """Shows a bar for each running stage, when standard error is a terminal."""

    def __init__(self) -> None:
        self._bars: Progress | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bars = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    @contextmanager
    def stage(self, label: str, total: float | None) -> Iterator[Advance]:
        """Show a bar until the block ends."""
        bars = self._bars
        if bars is None:
            yield lambda steps=1: None
            return
        task = bars.add_task(label, total=total)
        bars.start()
        try:
            yield lambda steps=1: bars.advance(task, steps)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()

    def warn(self, text: str) -> None:
        """Print a warning above the bars."""
        print(f"warning: {text}", file=sys.stderr)
