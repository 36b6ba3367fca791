"""The one figure style: a palette that colour-blind readers can tell apart, and saving."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours. Yellow comes last because a thin yellow line vanishes on white.
BLUE = "#0072b2"
VERMILION = "#d55e00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
ORANGE = "#e69f00"
SKY = "#56b4e9"
INK = "#1c2530"
YELLOW = "#f0e442"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK, YELLOW)

MUTED = "#5b6675"
GREY = "#a9b1bc"
GRID = "#e6e9ee"

_SETTINGS: dict[Any, Any] = {
    "font.size": 8.5,
    "text.color": INK,
    "text.parse_math": False,  # a subtask called "$5 or $10" is text
    "axes.edgecolor": GREY,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # or each drawing measures the ticks again, to keep clear of them
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "savefig.dpi": 200,
    "svg.fonttype": "none",  # text stays editable, and the reader's fonts supply any script
    "svg.hashsalt": "ilpmine",  # the same figure gives the same bytes
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_WIDE_FONTS = ("Arial Unicode MS", "Yu Gothic", "Hiragino Sans", "IPAexGothic", "Noto Sans CJK JP")
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}


def colour(index: int) -> str:
    """Return the colour of the `index`-th series, counting from 0."""
    return PALETTE[index % len(PALETTE)]


@contextmanager
def figure_style() -> Iterator[None]:
    """Apply the style to whatever is drawn inside, leaving the user's own settings alone."""
    import matplotlib

    with matplotlib.rc_context(_SETTINGS | {"font.family": _font_families()}):
        yield


@cache
def _font_families() -> list[str]:
    """Matplotlib's font has no Japanese, and it complains of any fallback that is not installed."""
    from matplotlib.font_manager import get_font_names

    return ["sans-serif", *[name for name in _WIDE_FONTS if name in get_font_names()][:1]]


def save_figure(figure: Figure, path: Path | BytesIO, file_format: str | None = None) -> None:
    """Write a figure, without a date, in `file_format` or the one that the path's suffix names."""
    if file_format is None and isinstance(path, Path):
        file_format = path.suffix.lstrip(".").lower()
    with figure_style():
        figure.savefig(path, format=file_format, metadata=_UNDATED.get(file_format or ""))


def print_files(figure: Figure) -> dict[str, bytes]:
    """Return a figure as SVG and as PDF, by suffix."""
    files = {}
    if layout := figure.get_layout_engine():  # Saving would lay it out, and draw it, each time.
        with figure_style():
            layout.execute(figure)
        figure.set_layout_engine(None)
    for suffix in ("svg", "pdf"):
        save_figure(figure, buffer := BytesIO(), suffix)
        files[suffix] = buffer.getvalue()
    return files


def save_for_print(files: Mapping[str, bytes], stem: Path) -> None:
    """Write `print_files` as STEM.svg and STEM.pdf."""
    for suffix, content in files.items():
        stem.with_name(f"{stem.name}.{suffix}").write_bytes(content)
