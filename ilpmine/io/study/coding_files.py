"""Telling the kinds of coding file apart, and reading the plain event table."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ilpmine.io.problems import Problems
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import boris, elan, elan_export
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.files import TABLE_SUFFIXES, format_suffix
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES, read_spans
from ilpmine.io.tables.table import Spelling, Table, read_table

CODING_SUFFIXES = (".eaf", *TABLE_SUFFIXES)

_TIME = (*START_NAMES, "time", "timestamp", "video time", "event time")
_TEXT = {
    "tier": ("tier", "category"),
    "label": (
        "event",
        "label",
        "error_type",
        "behavior",
        "behaviour",
        "annotation",
        "code",
        "type",
    ),
    "session": NAMES["session"],
    "participant": NAMES["participant"],
    "rater": ("rater", "coder", "annotator", "observer"),
}
_EXPECTED = (*_TIME, *END_NAMES, *boris.HEADERS, *elan_export.HEADERS, "session", "event", "rater")


def read_coding_file(
    path: Path, spelling: Spelling | None = None, unit_s: float = 1.0
) -> CodingFile:
    """Read an ELAN file or export, a BORIS export or an event table, whichever it is.

    `unit_s` is the time unit of an event table; the other kinds state their own.
    """
    if format_suffix(path) == ".eaf":
        return elan.read_eaf(path)
    table = read_table(path, _EXPECTED, spelling=spelling)
    if elan_export.has_export_header(table):
        return elan_export.read_with_header(path, table)
    if boris.is_boris(table):
        return boris.read_boris(path, table)
    is_data = any(header[:1].isdigit() for header in table.columns)
    if not is_data and table.find(*_TIME):
        return _read_event_table(path, table, unit_s)
    return elan_export.read_without_header(
        path, read_table(path, spelling=spelling, has_header=False)
    )


def _read_event_table(path: Path, table: Table, unit_s: float) -> CodingFile:
    start_header, problems = table.require(*_TIME), Problems()
    spans = read_spans(
        table, (start_header, table.find(*END_NAMES) or start_header), problems, "end"
    )
    problems.raise_any()
    start, end = (times.seconds(unit_s) for times in spans)
    text = {}
    for column, names in _TEXT.items():
        found = table.find(*names)
        required = column in ("session", "rater")
        text[column] = table.text(found, required=required) if found else [""] * len(table)
    events = [
        Event(
            start=start[index],
            end=end[index],
            place=f"{path}, row {row}",
            **{column: values[index] for column, values in text.items()},
        )
        for index, row in enumerate(table.rows)
    ]
    _require_times(table, start_header, events)
    if flag_header := table.find(*NAMES["micro_error"]):
        flags = table.flags(flag_header)
        events = [
            event if flag else replace(event, start=np.nan)
            for event, flag in zip(events, flags, strict=True)
            if not np.isnan(flag)
        ]
    return CodingFile(path, "event table", events)


def _require_times(table: Table, header: str, events: list[Event]) -> None:
    """A row with no time says that a session had no errors, so it must be the only row."""
    timed = {(e.session, e.participant, e.rater) for e in events if not np.isnan(e.start)}
    lacking = [
        np.isnan(e.start)
        and not e.denies_error
        and (bool(e.label) or (e.session, e.participant, e.rater) in timed)
        for e in events
    ]
    table.refuse_missing(np.where(lacking, np.nan, 0.0), header)
