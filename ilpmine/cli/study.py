"""The `check` and `init` commands."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import EXIT_BAD_INPUT, Jobs, JsonFlag, Seed, Trust, emit, session

app = typer.Typer()


@app.command()
def check(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="The study's folder.")],
    every_row: Annotated[
        bool, typer.Option("--all", help="List every session and disagreement.")
    ] = False,
    uncoded: Annotated[
        bool, typer.Option("--uncoded", help="Accept a study with no coded errors, as apply does.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    trust: Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """List every problem in a study's files, and what will be used."""
    with session():
        from ilpmine.api import study as api
        from ilpmine.report.study.view import check_view

        found = api.check(study, require_labels=not uncoded, seed=seed, jobs=jobs, trust=trust)
    for problem in found.problems:
        typer.echo(f"error: {problem}", err=True)
    emit(as_json, found.to_json, lambda: check_view(found, every_row, problems=False))
    if not found.ok:
        raise typer.Exit(EXIT_BAD_INPUT)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds the logs and codings.")],
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the draft and write nothing.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Draft a study.toml from the tracker logs and codings in a folder."""
    with session():
        from ilpmine.api.study import draft_study, init_study

        path = None if only_print else init_study(folder)
        text = path.read_text(encoding="utf-8") if path else draft_study(folder)
    if as_json:
        emit(as_json, lambda: {"path": path and str(path), "text": text}, lambda: text)
    else:
        # Not through rich, whose wrapped lines would no longer be TOML.
        typer.echo(f"{text}\nWrote {path}." if path else text.rstrip())
