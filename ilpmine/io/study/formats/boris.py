"""BORIS's exports: aggregated events, and tabular events with START and STOP on separate rows."""

import numpy as np

from ilpmine.io.problems import Problems, quoted
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.table import Table

_HEADERS = ("Observation id", "Subject", "Behavior", "Behavior type", "Status", "Time", "Stop (s)")

_NOBODY = "no focal subject"


def _detect(source: CodingSource) -> bool:
    return bool(source.table.find("Behavior") and source.table.find("Behavior type", "Status"))


def _read(source: CodingSource) -> CodingFile:
    """Read either export. An observation is a session, and a subject a participant."""
    table = source.table
    stated = [row[1] for row in table.preamble if row[1:] and key_of(row[0]) == "observationid"]
    sessions = _text(table, "Observation id", stated[0].strip() if stated else "")
    subjects = ["" if name.casefold() == _NOBODY else name for name in _text(table, "Subject")]
    behaviours, categories = _text(table, "Behavior"), _text(table, "Behavioral category")
    if table.find("Start"):
        start = table.times("Start", required=True).values
        stop = table.times("Stop").values
        is_point = np.isin([kind.upper() for kind in _text(table, "Behavior type")], ["POINT"])
        table.refuse(np.isnan(stop) & ~is_point, "Stop", "ends no state. Pair it in BORIS.")
        end = np.where(is_point, start, stop)
    else:
        start = table.times("Time", required=True).values
        end = _paired(table, start, list(zip(sessions, subjects, behaviours, strict=True)))
    places = table.places()
    rows = zip(categories, behaviours, start, end, places, sessions, subjects, strict=True)
    return CodingFile(source.path, [Event(*row) for row in rows if not np.isnan(row[3])])


def _text(table: Table, column: str, default: str = "") -> list[str]:
    found = table.find(column)
    return list(table.text(found)) if found else [default] * len(table)


def _paired(table: Table, time: np.ndarray, keys: list[tuple[str, str, str]]) -> np.ndarray:
    """Return each row's end: that of its STOP for a START, and NaN for the STOP itself.

    The media's length plays no part, so a state that stops just after the video still pairs.
    """
    column = table.require("Status", "Behavior type")
    status = np.array([word.upper() for word in table.text(column)], dtype=object)
    unknown = ~np.isin(status, ["START", "STOP", "POINT", ""])
    table.refuse(unknown, column, "is not START, STOP or POINT. Export it again from BORIS.")
    end, unpaired = time.copy(), []
    running: dict[tuple[str, str, str], list[int]] = {}
    for index in np.argsort(time, kind="stable"):
        if status[index] == "START":
            running.setdefault(keys[index], []).append(index)
        elif status[index] == "STOP" and running.get(keys[index]):
            end[running[keys[index]].pop(0)], end[index] = time[index], np.nan
        elif status[index] == "STOP":
            unpaired.append(index)
    problems = Problems()
    problems.add_rows(
        f"{table.place(index)}: this {status[index]} of {quoted(keys[index][2])} "
        "is unpaired. Pair it in BORIS (Observations > Fix unpaired events) and export again."
        for index in sorted([*unpaired, *(i for starts in running.values() for i in starts)])
    )
    problems.raise_any()
    return end


BORIS = CodingFormat("BORIS", _detect, _read, headers=_HEADERS)
