"""A signal cut into fixed windows, and the label that a viewer's frames give each of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.frames import average_frames
from ilpmine.core.prose import quoted
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal

MAX_WINDOWS = 500_000


@dataclass(frozen=True, eq=False)
class WindowGrid:
    """The windows of a signal that hold values. Those in gaps are skipped.

    Window `i` is number `slots[i]` of `n_slots`, each `length` long, from the signal's first time.
    `has_unit` tells whether the clock's unit is known, from date-times or a window such as `2s`.
    """

    signal: Signal
    length: float
    step: float
    n_slots: int
    slots: Ints
    windows: Windows
    has_unit: bool

    @classmethod
    def cut(cls, signal: Signal, window: str | float) -> Self:
        """Cut a signal into windows of a duration such as `2min`."""
        length, step = signal.duration(window, "window"), 1 / typical_rate(signal.time)
        if length < 0.99 * step:
            raise InputError(
                f"The window, {window}, is shorter than the time between samples of "
                f"{quoted(signal.name)} ({step:.3g}{' s' * signal.is_datetime}). Use a longer one."
            )
        if (signal.time[-1] - signal.time[0]) / length > MAX_WINDOWS:
            raise InputError(
                f"A window of {window} cuts {quoted(signal.name)} into more than the limit of "
                f"{MAX_WINDOWS:,} pieces. Use a longer one, or look for a stray timestamp."
            )
        windows = Windows.fixed_duration(signal.time, length)
        slots = np.flatnonzero(windows.sums((~np.isnan(signal.values)).sum(axis=1)))
        has_unit = signal.is_datetime or str(window).strip()[-1].isalpha()
        return cls(signal, length, step, len(windows), slots, windows[slots], has_unit)

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def starts(self) -> Floats:
        """When each window starts."""
        return self.signal.time[0] + self.length * self.slots

    def cells_per_window(self, most: int) -> int:
        """How many equal cells a window's samples can fill, up to `most`."""
        return int(np.clip(round(self.length / self.step), 1, most))

    def cells(self, per_window: int, values: Floats | None = None) -> Floats:
        """The mean of each equal part of each window, as (cells, columns), up to the last sample.

        This puts every signal on a clock of the same few cells a window, whatever its own rate.
        An empty cell is interpolated.
        """
        values = self.signal.values if values is None else values
        frames = average_frames(self.signal.time, values, self.length / per_window)
        numbers = (self.slots[:, None] * per_window + np.arange(per_window)).ravel()
        means = frames.at(numbers[numbers <= frames.numbers[-1]])
        return np.column_stack([interpolated(column) for column in means.T])

    def peaks(self, of_cells: Floats, per_window: int) -> Floats:
        """The largest value among each window's cells, or 0 where none has one."""
        first_cells = per_window * np.arange(len(self))
        return np.nan_to_num(np.fmax.reduceat(of_cells, first_cells))

    def labels(self, starts: Floats, ends: Floats) -> Bools:
        """The paper's label: whether frames cover more than half of each window.

        Overlapping frames count once, and the last window ends with the signal.
        """
        if not len(starts):
            return np.zeros(len(self), dtype=bool)
        origin = self.signal.time[0]
        edges = np.concatenate([starts, ends]) - origin
        order = np.argsort(edges, kind="stable")
        is_open = np.cumsum(np.repeat([1, -1], len(starts))[order])[:-1] > 0
        framed = np.concatenate([[0], np.cumsum(np.diff(edges[order]) * is_open)])
        first = self.length * self.slots
        last = np.minimum(first + self.length, self.signal.time[-1] - origin + self.step)
        covered = np.interp(last, edges[order], framed) - np.interp(first, edges[order], framed)
        return covered > (last - first) * (0.5 + 1e-6)


def interpolated(values: Floats) -> Floats:
    """Fill NaN from the values on either side; with no value at all, give zeros."""
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return np.zeros(len(values))
    return np.interp(np.arange(len(values)), known, values[known])


def composite(values: Floats) -> Floats:
    """The length of each row as one column, as in the composite view; one column stays itself."""
    return values if values.shape[1] == 1 else np.linalg.norm(values, axis=1, keepdims=True)
