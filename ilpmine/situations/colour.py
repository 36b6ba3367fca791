"""The paper's twelve video features: four spatial moments of Y, Cb and Cr."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.types import Floats

COLUMNS = [f"{c}_{m}" for c in ("y", "cb", "cr") for m in ("m00", "m01", "m10", "m11")]
LONGEST_SIDE = 320

# Full-range BT.601, as in JPEG.
_FROM_RGB = np.array(
    [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]]
)
_OFFSETS = np.array([[0.0], [128.0], [128.0]])
_LONGEST_HOLD_S = 2.0


def colour_moments(rgb: NDArray[np.uint8]) -> Floats:
    """Each channel's mean over the pixels (i, j), weighted by row ** m times column ** n.

    The moments are linear in the pixels, so the colour space is changed after they are taken.
    """
    height, width, _ = rgb.shape
    by_row = _weights(height) @ rgb.reshape(height, -1).astype(np.float32)
    moments = (_weights(width) @ by_row.reshape(2, width, 3)).reshape(4, 3)
    return (_FROM_RGB @ moments.T + _OFFSETS).ravel()


@lru_cache(maxsize=8)
def _weights(size: int) -> NDArray[np.float32]:
    powers = np.arange(size) ** np.array([[0], [1]])
    return (powers / powers.sum(axis=1, keepdims=True)).astype(np.float32)


def colour_rows(
    pictures: Iterable[tuple[float, NDArray[np.uint8]]], rate: float
) -> Iterator[Floats]:
    """One row a tick from time 0: the mean over the pictures of that tick.

    A tick without a picture repeats the last one for up to two seconds, and is NaN after that.
    """
    tick, shown_at = 0, -np.inf
    gathered: list[Floats] = []
    shown = missing = np.full(len(COLUMNS), np.nan)
    for time, rgb in pictures:
        while tick < int(time * rate + 1e-2):
            held = shown if tick / rate - shown_at <= _LONGEST_HOLD_S else missing
            yield np.mean(gathered, axis=0) if gathered else held
            tick, gathered = tick + 1, []
        shown, shown_at = colour_moments(rgb), time
        gathered.append(shown)
    if gathered:
        yield np.mean(gathered, axis=0)
