"""The options `--encoding` and `--time-zone`, for every command that reads signal files."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from ilpmine.cli.common import session

Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of the text files, such as cp1251; else detected."),
]
TimeZone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="Of times written without one, such as Europe/Berlin."),
]


def with_spelling(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command. They hold for every table that it reads."""

    @functools.wraps(command)
    def run(*, encoding: Encoding = None, time_zone: TimeZone = None, **options: Any) -> None:
        from ilpmine.io.tables.spelling import spelled, stating

        with session():
            spelling = stating(encoding, time_zone)
        with spelled(spelling):
            command(**options)

    own, added = inspect.signature(command), inspect.signature(run, follow_wrapped=False).parameters
    parameters = [*own.parameters.values(), added["encoding"], added["time_zone"]]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run
