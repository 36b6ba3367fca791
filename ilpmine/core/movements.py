"""Movements between rests, from one recording's own speeds, so in any unit and at any rate."""

import numpy as np

from ilpmine.core.smooth import moving_average, speed
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows

SMOOTHING_S = 0.15
# Shares of the brisk speed: a hand below the first rests, and a movement passes the second.
REST_SHARE = 0.08
MOVEMENT_SHARE = 0.25
# A movement ends where its speed has fallen to this share of its own peak, or stops falling.
END_SHARE = 0.05
# A hand that turns back passes through zero speed, and is not resting.
SHORTEST_REST_S = 0.08
_NOISE_MARGIN = 2.5
_MEDIAN_OF_HALF_NORMAL = 0.6745


def noise_speed(positions: Floats, rate_hz: float, smoothing_s: float) -> float:
    """The speed that sensor noise alone seldom reaches after smoothing."""
    # Third differences leave almost nothing of a movement, and 20 times the noise's variance.
    rough = np.diff(positions, 3, axis=0)
    rough = np.abs(rough[~np.isnan(rough[:, 0])])
    if not len(rough):
        return 0.0
    spread = np.linalg.norm(np.median(rough, axis=0)) / _MEDIAN_OF_HALF_NORMAL / np.sqrt(20)
    return _NOISE_MARGIN * float(spread) / max(smoothing_s, np.sqrt(2) / rate_hz)


def brisk_speed(speeds: Floats, noise: float) -> float:
    """The speed of a good reach, however much of the time is spent at rest."""
    moving = speeds[speeds > max(noise, 1e-3 * np.nanmax(speeds, initial=0))]
    return float(np.quantile(moving, 0.9)) if len(moving) else np.inf


def find_movements(hands: list[Floats], rate_hz: float) -> Windows:
    """The rows in which any hand moves, from positions on one regular clock."""
    smoothed = (moving_average(hand, SMOOTHING_S * rate_hz) for hand in hands)
    speeds = np.fmax.reduce([speed(hand, rate_hz) for hand in smoothed])
    noise = max(noise_speed(hand, rate_hz, SMOOTHING_S) for hand in hands)
    brisk = brisk_speed(speeds, noise)
    rest = max(REST_SHARE * brisk, noise)
    runs = _joined(Windows.runs(speeds > rest), SHORTEST_REST_S * rate_hz)
    peaks = runs.statistics(speeds, ["max"])["max"]
    real = peaks > max(MOVEMENT_SHARE * brisk, 2 * noise)
    return _widened(runs[real], speeds, END_SHARE * peaks[real])


def _joined(runs: Windows, shortest_gap: float) -> Windows:
    if not len(runs):
        return runs
    apart = runs.start[1:] - runs.stop[:-1] >= shortest_gap
    return Windows(runs.start[np.r_[True, apart]], runs.stop[np.r_[apart, True]])


def _widened(runs: Windows, speeds: Floats, floors: Floats) -> Windows:
    start, stop = runs.start.copy(), runs.stop.copy()
    for index, floor in enumerate(floors):
        first = stop[index - 1] if index else 0
        last = start[index + 1] if index + 1 < len(start) else len(speeds)
        while start[index] > first and floor < speeds[start[index] - 1] < speeds[start[index]]:
            start[index] -= 1
        while stop[index] < last and floor < speeds[stop[index]] < speeds[stop[index] - 1]:
            stop[index] += 1
    return Windows(start, stop)
