"""The terminal view of a signal's changes."""

from typing import Any

from rich.console import Group, RenderableType

from ilpmine.changes.pipeline import FoundChanges
from ilpmine.io.problems import counted
from ilpmine.report.kit.terminal import add_row, heading, new_table, note, plain

_MOST_LISTED = 50


def changes_view(found: FoundChanges) -> RenderableType:
    """Return a heading, a table of the strongest changes, and agreement with any annotations."""
    count, rows = len(found.changes), len(found.signal.time)
    summary = counted(count, "change") if count else "no change found"
    parts = [heading(f"{found.signal.name}: {summary} in {counted(rows, 'row')}")]
    if count:
        parts.append(_table(found))
    if count > _MOST_LISTED:
        parts.append(note(f"These are the {_MOST_LISTED} strongest; --json lists them all."))
    if found.method != "auto":
        parts.append(
            note(
                f"Peaks of the {found.method} score, with a window of "
                f"{counted(found.window, 'row')}. They are not tested against noise."
            )
        )
    elif count:
        parts.append(note("Strength is the evidence as a multiple of what a change needs."))
    if agreement := found.accuracy:
        parts.append(
            plain(
                f"Against {counted(agreement.annotators, 'set')} of marks: F1 {agreement.f1:.2f} "
                f"(within {counted(agreement.margin, 'row')}), cover {agreement.cover:.2f}"
            )
        )
    return Group(*parts)


def _table(found: FoundChanges) -> RenderableType:
    tested = found.method == "auto"
    last = ("Kind", ">Strength") if tested else (">Score",)
    table = new_table(">Row", ">Time", "Column", ">Mean", ">SD", *last)
    table.columns[1].no_wrap = True
    strongest = sorted(found.records, key=lambda record: -record["strength"])[:_MOST_LISTED]
    for record in sorted(strongest, key=lambda record: record["index"]):
        time, strength = record["time"], record["strength"]
        add_row(
            table,
            record["index"],
            time if isinstance(time, str | int) else f"{time:.13g}",
            record["column"],
            _from_to(record, "mean"),
            _from_to(record, "sd"),
            *((record["kind"], f"{strength:.1f}") if tested else (f"{strength:.3g}",)),
        )
    return table


def _from_to(record: dict[str, Any], name: str) -> str:
    """Write two values with as many digits as it takes to tell them apart."""
    before, after = record[f"{name}_before"], record[f"{name}_after"]
    size, difference = max(abs(before), abs(after)), max(abs(after - before), record["sd_before"])
    digits = next((d for d in range(3, 10) if size < difference * 10 ** (d - 1)), 4)
    return " → ".join(f"{float(f'{value:.{digits}g}'):.10g}" for value in (before, after))
