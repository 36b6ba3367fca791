"""Where a hand goes. These depend so much on the subtask that rules compare them within it."""

from functools import partial

import numpy as np

from ilpmine.mining.measures.measure import Measure, Stretches
from ilpmine.mining.measures.moments import most_wasteful


def _retreat(hand: Stretches) -> float:
    """The furthest that the hand falls back, having been nearer to where it ends."""
    left = np.linalg.norm(hand.path - hand.path[-1], axis=1)
    return float((left - np.minimum.accumulate(left)).max())


def _extent(axis: int, hand: Stretches) -> float:
    return float(np.ptp(hand.path[:, axis]))


def _shift(axis: int, hand: Stretches) -> float:
    return float(hand.path[-1, axis] - hand.path[0, axis])


def _apart(hand: Stretches) -> float:
    distances = np.linalg.norm(hand.path - np.vstack(hand.other_paths), axis=1)
    known = distances[~np.isnan(distances)]
    return float(known.mean()) if 2 * len(known) >= len(distances) else np.nan


_of_place = partial(Measure, unit="{}", is_relative=True, place=20)

RETREAT = _of_place(
    "retreat",
    _retreat,
    words="retreat from the end point",
    definition="the furthest that the hand moves away again from where it will end",
    moments={"at_least": most_wasteful},
)
EXTENT_X, EXTENT_Y, EXTENT_Z = (
    _of_place(
        f"extent_{name}",
        partial(_extent, axis),
        words=f"extent along {name}",
        definition="the highest coordinate less the lowest",
        least_dimensions=axis + 1,
    )
    for axis, name in enumerate("xyz")
)
SHIFT_X, SHIFT_Y, SHIFT_Z = (
    _of_place(
        f"shift_{name}",
        partial(_shift, axis),
        words=f"net displacement along {name}",
        definition="the last coordinate less the first",
        least_dimensions=axis + 1,
    )
    for axis, name in enumerate("xyz")
)
HANDS_APART = _of_place(
    "hands_apart", _apart, words="distance between the hands", definition="its mean", of="pair"
)
