"""`ilpmine learn`."""

from pathlib import Path
from typing import Annotated

import typer

from ilpmine.cli.common import JsonFlag, Seed, Trust, emit, named_values, session
from ilpmine.cli.spelling import Encoding

app = typer.Typer()


@app.command()
def learn(
    stem: Annotated[Path, typer.Argument(help="The problem: STEM.b, .f and .n, or one .pl file.")],
    folds: Annotated[
        str | None,
        typer.Option(metavar="DIR_OR_N", help="Cross-validate: a number, or a folder of folds."),
    ] = None,
    permutations: Annotated[
        int, typer.Option(metavar="N", help="Repeat the folds on N shufflings, for a p-value.")
    ] = 0,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Replace a setting, such as noise=5."),
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(metavar="NAME", help="induce, induce_cover or induce_max.")
    ] = None,
    bottom: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only print the bottom clause of the Nth positive example."),
    ] = None,
    time_limit: Annotated[
        str | None, typer.Option(metavar="D", help="Stop after this long with the rules so far.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save the rules as a Prolog file.")
    ] = None,
    seed: Seed = 0,
    trust: Trust = False,
    encoding: Encoding = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn rules from a problem in Aleph's format."""
    settings = {name: value.strip("'") for name, value in named_values(assignments, "--set")}
    if strategy is not None:
        settings["strategy"] = strategy
    with session():
        from ilpmine.api import learning
        from ilpmine.report.learning.view import bottom_view, theory_view

        if bottom is None:
            theory = learning.learn_theory(
                stem,
                folds=folds,
                permutations=permutations,
                settings=settings,
                time_limit=time_limit,
                seed=seed,
                trust=trust,
                encoding=encoding,
                out=out,
            )
        else:
            clause = learning.bottom_clause(
                stem, bottom, settings=settings, trust=trust, encoding=encoding
            )
    if bottom is None:
        emit(as_json, theory.to_json, lambda: theory_view(theory))
    else:
        payload = {"example": bottom, "clause": clause.text, "literals": len(clause.body)}
        emit(as_json, lambda: payload, lambda: bottom_view(clause))
