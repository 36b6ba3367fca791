"""How times were written, so that they can be compared, and come back in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from typing import Any, Literal

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.io.tables.zones import DAY_S, Zone, written_zone

TimeKind = Literal["number", "clock", "datetime"]


@dataclass(frozen=True)
class Timescale:
    """What the floats of a time column stand for.

    Attributes:
        kind: Numbers, `hh:mm:ss` as seconds, or date-times as seconds since 1970.
        unit_s: Seconds in one unit.
        zone: With one, date-times count in UTC. Without, they count in local time.
        passes_midnight: Whether `hh:mm:ss` began again at 00:00:00, while the seconds run on.
    """

    kind: TimeKind = "number"
    unit_s: float = 1.0
    zone: Zone | None = None
    passes_midnight: bool = False

    @property
    def is_datetime(self) -> bool:
        """Whether times have a date."""
        return self.kind == "datetime"

    def local(self, times: Any) -> Any:
        """Return times as the wearer's own clock counts them."""
        return times + self.zone.offset_at(times) if self.zone else times

    def label(self, time: float) -> float | str:
        """Return a time for JSON and display: a number, or text like the file's."""
        return self.labels(np.array([time], dtype=float))[0]

    def labels(self, times: Floats) -> list[float | str]:
        """Return the `label` of each time."""
        column = self.column(times)
        return column.tolist() if self.kind == "number" else [*map(str, column)]

    def column(self, times: Floats) -> pd.Series:
        """Return times for a table: numbers, `hh:mm:ss`, or date-times with any written offset."""
        times = np.asarray(times, dtype=float)
        if self.kind == "clock":
            return pd.Series(
                map(_clock_text, times % DAY_S if self.passes_midnight else times), dtype="str"
            )
        if self.kind == "number":
            return pd.Series(_without_exponent(times))
        if self.zone is None or self.zone.origin != "written":
            return pd.Series(pd.to_datetime(np.round(self.local(times) * 1e6), unit="us"))
        moments = pd.Series(pd.to_datetime(np.round(times * 1e6), unit="us", utc=True))
        offsets = self.zone.offset_at(times)
        zones = {offset: timezone(timedelta(seconds=offset)) for offset in set(offsets.tolist())}
        if len(zones) <= 1:
            return moments.dt.tz_convert(next(iter(zones.values()), "UTC"))
        local = [at.tz_convert(zones[offset]) for at, offset in zip(moments, offsets, strict=True)]
        return pd.Series(local, dtype=object)

    def zone_name(self, start: float, end: float) -> str:
        """Return `UTC+01:00` or `UTC+02:00, then UTC+01:00`; nothing if UTC is not known."""
        if self.zone is None or self.zone.origin == "inferred":
            return ""
        offsets = dict.fromkeys(self.zone.during(start, end).offsets)
        return ", then ".join(str(timezone(timedelta(seconds=offset))) for offset in offsets)


def _clock_text(seconds: float) -> str:
    if np.isnan(seconds):
        return ""
    minutes, micros = divmod(round(abs(seconds) * 1e6), 60_000_000)
    text = f"{minutes // 60:02}:{minutes % 60:02}:{micros / 1e6:09.6f}"
    return "-" * bool(seconds < 0) + text.rstrip("0").rstrip(".")


def _without_exponent(numbers: Floats) -> np.ndarray:
    """Counts of nanoseconds have more digits than a float, and are kept to the microsecond."""
    if len(numbers) and ((numbers > 1e16) & (numbers < 9e18)).all():
        step = 1000 if numbers[0] >= 1e18 else 10
        return (numbers.astype(np.int64) + step // 2) // step * step
    return numbers


def common_scale(scales: Sequence[Timescale], spans: Sequence[Floats]) -> Timescale | None:
    """Return one timescale for recordings with these first and last times, if they are alike."""
    if len({(scale.kind, scale.unit_s) for scale in scales}) != 1:
        return None
    scale = replace(scales[0], passes_midnight=any(each.passes_midnight for each in scales))
    zones = [each.zone for each in scales if each.zone]
    if not zones:
        return scale
    moments, offsets = [], []
    for zone, span in zip((each.zone or Zone() for each in scales), spans, strict=True):
        moments.append(np.r_[span, zone.during(*span).changes])
        offsets.append(zone.offset_at(moments[-1]))
    joined = written_zone(np.concatenate(moments), np.concatenate(offsets))
    return replace(scale, zone=replace(joined, origin=zones[0].origin))
