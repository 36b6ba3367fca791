"""A signal as the frames and windows that the HMMs see. Times here are in seconds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.frames import average_frames
from ilpmine.core.resample import resample, typical_rate
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.io.tables.headers import key_of

Duration = str | float

PAPER_RATE_HZ = 5.0
PAPER_FRAMES = 10
MAX_FRAMES = 3000
MAX_COLUMNS = 200

_STEPS_PER_WINDOW = 5
_BRIDGED_FRAMES = 4
_SAME_RATE = 1.5
_SAMPLES_FOR_A_SPREAD = 4


@dataclass(frozen=True)
class FrameLayout:
    """Which columns are read, at how many frames a second, and how many frames make a window.

    With `spreads`, a frame holds each column's standard deviation after the means.
    """

    columns: tuple[str, ...]
    rate: float
    length: int
    spreads: bool = False

    @classmethod
    def for_signal(cls, signal: Signal, window: Duration | None = None) -> Self:
        """The paper's ten frames at 5 Hz, or the signal's own rate where that is slower.

        A `window` that is a plain number is in the unit of the signal's time.
        """
        window = None if window is None else signal.duration(window, "window") * signal.time_unit_s
        if len(signal.columns) > MAX_COLUMNS:
            raise InputError(
                f"{signal.name} has {len(signal.columns)} columns; the limit is {MAX_COLUMNS}. "
                "Keep those that matter."
            )
        native = sampling_rate(signal.time * signal.time_unit_s)
        rate = PAPER_RATE_HZ if native > PAPER_RATE_HZ / 1.05 else native
        length = PAPER_FRAMES if window is None else round(window * rate)
        if not 2 <= length <= MAX_FRAMES:
            raise InputError(
                f"A window of {window:g} s holds {length} frames of {signal.name}. "
                f"Give a window between {2 / rate:g} and {MAX_FRAMES / rate:g} s."
            )
        return cls(tuple(signal.columns), rate, length, native >= _SAMPLES_FOR_A_SPREAD * rate)

    @property
    def window(self) -> float:
        """A window's duration."""
        return self.length / self.rate

    @property
    def hop(self) -> int:
        """Frames from one scored window to the next."""
        return max(1, self.length // _STEPS_PER_WINDOW)

    @property
    def steps_per_window(self) -> int:
        """How many scored windows overlap each frame."""
        return round(self.length / self.hop)

    def features_of(self, columns: list[str]) -> list[int]:
        """The positions in a frame of the features that come from `columns`."""
        means = [self.columns.index(name) for name in columns]
        return means + [index + len(self.columns) for index in means if self.spreads]


@dataclass(frozen=True, eq=False)
class Stream:
    """Frames on a regular clock, with `runs` the unbroken stretches that can hold a window.

    Scoring moves in steps: overlapping windows, each of which speaks for its middle.
    """

    layout: FrameLayout
    time: Floats
    frames: Floats
    runs: Windows

    @cached_property
    def step_runs(self) -> Windows:
        """The steps of each run."""
        return Windows.packed((self.runs.lengths - self.layout.length) // self.layout.hop + 1)

    @cached_property
    def starts(self) -> Ints:
        """The first frame of each step's window."""
        counts, hop = self.step_runs.lengths, self.layout.hop
        offsets = np.repeat(self.runs.start - self.step_runs.start * hop, counts)
        return offsets + hop * np.arange(counts.sum())

    @cached_property
    def step_times(self) -> tuple[Floats, Floats]:
        """The start and end of the time that each step speaks for."""
        first = self.starts + (self.layout.length - self.layout.hop) // 2
        stop = first + self.layout.hop
        first[self.step_runs.start], stop[self.step_runs.stop - 1] = self.runs.start, self.runs.stop
        start, end = self.time[first], self.time[stop - 1] + 1 / self.layout.rate
        inner = np.flatnonzero(stop[:-1] == first[1:])
        end[inner] = start[inner + 1]
        return start, end

    def tile(self, spans: Windows, share: float | Floats = 1.0) -> tuple[Windows, Ints]:
        """Windows spread evenly over each span of frames, and the span that each came from.

        They cover the span with as little overlap as possible, or `share` of it. A span of at
        least half a window gets one about its middle. Windows with missing values are left out.
        """
        length = self.layout.length
        counts = np.ceil(np.ceil(spans.lengths / length) * share).astype(np.int64)
        counts[2 * spans.lengths < length] = 0
        span = np.repeat(np.arange(len(spans)), counts)
        rank = np.arange(len(span)) - Windows.packed(counts).start[span]
        place = np.where(counts[span] > 1, rank / np.maximum(counts[span] - 1, 1), 0.5)
        start = spans.start[span] + np.round(place * (spans.lengths[span] - length)).astype(int)
        start = np.clip(start, 0, max(len(self.time) - length, 0))
        windows = Windows(start, np.minimum(start + length, len(self.time)))
        whole = windows.sums(~np.isnan(self.frames.sum(axis=1))) == length
        return windows[whole], span[whole]


def sampling_rate(time: Floats) -> float:
    """The typical rate, made exact where the clock ticks in round steps such as a minute."""
    rate = typical_rate(time)
    step = float(f"{1 / rate:.2g}")
    return 1 / step if abs(step * rate - 1) < 0.005 else rate


def to_stream(signal: Signal, layout: FrameLayout) -> Stream:
    """Average a faster signal into frames, bridge short gaps and break at longer ones."""
    time, values = signal.time * signal.time_unit_s, _chosen_columns(signal, layout)
    native = sampling_rate(time)
    needed = layout.rate * (_SAMPLES_FOR_A_SPREAD if layout.spreads else 1)
    if native * _SAME_RATE < needed and len(time) > 1:
        raise InputError(
            f"{signal.name} has {native:g} rows a second, and the model needs at least "
            f"{needed:g}. Give its times in the unit of the training signals, or train on "
            "signals that were sampled like this one."
        )
    time, skipped = _shorten_gaps(time, layout.rate)
    if layout.spreads or native > _SAME_RATE * layout.rate:
        names = ("mean", "std") if layout.spreads else ("mean",)
        filled = average_frames(time, values, 1 / layout.rate, statistics=names)
        time, values = time[0] + filled.numbers / layout.rate, filled.values
        skipped = skipped[filled.rows.start]
    clock, frames = _resample_columns(time, values, layout.rate)
    clock += skipped[np.searchsorted(time, clock + 0.5 / layout.rate, side="right") - 1]
    runs = Windows.runs(np.isfinite(frames).sum(axis=1) > 0)
    return Stream(layout, clock, frames, runs[runs.lengths >= layout.length])


def _chosen_columns(signal: Signal, layout: FrameLayout) -> Floats:
    if tuple(signal.columns) == layout.columns:
        return signal.values
    positions = column_positions(signal, layout)
    if absent := [name for name, at in zip(layout.columns, positions, strict=True) if at < 0]:
        raise InputError(
            f"{signal.name} has no values in a column {', '.join(absent)}. The model reads "
            f"{', '.join(layout.columns)}. Add what is missing, or train without it."
        )
    return signal.values[:, positions]


def column_positions(signal: Signal, layout: FrameLayout) -> list[int]:
    """Where `signal` has each of the layout's columns, in any letter case or spacing; or -1."""
    exact = {name: at for at, name in enumerate(signal.columns)}
    loose = {key_of(name): at for name, at in exact.items() if name not in layout.columns}
    return [exact.get(name, loose.get(key_of(name), -1)) for name in layout.columns]


def _shorten_gaps(time: Floats, rate: float) -> tuple[Floats, Floats]:
    """Take whole frames out of long gaps, so that a night without data costs no memory."""
    spare = np.floor(np.diff(time, prepend=time[0]) * rate) - 2 * _BRIDGED_FRAMES
    skipped = np.cumsum(np.maximum(spare, 0)) / rate
    return time - skipped, skipped


def _resample_columns(time: Floats, values: Floats, rate: float) -> tuple[Floats, Floats]:
    """Resample columns apart if any has gaps, so that one lost sensor does not take the rest."""
    max_gap = (_BRIDGED_FRAMES + 0.5) / rate
    parts = values.T if np.isnan(values).any() else [values]
    regular = [resample(time, part, rate, max_gap, "lost") for part in parts]
    return regular[0].time, np.column_stack([part.values for part in regular])
