"""How often a movement starts anew, pauses or turns back."""

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.mining.bursts import bursts
from ilpmine.mining.measures.measure import Measure, Stretches
from ilpmine.mining.measures.moments import most_wasteful, stillest

SUBMOVEMENT_SHARE = 0.1
MIN_PEAK_DISTANCE_S = 0.15
MIN_PAUSE_S = 0.25


@njit(cache=True)
def _count_peaks(speed: Floats, min_rise: float, min_distance_samples: float) -> int:
    """Bursts of speed that are far enough apart."""
    count, last_peak = 0, -np.inf
    for peak in bursts(speed, min_rise):
        if peak - last_peak >= min_distance_samples:
            count, last_peak = count + 1, peak
    return count


@njit(cache=True)
def _count_turns(velocity: Floats, speed: Floats, still_speed: float) -> int:
    """Turns of more than a right angle from the heading at the last turn, while moving."""
    count, heading = 0, -1
    for at in range(len(speed)):
        if speed[at] > still_speed:
            along = 0.0
            for axis in range(velocity.shape[1]):
                along += velocity[at, axis] * velocity[max(heading, 0), axis]
            # A relative margin keeps an exact right angle from counting by rounding.
            if heading < 0 or along < -1e-6 * speed[at] * speed[heading]:
                count, heading = count + (heading >= 0), at
    return count


def _submovements(hand: Stretches) -> int:
    rise, distance = SUBMOVEMENT_SHARE * hand.brisk, MIN_PEAK_DISTANCE_S * hand.rate_hz
    return sum(_count_peaks(speed, rise, distance) for speed in hand.values)


def _rests_s(hand: Stretches) -> Floats:
    lengths = [Windows.runs(speed <= hand.still).lengths for speed in hand.values]
    return np.concatenate(lengths) / hand.rate_hz


def _turns(hand: Stretches) -> int:
    stretches = zip(hand.velocities, hand.values, strict=True)
    return sum(_count_turns(velocity, speed, hand.still) for velocity, speed in stretches)


SUBMOVEMENTS = Measure(
    "submovements",
    _submovements,
    "count",
    "number of submovements",
    "separate bursts of speed; one smooth reach is one",
    moments={"at_least": most_wasteful},
    place=5,
)
PAUSES = Measure(
    "pauses",
    lambda hand: (_rests_s(hand) >= MIN_PAUSE_S).sum(),
    "count",
    "number of pauses",
    f"spells of {MIN_PAUSE_S:g} s or more with the hand nearly still",
    moments={"at_least": stillest},
    place=8,
)
LONGEST_PAUSE = Measure(
    "longest_pause",
    lambda hand: _rests_s(hand).max(initial=0),
    "s",
    "longest pause",
    "the longest spell with the hand nearly still",
    moments={"at_least": stillest},
    place=9,
)
DIRECTION_CHANGES = Measure(
    "direction_changes",
    _turns,
    "count",
    "number of changes of direction",
    "turns of more than a right angle while moving",
    moments={"at_least": most_wasteful},
    place=10,
)
