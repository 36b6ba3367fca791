"""What a column of times means: epoch counts, day numbers, frames, midnight and local time."""

import re
from dataclasses import replace

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.io.tables.headers import key_of, parse_header, words_of
from ilpmine.io.tables.table import Table
from ilpmine.io.tables.times import Times
from ilpmine.io.tables.timescale import Timescale
from ilpmine.io.tables.zones import DAY_S, HOUR_S, Zone, inferred_zone

TIME_NAMES = (
    *("time", "timestamp", "datetime", "t", "global time", "elapsed time", "elapsed", "seconds"),
    *("date", "zeit", "temps", "時間", "時刻", "日時"),
)
FRAME_NAMES = ("frame", "frames", "frame number", "frame no", "frame index", "frame id", "sample")

# The years 2001 to 2100 in seconds, ms, us and ns since 1970, and in the ticks of .NET and Windows:
# the least and greatest count, the seconds in one, and the seconds from the origin to 1970.
_EPOCHS = (
    *((1e9 / unit, 4.1e9 / unit, unit, 0) for unit in (1.0, 1e-3, 1e-6, 1e-9)),
    (6.31e17, 6.62e17, 1e-7, 62_135_596_800),
    (1.26e17, 1.58e17, 1e-7, 11_644_473_600),
)
_DAY_NUMBERS = (32_874, 54_789, DAY_S, 25_569 * DAY_S)  # 1990 to 2050, as Excel counts.
_FASTEST_STEP_S = 2.5e-4
_FRAME_RATES = np.array([30, 60, 90, 120])
_CLOCK_WORD = re.compile(
    "time|stamp|elapsed|second|milli|nano|frame|tick|clock|epoch|unix|^date|sample|counter|packet"
    "|^(t|ts|seq|id|index|row|sec|ms)$"
)


def time_header(table: Table) -> str | None:
    """Return the header of a log's time column, such as `time` or `Shimmer_Timestamp_Unix`."""
    stamps = (c for c in table.columns if {"timestamp", "timestamps"} & set(words_of(c)))
    return table.find(*TIME_NAMES) or next(stamps, None)


def is_frames(header: str) -> bool:
    """Tell whether a column counts frames."""
    return key_of(header) in map(key_of, FRAME_NAMES)


def log_times(
    table: Table,
    column: str | int,
    unit_s: float | None = None,
    *,
    required: bool = False,
) -> tuple[Times, list[int]]:
    """Return the times of a log's rows, and the columns that hold them: one, or time and date."""
    used = [table.index(column)]
    times = table.times(column, required=required)
    date = table.find("date") if times.kind == "clock" else None
    if date and table.index(date) not in used:
        days = table.times(date, required=required)
        dates = as_moments(days.values) if days.kind == "number" else days.values
        if dates is not None and days.kind != "clock":
            times = Times(dates + times.values, "datetime")
            used.append(table.index(date))
    if times.kind == "clock":
        nights = np.cumsum(np.diff(times.values, prepend=times.values[:1]) < -12 * HOUR_S)
        if nights.any() and np.nanmax(times.values) < DAY_S:
            times = times._replace(values=times.values + DAY_S * nights, passes_midnight=True)
    times = recognised(times, table.columns[used[0]], unit_s, table.zone)
    return _with_repeated_hour(times), used


def counted_times(table: Table, rate_hz: float) -> tuple[Times, list[int]]:
    """Return the times of a log that has a rate and no time column, and its columns of frames."""
    found = table.find(*FRAME_NAMES)
    if found == table.find("sample") and found and (np.diff(table.numbers(found)) < 0).mean() > 0.1:
        found = None  # The samples themselves.
    frames = table.numbers(found) - table.facts.first_frame if found else np.arange(len(table))
    used = [table.index(found)] if found else []
    if found and (finer := table.find("sub frame")):  # Vicon's devices outpace its cameras.
        within = table.numbers(finer)
        frames = frames * (np.fmax.reduce(within, initial=0) + 1) + within
        used.append(table.index(finer))
    start = localised(table.start() or Times(np.zeros(1), "number"), table.zone)
    times = start._replace(values=start.values[0] + frames / rate_hz)
    return times, used


def recognised(times: Times, header: str, unit_s: float | None, zone: Zone | None) -> Times:
    """Give numbers the unit that is stated or that their size shows, and date-times their zone.

    Day numbers become date-times. So do counts since an epoch, if a zone says how to show them.
    """
    if times.kind != "number":
        return localised(times, zone)
    stated, values = times.unit_s or unit_s, times.values
    if not len(values) or values[len(values) // 2] < _DAY_NUMBERS[0]:
        return times._replace(unit_s=stated)
    if not stated and _are_day_numbers(values, header):
        return localised(Times(_since_1970(values, _DAY_NUMBERS), "datetime"), zone)
    epoch = next((each for each in _EPOCHS if _lie_in(values, each)), None)
    if epoch is None or stated not in (None, epoch[2]):
        return times._replace(unit_s=stated)
    if zone and not epoch[3]:
        return Times(_since_1970(values, epoch), "datetime", zone=replace(zone, origin="written"))
    return times._replace(unit_s=epoch[2])


def localised(times: Times, zone: Zone | None) -> Times:
    """Place plain date-times in a stated zone, and show those written in UTC in it."""
    if zone is None or times.kind != "datetime":
        return times
    if times.zone is None:
        return times._replace(values=zone.moments(times.values), zone=zone)
    return (
        times if any(times.zone.offsets) else times._replace(zone=replace(zone, origin="written"))
    )


def _with_repeated_hour(times: Times) -> Times:
    is_plain = times.kind == "datetime" and times.zone is None
    return localised(times, inferred_zone(times.values)) if is_plain else times


def as_moments(numbers: Floats) -> Floats | None:
    """Return counts since an epoch, or day numbers, as seconds since 1970."""
    epoch = next((each for each in (*_EPOCHS, _DAY_NUMBERS) if _lie_in(numbers, each)), None)
    return None if epoch is None else _since_1970(numbers, epoch)


def _lie_in(values: Floats, epoch: tuple[float, ...]) -> bool:
    """A stray timestamp or two must not hide what the rest are."""
    sample = values[:: len(values) // 200 + 1]
    inside = (epoch[0] <= sample) & (sample <= epoch[1])
    return bool(inside.sum() > 0.9 * np.isfinite(sample).sum())


def _since_1970(values: Floats, epoch: tuple[float, ...]) -> Floats:
    seconds = np.round(values * epoch[2] - epoch[3], 6)
    if epoch is not _DAY_NUMBERS:
        return seconds
    return np.round(seconds, 0 if _are_whole_seconds(values) else 3)


def _are_whole_seconds(days: Floats) -> bool:
    """Six decimals of a day give the second to within 0.044, and five to within 0.44."""
    days = days[np.isfinite(days)]
    slack = 0.44 if np.allclose(days, np.round(days, 5), rtol=0, atol=1e-9) else 0.044
    return bool((np.abs(days * DAY_S - np.round(days * DAY_S)) < slack).all())


def _are_day_numbers(values: Floats, header: str) -> bool:
    """Seconds since midnight have the same size, but are slower, and round as seconds."""
    if not _lie_in(values, _DAY_NUMBERS):
        return False
    if parse_header(header).bare in ("date", "datetime"):
        return True
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < 4:
        return False
    step = np.median(np.diff(distinct))
    is_round = np.allclose(distinct, np.round(distinct, 3), rtol=0, atol=1e-9)
    is_frame_rate = np.isclose(1 / step, _FRAME_RATES, rtol=0.01).any() and len(distinct) > 100
    minutes = distinct * DAY_S / 60
    on_the_minute = np.allclose(minutes, np.round(minutes), rtol=0, atol=0.008)
    has_six_decimals = not np.allclose(distinct, np.round(distinct, 5), rtol=0, atol=1e-9)
    fits = on_the_minute or (has_six_decimals and _are_whole_seconds(distinct))
    return bool(step < _FASTEST_STEP_S or (fits and not is_round and not is_frame_rate))


def is_second_clock(header: str, values: Floats, time: Floats) -> bool:
    """Tell whether a column is named like a clock or counter, and runs in step with the time."""
    if not _CLOCK_WORD.search(parse_header(header).bare) or np.isfinite(values).sum() < 3:
        return False
    values, time = values[np.isfinite(values)], time[np.isfinite(values)]
    steps = np.diff(values)
    follows = np.ptp(time) > 0 and np.ptp(values) > 0 and np.corrcoef(time, values)[0, 1] > 0.999
    return bool((follows and (steps >= 0).mean() > 0.98) or (steps == 1).mean() > 0.95)


def readings_on(times: Floats, written: Timescale, clock: Timescale) -> list[Floats]:
    """Return the ways to put times on a recording's clock, the likeliest first.

    Times without a zone are the wearer's local time, if either side has none.
    """
    if written.kind == "number" and clock.is_datetime:
        moments = as_moments(times)
        if moments is None:
            return []
        is_local = _lie_in(times, _DAY_NUMBERS)
        return readings_on(moments, Timescale("datetime", zone=None if is_local else Zone()), clock)
    if written.is_datetime != clock.is_datetime:
        return []
    if not clock.is_datetime:
        return [times * (written.unit_s / clock.unit_s)]
    own, its = (bool(s.zone and s.zone.origin != "inferred") for s in (written, clock))
    if own and its:
        return [times]
    local = written.local(times)
    return [clock.zone.moments(local) if clock.zone else local, *([times] if own or its else [])]


def on_clock(
    times: Floats, written: Timescale, clock: Timescale, span: Floats, prefer_utc: bool = False
) -> Floats | None:
    """Return times on the clock of a recording that runs over `span`; None if they cannot be.

    Where local time and UTC are both possible, the one that puts more inside the recording wins.
    """
    is_time_of_day = written.kind == "clock" and clock.is_datetime and span[1] - span[0] < DAY_S
    if is_time_of_day:
        times, written = times + clock.local(span[0]) // DAY_S * DAY_S, Timescale("datetime")
    found = readings_on(times.ravel(), written, clock)[: 1 if is_time_of_day else 2]
    if clock.passes_midnight or is_time_of_day:
        found = [np.where(each < span[0] - HOUR_S, each + DAY_S, each) for each in found]
    slack = max(0.02 * (span[1] - span[0]), 1.0)

    def inside(each: Floats) -> int:
        return int(((span[0] - slack <= each) & (each <= span[1] + slack)).sum())

    if not found:
        return None
    first, *others = found[::-1] if prefer_utc else found
    is_better = others and inside(others[0]) == np.isfinite(times).sum() > inside(first)
    return (others[0] if is_better else first).reshape(times.shape)
