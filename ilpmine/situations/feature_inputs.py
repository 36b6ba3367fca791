"""Check what is to be joined, and put sensor files on the recording's 5 Hz clock."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.frames import average_frames
from ilpmine.core.prose import listed, quoted
from ilpmine.core.resample import resample
from ilpmine.core.types import Floats
from ilpmine.io.signals.media import MAX_DURATION_S
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.spelling import stated_spelling
from ilpmine.io.tables.table import read_table
from ilpmine.io.tables.timeline import as_moments, localised, readings_on
from ilpmine.io.tables.times import Times
from ilpmine.io.tables.zones import named_zone
from ilpmine.situations.stream import PAPER_RATE_HZ, sampling_rate

MediaSource = Path | str | Sequence[Path | str]
Sensors = MediaSource | Mapping[str, SignalSource]

_ANGLE = re.compile(r"(?:^|[^a-z])(?:yaw|roll|heading|azimuth)(?:$|[^a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class FeaturePlan:
    """Media files with their offsets in seconds, and sensors' frames by name, indexed by tick.

    `start` is the date-time of tick 0, if it is known.
    """

    media: list[tuple[Path, float]]
    sensors: list[tuple[str, pd.DataFrame]]
    start: Times | None


def plan_features(
    media: MediaSource,
    sensors: Sensors,
    offsets: Mapping[str, str | float] | None,
    start: str | datetime | None,
) -> FeaturePlan:
    """Read the sensors, the offsets and the start."""
    paths = _paths(media)
    if not paths:
        raise InputError("There is no video or sound file. Give at least one.")
    named: list[tuple[str, SignalSource]] = (
        list(sensors.items())
        if isinstance(sensors, Mapping)
        else [(path.name, path) for path in _paths(sensors)]
    )
    offsets_s = _offsets(offsets or {}, [*(path.name for path in paths), *dict(named)])
    began = None if start is None else _start(start)
    framed = [
        (name, _sensor_frames(read_signal(source, name), offsets_s.get(name, 0.0), began))
        for name, source in named
    ]
    return FeaturePlan([(path, offsets_s.get(path.name, 0.0)) for path in paths], framed, began)


def _paths(source: MediaSource) -> list[Path]:
    return [Path(source)] if isinstance(source, Path | str) else [Path(each) for each in source]


def _offsets(offsets: Mapping[str, str | float], files: list[str]) -> dict[str, float]:
    """Seconds by file name; a file may be named with or without its folder and suffix."""
    seconds = {}
    for name, value in offsets.items():
        found = [file for file in files if Path(name).name in (file, Path(file).stem)]
        if len(found) != 1:
            raise InputError(f"The offset for {quoted(name)} must name one of {listed(files)}.")
        text = str(value).strip()
        size = parse_duration(text.lstrip("+-"), f"offset of {name}", allow_zero=True)
        if size > MAX_DURATION_S and not text.startswith("-"):
            raise InputError(f"The offset for {quoted(name)} is over 7 days. Give a smaller one.")
        seconds[found[0]] = -size if text.startswith("-") else size
    return seconds


def _start(start: str | datetime) -> Times:
    """Read like a cell of a signal file, so that the two agree on zones and formats."""
    try:
        times = read_table(pd.DataFrame({"start": [str(start)]})).times("start", required=True)
    except InputError:
        times = None
    if times is None or times.kind != "datetime":
        raise InputError(
            f'The start {quoted(start)} is no date-time. Write it like "2024-03-04 10:00:00".'
        )
    zone = stated_spelling().time_zone
    return localised(times, named_zone(zone) if zone else None)


def _sensor_frames(sensor: Signal, offset_s: float, start: Times | None) -> pd.DataFrame:
    """A sensor's mean in each tick, indexed by tick; a slower sensor is interpolated."""
    if sensor.is_datetime and start is None:
        raise InputError(
            f"{sensor.name} is timed by date, so the recording's start is needed to join them. "
            f'Give it, as in --start "{sensor.time_label(sensor.time[0])}".'
        )
    origin = 0.0
    if start and sensor.is_datetime:
        origin = readings_on(start.values, start.scale, sensor.scale)[0][0]
    elif start and (moments := as_moments(sensor.time[:1])) is not None and start.zone:
        origin = sensor.time[0] * sensor.time_unit_s - moments[0] + start.values[0]
    time = sensor.time * sensor.time_unit_s - origin + offset_s
    columns = [
        _column_frames(time, values, name)
        for name, values in zip(sensor.columns, sensor.values.T, strict=True)
    ]
    return pd.concat(columns, axis=1, keys=sensor.columns).sort_index()


def _column_frames(time: Floats, values: Floats, name: str) -> pd.Series:
    """Angles are unwrapped meanwhile, or 359 and 1 degrees would average to 180."""
    time, values = time[~np.isnan(values)], values[~np.isnan(values)]
    turn = 360.0 if np.abs(values).max() > 2 * np.pi + 0.01 else 2 * np.pi
    wraps = bool(_ANGLE.search(name)) and np.ptp(values) <= turn * 1.001
    lowest = -turn / 2 if values.min() < 0 else 0.0
    unwrapped = np.unwrap(values, period=turn) if wraps else values
    means = average_frames(time, unwrapped, 1 / PAPER_RATE_HZ, origin=0.0)
    max_gap = max(1.0, 3.5 / sampling_rate(time)) * PAPER_RATE_HZ
    regular = resample(means.numbers.astype(float), means.values[:, 0], 1.0, max_gap, "lost")
    frames = (regular.values - lowest) % turn + lowest if wraps else regular.values
    return pd.Series(frames.round(9), index=regular.time.astype(np.int64))
