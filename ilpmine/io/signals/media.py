"""Decode video and sound piece by piece, timed in seconds from the start of the file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.errors import InputError
from ilpmine.core.extras import optional_library
from ilpmine.core.progress import warn
from ilpmine.core.prose import counted
from ilpmine.core.types import Floats

MAX_DURATION_S = 7 * 86400
# Playlists and the like name other files and addresses, which FFmpeg would go on to open.
_CONTAINERS = (
    "mov,mp4,matroska,webm,avi,mpegts,mpeg,asf,flv,mxf,dv,ogg,wav,w64,aiff,caf,flac,mp3,aac,amr,au"
)


@dataclass(frozen=True)
class MediaInfo:
    """What a file holds. `duration_s` is what its header claims, if anything."""

    has_video: bool
    has_audio: bool
    duration_s: float | None


def media_info(path: Path) -> MediaInfo:
    """Look at a file's header."""
    with _opened(path) as container:
        duration_s = container.duration / 1e6 if container.duration else None
        info = MediaInfo(
            _video_of(container) is not None, bool(container.streams.audio), duration_s
        )
    if not (info.has_video or info.has_audio):
        raise InputError(f"{path} holds neither video nor sound. Give a recording.")
    return info


def pictures(path: Path, longest_side: int) -> Iterator[tuple[float, NDArray[np.uint8]]]:
    """Each frame's time and upright RGB image (rows, columns, 3), shrunk to `longest_side`."""
    with _opened(path) as container:
        from av.video.reformatter import VideoReformatter

        stream, reformatter = _video_of(container), VideoReformatter()
        for time, frame in _timed(
            path, container, stream, lambda _: 1 / (stream.guessed_rate or 25)
        ):
            shrink = min(1, longest_side / max(frame.width, frame.height))
            width, height = (max(2, round(side * shrink)) for side in (frame.width, frame.height))
            rgb = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA")
            yield time, np.rot90(rgb.to_ndarray(), round(frame.rotation / 90))


def sounds(path: Path, rate_hz: int) -> Iterator[tuple[float, Floats]]:
    """Pieces of sound with their times, as the mean of the channels, full scale being 1."""
    with _opened(path) as container:
        from av import AudioResampler

        resampler, form = None, None
        stream = container.streams.audio[0]
        for time, frame in _timed(path, container, stream, lambda f: f.samples / f.sample_rate):
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = AudioResampler(format="dblp", rate=rate_hz)
            assert resampler is not None
            frame.pts = None
            for piece in resampler.resample(frame):
                yield time, piece.to_ndarray().mean(axis=0)
                time += piece.samples / rate_hz
        for piece in resampler.resample(None) if resampler else ():
            yield time, piece.to_ndarray().mean(axis=0)


def _video_of(container: Any) -> Any:
    """The first stream of moving pictures; an album cover is none."""
    moving = (s for s in container.streams.video if not s.disposition & s.disposition.attached_pic)
    return next(moving, None)


def _timed(
    path: Path, container: Any, stream: Any, lasts: Callable[[Any], float]
) -> Iterator[tuple[float, Any]]:
    origin, time = (container.start_time or 0) / 1e6, 0.0
    for frame in _decoded(path, container, stream):
        time = time if frame.time is None else frame.time - origin
        if time > MAX_DURATION_S:
            raise InputError(
                f"{path} runs past the limit of 7 days. Split it, or repair its clock."
            )
        duration = float(lasts(frame))
        yield time, frame
        time += duration


def _decoded(path: Path, container: Any, stream: Any) -> Iterator[Any]:
    """Skip damaged packets, so that one bad second does not cost a day's recording."""
    from av import InvalidDataError

    damaged = 0
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except InvalidDataError:
            damaged += 1
    if damaged:
        warn(f"{path}: skipped {counted(damaged, f'damaged {stream.type} packet')}.")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    av = optional_library("av", "Video and sound need PyAV", "media")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Give a video or sound file.")
    options = {"protocol_whitelist": "file", "format_whitelist": _CONTAINERS}
    # Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told otherwise.
    is_strict = int(av.__version__.split(".")[0]) < 19
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if is_strict else {}
    try:
        with av.open(str(path.resolve()), container_options=options, **lenient) as container:
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"{path} could not be decoded ({error.strerror}). Give a whole video or sound file, "
            "such as MP4, MOV, MKV, AVI, WAV or MP3."
        ) from None
