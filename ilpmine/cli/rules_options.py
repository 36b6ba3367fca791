"""What the commands about a study's rules share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ilpmine.cli.common import emit

Study = Annotated[Path, typer.Argument(metavar="STUDY", help="The study folder.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]


class Preset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


PresetOption = Annotated[
    Preset, typer.Option(help="`paper` keeps to the published smoothing and vocabulary.")
]
Permutations = Annotated[int, typer.Option(help="Draws of each test; 0 turns them off.")]
Folds = Annotated[
    int | None,
    typer.Option(help="Validation folds; 0 turns them off. [default: each person, or 10]"),
]


def print_result(result: Any, out: Path | None, as_json: bool) -> None:
    """Print a result, and where its page is."""
    emit(as_json, result.to_json, result.view)
    if out is not None and not as_json:
        typer.echo(f"\nThe full report is {out / 'report.html'}")
