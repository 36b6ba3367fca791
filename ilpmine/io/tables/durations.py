"""Durations such as `0.5s`, `2min` and `4h`, and the names of time units."""

import math
import re
from datetime import timedelta

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted

SECONDS_IN: dict[str, float] = {
    name: seconds
    for seconds, names in {
        1e-9: "ns nanoseconds",
        1e-6: "us μs usec micros microseconds",
        1e-3: "ms msec millis millisecond milliseconds",
        1.0: "s sec secs second seconds 秒",
        60.0: "min mins minute minutes",
        3600.0: "h hr hour hours",
        86400.0: "d day days",
    }.items()
    for name in names.split()
}

_DURATION = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(\w*)")


def parse_duration(
    value: str | float | timedelta,
    name: str = "duration",
    *,
    unit_s: float = 1.0,
    allow_zero: bool = False,
) -> float:
    """Return a duration in the unit of a time column.

    Args:
        value: `0.5s`, `2min`, `4h`, a timedelta, or a plain number in the column's unit.
        name: What the user called it, such as `--window`, for the message.
        unit_s: Seconds in one unit of the time column.
        allow_zero: Whether zero makes sense.
    """
    if isinstance(value, timedelta):
        value = f"{value.total_seconds()}s"
    match = _DURATION.fullmatch(str(value).strip().casefold())
    if match and (not match[2] or match[2] in SECONDS_IN):
        amount = float(match[1]) * (SECONDS_IN[match[2]] / unit_s if match[2] else 1.0)
        if math.isfinite(amount) and (amount > 0 or allow_zero):
            return amount
    raise InputError(
        f"{name}: {quoted(value)} is not a positive duration. "
        "Write it like 250ms, 0.5s, 2min, 4h or 1d, or as a plain number."
    )
