"""How far and how fast a hand travels."""

import numpy as np

from ilpmine.mining.measures.measure import Measure, Stretches
from ilpmine.mining.measures.moments import highest, most_wasteful, stillest


def _length(hand: Stretches) -> float:
    return sum(float(np.linalg.norm(path[1:] - path[:-1], axis=1).sum()) for path in hand.paths)


def _ratio(hand: Stretches) -> float:
    length = _length(hand)
    straight = sum(float(np.linalg.norm(path[-1] - path[0])) for path in hand.paths)
    return length / straight if hand.moves and straight > 1e-9 * length else np.nan


def peak(signal: Stretches) -> float:
    """The largest value."""
    return max(values.max() for values in signal.values)


def mean(signal: Stretches) -> float:
    """The mean over the tracked time."""
    return sum(values.sum() for values in signal.values) / sum(map(len, signal.values))


PATH_LENGTH = Measure(
    "path_length",
    _length,
    "{}",
    "path length",
    "the distance that the hand travelled in the segment",
    moments={"at_least": most_wasteful},
    place=1,
)
PATH_RATIO = Measure(
    "path_ratio",
    _ratio,
    "",
    "ratio of path to straight distance",
    "distance travelled over the straight distance; 1 is direct",
    higher="a more roundabout path",
    lower="a more direct path",
    moments={"at_least": most_wasteful},
    place=2,
)
PEAK_SPEED = Measure(
    "peak_speed",
    peak,
    "{}/s",
    "peak speed",
    "the highest smoothed speed",
    least_rate_hz=20,
    moments={"at_least": highest},
    place=3,
)
MEAN_SPEED = Measure(
    "mean_speed",
    mean,
    "{}/s",
    "mean speed",
    "over the tracked time",
    moments={"at_least": highest, "at_most": stillest},
    place=4,
)
