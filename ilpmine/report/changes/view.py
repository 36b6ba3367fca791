"""A signal's changes in the terminal, and the tables and remarks that the page shares with it."""

from typing import Any

from rich.console import Group, RenderableType

from ilpmine.changes.pipeline import FoundChanges
from ilpmine.core.prose import counted
from ilpmine.report.kit.table import TextTable
from ilpmine.report.kit.terminal import add_row, heading, new_table, note

_MOST_LISTED = 50


def changes_view(found: FoundChanges) -> RenderableType:
    """Return a heading, tables of the strongest changes, and agreement with any annotations."""
    title = heading(f"{found.signal.name}: {summary(found)}")
    parts: list[RenderableType] = [*change_tables(found)]
    if isinstance(figures := next(iter(parts), None), TextTable):
        parts[0] = table = new_table(*figures.columns)
        table.columns[1].no_wrap = True  # A date-time is hard to read on two lines.
        for row in figures.rows:
            add_row(table, *row)
    return Group(title, *parts, *map(note, remarks(found)))


def summary(found: FoundChanges) -> str:
    """The result in a few words."""
    count = counted(len(found.changes), "change") if found.changes else "no change found"
    return f"{count} in {counted(len(found.signal.time), 'row')}"


def change_tables(found: FoundChanges) -> list[TextTable]:
    """The figures of the strongest changes, and their sentences."""
    tested, records, listed = found.method == "auto", found.records, found.strongest(_MOST_LISTED)
    headers = [">Row", ">Time", "Column", ">Mean", ">SD"]
    headers += ["Kind", ">Strength"] if tested else [">Score"]
    sentences = [[records[i]["index"], found.sentences[i]] for i in listed]
    figures = TextTable("", headers, [_cells(records[i], tested) for i in listed])
    return [figures, TextTable("What differs", [">Row", "Sentence"], sentences)] if listed else []


def remarks(found: FoundChanges) -> list[str]:
    """How to read the tables, and the agreement with any annotations."""
    notes = []
    if len(found.changes) > _MOST_LISTED:
        notes.append(f"These are the {_MOST_LISTED} strongest; --json lists them all.")
    if found.method != "auto":
        notes.append(
            f"Peaks of the {found.method} score, with a window of "
            f"{counted(found.window, 'row')}. They are not tested against noise."
        )
    elif found.changes:
        notes.append("Strength is the evidence as a multiple of what a change needs.")
    if agreement := found.accuracy:
        notes.append(
            f"Against {counted(agreement.annotators, 'set')} of marks: F1 {agreement.f1:.2f} "
            f"(within {counted(agreement.margin, 'row')}), cover {agreement.cover:.2f}"
        )
    return notes


def _cells(record: dict[str, Any], tested: bool) -> list[object]:
    time, strength = record["time"], record["strength"]
    return [
        record["index"],
        time if isinstance(time, str | int) else f"{time:.13g}",
        record["column"],
        _from_to(record, "mean"),
        _from_to(record, "sd"),
        *((record["kind"], f"{strength:.1f}") if tested else (f"{strength:.3g}",)),
    ]


def _from_to(record: dict[str, Any], name: str) -> str:
    """Write two values with as many digits as it takes to tell them apart."""
    before, after = record[f"{name}_before"], record[f"{name}_after"]
    size, difference = max(abs(before), abs(after)), max(abs(after - before), record["sd_before"])
    digits = next((d for d in range(3, 10) if size < difference * 10 ** (d - 1)), 4)
    return " → ".join(f"{float(f'{value:.{digits}g}'):.10g}" for value in (before, after))
