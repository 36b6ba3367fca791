"""The `compare` command."""

from typing import Annotated

import typer

from ilpmine.cli.common import Jobs, JsonFlag, Scheduler, Seed, Trust, session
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


@app.command()
def compare(
    study: Study,
    outcome: Annotated[
        str, typer.Option(metavar="COLUMN", help="A group or a number in participants.csv.")
    ],
    out: Out,
    adjust: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Columns to allow for, such as age.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B", help="Do not allow for: rate, noise, tracking, length, mix or all."
        ),
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="GROUP", help="The group to compare the others with.")
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(
            "--rules",
            metavar="RULES",
            help="Test only these: a result folder, a rules.json, a Prolog file, or `paper`.",
        ),
    ] = None,
    rule: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Test this rule of a result. [default: the supported ones]"),
    ] = None,
    preset: PresetOption = Preset.DEFAULT,
    permutations: Permutations = 999,
    folds: Folds = None,
    anonymise: Annotated[
        bool,
        typer.Option(
            "--anonymise", "--anonymize", help="Keep what could identify a person off the report."
        ),
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    trust: Trust = False,
    as_json: JsonFlag = False,
) -> None:
    """Find rules that set groups apart, or follow a score."""
    from ilpmine.mining.processes import second_miner

    with session(scheduler), second_miner(jobs, folds):
        from ilpmine.api import comparison

        result = comparison.compare(
            study,
            out,
            outcome=outcome,
            adjust=",".join(adjust or []),
            ignore=",".join(ignore or []),
            reference=reference,
            rules=rules,
            rule_ids=rule or (),
            preset=preset.value,
            permutations=permutations,
            folds=folds,
            seed=seed,
            anonymise=anonymise,
            jobs=jobs,
            trust=trust,
        )
        print_result(result, out, as_json)
