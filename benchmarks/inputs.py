"""Made-up inputs for tests and benchmarks: a stepped signal, media files and Aleph problems."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.types import Floats, Ints

FRAMES_PER_S = 10


def mean_shifts(n_rows: int, every: int = 1000, seed: int = 0) -> tuple[Floats, Ints]:
    """Return unit noise whose mean moves by 1 to 3 every so many rows, and those rows."""
    rng = np.random.default_rng(seed)
    count = -(-n_rows // every)
    means = np.cumsum(rng.choice([-1, 1], count) * rng.uniform(1, 3, count))
    return np.repeat(means, every)[:n_rows] + rng.normal(size=n_rows), np.arange(1, count) * every


def write_recording(
    path: Path,
    pictures: Sequence[NDArray[np.uint8]] | None,
    sound: Floats | None,
    *,
    rate_hz: int = 16_000,
    codecs: tuple[str, str] = ("libx264", "aac"),
) -> None:
    """Write RGB `pictures` at 10 Hz and mono `sound` (full scale 1); either may be None."""
    import av

    container: Any = av.open(str(path), "w")
    with container:
        video: Any = None
        audio: Any = None
        if pictures is not None:
            height, width, _ = pictures[0].shape
            video = container.add_stream(codecs[0], FRAMES_PER_S, width=width, height=height)
        if sound is not None:
            audio = container.add_stream(codecs[1], rate_hz, layout="mono")
        seconds = max(
            len(pictures or ()) / FRAMES_PER_S, 0 if sound is None else len(sound) / rate_hz
        )
        for second in range(int(np.ceil(seconds))):
            for picture in (pictures or ())[second * FRAMES_PER_S : (second + 1) * FRAMES_PER_S]:
                container.mux(video.encode(av.VideoFrame.from_ndarray(picture)))
            if sound is not None and second * rate_hz < len(sound):
                samples = sound[None, second * rate_hz : (second + 1) * rate_hz]
                frame = av.AudioFrame.from_ndarray(samples, "dbl", "mono")
                frame.sample_rate, frame.pts = rate_hz, second * rate_hz
                container.mux(audio.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode(None))


def write_film(path: Path, seconds: int) -> Path:
    """A simulated 320x240 recording at 10 Hz: a pan across a texture, with noise for sound."""
    rng = np.random.default_rng(3)
    scene = rng.integers(0, 256, (30, 120, 3), dtype=np.uint8).repeat(8, axis=0).repeat(8, axis=1)
    views = [np.ascontiguousarray(scene[:, shift : shift + 320]) for shift in range(0, 640, 4)]
    pictures = [views[frame % len(views)] for frame in range(10 * seconds)]
    write_recording(path, pictures, rng.normal(0, 0.1, 16_000 * seconds))
    return path


def write_problem(stem: Path, background: str, example: str, is_positive: np.ndarray) -> Path:
    """Write a problem in Aleph's format. `example` has a {} for each example's number."""
    stem.with_suffix(".b").write_text(background + "\n")
    for suffix, chosen in ((".f", is_positive), (".n", ~is_positive)):
        lines = (example.format(number) + ".\n" for number in np.flatnonzero(chosen))
        stem.with_suffix(suffix).write_text("".join(lines))
    return stem
