"""Average a signal onto a slower clock, whose ticks are called frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows, boundary_slack


@dataclass(frozen=True, eq=False)
class FrameAverages:
    """The frames that hold rows: their `numbers`, their `rows`, and `values` (frames, columns)."""

    numbers: Ints
    rows: Windows
    values: Floats

    def at(self, numbers: Ints) -> Floats:
        """The values of the frames with these numbers; NaN for a frame that holds no row."""
        found = np.minimum(np.searchsorted(self.numbers, numbers), len(self.numbers) - 1)
        return np.where((self.numbers[found] == numbers)[:, None], self.values[found], np.nan)


def average_frames(
    time: Floats,
    values: Floats,
    length: float,
    *,
    origin: float | None = None,
    statistics: Sequence[str] = ("mean",),
) -> FrameAverages:
    """Each column's `statistics`, side by side, in frames of `length` on the sorted `time`.

    Frame 0 starts at `origin`, by default the first time. NaN is skipped, and gaps cost no memory.
    """
    elapsed = time - (time[0] if origin is None else origin) + boundary_slack(time, length)
    number = np.floor(elapsed / length).astype(np.int64)
    first = np.flatnonzero(np.diff(number, prepend=number[0] - 1))
    rows = Windows.packed(np.diff(first, append=len(time)))
    averages = np.column_stack(list(rows.statistics(values, statistics).values()))
    return FrameAverages(number[first], rows, averages)
