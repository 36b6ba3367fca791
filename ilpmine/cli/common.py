"""Options and behaviour that every command shares."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ilpmine.cli.interrupts import EXIT_INTERRUPTED
from ilpmine.core.errors import InputError, InternalError

if TYPE_CHECKING:
    from ilpmine.report.kit.server import LocalServer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seed for everything random.")]
Jobs = Annotated[
    int | None, typer.Option(help="Processes to use; -1 is every core. The result is the same.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Send the parallel work to this Dask scheduler."),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Run the Prolog files without the sandbox or time bounds.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")]
Browser = Annotated[bool, typer.Option(help="Open the page, if run in a terminal.")]
Video = Annotated[
    str | None,
    typer.Option(metavar="PATTERN", help="The videos: a folder, or such as v/{session}.mp4"),
]

EXIT_BAD_INPUT = 2


@contextmanager
def session(scheduler: str | None = None) -> Iterator[None]:
    """Run a command's work: progress on standard error, and bad input as a message and exit 2."""
    from ilpmine.cli.progress import TerminalListener
    from ilpmine.core.parallel import cluster
    from ilpmine.core.progress import listening

    try:
        with ExitStack() as stack:
            stack.enter_context(listening(stack.enter_context(TerminalListener())))
            if scheduler:
                stack.enter_context(cluster(scheduler))
            yield
    except InputError as error:
        for problem in error.problems:
            typer.echo(f"error: {problem}", err=True)
        raise typer.Exit(EXIT_BAD_INPUT) from None
    except InternalError as error:
        typer.echo(f"internal error: {error}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo("Stopped.", err=True)
        raise typer.Exit(EXIT_INTERRUPTED) from None


def emit(as_json: bool, payload: Callable[[], Any], view: Callable[[], Any]) -> None:
    """Print `payload()` as JSON, or `view()` through rich. Only the one that is needed runs."""
    if as_json:
        from ilpmine.io.store.records import to_json

        typer.echo(to_json(payload()).encode())
    else:
        from rich.console import Console

        Console(file=sys.stdout, markup=False, highlight=False, emoji=False).print(view())


def serve(server: "LocalServer", greeting: str, browser: bool, as_json: bool) -> None:
    """Print a page's address, at the `{}` of `greeting`, and serve it until Ctrl-C."""
    import threading
    import webbrowser

    if as_json:
        emit(as_json, lambda: {"url": server.url}, str)
    else:
        typer.echo(greeting.format(server.url))
    if browser and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
    with closing(server.socket), suppress(KeyboardInterrupt):
        server.serve_forever()


def named_values(
    texts: Iterable[str] | None, option: str, form: str = "NAME=VALUE"
) -> list[tuple[str, str]]:
    """Split each NAME=VALUE of an option. `form` says how to write one."""
    pairs = []
    for text in texts or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise typer.BadParameter(f"{text!r} is not {form}.", param_hint=option)
        pairs.append((name, value))
    return pairs
