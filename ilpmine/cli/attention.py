"""The `ilpmine attention` commands."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import Browser, Jobs, JsonFlag, Port, Scheduler, Seed, emit, serve, session
from ilpmine.cli.spelling import with_spelling

app = typer.Typer(help="Learn where viewers look in long signals, and suggest where to look.")

Folder = Annotated[Path, typer.Argument(help="A folder with signals/NAME.csv and marks.csv.")]
Window = Annotated[
    str,
    typer.Option(metavar="D", help="Window length: 2min, 4h, or a number in the time's unit."),
]
Viewer = Annotated[str | None, typer.Option(metavar="NAME", help="Use only this viewer's marks.")]
View = Annotated[str | None, typer.Option(metavar="NAME", help="Use only the marks of this view.")]
Preset = Annotated[
    str, typer.Option(metavar="NAME", help="context, or paper for the nine statistics alone.")
]
Plot = Annotated[
    Path | None,
    typer.Option("--plot", "--out", metavar="FILE", help="Draw into .html, .png, .svg or .pdf."),
]


@app.command()
@with_spelling
def mark(
    folder: Folder,
    viewer: Annotated[str, typer.Option(metavar="NAME", help="The name to start with.")] = "",
    port: Port = 0,
    browser: Browser = True,
    as_json: JsonFlag = False,
) -> None:
    """Serve a page, on this machine only, for drawing frames over the signals."""
    from ilpmine.api import attention

    with session():
        server = attention.mark(folder, viewer=viewer, port=port)
    serve(server, "Mark signals at {}\nMarks are saved at once. Ctrl-C stops.", browser, as_json)


@app.command()
@with_spelling
def train(
    folder: Folder,
    window: Window,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder for the model.")],
    viewer: Viewer = None,
    view: View = None,
    preset: Preset = "context",
    rules: Annotated[bool, typer.Option(help="Say in sentences what draws the marks.")] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn from the marks of one viewer, or of all."""
    from ilpmine.api import attention

    with session(scheduler):
        model = attention.train(
            folder,
            window,
            viewer=viewer,
            view=view,
            preset=preset,
            rules=rules,
            out=out,
            seed=seed,
            jobs=jobs,
        )
    emit(as_json, model.to_json, lambda: model)


@app.command()
@with_spelling
def evaluate(
    folder: Folder,
    window: Window,
    viewer: Viewer = None,
    view: View = None,
    preset: Preset = "context",
    folds: Annotated[int, typer.Option(min=2, help="Groups of series to leave out.")] = 10,
    per_viewer: Annotated[
        bool, typer.Option("--per-viewer", help="Compare viewers' own models with the pooled one.")
    ] = False,
    plot: Plot = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Test on unseen series: accuracy, transfer between views, and AUC against k-NN and SST."""
    from ilpmine.api import attention

    with session(scheduler):
        result = attention.evaluate(
            folder,
            window,
            viewer=viewer,
            view=view,
            preset=preset,
            folds=folds,
            per_viewer=per_viewer,
            plot=plot,
            seed=seed,
            jobs=jobs,
        )
    emit(as_json, result.to_json, lambda: result)


@app.command()
@with_spelling
def suggest(
    model: Annotated[Path, typer.Argument(help="The folder that train wrote.")],
    file: Annotated[Path, typer.Argument(help="A time column and numeric columns.")],
    threshold: Annotated[
        float | None, typer.Option(help="Suggest windows from this score, not the model's own.")
    ] = None,
    plot: Plot = None,
    as_json: JsonFlag = False,
) -> None:
    """Say where to look in a signal, and draw those regions enlarged."""
    from ilpmine.api import attention

    with session():
        found = attention.suggest(model, file, threshold=threshold, plot=plot)
    emit(as_json, found.to_json, lambda: found)


@app.command()
@with_spelling
def explain(
    folder: Folder,
    window: Window,
    viewer: Viewer = None,
    view: View = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Say in sentences what each viewer attends to."""
    from ilpmine.api import attention
    from ilpmine.report.attention.view import habits_view

    with session():
        habits = attention.explain(folder, window, viewer=viewer, view=view, seed=seed)
    emit(as_json, lambda: {"viewers": habits}, lambda: habits_view(habits))
