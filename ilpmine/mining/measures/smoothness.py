"""How smooth a movement is, from its longest tracked stretch."""

import numpy as np

from ilpmine.core.types import Floats
from ilpmine.mining.measures.measure import Measure
from ilpmine.mining.measures.moments import most_abrupt

SPARC_CEILING_HZ = 10.0
SPARC_THRESHOLD = 0.05
SPARC_PAD_LEVEL = 4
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


SPARC = Measure(
    "sparc",
    lambda hand: sparc(hand.longest, hand.rate_hz) if hand.moves else np.nan,
    "",
    "smoothness by SPARC",
    "spectral arc length; nearer to 0 is smoother",
    higher="smoother movement",
    lower="less smooth movement",
    least_rate_hz=20,
    moments={"at_most": most_abrupt},
    place=6,
)
LOG_JERK = Measure(
    "log_jerk",
    lambda hand: log_dimensionless_jerk(hand.longest, hand.rate_hz) if hand.moves else np.nan,
    "",
    "smoothness by log jerk",
    "how abruptly speed changes; nearer to 0 is smoother",
    higher="smoother movement",
    lower="jerkier movement",
    least_rate_hz=np.inf,  # It mostly follows the noise between one sample and the next.
    moments={"at_most": most_abrupt},
    place=7,
)
