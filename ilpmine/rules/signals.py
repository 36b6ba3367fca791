"""A signal cut into the windows that serve as examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ilpmine.core.piecewise import window_scales
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows


@dataclass(frozen=True, eq=False)
class WindowedSignal:
    """The samples of every window, end to end, on a regular clock with NaN where they are lost.

    `start_time` is the time of each window's first sample.
    """

    values: Floats
    windows: Windows
    rate: float
    start_time: Floats

    @cached_property
    def scales(self) -> Floats:
        """Each window's spread and noise."""
        return window_scales(self.values, self.windows)

    @classmethod
    def cut(cls, values: Floats, time: Floats, windows: Windows, rate: float) -> Self:
        """Take the windows out of one recording."""
        samples, packed = values[windows.rows()], Windows.packed(windows.lengths)
        start_time = time[0] + windows.start / rate
        return cls(samples, packed, rate, start_time)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The windows of several recordings at one rate, in order."""
        return cls(
            np.concatenate([part.values for part in parts]),
            Windows.packed(np.concatenate([part.windows.lengths for part in parts])),
            parts[0].rate,
            np.concatenate([part.start_time for part in parts]),
        )
