"""The one reader of intervals: marks, labels, logs of activity, subtasks and coded events."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.tables.headers import parse_header
from ilpmine.io.tables.table import Table, TableSource, read_table
from ilpmine.io.tables.timeline import localised, on_clock, recognised
from ilpmine.io.tables.times import Times
from ilpmine.io.tables.timescale import Timescale
from ilpmine.io.tables.zones import DAY_S, HOUR_S, Zone, inferred_zone, written_zone

START_NAMES = ("start", "start time", "begin", "begin time", "onset", "開始")
END_NAMES = ("end", "end time", "stop", "stop time", "finish", "終了")
DURATION_NAMES = ("duration", "dur", "dauer", "durée", "継続時間")

MayLack = Literal["nothing", "both", "end"]


def is_duration(header: str) -> bool:
    """Tell whether a column holds how long each interval lasts."""
    return parse_header(header).bare in DURATION_NAMES


def span_headers(table: Table, start_names: Sequence[str] = START_NAMES) -> tuple[str, str] | None:
    """Return the headers that `read_spans` needs. A table of points gives its time twice."""
    start = table.find(*start_names)
    end = table.find(*END_NAMES, *(["offset"] if table.find("onset") else []))
    if start and end:
        return start, end
    duration = table.find(*DURATION_NAMES)
    if start:
        return start, duration or start
    return (duration, end) if duration and end else None


def read_spans(
    table: Table,
    headers: tuple[str, str],
    problems: Problems,
    may_lack: MayLack = "nothing",
    allow_reversed: bool = False,
    unit_s: float | None = None,
) -> tuple[Times, Times]:
    """Return each row's start and end. Faults are noted in `problems`, and what is unread is NaN.

    Args:
        table: One row an interval.
        headers: Of the start and of the end. A duration may stand for either.
        problems: Gathers the faulty cells.
        may_lack: Whether a row may leave out `both` times, or also only its `end`, which makes it
            a point in time.
        allow_reversed: Whether to keep rows that end before they start, for the caller to report.
        unit_s: Seconds in the unit that the user has stated for numbers.
    """
    read = {}
    for header in headers:
        with problems.gather():
            read[header] = table.times(header)
            if may_lack == "nothing":
                table.refuse_missing(read[header].values, header)
    start, end = (read.get(h, Times(np.full(len(table), np.nan), "number")) for h in headers)
    if is_duration(headers[0]) != is_duration(headers[1]):
        start, end = _with_duration(start, end, is_duration(headers[0]), unit_s, table.zone)
        if may_lack == "end":
            start = start._replace(
                values=np.where(np.isnan(start.values), end.values, start.values)
            )
    if may_lack == "end":
        end = end._replace(values=np.where(np.isnan(end.values), start.values, end.values))
    if len(read) < len(set(headers)):
        return start, end
    start, end = _recognised_alike(start, end, unit_s, table.zone)
    has_start, has_end = ~np.isnan(start.values), ~np.isnan(end.values)
    with problems.gather():
        if may_lack != "nothing":
            table.refuse(has_end & ~has_start, headers[0], "Give both start and end, or neither.")
            table.refuse(has_start & ~has_end, headers[1], "Give both start and end, or neither.")
        if (start.kind == "datetime", bool(start.zone)) != (end.kind == "datetime", bool(end.zone)):
            written = ~np.isnan(read[headers[1]].values)
            table.refuse(written, headers[1], "is not written like the start. Match it.")
        if not allow_reversed:
            is_reversed = end.seconds(start.unit_s) < start.seconds(end.unit_s)
            table.refuse(is_reversed, headers[1], "is before the start. Correct it.")
    return start, end


def _with_duration(
    start: Times, end: Times, lacks_start: bool, unit_s: float | None, zone: Zone | None
) -> tuple[Times, Times]:
    """A duration with no unit of its own is in that of the other column."""
    known, length = (end, start) if lacks_start else (start, end)
    known = recognised(known, "", unit_s, zone)
    own_s = (known.unit_s or unit_s or 1.0) if known.kind == "number" else 1.0
    steps = length.seconds(own_s if known.kind == "number" else unit_s) / own_s
    other = known._replace(values=np.round(known.values + (-steps if lacks_start else steps), 9))
    return (other, known) if lacks_start else (known, other)


def _recognised_alike(
    start: Times, end: Times, unit_s: float | None, zone: Zone | None
) -> tuple[Times, Times]:
    """Read both columns as one, in the order in which their times passed."""
    if (start.kind, start.unit_s, bool(start.zone)) != (end.kind, end.unit_s, bool(end.zone)):
        return recognised(start, "", unit_s, zone), recognised(end, "", unit_s, zone)
    both = start._replace(values=np.column_stack([start.values, end.values]).ravel())
    if start.zone and end.zone:
        offsets = [times.zone.offset_at(times.values) for times in (start, end) if times.zone]
        both = both._replace(zone=written_zone(both.values, np.column_stack(offsets).ravel()))
    both = recognised(both, "", unit_s, zone)
    if both.kind == "datetime" and both.zone is None and (end.values < start.values).any():
        both = localised(both, inferred_zone(both.values))
    if both.kind == "clock" and (late := end.values < start.values - 12 * HOUR_S).any():
        nights = np.cumsum(np.diff(both.values, prepend=both.values[0]) < -12 * HOUR_S)
        if (nights[1::2] > nights[::2])[late].all():
            both = both._replace(values=both.values + DAY_S * nights, passes_midnight=True)
    return both._replace(values=both.values[::2]), both._replace(values=both.values[1::2])


def intervals_on(
    intervals: pd.DataFrame, clock: Timescale, span: Floats, name: str, prefer_utc: bool = False
) -> Floats:
    """Return the starts and ends of `read_intervals`, as two columns, on a recording's clock.

    `span` is the recording's first and last time, and `name` what messages call it.
    """
    times, written = intervals[["start", "end"]].to_numpy(float), intervals.attrs["timescale"]
    if np.isnan(times).all():
        return times
    if written.kind == "number" and intervals.attrs["time_unit_s"] is None:
        written = replace(written, unit_s=clock.unit_s)
    placed = on_clock(times, written, clock, span, prefer_utc)
    if placed is None:
        kinds = ("numbers", "date-times")
        row = intervals["row"].to_numpy()[~np.isnan(times[:, 0])][0]
        raise InputError(
            f"{intervals.attrs['source']}, row {row}: its times are {kinds[written.is_datetime]}, "
            f"but those of {quoted(name)} are {kinds[clock.is_datetime]}. Write both in one way, "
            "and keep signals of each kind in a folder of their own."
        )
    return placed


def read_intervals(
    source: TableSource,
    text_columns: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    allow_empty_times: bool = False,
    allow_reversed: bool = False,
    name: str = "the table",
) -> pd.DataFrame:
    """Read a table of intervals, such as marks, labels or an activity log, in the file's order.

    Args:
        source: A file or a DataFrame with `start` and `end`.
        text_columns: Columns that must be there and filled in.
        optional: Columns that are `""` where empty or absent.
        aliases: Other headers to accept for a text column.
        allow_empty_times: Whether a row may lack both times, which become NaN.
        allow_reversed: Whether to keep rows that end before they start, for the caller to report.
        name: What to call a DataFrame in messages.

    Returns:
        The text columns, `start` and `end` on the scale of `Signal.time`, and `row`, the row's
        number in the file. `attrs` has `source` (for messages), the `headers`, an `example` of a
        start as written, `timescale`, and `time_unit_s` (None unless a unit is known).
    """
    names = {c: (c, *(aliases or {}).get(c, ())) for c in (*text_columns, *optional)}
    expected = [*START_NAMES, *END_NAMES, *(each for group in names.values() for each in group)]
    table = read_table(source, expected, name=name)
    problems = Problems()
    columns: dict[str, object] = {}
    for column, accepted in names.items():
        with problems.gather():
            required = column in text_columns
            found = table.require(*accepted) if required else table.find(*accepted)
            text = table.text(found, required=required) if found else [""] * len(table)
            columns[column] = pd.array(text, dtype="str")
    pair = span_headers(table) or ("", "")
    if pair[0] == pair[1]:
        for ends in (START_NAMES, END_NAMES):
            with problems.gather():
                table.require(*ends)
    else:
        may_lack: MayLack = "both" if allow_empty_times else "nothing"
        start, end = read_spans(table, pair, problems, may_lack, allow_reversed)
    problems.raise_any()
    ends_at = end.values * (end.unit_s / start.unit_s if end.unit_s and start.unit_s else 1)
    frame = pd.DataFrame({**columns, "start": start.values, "end": ends_at, "row": table.rows})
    frame.attrs = {
        "source": table.name,
        "timescale": start.scale,
        "headers": table.columns,
        "example": next(
            iter(
                table.part(np.flatnonzero(start.values > -np.inf)[:1]).text(
                    pair[is_duration(pair[0])]
                )
            ),
            "",
        ),
        "time_unit_s": start.unit_s,
    }
    return frame
