"""`ilpmine situations`: recognise, discover and forecast from wearable streams."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import Jobs, JsonFlag, Scheduler, Seed, emit, named_values, session
from ilpmine.cli.spelling import with_spelling

app = typer.Typer(help="Recognise, discover and forecast situations in wearable streams.")

Folder = Annotated[Path, typer.Argument(help="A folder with signals/ and labels.csv, or a signal.")]
Labels = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use these labels, not labels.csv.")
]
Map = Annotated[
    Path | None,
    typer.Option("--map", metavar="FILE", help="Allowed moves (from, to). Default: learn them."),
]
Window = Annotated[
    str | None,
    typer.Option(metavar="DURATION", help="Default: 2s, or ten rows of a slower signal."),
]
States = Annotated[int, typer.Option(help="The most hidden states of one HMM.")]
OutFolder = Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the result here.")]


@app.command()
@with_spelling
def features(
    media: Annotated[list[Path], typer.Argument(help="Video or sound files recorded together.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    sensor: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Join this signal; may be repeated.")
    ] = None,
    offset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=DURATION", help="Move the file NAME later, or with - earlier."),
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="DATETIME", help="When the recording began.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn video, sound and sensor files into one signal at 5 Hz."""
    offsets = dict(named_values(offset, "--offset"))
    with session():
        from ilpmine.api import situations
        from ilpmine.report.situations.view import features_view

        summary = situations.write_features(media, out, sensor or (), offsets=offsets, start=start)
    emit(as_json, summary.to_json, lambda: features_view(summary))


@app.command()
@with_spelling
def train(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The JSON file to write.")],
    labels: Labels = None,
    moves: Map = None,
    window: Window = None,
    states: States = 4,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit an HMM to each labelled situation."""
    with session(scheduler):
        from ilpmine.api import situations
        from ilpmine.report.situations.view import model_view

        model = situations.train(
            folder, labels, map=moves, window=window, states=states, out=out, jobs=jobs
        )
    emit(as_json, model.to_json, lambda: model_view(model))


@app.command()
@with_spelling
def label(
    model: Annotated[Path, typer.Argument(help="A model from train or cluster.")],
    file: Annotated[Path, typer.Argument(help="A signal, or a folder of them.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the segments as CSV.")
    ] = None,
    reject: Annotated[
        bool, typer.Option("--reject", help="Call doubtful stretches unknown.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Cut signals into labelled segments."""
    with session(scheduler):
        from ilpmine.api import situations
        from ilpmine.report.situations.view import labelling_view

        labelling = situations.label(model, file, reject=reject, out=out, jobs=jobs)
    emit(as_json, labelling.to_json, lambda: labelling_view(labelling))


@app.command()
@with_spelling
def cluster(
    folder: Folder,
    out: OutFolder = None,
    labels: Labels = None,
    moves: Map = None,
    clusters: Annotated[
        int | None, typer.Option(help="Default: three a situation, or twelve without labels.")
    ] = None,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Report the clusters themselves.")
    ] = False,
    window: Window = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Find recurring situations, and spread a few labels to the rest."""
    with session(scheduler):
        from ilpmine.api import situations
        from ilpmine.report.situations.view import clustering_view

        clustering = situations.cluster(
            folder,
            labels,
            clusters=clusters,
            map=moves,
            ignore_labels=ignore_labels,
            window=window,
            out=out,
            seed=seed,
            jobs=jobs,
        )
    emit(as_json, clustering.to_json, lambda: clustering_view(clustering))


@app.command()
@with_spelling
def evaluate(
    folder: Folder,
    out: OutFolder = None,
    labels: Labels = None,
    moves: Map = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=COLUMNS", help="A sensor group, such as sound='audio_*,noise'."),
    ] = None,
    folds: Annotated[int, typer.Option(help="Groups of participants to leave out in turn.")] = 5,
    window: Window = None,
    states: States = 4,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure recognition and change detection on participants left out."""
    groups = {name: value.split(",") for name, value in named_values(group, "--group")} or None
    with session(scheduler):
        from ilpmine.api import situations
        from ilpmine.report.situations.view import evaluation_view

        evaluation = situations.evaluate(
            folder,
            labels,
            map=moves,
            groups=groups,
            folds=folds,
            window=window,
            states=states,
            out=out,
            seed=seed,
            jobs=jobs,
        )
    emit(as_json, evaluation.to_json, lambda: evaluation_view(evaluation))


@app.command()
@with_spelling
def forecast(
    log: Annotated[Path, typer.Argument(help="One person's start, end and label.")],
    warm_up: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Score only what follows. Default: 7d.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Forecast what comes next and when."""
    with session():
        from ilpmine.api import situations
        from ilpmine.report.situations.view import forecast_view

        result = situations.forecast(log, warm_up=warm_up, seed=seed)
    emit(as_json, result.to_json, lambda: forecast_view(result))


@app.command()
@with_spelling
def journal(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also show its labels.")
    ] = None,
    labels: Labels = None,
    megabytes: Annotated[float, typer.Option(help="Thin the signals to about this size.")] = 30,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
) -> None:
    """Write an offline page of days by hours that zooms to the signals."""
    with session(scheduler):
        from ilpmine.api import situations

        situations.journal(
            folder, labels, model=model, out=out, megabytes=megabytes, seed=seed, jobs=jobs
        )
    emit(as_json, lambda: {"journal": str(out)}, lambda: f"Open {out} in a browser.")
