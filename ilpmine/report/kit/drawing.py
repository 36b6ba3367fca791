"""One result in one file: an offline page or a figure, as the file's suffix says."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed
from ilpmine.io.store.output import check_output_file, output_file
from ilpmine.io.store.ownership import FileKind
from ilpmine.report.kit.style import save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".html", ".png", ".svg", ".pdf")


def check_drawing(path: Path | str | None, kind: FileKind) -> None:
    """Refuse, before any work is done, a file that cannot be drawn into."""
    if path is not None and Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot draw {path}. End its name with one of {listed(SUFFIXES)}.")
    check_output_file(path, kind)


def write_drawing(
    path: Path | str, kind: FileKind, page: Callable[[], str], figure: Callable[[], "Figure"]
) -> None:
    """Write the page or the figure, whole or not at all. Only the one that is needed is made."""
    with output_file(path, kind) as staging:
        if Path(path).suffix.lower() == ".html":
            staging.write_text(page(), encoding="utf-8")
        else:
            save_figure(figure(), staging)
