"""Time columns: numbers, `hh:mm:ss.ms` and date-times, all as float seconds."""

import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ilpmine.core.types import Bools, Floats
from ilpmine.io.tables.cells import MISSING, CellError, among, as_numbers, folded, is_text, matches
from ilpmine.io.tables.timescale import TimeKind, Timescale
from ilpmine.io.tables.zones import Zone, offset_in, written_zone

_CLOCK = r"^(?P<sign>-?)(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d+(?:\.\d*)?) ?(?P<half>[ap]m)?$"
_DAY_OR_MONTH_FIRST = r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})\b"
_DATE = rf"^\d{{4}}(-|[/.]\d+[/.]|/\d\d?$|年)|{_DAY_OR_MONTH_FIRST}|[a-z]{{3}}.*\d\d|^\d{{8}}t\d"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ZONED = r":\d\d[\d.]*( ?[AP]M)? ?(Z|UTC|GMT|[-+]\d\d?(:?\d\d)?)$"
# The date parser would take GMT+1 for an hour behind UTC.
_DATE_SPELLINGS = (
    *((r"(:\d\d),(\d)", r"\1.\2"), ("[年月]", "-"), ("日", " ")),
    (r"(?:UTC|GMT)([-+][\d:]+)( \(.*\))?$", r"\1"),
)
_NOT_A_TIME = (
    "is not a time like the rest of the column. "
    "Write all as seconds, as hh:mm:ss.ms or as YYYY-MM-DD hh:mm:ss."
)


class Times(NamedTuple):
    """A time column. Numbers keep their own unit, `unit_s` if known; the rest are seconds."""

    values: Floats
    kind: TimeKind
    unit_s: float | None = None
    zone: Zone | None = None
    passes_midnight: bool = False

    def seconds(self, default_unit_s: float | None = None) -> Floats:
        """Return the times in seconds. Numbers of no known unit are in the default one."""
        scale = self.unit_s or default_unit_s or 1.0
        if self.kind != "number" or scale == 1.0:
            return self.values
        # Dividing by 1000 gives the very float that "1.234" does; multiplying by 0.001 does not.
        per_second = round(1 / scale, 3)
        return self.values / per_second if scale < 1 else np.round(self.values * scale, 6)

    @property
    def scale(self) -> Timescale:
        """How the times were written."""
        return Timescale(self.kind, self.unit_s or 1.0, self.zone, self.passes_midnight)


def as_times(
    column: pa.Array,
    decimal: str | None = None,
    missing: Collection[str] = (),
    day_first: bool | None = None,
) -> Times:
    """Read a time column, NaN where empty. Date-times count from 1970, in UTC if zoned."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        moments = _seconds(column, pa.timestamp("us"))
        if not getattr(column.type, "tz", None):
            return Times(moments, "datetime")
        local = _seconds(pa.array(column.to_pandas().dt.tz_localize(None)), pa.timestamp("us"))
        return Times(moments, "datetime", zone=written_zone(moments, np.round(local - moments)))
    if pa.types.is_duration(column.type):
        return Times(_seconds(column, pa.duration("us")), "clock")
    with suppress(pa.ArrowException):
        column.slice(0, 1).cast(pa.float64())
        with suppress(CellError):
            return Times(as_numbers(column, decimal), "number")
    if is_text(column) and _ISO_DATE.match(str(column[0]) if len(column) else ""):
        with suppress(pa.ArrowException):
            return _iso_datetimes(column)
    text = folded(column)
    empty = among(text, MISSING | {marker.lower() for marker in missing})
    head = text.filter(~empty)[:200]
    if matches(head, _DATE).sum() > len(head) / 2:
        return _datetimes(pc.if_else(empty, None, text), empty, day_first)
    if matches(head, ":").sum() > len(head) / 2:
        return Times(_clock_times(pc.if_else(empty, "0:0:0", text), empty), "clock")
    return Times(as_numbers(pc.if_else(empty, "", text), decimal), "number")


def _seconds(column: pa.Array, microseconds: pa.DataType) -> Floats:
    ticks = column.cast(microseconds, safe=False).cast(pa.int64())
    return np.asarray(ticks.to_numpy(zero_copy_only=False), dtype=np.float64) / 1e6


def _clock_times(text: pa.Array, empty: Bools) -> Floats:
    text = pc.replace_substring_regex(pc.replace_substring(text, ",", "."), "^0 days ", "")
    if (bad := ~matches(text, _CLOCK)).any():
        raise CellError(bad, _NOT_A_TIME)
    parts = pc.extract_regex(text, _CLOCK)
    sign, half = (np.asarray(parts.field(name)) for name in ("sign", "half"))
    hours, minutes, seconds = (as_numbers(parts.field(name)) for name in "hms")
    short = np.isnan(hours)
    if short.any() and not matches(text, r"^[^:]*:[^:]*\.").any():
        if (half[short] == "").any():
            raise CellError(
                short, "could be minutes:seconds or hours:minutes. Write it as hh:mm:ss."
            )
        hours, minutes, seconds = np.where(
            short, [minutes, seconds, 0 * seconds], [hours, minutes, seconds]
        )
    hours = np.where(half == "", np.nan_to_num(hours), hours % 12 + 12 * (half == "pm"))
    total = np.round(hours * 3600 + minutes * 60 + seconds, 9)
    return np.where(empty, np.nan, np.where(sign == "-", -total, total))


def _iso_datetimes(text: pa.Array) -> Times:
    zone = "UTC" if matches(text.drop_null()[:1], _ZONED).any() else None
    values = _seconds(text.cast(pa.timestamp("ns", zone)), pa.timestamp("us", zone))
    return Times(values, "datetime", zone=_zone_of(text, values) if zone else None)


def _datetimes(text: pa.Array, empty: Bools, day_first: bool | None) -> Times:
    text = pc.utf8_upper(text)
    with suppress(pa.ArrowException):
        return _iso_datetimes(text)
    for pattern, plain in _DATE_SPELLINGS:
        text = pc.replace_substring_regex(text, pattern, plain)
    written = text.fill_null("")
    zoned = matches(written, _ZONED)
    if zoned.any() and (bare := ~zoned & ~empty).any():
        raise CellError(bare, "has no time zone, though other rows do. Give all or none a zone.")
    values = _parse_dates(_year_first(written, day_first), empty)
    if (bad := np.isnan(values) & ~empty).any():
        raise CellError(bad, _NOT_A_TIME)
    return Times(values, "datetime", zone=_zone_of(text, values) if zoned.any() else None)


def _zone_of(text: pa.Array, moments: Floats) -> Zone:
    endings = pc.utf8_slice_codeunits(text.fill_null(""), -6).dictionary_encode()
    offsets = np.array([offset_in(ending) for ending in endings.dictionary.to_pylist()])
    return written_zone(moments, offsets[endings.indices.to_numpy()])


def _year_first(text: pa.Array, stated: bool | None) -> pa.Array:
    """Rewrite 31/01/2024 or 01/31/2024 as 2024-01-31, where the column shows which it is."""
    if not (affected := matches(text, _DAY_OR_MONTH_FIRST)).any():
        return text
    parts = pc.extract_regex(text.filter(affected), r"^(?P<a>\d+)(?P<mark>\D)(?P<b>\d+)")
    first, second = as_numbers(parts.field("a")), as_numbers(parts.field("b"))
    dotted = parts.field("mark")[0].as_py() == "."
    day_first = (dotted or first.max() > 12) if stated is None else stated
    if stated is None and not day_first and second.max() <= 12 and (first != second).any():
        raise CellError(
            affected, "could have the day or the month first. Write dates as YYYY-MM-DD."
        )
    text = pc.replace_substring_regex(text, r"^(\d\d?[-/.]\d\d?[-/.])([0-6]\d)\b", r"\120\2")
    text = pc.replace_substring_regex(text, r"^(\d\d?[-/.]\d\d?[-/.])(\d\d)\b", r"\119\2")
    order = r"\3-\2-\1" if day_first else r"\3-\1-\2"
    return pc.replace_substring_regex(text, _DAY_OR_MONTH_FIRST, order)


def _parse_dates(text: pa.Array, empty: Bools) -> Floats:
    # Without a year, the parser would fill in today's.
    dated = ~empty & matches(text, r"\d{4}|\d[- ][A-Z]{3}[- ]\d\d")
    series = text.to_pandas().where(dated)
    with warnings.catch_warnings(action="ignore"):
        stamps = pd.to_datetime(series, format="mixed", utc=True, errors="coerce")
    return _seconds(pa.array(stamps), pa.timestamp("us", "UTC"))
