"""The `ilpmine` command."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import ilpmine
from ilpmine.cli import (
    attention,
    changes,
    comparison,
    confirming,
    learning,
    mining,
    review,
    simulation,
    situations,
    study,
)

# In the order in which a researcher meets them.
_SECTIONS = {
    "From logs to rules": ("demo", "init", "check", "mine", "show", "export"),
    "From rules to evidence": ("apply", "review", "confirm", "compare", "plan", "simulate"),
    "Other modules": ("learn", "changes", "attention", "situations"),
}


class _Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n, self.commands[n].get_short_help_str(200)) for n in names])


app = typer.Typer(
    cls=_Sections,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Plain help answers at once; rich's takes as long as a small job.
    pretty_exceptions_enable=False,  # They would print participants' data held in variables.
)
for commands in (mining, review, confirming, comparison, study, simulation, learning, changes):
    app.add_typer(commands.app)
app.add_typer(attention.app, name="attention", no_args_is_help=True)
app.add_typer(situations.app, name="situations", no_args_is_help=True)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"ilpmine {ilpmine.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Find readable, tested rules for when micro-errors occur in VR session logs."""


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # The libraries make a million lasting objects, which Python would rescan often and at exit.
    gc.set_threshold(200_000)
    try:
        app(prog_name="ilpmine")
    finally:
        gc.freeze()
