"""How strongly each sample speaks for a measure's extreme value, so that a match has a moment."""

import numpy as np

from ilpmine.core.smooth import derivative, moving_average
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows

DETOUR_S = 0.8
ABRUPT_S = 0.5


def highest(speed: Floats, path: Floats, rate_hz: float) -> Floats:
    """The speed, or a sensor's reading, itself."""
    return speed


def most_abrupt(speed: Floats, path: Floats, rate_hz: float) -> Floats:
    """How quickly the speed changes, around each sample."""
    return moving_average(derivative(speed, rate_hz) ** 2, ABRUPT_S * rate_hz)


def most_wasteful(speed: Floats, path: Floats, rate_hz: float) -> Floats:
    """How much of the travel around each sample gets the hand nowhere."""
    rows, reach = np.arange(len(speed)), round(DETOUR_S * rate_hz / 2)
    before, after = np.maximum(rows - reach, 0), np.minimum(rows + reach, len(speed) - 1)
    travelled = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))]
    return travelled[after] - travelled[before] - np.linalg.norm(path[after] - path[before], axis=1)


def stillest(speed: Floats, path: Floats, rate_hz: float) -> Floats:
    """How deep each sample lies within a rest."""
    rests, depth = Windows.runs(speed <= 0.1 * speed.max()), np.zeros(len(speed))
    rows = rests.rows()
    first, stop = np.repeat(rests.start, rests.lengths), np.repeat(rests.stop, rests.lengths)
    depth[rows] = np.minimum(rows - first + 1, stop - rows)
    return depth
