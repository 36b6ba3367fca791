"""`ilpmine review`."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import Browser, JsonFlag, Port, Seed, Video, emit, serve, session

app = typer.Typer()


@app.command()
def review(
    saved: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder that `apply` or `mine` wrote.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The CSV file of answers, new or begun.")
    ],
    rater: Annotated[str, typer.Option(metavar="NAME", help="Who answers.")] = "",
    video: Video = None,
    blind: Annotated[bool, typer.Option(help="Hide scores and rules.")] = True,
    unflagged: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Of the other segments, to mix in. [default: 0.2, and 30 or more]"
        ),
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print the estimates and stop.")
    ] = False,
    seed: Seed = 0,
    port: Port = 0,
    browser: Browser = True,
    as_json: JsonFlag = False,
) -> None:
    """Check a result's moments on video, on a page served on this machine only."""
    with session():
        from ilpmine.api import review as api

        server = None
        if not summary:
            server = api.review(
                saved,
                out,
                rater=rater,
                video=video,
                blind=blind,
                unflagged=unflagged,
                seed=seed,
                port=port,
            )
    if server:
        serve(
            server,
            "Review moments at {}\nAnswers are saved at once. Ctrl-C stops.",
            browser,
            as_json,
        )
    if summary or not as_json:
        with session():
            found = api.review_summary(saved, out)
            emit(as_json, found.to_json, lambda: found)
