"""The one reader of intervals: marks, labels, logs of activity, subtasks and coded events."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems, quoted
from ilpmine.io.tables.table import Table, TableSource, read_table
from ilpmine.io.tables.timeline import localised, on_clock, recognised
from ilpmine.io.tables.times import Times
from ilpmine.io.tables.timescale import Timescale
from ilpmine.io.tables.zones import DAY_S, HOUR_S, Zone, inferred_zone, written_zone

START_NAMES = ("start", "start time", "begin", "begin time", "onset", "開始")
END_NAMES = ("end", "end time", "stop", "stop time", "finish", "終了")

MayLack = Literal["nothing", "both", "end"]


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
        headers: Of the start and of the end.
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
    headers = {}
    for ends in (START_NAMES, END_NAMES):
        with problems.gather():
            headers[ends] = table.require(*ends)
    if len(headers) == 2:
        may_lack: MayLack = "both" if allow_empty_times else "nothing"
        pair = headers[START_NAMES], headers[END_NAMES]
        start, end = read_spans(table, pair, problems, may_lack, allow_reversed)
    problems.raise_any()
    ends_at = end.values * (end.unit_s / start.unit_s if end.unit_s and start.unit_s else 1)
    frame = pd.DataFrame({**columns, "start": start.values, "end": ends_at, "row": table.rows})
    frame.attrs = {
        "source": table.name,
        "timescale": start.scale,
        "headers": table.columns,
        "example": next(
            iter(table.part(np.flatnonzero(start.values > -np.inf)[:1]).text(pair[0])), ""
        ),
        "time_unit_s": start.unit_s,
    }
    return frame
