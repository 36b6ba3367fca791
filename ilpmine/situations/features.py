"""Join the features of video, sound and sensor files on one 5 Hz clock, block by block."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage, warn
from ilpmine.core.resample import resample
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.io.media import pictures, probe, sounds
from ilpmine.io.signals import Signal
from ilpmine.situations import colour, sound
from ilpmine.situations.stream import PAPER_RATE_HZ, sampling_rate

_ROWS_PER_BLOCK = 300
_MISSING_TAIL_S = 2.0
_ANGLE = re.compile(r"(?:^|[^a-z])(?:yaw|roll|heading|azimuth)(?:$|[^a-z])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class _Track:
    """Rows at 5 Hz, from the start of the first recording."""

    columns: list[str]
    rows: Iterator[Floats]


def feature_blocks(
    media: Sequence[Path],
    sensors: Sequence[Signal],
    offsets_s: Mapping[str, float],
    start: float | None,
) -> Iterator[pd.DataFrame]:
    """Tables of a minute each, until the longest recording ends.

    `offsets_s` says when, by name, a file's own time 0 falls. `start` is the date-time of time 0
    in seconds since 1970; with it, the table's times are date-times.
    """
    tracks, duration_s = _media_tracks(media, offsets_s)
    columns = [name for track in tracks for name in track.columns]
    framed = [_sensor_frames(each, offsets_s.get(each.name, 0.0), start) for each in sensors]
    for sensor in sensors:
        columns += [f"{sensor.name}_{c}" if c in columns else c for c in sensor.columns]
    done, covered = 0, np.zeros(len(sensors))
    with stage("Decoding", duration_s) as advance:
        while (block := _next_block(tracks)) is not None:
            ticks = np.arange(done, done + len(block))
            joined = [frames.reindex(ticks).to_numpy() for frames in framed]
            covered += [np.isfinite(part).any(axis=1).sum() for part in joined]
            table = pd.DataFrame(np.hstack([block.round(3), *joined]), columns=columns)
            table.insert(0, "time", _times(ticks, start))
            yield table
            done += len(block)
            advance(len(block) / PAPER_RATE_HZ)
    _check_coverage(media, sensors, covered, done, duration_s)


def _media_tracks(
    media: Sequence[Path], offsets_s: Mapping[str, float]
) -> tuple[list[_Track], float | None]:
    found: dict[str, list[tuple[list[str], Iterator[Floats]]]] = {"video": [], "audio": []}
    ends = []
    for path in media:
        info, offset = probe(path), offsets_s.get(path.stem, 0.0)
        ends += [] if info.duration_s is None else [info.duration_s + offset]
        if info.has_video:
            seen = _shifted(pictures(path, colour.LONGEST_SIDE), offset)
            found["video"].append((colour.COLUMNS, colour.colour_rows(seen, PAPER_RATE_HZ)))
        if info.has_audio:
            heard = _shifted(sounds(path, sound.SAMPLE_RATE_HZ), offset)
            found["audio"].append((sound.COLUMNS, sound.sound_rows(heard)))
    tracks = [
        _Track([f"{kind}{number if number > 1 else ''}_{name}" for name in names], rows)
        for kind, sources in found.items()
        for number, (names, rows) in enumerate(sources, start=1)
    ]
    return tracks, max(ends, default=None)


def _shifted(
    pieces: Iterator[tuple[float, np.ndarray]], offset_s: float
) -> Iterator[tuple[float, np.ndarray]]:
    return ((time + offset_s, piece) for time, piece in pieces if time + offset_s > -0.05)


def _next_block(tracks: list[_Track]) -> Floats | None:
    parts = [
        np.reshape(list(islice(t.rows, _ROWS_PER_BLOCK)), (-1, len(t.columns))) for t in tracks
    ]
    size = max(map(len, parts))
    padded = [np.pad(p, ((0, size - len(p)), (0, 0)), constant_values=np.nan) for p in parts]
    return np.hstack(padded) if size else None


def _times(ticks: np.ndarray, start: float | None) -> np.ndarray:
    if start is None:
        return ticks / PAPER_RATE_HZ
    return np.round((start + ticks / PAPER_RATE_HZ) * 1e3).astype(np.int64).astype("datetime64[ms]")


def _sensor_frames(sensor: Signal, offset_s: float, start: float | None) -> pd.DataFrame:
    """A sensor's mean in each tick, indexed by tick; a slower sensor is interpolated."""
    if sensor.is_datetime and start is None:
        raise InputError(
            f"{sensor.name} is timed by date, so the recording's start is needed to join them. "
            f'Give it, as in --start "{sensor.time_label(sensor.time[0])}".'
        )
    origin = start if sensor.is_datetime and start is not None else 0.0
    time = sensor.time * sensor.time_unit_s - origin + offset_s
    columns = [
        _column_frames(time, values, name)
        for name, values in zip(sensor.columns, sensor.values.T, strict=True)
    ]
    return pd.concat(columns, axis=1).sort_index()


def _column_frames(time: Floats, values: Floats, name: str) -> pd.Series:
    """Angles are unwrapped meanwhile, or 359 and 1 degrees would average to 180."""
    time, values = time[~np.isnan(values)], values[~np.isnan(values)]
    turn = 360.0 if np.abs(values).max() > 2 * np.pi + 0.01 else 2 * np.pi
    wraps = bool(_ANGLE.search(name)) and np.ptp(values) <= turn * 1.001
    lowest = -turn / 2 if values.min() < 0 else 0.0
    ticks = np.floor(time * PAPER_RATE_HZ + 1e-3)
    first = np.flatnonzero(np.diff(ticks, prepend=-np.inf))
    bins = Windows.packed(np.diff(first, append=len(ticks)))
    means = bins.statistics(np.unwrap(values, period=turn) if wraps else values, ["mean"])["mean"]
    max_gap = max(1.0, 3.5 / sampling_rate(time)) * PAPER_RATE_HZ
    regular = resample(ticks[first], means, 1.0, max_gap, "lost")
    frames = (regular.values - lowest) % turn + lowest if wraps else regular.values
    return pd.Series(frames, index=regular.time.astype(np.int64))


def _check_coverage(
    media: Sequence[Path],
    sensors: Sequence[Signal],
    covered: Floats,
    n_rows: int,
    claimed_s: float | None,
) -> None:
    names, decoded_s = ", ".join(map(str, media)), n_rows / PAPER_RATE_HZ
    if not n_rows:
        raise InputError(f"{names}: nothing could be decoded. Give a whole recording.")
    if claimed_s and claimed_s - decoded_s > _MISSING_TAIL_S:
        warn(f"{names}: only {decoded_s:g} s of the stated {claimed_s:g} s are there.")
    for sensor, rows in zip(sensors, covered, strict=True):
        first, last = (sensor.time_label(time) for time in sensor.time[[0, -1]])
        if not rows:
            raise InputError(
                f"{sensor.name} runs from {first} to {last}, which misses the recording's "
                f"{decoded_s:g} s. Line them up with --offset {sensor.name}=SECONDS or --start."
            )
        if n_rows - rows > _MISSING_TAIL_S * PAPER_RATE_HZ:
            warn(f"{sensor.name} covers {rows / n_rows:.0%} of the recording; the rest is empty.")
