"""The event logs that Noldus's The Observer XT exports, as text or as a workbook."""

import numpy as np

from ilpmine.io.study.behaviour_rows import POINT, START, STOP, modifiers_in, optional_text, paired
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.tables.headers import key_of

# Time_Relative_hms is left alone: its fractions of a second are in another column.
_TIMES = ("Time_Relative_sf", "Time_Relative_hmsf")
_HEADERS = (*_TIMES, "Duration_sf", "Observation", "Event_Log", "Behavior", "Event_Type")
_STATUS = {"statestart": START, "statestop": STOP, "statepoint": POINT, "point": POINT}
_STATUS |= {"pointevent": POINT}


def _detect(source: CodingSource) -> bool:
    is_timed = any(key_of(column).startswith("timerelative") for column in source.table.columns)
    return is_timed and bool(source.table.find("Behavior"))


def _read(source: CodingSource) -> CodingFile:
    """Read the rows that have a behaviour; the rest are comments and pauses in the scoring."""
    table = source.table
    table.keep(table.text("Behavior") != "")
    remedy = "Export the event log again with this column."
    start = table.times(table.require(*_TIMES, remedy=remedy), required=True).values
    column = table.require("Event_Type", remedy=remedy)
    status = [_STATUS.get(key_of(word), "") for word in table.text(column)]
    table.refuse(np.isin(status, [""]), column, "is not a state's start or stop, or a point.")
    end, is_start = start, np.isin(status, [START])
    if has_lengths := table.find("Duration_sf"):
        end = np.where(is_start, (start + table.times("Duration_sf").values).round(9), start)
        table.refuse_missing(end, "Duration_sf")
    nothing = [""] * len(table)
    sessions, subjects = (optional_text(table, name) for name in ("Observation", "Subject"))
    what = table.text("Behavior"), start, end, table.places()
    cells = zip(nothing, *what, sessions, subjects, nothing, modifiers_in(table), strict=True)
    rows = [Event(*row) for row in cells]
    if has_lengths:
        events = [row for row, kind in zip(rows, status, strict=True) if kind != STOP]
    else:
        events = paired(rows, status, "Export the event log again with Duration_sf.")
    return CodingFile(source.path, events, has_subjects=True)


OBSERVER = CodingFormat("Observer XT", _detect, _read, headers=_HEADERS, rank=40)
