"""Time zones, as the offsets from UTC that hold one after another."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from typing import Literal
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted, suggestion
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows

HOUR_S = 3600.0
DAY_S = 86400.0

_OFFSET = re.compile(r"([-+])(\d\d?):?(\d\d)?$")
_LAST_DAY = 130 * 365


@dataclass(frozen=True)
class Zone:
    """Local time is UTC plus `offsets[0]` seconds, and from each of `changes` on, plus the next.

    `origin` is `written` if the times had their offsets, `stated` if the user named the zone, and
    `inferred` if only a repeated hour shows that the clock changed, so that UTC is not known.
    """

    changes: tuple[float, ...] = ()
    offsets: tuple[float, ...] = (0.0,)
    origin: Literal["written", "stated", "inferred"] = "written"

    def offset_at(self, moments: Floats | float) -> Floats:
        """Return the offset in force at each moment."""
        return np.array(self.offsets)[np.searchsorted(self.changes, moments, side="right")]

    def moments(self, local: Floats) -> Floats:
        """Return UTC. In an hour that repeats, rows are in its second pass once they step back."""
        offsets, changes = np.array(self.offsets), np.array(self.changes)
        first = np.searchsorted(changes + offsets[:-1], local, side="right")
        second = np.searchsorted(changes + offsets[1:], local, side="right")
        chosen = np.minimum(first, second)
        repeats = Windows.runs(second > first)
        for start, stop in zip(repeats.start, repeats.stop, strict=True):
            steps = np.diff(local[start:stop])
            back = np.flatnonzero(steps < 0 if len(steps) > 1 else steps <= 0)
            chosen[start + 1 + back[0] if len(back) else stop : stop] += 1
        return local - offsets[chosen]

    def during(self, start: float, end: float) -> "Zone":
        """Return the zone without the changes before and after a stretch of time."""
        first, last = np.searchsorted(self.changes, [start, end], side="right")
        return Zone(self.changes[first:last], self.offsets[first : last + 1], self.origin)


class ZoneInfoOf(tzinfo):
    """A zone for libraries that want a `tzinfo`."""

    def __init__(self, zone: Zone) -> None:
        self._zone = zone

    def utcoffset(self, local: datetime | None) -> timedelta:
        seconds = local.replace(tzinfo=UTC).timestamp() if local else 0.0
        passes = self._zone.moments(np.array([seconds, seconds]))
        return timedelta(seconds=seconds - passes[local.fold if local else 0])

    def fromutc(self, moment: datetime) -> datetime:
        offset = timedelta(
            seconds=float(self._zone.offset_at(moment.replace(tzinfo=UTC).timestamp()))
        )
        return (moment + offset).replace(fold=int(self.utcoffset(moment + offset) != offset))

    def dst(self, local: datetime | None) -> None:
        return None

    def tzname(self, local: datetime | None) -> None:
        return None


def written_zone(moments: Floats, offsets: Floats) -> Zone:
    """Return the zone that times with these offsets show."""
    known = np.flatnonzero(~np.isnan(moments))
    order = known[np.argsort(moments[known], kind="stable")]
    moments, offsets = moments[order], offsets[order]
    new = np.flatnonzero(np.diff(offsets)) + 1
    # Clocks change on the hour or half hour, which need not be sampled.
    rounded = moments[new] // (HOUR_S / 2) * (HOUR_S / 2)
    changes = np.where(rounded > moments[new - 1], rounded, moments[new])
    return Zone(tuple(changes.tolist()), (*(offsets[:1].tolist() or [0.0]), *offsets[new].tolist()))


def inferred_zone(local: Floats) -> Zone | None:
    """Return a zone if plain local times pass through one hour twice, as on a night in autumn."""
    steps = np.diff(local)
    back = np.flatnonzero(steps <= 0)
    back = back[local[back] // HOUR_S == local[back + 1] // HOUR_S]
    back = back[(local[back] + HOUR_S) % DAY_S < 5 * HOUR_S]
    if not len(back) or not (steps > 0).any():
        return None
    usual = np.median(steps[steps > 0])
    days = pd.to_datetime(local[back], unit="s")
    is_the_night = np.isin(days.month, (3, 4, 9, 10, 11)) & (days.day_of_week >= 5)
    is_an_hour = np.abs(steps[back] + HOUR_S - usual) <= 0.1 * usual
    found = back[is_an_hour | (is_the_night & (steps[back] < -HOUR_S / 4))]
    hours = np.unique(local[found] // HOUR_S) * HOUR_S
    if not len(hours) or (np.diff(hours) < 100 * DAY_S).any():
        return None
    put_back = HOUR_S * np.arange(len(hours) + 1)
    return Zone(tuple((hours + put_back[1:]).tolist()), tuple((-put_back).tolist()), "inferred")


def offset_in(text: str) -> float:
    """Return the seconds of the `+09:00` that ends a text, or 0 if none does."""
    found = _OFFSET.search(text)
    sign, hours, minutes = found.groups("0") if found else "+00"
    return float(f"{sign}1") * (int(hours) * HOUR_S + int(minutes) * 60)


@cache
def named_zone(name: str) -> Zone:
    """Return a zone such as `Europe/Berlin`, `UTC` or `+09:00`."""
    bare = re.sub(r"(?i)^(utc|gmt|z$)", "", name.strip())
    if not bare or (_OFFSET.match(bare) and abs(offset_in(bare)) <= 14 * HOUR_S):
        return Zone((), (offset_in(bare),), "stated")
    known = {each.casefold(): each for each in available_timezones()}
    if (key := known.get(name.strip().casefold().replace(" ", "_"))) is None:
        raise InputError(
            f"{quoted(name)} is not a time zone.{suggestion(name, known.values())} "
            "Name one like Europe/Berlin, or give an offset like +09:00."
        )
    days = np.arange(0, _LAST_DAY * DAY_S, DAY_S, dtype=np.float64)
    changing = days[np.flatnonzero(np.diff(_offsets(days, key)))]
    moments = np.append(0, changing[:, None] + np.arange(0, DAY_S + 1, HOUR_S / 4))
    found = written_zone(moments, _offsets(moments, key))
    return Zone(found.changes, found.offsets, "stated")


def _offsets(moments: Floats, key: str) -> Floats:
    local = pd.to_datetime(moments, unit="s", utc=True).tz_convert(key).tz_localize(None)
    return local.as_unit("s").asi8 - moments
