"""`demo`, `mine`, `show`, `apply` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import Jobs, JsonFlag, Scheduler, Seed, Trust, Video, emit, session
from ilpmine.cli.rules_options import (
    Folds,
    Out,
    Permutations,
    Preset,
    PresetOption,
    Study,
    print_result,
)

app = typer.Typer()

Saved = Annotated[Path, typer.Argument(metavar="DIR", help="A result folder, or a rules.json.")]
Anonymise = Annotated[
    bool,
    typer.Option(
        "--anonymise", "--anonymize", help="Replace people's and sessions' ids in the report."
    ),
]


@app.command()
def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the result.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Mine the bundled simulated study."""
    from ilpmine.mining.processes import second_miner

    with session(), second_miner(None, None):
        from ilpmine.api import mining

        print_result(mining.demo(out), out, as_json)
        if out is None and not as_json:
            typer.echo(
                "\nFor the full report, with charts: ilpmine demo --out demo; open demo/report.html"
            )


@app.command()
def mine(
    study: Study,
    out: Out,
    preset: PresetOption = Preset.DEFAULT,
    permutations: Permutations = 999,
    folds: Folds = None,
    error_type: Annotated[str | None, typer.Option(help="Mine this error_type alone.")] = None,
    compare_smoothing: Annotated[
        str, typer.Option(metavar="D,D,...", help="Prove the rules under other windows: 0.1s,0.5s")
    ] = "",
    anonymise: Anonymise = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Find, test and validate rules for when micro-errors occur."""
    from ilpmine.mining.processes import second_miner

    with session(scheduler), second_miner(jobs, folds):
        from ilpmine.api import mining

        result = mining.mine(
            study,
            out,
            preset=preset.value,
            permutations=permutations,
            folds=folds,
            seed=seed,
            error_type=error_type,
            compare_smoothing=compare_smoothing,
            anonymise=anonymise,
            jobs=jobs,
            trust=trust,
        )
        print_result(result, out, as_json)


@app.command()
def show(
    saved: Saved,
    rule: Annotated[int | None, typer.Option(metavar="N", help="List this rule's matches.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a saved result, or one rule and its matches."""
    with session():
        from ilpmine.api.saved import load_result

        result = load_result(saved)
        emit(as_json, lambda: result.to_json(rule), lambda: result.view(rule))


@app.command()
def apply(
    saved: Saved,
    study: Study,
    out: Out,
    anonymise: Anonymise = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Score new sessions, coded or not, with saved rules."""
    with session(scheduler):
        from ilpmine.api import mining

        result = mining.apply(saved, study, out, anonymise=anonymise, jobs=jobs, trust=trust)
        print_result(result, out, as_json)


@app.command()
def export(
    saved: Saved,
    out: Out,
    anonymise: Anonymise = False,
    video: Video = None,
    review: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answers to put in the ELAN files.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a result's figures, methods text, ELAN tiers and rules.json."""
    with session():
        from ilpmine.api import saved as results

        results.export(saved, out, anonymise=anonymise, video=video, review=review)
        emit(as_json, lambda: {"out": str(out)}, lambda: f"Wrote the exports to {out}")
