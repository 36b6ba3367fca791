"""BORIS's exports: aggregated events, and tabular events with START and STOP on separate rows."""

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.io.study.behaviour_rows import POINT, START, STOP, modifiers_in, optional_text, paired
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.tables.headers import parse_header
from ilpmine.io.tables.table import Table

_HEADERS = ("Observation id", "Subject", "Behavior", "Behavior type", "Status", "Time", "Stop (s)")

# What BORIS writes where the coder chose no subject, category or modifier.
_NOBODY, _NO_CATEGORY, _NO_MODIFIER = "no focal subject", "Not defined", "None"
_REMEDY = "Pair it in BORIS (Observations > Fix unpaired events) and export again."


def _detect(source: CodingSource) -> bool:
    return bool(source.table.find("Behavior") and source.table.find("Behavior type", "Status"))


def _read(source: CodingSource) -> CodingFile:
    """Read either export. An observation is a session."""
    table, coding = source.table, CodingFile(source.path, [], has_subjects=True)
    column = table.require("Status", "Behavior type")
    status = [word.upper() for word in table.text(column)]
    shift = _time_offsets(source, coding)
    if table.find("Start"):
        start, stop = table.times("Start", required=True).values, table.times("Stop").values
        is_point = np.isin(status, [POINT])
        table.refuse(np.isnan(stop) & ~is_point, "Stop", "ends no state. Pair it in BORIS.")
        coding.events = _events(table, start - shift, np.where(is_point, start, stop) - shift)
    else:
        unknown = ~np.isin(status, [START, STOP, POINT, ""])
        table.refuse(unknown, column, "is not START, STOP or POINT. Export it again from BORIS.")
        time = table.times("Time", required=True).values - shift
        coding.events = paired(_events(table, time, time), status, _REMEDY)
    return coding


def _events(table: Table, start: Floats, end: Floats) -> list[Event]:
    rows = zip(
        ["" if c == _NO_CATEGORY else c for c in optional_text(table, "Behavioral category")],
        table.text("Behavior"),
        start.round(9),
        end.round(9),
        table.places(),
        optional_text(table, "Observation id", _stated(table, "observationid")),
        ["" if name.casefold() == _NOBODY else name for name in optional_text(table, "Subject")],
        [""] * len(table),
        modifiers_in(table, _NO_MODIFIER),
        strict=True,
    )
    return [Event(*row) for row in rows]


def _stated(table: Table, key: str) -> str:
    """Older exports say above the table what newer ones repeat in every row."""
    rows = (row for row in table.preamble if row[1:] and parse_header(row[0]).bare == key)
    return next((row[1].strip() for row in rows), "")


def _time_offsets(source: CodingSource, coding: CodingFile) -> Floats | float:
    """Return what to take off the times. BORIS adds an observation's offset to the video's time.

    Without `offsets` in study.toml, that is taken to be how the user aligned the clocks.
    """
    table = source.table
    shift: Floats | float
    if column := table.find("Time offset"):
        shift = np.nan_to_num(table.times(column).values)
    else:
        try:
            shift = float(_stated(table, "timeoffset").replace(",", ".") or 0)
        except ValueError:
            raise InputError(f"{table.name}: the time offset is no number. Correct it.") from None
    if not np.any(shift):
        return 0.0
    is_aligned = source.settings.codings.offsets is None
    coding.warnings.append(
        "BORIS has added its own time offset to the times. "
        + (
            "It is kept, and taken to put them on the tracker's clock."
            if is_aligned
            else "It is taken off again, since offsets in study.toml count from the video's time."
        )
    )
    return 0.0 if is_aligned else shift


BORIS = CodingFormat("BORIS", _detect, _read, headers=_HEADERS)
