"""Pieces that every terminal view shares: tables, headings, users' text and sparklines."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import ArrayLike
from rich import box
from rich.console import Group, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

ACCENT = "cyan"

_BLOCKS = "▁▂▃▄▅▆▇█"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(value: object) -> str:
    """Return a value as text, with a space for each control character but the newline."""
    return _CONTROL_CHARACTERS.sub(" ", str(value))


def plain(value: object, style: str = "") -> Text:
    """Return a value as text that is never read as rich markup or as a terminal's escape code."""
    return Text(printable(value), style=style)


def heading(title: str) -> RenderableType:
    """Return a section heading with a blank line above it."""
    return plain(f"\n{title}", f"bold {ACCENT}")


def note(text: str) -> Text:
    """Return a quiet remark, such as a table's footnote."""
    return plain(text, "dim")


def new_table(*columns: str) -> Table:
    """Return an empty table; a header that starts with ">" marks a right-aligned column.

    Cells fold rather than being cut short, so that a narrow terminal loses no digit.
    """
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        is_number = column.startswith(">")
        table.add_column(
            plain(column.removeprefix(">")),
            justify="right" if is_number else "left",
            overflow="fold",
        )
    return table


def add_row(table: Table, *cells: object, style: str | None = None) -> None:
    """Add a row in which every cell that is not already `Text` is shown literally."""
    table.add_row(
        *(cell if isinstance(cell, Text) else plain(cell) for cell in cells),
        style=style,
    )


def bullets(lines: list[str], style: str = "") -> Table:
    """Return a list whose long lines fold clear of their bullets, which have the `style`."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    for line in lines:
        add_row(grid, plain("•", style), line)
    return grid


def cautions(lines: list[str]) -> list[RenderableType]:
    """Return what a reader must know before any number."""
    return [plain(line, "yellow") for line in lines]


def opening(title: str, summary: str, sizes: str, notices: list[str]) -> Panel:
    """Return the box with which a result begins."""
    lines = Group(plain(summary, "bold"), plain(sizes), *cautions(notices))
    return Panel(lines, title=plain(title, "bold"), title_align="left", border_style=ACCENT)


def bar(share: float, width: int = 20) -> str:
    """Draw a share of `width` characters."""
    return "█" * round(share * width)


def sparkline(values: ArrayLike, width: int = 24, limits: tuple[float, float] | None = None) -> str:
    """Draw values in `width` block characters, with a space where they are missing.

    Each character shows the largest value under it, so that short peaks survive. `limits` are
    the values of the lowest and highest block: by default the values' own range.
    """
    series = np.asarray(values, dtype=float)
    if not np.isfinite(series).any():
        return " " * width
    cells = np.fmax.reduceat(series, np.arange(width) * len(series) // width)
    low, high = limits or (np.nanmin(series), np.nanmax(series))
    levels = np.clip((cells - low) / ((high - low) or 1.0) * len(_BLOCKS), 0, len(_BLOCKS) - 1)
    return "".join(" " if np.isnan(level) else _BLOCKS[int(level)] for level in levels)
