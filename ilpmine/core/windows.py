"""Ranges of rows, whether labelled intervals or fixed lengths, and their statistics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats, Ints

STATISTICS = ("count", "max", "min", "mean", "var", "std", "median", "q1", "q3", "slope")
MAX_WINDOWS = 50_000_000

_QUANTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
_BLOCK_CELLS = 1 << 18
# A boundary that rounding put just after a sample still includes it.
_BOUNDARY_SLACK = 1e-3


@dataclass(frozen=True, eq=False)
class Windows:
    """Window `i` holds rows `start[i]` up to, but not including, `stop[i]`."""

    start: Ints
    stop: Ints

    @classmethod
    def fixed(cls, n_rows: int, length: int, step: int | None = None) -> Self:
        """Every whole window of `length` rows, `step` apart (side by side by default)."""
        start = np.arange(0, n_rows - length + 1, step or length, dtype=np.int64)
        return cls(start, start + length)

    @classmethod
    def fixed_duration(cls, time: Floats, length: float) -> Self:
        """Windows side by side: window `i` starts at `time[0] + i * length`. Some may be empty."""
        count = int((time[-1] - time[0] + boundary_slack(time)) // length) + 1 if len(time) else 0
        if count > MAX_WINDOWS:
            raise InputError(
                f"A window of {length:g} cuts this signal into {count:,} pieces; the limit is "
                f"{MAX_WINDOWS:,}. Use a longer window, or look for a stray timestamp."
            )
        edges = (time[0] if len(time) else 0.0) + length * np.arange(count + 1)
        return cls.from_intervals(time, edges[:-1], edges[1:])

    @classmethod
    def from_intervals(cls, time: Floats, starts: ArrayLike, ends: ArrayLike) -> Self:
        """The rows of sorted `time` in each interval; starts are included and ends are not."""
        bounds = np.array([starts, ends], dtype=float) - boundary_slack(time)
        start, stop = np.searchsorted(time, bounds).astype(np.int64)
        return cls(start, np.maximum(start, stop))

    @classmethod
    def runs(cls, mask: Bools) -> Self:
        """The longest stretches in which `mask` holds."""
        padded = np.zeros(len(mask) + 2, dtype=bool)
        padded[1:-1] = mask
        edges = (padded[1:] != padded[:-1]).nonzero()[0].astype(np.int64)
        return cls(edges[::2].copy(), edges[1::2].copy())

    @classmethod
    def packed(cls, lengths: ArrayLike) -> Self:
        """Windows of the given lengths, end to end from row 0."""
        sizes = np.asarray(lengths, dtype=np.int64)
        stop = np.cumsum(sizes)
        return cls(stop - sizes, stop)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, chosen: Any) -> "Windows":
        return Windows(np.atleast_1d(self.start[chosen]), np.atleast_1d(self.stop[chosen]))

    @property
    def lengths(self) -> Ints:
        """The number of rows in each window."""
        return self.stop - self.start

    def slices(self) -> Iterator[slice]:
        """Each window as a slice."""
        return map(slice, self.start.tolist(), self.stop.tolist())

    def rows(self) -> Ints:
        """The rows of every window, one window after another."""
        offsets = self.start - Windows.packed(self.lengths).start
        return np.repeat(offsets, self.lengths) + np.arange(self.lengths.sum())

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each window's total, such as the number of rows in which a mask holds."""
        before = np.append(0, np.cumsum(values))
        return before[self.stop] - before[self.start]

    def frames(self, values: np.ndarray) -> np.ndarray:
        """Windows of one length, stacked: (windows, length) or (windows, length, columns)."""
        length = int(self.lengths[0]) if len(self) else 0
        if np.any(self.lengths != length):
            raise ValueError("Only windows of one length can be stacked.")
        return values[self.start[:, None] + np.arange(length)]

    def statistics(self, values: np.ndarray, names: Sequence[str]) -> dict[str, Floats]:
        """The named `STATISTICS` of each window, shaped (windows,) or (windows, columns).

        NaN is skipped, and a window with no value gives NaN and a count of 0. The variance is
        the population's, quantiles interpolate linearly, and the slope is per row.
        """
        columns = np.ascontiguousarray(np.atleast_2d(np.asarray(values, dtype=float).T))
        shape = (len(self), len(columns))
        found = {name: np.full(shape, 0.0 if name == "count" else np.nan) for name in names}
        columns = np.pad(columns, ((0, 0), (0, self.lengths.max(initial=0))))
        for chosen in self._blocks(len(columns)):
            lengths = self.lengths[chosen]
            block = sliding_window_view(columns, lengths[-1], axis=1)[:, self.start[chosen]]
            if lengths[0] < lengths[-1]:
                block[:, np.arange(lengths[-1]) >= lengths[:, None]] = np.nan
            for name, statistic in _block_statistics(block, names).items():
                found[name][chosen] = statistic.T
        return {name: table[:, 0] if values.ndim == 1 else table for name, table in found.items()}

    def _blocks(self, n_columns: int) -> Iterator[Ints]:
        """Group non-empty windows of like length, rising, in blocks that stay in the cache."""
        order = np.argsort(lengths := self.lengths, kind="stable")
        octaves = np.frexp(lengths[order])[1]
        for alike in np.split(order, np.flatnonzero(np.diff(octaves)) + 1):
            if len(alike) and (longest := int(lengths[alike[-1]])):
                size = max(1, _BLOCK_CELLS // (longest * n_columns))
                yield from (alike[at : at + size] for at in range(0, len(alike), size))


def boundary_slack(time: Floats, longest_step: float = np.inf) -> float:
    """How far before a boundary a sample may lie and still count as on it."""
    steps = np.diff(time[:1000])
    steps = steps[steps > 0]
    return _BOUNDARY_SLACK * float(steps.min(initial=longest_step)) if len(steps) else 0.0


def _block_statistics(block: Floats, names: Sequence[str]) -> dict[str, Floats]:
    """Reduce a (columns, windows, length) block along its last axis."""
    known = ~np.isnan(block)
    whole = bool(known.all())
    count = np.full(block.shape[:2], float(block.shape[2])) if whole else known.sum(axis=2)
    found: dict[str, Floats] = {"count": count}

    def centre(cells: Floats) -> tuple[Floats, Floats]:
        mean = np.einsum("cwl->cw", cells if whole else np.where(known, cells, 0.0)) / count
        centred = cells - mean[..., None]
        return mean, centred if whole else np.where(known, centred, 0.0)

    with np.errstate(invalid="ignore", divide="ignore"):
        if {"mean", "var", "std", "slope"}.intersection(names):
            found["mean"], centred = centre(block)
            found["var"] = np.einsum("cwl,cwl->cw", centred, centred) / count
            found["std"] = np.sqrt(found["var"])
        if "slope" in names:
            _, row = centre(np.broadcast_to(np.arange(float(block.shape[2])), block.shape))
            spread = np.einsum("cwl,cwl->cw", row, row)
            found["slope"] = np.einsum("cwl,cwl->cw", row, centred) / spread
    if "min" in names:
        found["min"] = np.fmin.reduce(block, axis=2)
    if "max" in names:
        found["max"] = np.fmax.reduce(block, axis=2)
    if wanted := [name for name in names if name in _QUANTILES]:
        ordered = np.sort(block, axis=2)
        for name in wanted:
            found[name] = sorted_quantile(ordered, count[..., None], _QUANTILES[name])[..., 0]
    return {name: found[name] for name in names}


def sorted_quantile(ordered: Floats, count: np.ndarray, share: Floats | float) -> Floats:
    """Quantiles along a sorted last axis, whose NaN come after its `count` values."""
    position = np.maximum(count - 1, 0) * share
    below, above = (
        np.take_along_axis(ordered, rank.astype(np.int64), axis=-1)
        for rank in (np.floor(position), np.ceil(position))
    )
    return below + (above - below) * (position % 1)
