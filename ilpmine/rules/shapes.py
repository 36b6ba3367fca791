"""A signal's shape as symbols: piecewise-linear corners, and binned levels, changes and spans."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.piecewise import compress, default_tolerance
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.rules.signals import WindowedSignal

LEVELS = ("low", "middle", "high")
RISES = ("small_rise", "moderate_rise", "large_rise")
FALLS = ("small_fall", "moderate_fall", "large_fall")
SPANS = ("short", "middle", "long")
STEADY = "steady"

# A change this small, as a share of the tolerance, is rounding and neither a rise nor a fall.
_STEADY_SHARE = 1e-6


@dataclass(frozen=True, eq=False)
class Corners:
    """The points of a compressed signal. A step arrives at each `joined` one from the last."""

    window: Ints
    time: Floats
    value: Floats
    joined: Bools
    span: Floats
    change: Floats

    @classmethod
    def find(cls, signal: WindowedSignal, rows: Ints, tolerance: float) -> Self:
        """Compress the windows `rows` of a signal."""
        points = compress(signal.values, signal.windows[rows], tolerance)
        window, value = rows[points.window], signal.values[points.row]
        time = signal.start_time[window] + (points.row - signal.windows.start[window]) / signal.rate
        arrival = np.flatnonzero(points.joined)
        span = (points.row[arrival] - points.row[arrival - 1]) / signal.rate
        change = value[arrival] - value[arrival - 1]
        change[np.abs(change) <= _STEADY_SHARE * tolerance] = 0
        return cls(window, time, value, points.joined, span, change)


@dataclass(frozen=True)
class ShapeBins:
    """What training decided about one signal. Falls are binned by their size."""

    tolerance: float
    level: Bins
    rise: Bins
    fall: Bins
    span: Bins

    @classmethod
    def fit(cls, signal: WindowedSignal, rows: Ints, tolerance: float | None = None) -> Self:
        """Fit the tolerance, unless it is given, and the bins to the windows `rows` alone."""
        if tolerance is None:
            tolerance = default_tolerance(signal.scales[rows])
        corners = Corners.find(signal, rows, tolerance)
        return cls(
            tolerance,
            Bins.fit(corners.value, LEVELS),
            Bins.fit(corners.change[corners.change > 0], RISES),
            Bins.fit(-corners.change[corners.change < 0], FALLS),
            Bins.fit(corners.span, SPANS),
        )

    def name_changes(self, change: Floats) -> np.ndarray:
        """The symbol of each signed change."""
        moving = np.where(change > 0, self.rise.label(change), self.fall.label(-change))
        return np.where(change == 0, STEADY, moving)
