"""Measures of one segment's movement."""

import numpy as np
from numba import njit

from ilpmine.core.types import Floats

SPARC_CEILING_HZ = 10.0
SPARC_THRESHOLD = 0.05
SPARC_PAD_LEVEL = 4
MIN_PAUSE_S = 0.25
MIN_PEAK_DISTANCE_S = 0.15
_MIN_SMOOTHNESS_SAMPLES = 5


def sparc(speed: Floats, rate_hz: float) -> float:
    """Spectral arc length (Balasubramanian and others, 2015). Nearer zero is smoother."""
    if len(speed) < _MIN_SMOOTHNESS_SAMPLES:
        return np.nan
    size = 2 ** ((len(speed) - 1).bit_length() + SPARC_PAD_LEVEL)
    spectrum = np.abs(np.fft.rfft(speed, size)[: int(SPARC_CEILING_HZ * size / rate_hz) + 1])
    strong = np.flatnonzero(spectrum >= SPARC_THRESHOLD * spectrum.max())
    if not spectrum.max() or len(strong) < 2:
        return np.nan
    rises = np.diff(spectrum[strong[0] : strong[-1] + 1]) / spectrum.max()
    return -float(np.sqrt(rises**2 + 1 / len(rises) ** 2).sum())


def log_dimensionless_jerk(speed: Floats, rate_hz: float) -> float:
    """−ln(duration³ / peak² × ∫ (speed″)² dt). Higher is smoother."""
    if len(speed) < _MIN_SMOOTHNESS_SAMPLES or not speed.max():
        return np.nan
    jerk = np.diff(speed / speed.max(), 2) * rate_hz**2
    scaled = (len(speed) / rate_hz) ** 3 * float(jerk @ jerk) / rate_hz
    return -float(np.log(scaled)) if scaled else np.nan


@njit(cache=True)
def count_submovements(speed: Floats, min_rise: float, min_distance_samples: float) -> int:
    """Peaks of speed that rise `min_rise` above the valley before and are far enough apart."""
    count, last_peak, peak = 0, -np.inf, 0
    valley, climbing = 0.0, False
    for at in range(len(speed) + 1):
        value = speed[at] if at < len(speed) else -np.inf
        if not climbing:
            valley = min(valley, value)
            if value > valley + min_rise:
                climbing, peak = True, at
        elif value > speed[peak]:
            peak = at
        elif value < speed[peak] - min_rise:
            if peak - last_peak >= min_distance_samples:
                count, last_peak = count + 1, peak
            climbing, valley = False, value
    return count


@njit(cache=True)
def count_direction_changes(velocity: Floats, speed: Floats, still_speed: float) -> int:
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
