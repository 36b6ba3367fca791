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
CHANGES = (*RISES, *FALLS, STEADY)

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

    def levels(self, corners: Corners) -> Ints:
        """Each point's level, as an index into `LEVELS`."""
        return _symbols(self.level, corners.value, LEVELS)

    def changes(self, corners: Corners) -> Ints:
        """Each step's change, as an index into `CHANGES`."""
        change = corners.change
        moves = _symbols(self.rise, change, CHANGES), _symbols(self.fall, -change, CHANGES)
        return np.select([change > 0, change < 0], moves, CHANGES.index(STEADY))

    def spans(self, corners: Corners) -> Ints:
        """Each step's span, as an index into `SPANS`."""
        return _symbols(self.span, corners.span, SPANS)


def _symbols(bins: Bins, values: Floats, names: tuple[str, ...]) -> Ints:
    return np.array([names.index(name) for name in bins.names])[bins.assign(values)]
