"""ELAN's tab-delimited export, with a row for each annotation or a column for each tier."""

import re
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.tables.table import Table, read_table

_TIME_HEADER = re.compile(r"(?i)(.+?) - (hh:mm:ss\.ms|ss\.msec|msec|PAL(?:-50)?|NTSC)")
_UNITS_A_SECOND = {"ss.msec": 1, "hh:mm:ss.ms": 1, "msec": 1000}
_TIME_CELL = re.compile(r"\d[\d:]*([.,]\d+)?")
_REMEDY = "Export it again with Begin Time and End Time in ss.msec, or use the .eaf file."

_HEADERS = [f"{end} Time - {unit}" for end in ("Begin", "End") for unit in _UNITS_A_SECOND]


def _detect(source: CodingSource) -> bool:
    first_row_has_times = sum(map(bool, map(_TIME_CELL.fullmatch, source.table.columns))) >= 2
    return first_row_has_times or _has_header(source.table)


def _read(source: CodingSource) -> CodingFile:
    if _has_header(source.table):
        return _read_with_header(source.path, source.table)
    table = read_table(source.path, spelling=source.settings.spelling(), has_header=False)
    return _read_without_header(source.path, table)


def _has_header(table: Table) -> bool:
    """Tell whether a table has the time headers of ELAN's export, in any language."""
    return sum(bool(_TIME_HEADER.fullmatch(column)) for column in table.columns) >= 2


def _read_with_header(path: Path, table: Table) -> CodingFile:
    """Read the export that has a column for each tier, or the other if it was given a header."""
    start, end = _headed_times(path, table)
    places, file_column = table.places(), table.find("file", "file name")
    sessions = [*map(_stem, table.text(file_column))] if file_column else [""] * len(table)
    not_tiers = ("", file_column, table.find("file path"))
    tiers = [c for c in table.columns if c not in not_tiers and not _TIME_HEADER.fullmatch(c)]
    if (tier_column := table.find("tier")) and len(tiers) > 1:
        names, labels = table.text(tier_column), table.text(tiers[-1])
        rows = zip(names, labels, start, end, places, sessions, strict=True)
        return CodingFile(path, [Event(*row) for row in rows])
    events = [
        Event(tier, label, start[row], end[row], places[row], sessions[row])
        for tier in tiers
        for row, label in enumerate(table.text(tier))
        if label
    ]
    return CodingFile(path, _without_repeats(events), tiers)


def _headed_times(path: Path, table: Table) -> tuple[Floats, Floats]:
    times: dict[str, Floats] = {}
    for header in table.columns:
        match = _TIME_HEADER.fullmatch(header)
        if match and match[1] not in times and match[2].lower() in _UNITS_A_SECOND:
            values = table.times(header, required=True).values
            times[match[1]] = values / _UNITS_A_SECOND[match[2].lower()]
    names = list(times)
    if len(names) < 2 or re.search(r"(?i)\b(end|fin\b)", names[0]):
        raise InputError(f"{path}: begin or end times are missing or in frames. {_REMEDY}")
    start, second = times[names[0]], times[names[1]]
    return start, start + second if re.match(r"(?i)dur|dauer", names[1]) else second


def _without_repeats(events: list[Event]) -> list[Event]:
    """ELAN can repeat an annotation on the row of each one it spans; a tier never overlaps."""
    kept = []
    reached: dict[tuple[str, str, str], float] = {}
    for event in sorted(events, key=lambda event: (event.start, -event.end)):
        key = (event.session, event.tier, event.label)
        if event.end > reached.get(key, -np.inf):
            kept.append(event)
            reached[key] = event.end
    return kept


def _stem(file_name: str) -> str:
    return re.split(r"[\\/]", file_name)[-1].removesuffix(".eaf")


def _read_without_header(path: Path, table: Table) -> CodingFile:
    """Read rows of tier, perhaps participant, times, annotation, and perhaps the file's name."""
    columns = [table.text(index) for index in range(len(table.columns))]
    named = [i for i, cells in enumerate(columns) if all(c.endswith(".eaf") for c in cells)]
    last_label = min(named, default=len(columns)) - 1
    timed = [i for i in range(1, last_label) if all(map(_TIME_CELL.fullmatch, columns[i]))]
    if len(timed) > 2 and _is_participant(table, timed):
        timed = timed[1:]
    if len(timed) < 2 or any(columns[index][0].count(":") > 2 for index in timed[:2]):
        raise InputError(
            f"{path}: this is not a coding that ilpmine knows. An event table needs a header "
            f"with a time column, or start and end. If it is from ELAN: {_REMEDY}"
        )
    start, end = _begin_and_end(path, [_seconds(table, index) for index in timed])
    participants = columns[1] if timed[0] > 1 else [""] * len(table)
    sessions = [*map(_stem, columns[named[0]])] if named else [""] * len(table)
    labels, places = columns[timed[-1] + 1], table.places()
    rows = zip(columns[0], labels, start, end, places, sessions, participants, strict=True)
    return CodingFile(path, [Event(*row) for row in rows])


def _is_participant(table: Table, timed: list[int]) -> bool:
    """An id such as 007 looks like milliseconds, but begin, end and duration would add up."""
    if timed[0] != 1 or not _is_whole(table, 1):
        return False
    first, second, third = (_seconds(table, index) for index in timed[:3])
    return not (_is_whole(table, timed[1]) and np.allclose(second - first, third))


def _is_whole(table: Table, index: int) -> bool:
    return all(map(str.isdigit, table.text(index)))


def _seconds(table: Table, index: int) -> Floats:
    return table.times(index).values / (1000 if _is_whole(table, index) else 1)


def _begin_and_end(path: Path, times: list[Floats]) -> tuple[Floats, Floats]:
    """Each time may be written in several formats, side by side."""
    start = times[0]
    later = [values for values in times[1:] if not np.allclose(values, start, rtol=0, atol=2e-3)]
    if not later or (later[0] < start).any():
        raise InputError(f"{path}: no column holds the end times. {_REMEDY}")
    return start, later[0]


ELAN_EXPORT = CodingFormat("ELAN export", _detect, _read, headers=_HEADERS, rank=60)
