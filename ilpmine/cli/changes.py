"""`ilpmine changes`: where a signal changes."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import JsonFlag, Seed, emit, session
from ilpmine.cli.spelling import with_spelling

app = typer.Typer()


@app.command()
@with_spelling
def changes(
    file: Annotated[Path, typer.Argument(help="A table with a time column and numeric columns.")],
    method: Annotated[
        str, typer.Option(metavar="NAME", help="auto, knn, sst, symbols or situations.")
    ] = "auto",
    window: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Default: follows the signal's length.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Search only this; may be repeated.")
    ] = None,
    annotations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Marked changes, to get F1 and cover.")
    ] = None,
    margin: Annotated[int, typer.Option(help="Rows between a change and a mark that match.")] = 5,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="For --method situations.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the result: .html, .png, .svg or .pdf."),
    ] = None,
    scores: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every row's score as CSV.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Find changes of level, trend, spread and repeating shape in a signal."""
    with session():
        from ilpmine.api.changes import find_changes

        result = find_changes(
            file,
            method,
            window=window,
            columns=column,
            annotations=annotations,
            margin=margin,
            model=model,
            seed=seed,
            plot=plot,
            scores=scores,
        )
        _ = result.sentences  # Learned here, where progress and warnings are shown.
    emit(as_json, result.to_json, lambda: result)
