"""ELAN's tab-delimited export, with a row for each annotation or a column for each tier."""

import re
from dataclasses import replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats, Ints
from ilpmine.io.study.elan_columns import TierRow, annotations
from ilpmine.io.study.event_choice import selected
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.tables.table import Table

_TIME_HEADER = re.compile(r"(?i)(.+?) - (hh:mm:ss\.ms|ss\.msec|msec|PAL(?:-50)?|NTSC)")
_UNITS_A_SECOND = {"ss.msec": 1, "hh:mm:ss.ms": 1, "msec": 1000}
_TIME_CELL = re.compile(r"\d[\d:]*([.,]\d+)?")
_FILE_CELL = re.compile(r"(?i)#?(?:.*[\\/])?(.+)\.eaf")
_DESCRIPTION = re.compile(r"(?i)cv.?description")
_REMEDY = "Export it again with Begin Time and End Time in ss.msec, or use the .eaf file."
_SAME_S = 2e-3
# In other languages, the columns are taken in ELAN's order.
_ROLES = {
    "begin": re.compile("(?i)begin|start"),
    "end": re.compile(r"(?i)\b(ei?nd|fin)"),
    "duration": re.compile("(?i)^(duu?r|dauer)"),
}

_HEADERS = [f"{end} Time - {unit}" for end in ("Begin", "End") for unit in _UNITS_A_SECOND]


def _rows_and_sessions(table: Table) -> tuple[Table, list[str]]:
    """An export of several files names each above its rows, or at the end of every row."""
    columns = [table.text(index) for index in range(len(table.columns))]
    is_line = np.count_nonzero([cells != "" for cells in columns], axis=0) == 1
    lines = table.remarks | dict(zip(table.rows[is_line], columns[0][is_line], strict=True))
    above = {row: match[1] for row in sorted(lines) if (match := _FILE_CELL.fullmatch(lines[row]))}
    is_title = is_line & (np.isin(table.rows, list(above)) | (np.cumsum(~is_line) == 0))
    kept = np.flatnonzero(~is_title)
    sessions = np.array(["", *above.values()], dtype=object)[np.searchsorted([*above], table.rows)]
    for row in kept:
        if match := next(filter(None, (_FILE_CELL.fullmatch(c[row]) for c in columns[2:])), None):
            sessions[row] = match[1]
    return table.part(kept), list(sessions[kept])


def _has_header(source: CodingSource) -> bool:
    """Tell whether a table has the time headers of ELAN's export, in any language."""
    return sum(bool(_TIME_HEADER.fullmatch(column)) for column in source.table.columns) >= 2


def _read_with_header(source: CodingSource) -> CodingFile:
    """Read the export that has a column for each tier, or the other if it was given a header."""
    table, sessions = _rows_and_sessions(source.table)
    start, end = _headed_times(table)
    if file_column := table.find("file", "file name"):
        sessions = [
            own or name for own, name in zip(sessions, table.text(file_column), strict=True)
        ]
    tiers = [c for c in table.columns if c and _is_tier(table, c) and c != file_column]
    if (tier_column := table.find("tier")) and len(tiers) > 1:
        labels = table.text(table.find("annotation") or tiers[-1])
        rows = zip(
            table.text(tier_column), labels, start, end, table.places(), sessions, strict=True
        )
        return CodingFile(source.path, _with_placeholders([Event(*row) for row in rows]))
    by_session: dict[str, list[TierRow]] = {}
    columns = sessions, start, end, table.places(), *map(table.text, tiers)
    for session, begins, ends, place, *cells in zip(*columns, strict=True):
        filled = {tier: cell for tier, cell in zip(tiers, cells, strict=True) if cell}
        by_session.setdefault(session, []).append(TierRow(begins, ends, place, filled))
    coding = CodingFile(source.path, [], tiers)
    for session, own in by_session.items():
        events, doubts = annotations(own, tiers)
        if pieces := selected(list(doubts), source.settings.codings.subtasks):
            raise InputError(doubts[pieces[0]])
        coding.events += [replace(event, session=session) for event in events]
    return coding


def _is_tier(table: Table, column: str) -> bool:
    if _TIME_HEADER.fullmatch(column) or _DESCRIPTION.fullmatch(column):
        return False
    names_files = any(map(_FILE_CELL.fullmatch, table.text(column)))
    return not names_files and column != table.find("file path")


def _headed_times(table: Table) -> tuple[Floats, Floats]:
    times: dict[str, Floats] = {}
    for index, header in enumerate(table.columns):
        match = _TIME_HEADER.fullmatch(header)
        if match and match[1] not in times and match[2].lower() in _UNITS_A_SECOND:
            values = table.times(index, required=True).values
            times[match[1]] = values / _UNITS_A_SECOND[match[2].lower()]
    if len(times) < 2:
        raise InputError(f"{table.name}: begin or end times are missing or in frames. {_REMEDY}")
    roles = {role: name for role, word in _ROLES.items() for name in times if word.search(name)}
    unnamed = [name for name in times if name not in roles.values()]
    roles |= zip([role for role in _ROLES if role not in roles], unnamed, strict=False)
    found = {role: times[name] for role, name in roles.items()}
    start = found["begin"] if "begin" in found else (found["end"] - found["duration"]).round(9)
    end = found["end"] if "end" in found else (start + found["duration"]).round(9)
    table.refuse(end < start, 0, f"begins a row that ends before it starts. {_REMEDY}")
    return start, end


def _with_placeholders(events: list[Event]) -> list[Event]:
    """A blank with the very times of another tier's annotation is a child that ELAN made."""
    spans = {(event.session, event.start, event.end) for event in events if event.label}
    return [
        e if e.label else replace(e, is_placeholder=(e.session, e.start, e.end) in spans)
        for e in events
    ]


def _lacks_header(source: CodingSource) -> bool:
    """The first row of any length has a tier's name, and soon after it two times."""
    try:
        head = source.cells.head(20)
    except InputError:
        return False
    rows = zip(*map(head.text, range(len(head.columns))), strict=True)
    first = next((row for row in rows if sum(map(bool, row)) > 1), ())
    timed = [bool(_TIME_CELL.fullmatch(cell)) for cell in first]
    return timed[1:3] == [True, True] or (timed[2:4] == [True, True] and not timed[0])


def _read_without_header(source: CodingSource) -> CodingFile:
    """Read rows of tier, perhaps participant, times, annotation, and what else ELAN may add."""
    table, sessions = _rows_and_sessions(source.cells)
    layouts = [(first, found) for first in (2, 1, 0) if (found := _times_from(table, first))]
    if not layouts:
        raise InputError(
            f"{table.name}: this is not a coding that ilpmine knows. An event table needs a header "
            f"with a time column, or start and end. If it is from ELAN: {_REMEDY}"
        )
    first, (start, end, last, after) = max(layouts, key=lambda layout: layout[1][3] - layout[0])
    for column, times in ((first, start), (last, end)):
        table.refuse(np.isnan(times), column, "is not a time. Correct it, or remove the row.")
    nothing = [""] * len(table)
    labels = table.text(after) if after < len(table.columns) else nothing
    tiers, participants = (table.text(at) if first > at else nothing for at in (0, 1))
    rows = zip(tiers, labels, start, end, table.places(), sessions, participants, strict=True)
    return CodingFile(source.path, _with_placeholders([Event(*row) for row in rows]))


def _times_from(table: Table, first: int) -> tuple[Floats, Floats, int, int] | None:
    """Return begin, end, the end's column and the one after the times, if they can start here.

    Begin, end and perhaps duration are each written in the same formats, side by side. A
    participant or an annotation may be a number too, but does not add up with them.
    """
    columns: list[Floats | None] = []
    for index in range(first, len(table.columns)):
        cells = table.text(index)
        timed = np.flatnonzero([bool(_TIME_CELL.fullmatch(cell)) for cell in cells])
        if len(timed) <= len(cells) / 2:
            break
        columns.append(None if cells[timed[0]].count(":") > 2 else _seconds(table, index, timed))
    if len(columns) < 2 or (begin := columns[0]) is None:
        return None
    size = next((at for at, values in enumerate(columns) if not _agrees(values, begin)), 0)
    if not size or len(columns) < 2 * size or (end := columns[size]) is None or (end < begin).any():
        return None
    length = columns[2 * size] if len(columns) >= 3 * size else None
    has_length = length is not None and _is_near(length, end - begin)
    is_ms = all(map(str.isdigit, [*table.text(first), *table.text(first + size)]))
    scale = 1000 if is_ms and (end - begin).max() >= 100 else 1
    return begin / scale, end / scale, first + size, first + size * (2 + has_length)


def _agrees(values: Floats | None, time: Floats) -> bool:
    """Whether a column gives the same time again, in seconds, milliseconds or frames."""
    return values is None or _is_near(values, time) or _is_near(values / 1000, time)


def _is_near(first: Floats, second: Floats) -> bool:
    return not (np.abs(first - second) > _SAME_S).any()


def _seconds(table: Table, column: int, rows: Ints) -> Floats:
    values = np.full(len(table), np.nan)
    values[rows] = table.part(rows).times(column).values
    return values


ELAN_ROWS = CodingFormat("ELAN export", _lacks_header, _read_without_header, rank=30)
ELAN_COLUMNS = CodingFormat(
    "ELAN export", _has_header, _read_with_header, headers=_HEADERS, rank=60
)
