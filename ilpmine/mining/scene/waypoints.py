"""Where a hand slows or swerves. These few points say where it went, whatever stands there."""

from typing import NamedTuple

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.mining.bursts import bursts

# A burst of speed counts if it rises by this share of the brisk speed.
BURST_SHARE = 0.15
# Between two bursts the hand slows if it falls below this share of the weaker one.
SLOW_SHARE = 0.6
# It has arrived, or is about to leave, within this share of a burst's height above the valley.
ARRIVED_SHARE = 0.25
SETTLING_S = 0.6
# A path swerves if it strays from the straight line by this share of that line.
SWERVE_SHARE = 0.25


class Waypoints(NamedTuple):
    """Rows of a recording, in order: the hand arrives, is `there`, and leaves.

    `origin` and `onward` are where it was before and goes next; the last goes nowhere.
    """

    arrives: Ints
    there: Ints
    leaves: Ints
    origin: Ints
    onward: Ints
    slows: Ints


def find_waypoints(path: Floats, speed: Floats, rise: float, rate_hz: float) -> Waypoints:
    """The waypoints of one hand. `rise` is the least burst of speed that is a movement."""
    found = [np.empty((0, len(Waypoints._fields)), dtype=np.int64)]
    for run in Windows.runs(~np.isnan(speed)).slices():
        stops = _stops(speed[run].astype(float), rise, int(SETTLING_S * rate_hz))
        rows = _with_swerves(path[run].astype(float), stops)
        there = rows[:, 1]
        links = np.r_[0, there][:-1], np.r_[there, there[-1:]][1:]
        found.append(np.column_stack([np.c_[rows[:, :3], *links] + run.start, rows[:, 3]]))
    return Waypoints(*np.vstack(found).T)


@njit(cache=True)
def _stops(speed: Floats, rise: float, settling: int) -> Ints:
    """Rows of arrives, there and leaves: one for each deep valley after a burst."""
    peaks = bursts(speed, rise)
    stops, count = np.empty((len(peaks), 3), dtype=np.int64), 0
    for number, peak in enumerate(peaks):
        is_last = number + 1 == len(peaks)
        after = len(speed) - 1 if is_last else peaks[number + 1]
        low = speed[peak : after + 1].min()
        if low > SLOW_SHARE * (speed[peak] if is_last else min(speed[peak], speed[after])):
            continue
        arrives, leaves = peak, after
        while speed[arrives] > low + ARRIVED_SHARE * (speed[peak] - low):
            arrives += 1
        while leaves > arrives and speed[leaves] > low + ARRIVED_SHARE * (speed[after] - low):
            leaves -= 1
        there = arrives + speed[arrives : min(leaves, arrives + settling) + 1].argmin()
        stops[count, 0], stops[count, 1] = arrives, there
        stops[count, 2] = after if is_last else leaves
        count += 1
    return stops[:count]


@njit(cache=True)
def _with_swerves(path: Floats, stops: Ints) -> Ints:
    """Add before each stop the far point of a wide swerve. The last column is 1 for a stop."""
    rows, count, left = np.empty((2 * len(stops), 4), dtype=np.int64), 0, 0
    for stop in stops:
        line = path[stop[1]] - path[left]
        squared = (line * line).sum()
        widest, at = SWERVE_SHARE**2 * squared, -1
        for row in range(left + 1, stop[0]):
            along = distance = 0.0
            for axis in range(path.shape[1]):
                along += (path[row, axis] - path[left, axis]) * line[axis]
            share = min(max(along / squared, 0.0), 1.0) if squared else 0.0
            for axis in range(path.shape[1]):
                distance += (path[row, axis] - path[left, axis] - share * line[axis]) ** 2
            if distance > widest:
                widest, at = distance, row
        if at >= 0:
            rows[count, :3], rows[count, 3] = at, 0
            count += 1
        rows[count, :3], rows[count, 3] = stop, 1
        count, left = count + 1, stop[2]
    return rows[:count]
