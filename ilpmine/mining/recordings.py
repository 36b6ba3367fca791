"""A session on a regular clock, and the signals that follow from it."""

import hashlib
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from ilpmine.core.resample import default_max_gap, resample, typical_rate
from ilpmine.core.smooth import moving_average, speed
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.mining.recipe import Recipe
from ilpmine.rules.shapes import Corners, ShapeBins
from ilpmine.rules.signals import WindowedSignal

if TYPE_CHECKING:
    from ilpmine.io.study.records import Trace


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal of a session. `values` is a hand's speed, or a sensor's smoothed reading.

    In a result, `lines` holds the time and value of each corner of the straight lines that rules
    describe, with a row of NaN where two are not joined.
    """

    raw: Floats
    smoothed: Floats
    values: Floats
    lines: Floats = field(default_factory=lambda: np.empty((0, 2)))

    @classmethod
    def of(cls, raw: Floats, signal: str, recipe: Recipe) -> Self:
        """Smooth resampled positions or readings and, for a hand, take the speed."""
        smoothed = moving_average(raw, recipe.smoothing_s * recipe.rate_hz)
        values = speed(smoothed, recipe.rate_hz) if signal in recipe.hands else smoothed
        return cls(raw, smoothed, values)

    def for_drawing(self) -> Self:
        """In half the memory. The raw samples stay exact, since they identify a recording."""
        half: type = np.float32
        return replace(self, smoothed=self.smoothed.astype(half), values=self.values.astype(half))


@dataclass(frozen=True)
class Thing:
    """An object at its x, y and z, of which the last may be NaN."""

    name: str
    place: list[float]
    radius: float


@dataclass(frozen=True)
class Happening:
    """A logged event and its object, or a coded error, on the trace's clock."""

    start: float
    end: float
    name: str
    thing: str = ""


@dataclass(frozen=True)
class Surroundings:
    """A session's scene and timed errors. With objects, `needs` has each segment's, in order."""

    objects: list[Thing] = field(default_factory=list)
    needs: list[list[str]] = field(default_factory=list)
    events: list[Happening] = field(default_factory=list)
    errors: list[Happening] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Recording:
    """A session's channels by signal, with NaN where tracking was lost."""

    start_s: float
    rate_hz: float
    channels: dict[str, Channel]
    still_s: float
    lost_s: float
    around: Surroundings = field(default_factory=Surroundings)

    @classmethod
    def of(cls, trace: "Trace", recipe: Recipe) -> Self:
        """Resample and smooth a trace. Still and lost time are averaged over its hands."""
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
            rate,
            {name: Channel.of(samples, name, recipe) for name, samples in raw.items()},
            float(np.mean([each.still for each in hands.values()])),
            float(np.mean([each.lost for each in hands.values()])),
        )

    def __len__(self) -> int:
        return len(next(iter(self.channels.values())).raw)

    @property
    def time(self) -> Floats:
        """Each sample's time on the trace's clock."""
        return self.start_s + np.arange(len(self)) / self.rate_hz

    def rows_between(self, start_s: float, end_s: float) -> slice:
        """The samples from one time up to another."""
        ticks = np.ceil((np.array([start_s, end_s]) - self.start_s) * self.rate_hz - 1e-3)
        return slice(*ticks.clip(0, len(self)).astype(int).tolist())

    def fingerprint(self) -> bytes:
        """A digest of the exact samples, which nobody can work out without them."""
        samples = b"".join(channel.raw.tobytes() for channel in self.channels.values())
        return hashlib.sha256(samples).digest()

    def cut(self, bounds: Floats) -> dict[str, WindowedSignal]:
        """Each signal's values within segments, given as rows of start and end."""
        time = self.time
        windows = Windows.from_intervals(time, bounds[:, 0], bounds[:, 1])
        return {
            name: WindowedSignal.cut(channel.values, time, windows, self.rate_hz)
            for name, channel in self.channels.items()
        }


def with_lines(
    recordings: dict[str, Recording],
    sessions: pd.Series,
    signals: dict[str, WindowedSignal],
    shapes: dict[str, ShapeBins],
) -> dict[str, Recording]:
    """Add to each channel its straight lines. `sessions` has each segment's, in their order."""
    number, names = pd.factorize(sessions)
    channels = {name: dict(recordings[name].channels) for name in names}
    for signal, windowed in signals.items():
        corners = Corners.find(windowed, np.arange(len(number)), shapes[signal].tolerance)
        points = np.column_stack([corners.time, corners.value])
        edges = np.searchsorted(number[corners.window], np.arange(len(names) + 1))
        for name, (first, stop) in zip(names, pairwise(edges), strict=True):
            breaks = np.flatnonzero(~corners.joined[first:stop])[1:]
            lines = np.insert(points[first:stop], breaks, np.nan, axis=0)
            channels[name][signal] = replace(channels[name][signal], lines=lines)
    return {name: replace(recordings[name], channels=channels[name]) for name in names}
