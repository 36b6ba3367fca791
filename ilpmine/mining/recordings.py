"""A session on a regular clock, and the signals that follow from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ilpmine.core.resample import resample
from ilpmine.core.smooth import moving_average, speed
from ilpmine.core.types import Floats
from ilpmine.mining.recipe import Recipe

if TYPE_CHECKING:
    from ilpmine.io.study import Trace


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal of a session. `values` is a hand's speed, or a sensor's smoothed reading."""

    time: Floats
    raw: Floats
    smoothed: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Recording:
    """Resampled positions and sensor readings by signal, with NaN where tracking was lost."""

    start_s: float
    raw: dict[str, Floats]
    still_s: float
    lost_s: float

    @classmethod
    def of(cls, trace: "Trace", recipe: Recipe) -> Self:
        """Resample a trace. Still and lost time are averaged over its signals."""
        regular = {
            name: resample(
                trace.time, values, recipe.rate_hz, recipe.max_gap_s, recipe.missing_rows
            )
            for name, values in (trace.positions | trace.sensors).items()
            if name in recipe.signals
        }
        return cls(
            float(trace.time[0]),
            {name: each.values for name, each in regular.items()},
            float(np.mean([each.still for each in regular.values()])),
            float(np.mean([each.lost for each in regular.values()])),
        )

    def channel(self, signal: str, recipe: Recipe) -> Channel:
        """Smooth one signal and, for a hand, take its speed."""
        raw = self.raw[signal]
        smoothed = moving_average(raw, recipe.smoothing_s * recipe.rate_hz)
        values = speed(smoothed, recipe.rate_hz) if signal in recipe.hands else smoothed
        return Channel(self.start_s + np.arange(len(raw)) / recipe.rate_hz, raw, smoothed, values)
