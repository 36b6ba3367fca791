"""The one table record. Rich prints it as it is; a page draws it with `table` of `parts.html`."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType

from ilpmine.report.kit import terminal


@dataclass(frozen=True)
class TextTable:
    """A header that starts with ">" marks a column of numbers. With no rows, `note` says why.

    Cells are shown literally. In the terminal a cell may be a styled `rich.text.Text`.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def __rich__(self) -> RenderableType:
        body = terminal.new_table(*self.columns)
        for row in self.rows:
            terminal.add_row(body, *row)
        parts = (
            (self.title, terminal.heading(self.title)),
            (self.rows, body),
            (self.note, terminal.note(self.note)),
        )
        return Group(*(drawn for content, drawn in parts if content))
