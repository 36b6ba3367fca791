"""The `simulate` command."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import JsonFlag, Seed, emit, session

app = typer.Typer()


@app.command()
def simulate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the study.")],
    participants: Annotated[int, typer.Option(help="People in the cohort.")] = 13,
    seed: Seed = 0,
    labels: Annotated[
        str,
        typer.Option(
            help="What the labels come from, joined by +: movement, none, duration, tracking, "
            "fatigue, condition, runs, habits and more; a wrong name lists all."
        ),
    ] = "movement",
    people: Annotated[
        str | None,
        typer.Option(
            help="What differs between people, for `compare`, joined by +: none, group, score, "
            "age, device, noise, dropouts, segments or spread."
        ),
    ] = None,
    sessions: Annotated[int, typer.Option(help="Sessions for each participant.")] = 1,
    dimensions: Annotated[int, typer.Option(help="2 or 3.")] = 2,
    hands: Annotated[int, typer.Option(help="1 or 2.")] = 1,
    rate: Annotated[float, typer.Option(help="Samples a second.")] = 100.0,
    noise: Annotated[float, typer.Option(help="Sensor noise, in metres.")] = 0.001,
    error_rate: Annotated[
        float | None, typer.Option(help="Share of segments with an error; 45 of 213 by default.")
    ] = None,
    corrections: Annotated[
        float, typer.Option(help="Share of errors that dart and return.")
    ] = 0.55,
    hesitations: Annotated[float, typer.Option(help="Share of errors that stall.")] = 0.2,
    scene: Annotated[bool, typer.Option(help="Also write objects and a log of touches.")] = False,
    object_errors: Annotated[
        float, typer.Option(help="Share of errors about objects. The other shares divide the rest.")
    ] = 0.0,
    errors_lengthen: Annotated[
        bool, typer.Option(help="Whether an error makes its segment longer.")
    ] = True,
    as_json: JsonFlag = False,
) -> None:
    """Write a simulated Virtual Kitchen study, with the truth that was planted in it."""
    with session():
        from ilpmine.api.simulation import simulate_study

        summary = simulate_study(
            folder,
            participants,
            seed,
            labels=labels,
            people=people,
            sessions=sessions,
            dimensions=dimensions,
            hands=hands,
            rate_hz=rate,
            sensor_noise_m=noise,
            correction_share=corrections,
            hesitation_share=hesitations,
            errors_lengthen=errors_lengthen,
            scene=scene,
            object_share=object_errors,
            **({} if error_rate is None else {"error_rate": error_rate}),
        ).to_json()
        sentence = (
            "Wrote a simulated study to {folder}: {participants:,} participants, {segments:,} "
            "segments and {errors:,} errors. truth.csv lists what was planted."
        )
        emit(as_json, lambda: summary, lambda: sentence.format(folder=folder, **summary))
