"""A session on a regular clock, and the signals that follow from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from ilpmine.core.resample import default_max_gap, resample, typical_rate
from ilpmine.core.smooth import moving_average, speed
from ilpmine.core.types import Floats
from ilpmine.mining.recipe import Recipe

if TYPE_CHECKING:
    from ilpmine.io.study.reading import Trace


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
        """Resample a trace. Still and lost time are averaged over its hands."""
        time, rate, reading = trace.time, recipe.rate_hz, recipe.missing_rows
        hands = {
            name: resample(time, trace.positions[name], rate, recipe.max_gap_s, reading)
            for name in recipe.hands
        }
        raw = {name: each.values for name, each in hands.items()}
        for name in recipe.sensors:
            # A slow sensor, such as heart rate, leaves its cells empty between readings.
            values = trace.sensors[name]
            own_gap_s = default_max_gap(typical_rate(time[~np.isnan(values)]))
            raw[name] = resample(
                time, values, rate, max(recipe.max_gap_s, own_gap_s), reading
            ).values
        return cls(
            float(trace.time[0]),
            raw,
            float(np.mean([each.still for each in hands.values()])),
            float(np.mean([each.lost for each in hands.values()])),
        )

    def channel(self, signal: str, recipe: Recipe) -> Channel:
        """Smooth one signal and, for a hand, take its speed."""
        raw = self.raw[signal]
        smoothed = moving_average(raw, recipe.smoothing_s * recipe.rate_hz)
        values = speed(smoothed, recipe.rate_hz) if signal in recipe.hands else smoothed
        return Channel(self.start_s + np.arange(len(raw)) / recipe.rate_hz, raw, smoothed, values)
