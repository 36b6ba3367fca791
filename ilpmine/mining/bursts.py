"""Separate bursts in a hand's speed."""

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats, Ints


@njit(cache=True)
def bursts(speed: Floats, rise: float) -> Ints:
    """The peaks that stand `rise` above the valleys on both sides."""
    peaks, count = np.empty(len(speed), dtype=np.int64), 0
    valley, peak = 0.0, -1
    for at in range(len(speed)):
        if peak < 0:
            valley = min(valley, speed[at])
            peak = at if speed[at] > valley + rise else -1
        elif speed[at] > speed[peak]:
            peak = at
        elif speed[at] < speed[peak] - rise:
            peaks[count], count = peak, count + 1
            valley, peak = speed[at], -1
    if peak >= 0:
        peaks[count], count = peak, count + 1
    return peaks[:count]
