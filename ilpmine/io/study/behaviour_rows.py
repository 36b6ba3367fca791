"""Event logs with a row for each start, stop or point, as BORIS and The Observer write them."""

import re
from dataclasses import replace

import numpy as np

from ilpmine.core.prose import quoted
from ilpmine.io.problems import Problems
from ilpmine.io.study.events import Event
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.table import Table

START, STOP, POINT = "START", "STOP", "POINT"


def optional_text(table: Table, column: str, default: str = "") -> list[str]:
    """Return a column that an export may lack."""
    found = table.find(column)
    return list(table.text(found)) if found else [default] * len(table)


def modifiers_in(table: Table, unset: str = "") -> list[str]:
    """Return each row's modifiers as one text, without those that are `unset`."""
    columns = [
        at for at, c in enumerate(table.columns) if re.fullmatch(r"modifiers?\d*", key_of(c))
    ]
    rows = zip([""] * len(table), *map(table.text, columns), strict=True)
    sets = ((part.strip() for part in "|".join(row).split("|")) for row in rows)
    return [", ".join(part for part in parts if part not in ("", unset)) for parts in sets]


def paired(rows: list[Event], status: list[str], remedy: str) -> list[Event]:
    """Join each start with the next stop of the same subject, behaviour and modifiers.

    The media's length plays no part, so a state that stops just after the video still pairs.
    """
    events, unpaired = dict(enumerate(rows)), []
    running: dict[tuple[str, ...], list[int]] = {}
    for index in np.argsort([row.start for row in rows], kind="stable").tolist():
        row = rows[index]
        key = row.session, row.participant, row.label, row.modifier
        if status[index] == START:
            running.setdefault(key, []).append(index)
        elif status[index] == STOP and running.get(key):
            first = running[key].pop(0)
            events[first] = replace(rows[first], end=events.pop(index).start)
        elif status[index] == STOP:
            unpaired.append(index)
    problems = Problems()
    problems.add_rows(
        f"{rows[index].place}: this {status[index]} of {quoted(rows[index].name)} is unpaired. "
        f"{remedy}"
        for index in sorted([*unpaired, *(i for starts in running.values() for i in starts)])
    )
    problems.raise_any()
    return list(events.values())
