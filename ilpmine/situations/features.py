"""Join the features of video, sound and sensor files on one 5 Hz clock, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage, warn
from ilpmine.core.types import Floats
from ilpmine.io.signals.media import media_info, pictures, sounds
from ilpmine.io.store.output import output_file, write_csv
from ilpmine.io.store.ownership import FileKind
from ilpmine.io.tables.times import Times
from ilpmine.situations import colour, sound
from ilpmine.situations.feature_inputs import FeaturePlan
from ilpmine.situations.stream import PAPER_RATE_HZ

FEATURES_FILE = FileKind("table of features", ("time,video_y_m00", "time,audio_mel_01"))
_ROWS_PER_BLOCK = 300
_NEGLIGIBLE_S = 2.0


@dataclass(frozen=True, eq=False)
class _Track:
    """Rows at 5 Hz, from the start of the first recording."""

    columns: list[str]
    rows: Iterator[Floats]


@dataclass(frozen=True)
class FeatureSummary:
    """A table of features that was written."""

    path: Path
    rows: int
    columns: list[str]

    def to_json(self) -> dict[str, Any]:
        """The summary as plain values."""
        return {"path": str(self.path), "rows": self.rows, "columns": self.columns}


def feature_blocks(plan: FeaturePlan) -> Iterator[pd.DataFrame]:
    """Tables of a minute each, until the longest recording ends."""
    tracks, duration_s = _media_tracks(plan.media)
    columns = [name for track in tracks for name in track.columns]
    for name, frames in plan.sensors:
        columns += [f"{Path(name).stem}_{c}" if c in columns else c for c in frames.columns]
        if duration_s and frames.loc[0 : duration_s * PAPER_RATE_HZ].empty:
            _refuse_apart(name, frames)
    done = incomplete = 0
    with stage("Decoding", duration_s) as advance:
        while (block := _next_block(tracks)) is not None:
            ticks = np.arange(done, done + len(block))
            joined = [frames.reindex(ticks).to_numpy() for _, frames in plan.sensors]
            table = pd.DataFrame(np.hstack([block.round(3), *joined]), columns=columns)
            table.insert(0, "time", _times(ticks, plan.start))
            yield table
            done, incomplete = done + len(block), incomplete + np.isnan(block).any(axis=1).sum()
            advance(len(block) / PAPER_RATE_HZ)
    _check_coverage(plan, done, duration_s)
    if incomplete > _NEGLIGIBLE_S * PAPER_RATE_HZ:
        warn(
            f"Video or sound is missing for {incomplete / PAPER_RATE_HZ:g} s; its cells are empty."
        )


def _media_tracks(media: list[tuple[Path, float]]) -> tuple[list[_Track], float | None]:
    found: dict[str, list[tuple[list[str], Iterator[Floats]]]] = {"video": [], "audio": []}
    ends = []
    for path, offset in media:
        info = media_info(path)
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


def _times(ticks: np.ndarray, start: Times | None) -> np.ndarray | pd.Series:
    if start is None:
        return ticks / PAPER_RATE_HZ
    return start.scale.column(np.round(start.values[0] + ticks / PAPER_RATE_HZ, 3))


def _check_coverage(plan: FeaturePlan, n_rows: int, claimed_s: float | None) -> None:
    names, decoded_s = ", ".join(str(path) for path, _ in plan.media), n_rows / PAPER_RATE_HZ
    if not n_rows:
        raise InputError(f"{names}: nothing could be decoded. Give a whole recording.")
    if claimed_s and claimed_s - decoded_s > _NEGLIGIBLE_S:
        warn(f"{names}: only {decoded_s:g} s of the stated {claimed_s:g} s are there.")
    for name, frames in plan.sensors:
        rows = len(frames.loc[0 : n_rows - 1].dropna(how="all"))
        if not rows:
            _refuse_apart(name, frames)
        if n_rows - rows > _NEGLIGIBLE_S * PAPER_RATE_HZ:
            warn(f"{name} covers {rows / n_rows:.0%} of the recording; the rest is left empty.")


def _refuse_apart(name: str, frames: pd.DataFrame) -> None:
    first, last = frames.index[[0, -1]] / PAPER_RATE_HZ
    raise InputError(
        f"{name} runs from {first:.1f} s to {last:.1f} s on the recording's clock, and so misses "
        f"it. If both began together, add --offset {name}={-first:.1f}s."
    )


def write_blocks(blocks: Iterator[pd.DataFrame], path: Path) -> FeatureSummary:
    """Write the blocks as one CSV file, whole or not at all."""
    rows, columns = 0, []
    with output_file(path, FEATURES_FILE) as staging:
        for block in blocks:
            if not rows:
                write_csv(block[:0], staging)
            block.to_csv(staging, mode="a", header=False, index=False, lineterminator="\n")
            rows, columns = rows + len(block), list(block.columns[1:])
    return FeatureSummary(path, rows, columns)
