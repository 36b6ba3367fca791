"""Shifts of level in thousands of short segments at once, for rules to refer to."""

from dataclasses import dataclass

import numpy as np

from ilpmine.changes.fits import best_step, compiled, running_sums
from ilpmine.changes.judge import SIZE
from ilpmine.changes.search import Test, Track, settle
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows

_WINDOWS = 48
_SHORTEST_WINDOWS = 3
#: A shift must explain this share of its segment's variance, which white noise seldom does.
_SHARE = 0.25
_FLAT = 1e-9


@dataclass(frozen=True, eq=False)
class Shifts:
    """One entry a shift, in order of segment and row.

    `row` is the row of the values that starts the new level. `before` and `after` are the means
    of the regimes on either side.
    """

    segment: Ints
    row: Ints
    before: Floats
    after: Floats


def level_shifts(values: Floats, segments: Windows) -> Shifts:
    """Find the prominent shifts of level inside each segment of a 1-D series.

    This is the detector's search on 48 window means a segment, with its measure of size in place
    of its test against noise: it describes a segment, and leaves the evidence to the rule that
    uses it. A segment's result depends on its own known samples alone, in any unit; one with
    fewer than 48 has no shifts.
    """
    values = np.ascontiguousarray(values, dtype=np.float64)
    means = _standard_means(values, segments.start, segments.stop)
    walls = np.arange(len(segments) + 1) * _WINDOWS
    test = Test(_SHARE * _WINDOWS, _SHORTEST_WINDOWS, against=SIZE)
    # Pauses and bursts have two edges, and neither stands out until the other is in place.
    loose = Test(test.threshold / 4, test.shortest, against=SIZE)
    tracks = [Track(means)]
    edges = settle(tracks, walls, settle(tracks, walls, walls[:0], loose)["row"], test)
    segment, window = np.divmod(edges["row"], _WINDOWS)
    return Shifts(segment, *_refine(values, segments.start, segments.stop, segment, window))


@compiled
def _known_rows(values: Floats, start: int, stop: int) -> Ints:
    rows, count = np.empty(stop - start, dtype=np.int64), 0
    for row in range(start, stop):
        rows[count] = row
        count += np.isfinite(values[row])
    return rows[:count]


@compiled
def _standard_means(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """Return each segment's window means, end to end, scaled to unit variance (or all zero)."""
    means = np.zeros(len(starts) * _WINDOWS)
    for i in range(len(starts)):
        rows, own = _known_rows(values, starts[i], stops[i]), means[i * _WINDOWS :][:_WINDOWS]
        if len(rows) < _WINDOWS:
            continue
        for k in range(_WINDOWS):
            window = rows[k * len(rows) // _WINDOWS : (k + 1) * len(rows) // _WINDOWS]
            total = 0.0
            for row in window:
                total += values[row]
            own[k] = total / len(window)
        centre, spread = own.mean(), own.std()
        for k in range(_WINDOWS):
            own[k] = (own[k] - centre) / spread if spread > _FLAT * abs(centre) else 0.0
    return means


@compiled
def _refine(
    values: Floats, starts: Ints, stops: Ints, segment: Ints, window: Ints
) -> tuple[Ints, Floats, Floats]:
    """Move each shift from its window's edge to the exact sample."""
    found, before, after = segment.copy(), np.empty(len(segment)), np.empty(len(segment))
    start = 0
    for i in range(len(segment)):
        if i == 0 or segment[i] != segment[i - 1]:
            rows, start = _known_rows(values, starts[segment[i]], stops[segment[i]]), 0
            sums = running_sums(values[rows])
        is_last = i + 1 == len(segment) or segment[i + 1] != segment[i]
        stop = len(rows) if is_last else window[i + 1] * len(rows) // _WINDOWS
        split = start + best_step(sums[start : stop + 1], len(rows) // _WINDOWS)
        found[i] = rows[split]
        before[i] = (sums[split] - sums[start]) / (split - start)
        after[i] = (sums[stop] - sums[split]) / (stop - split)
        start = split
    return found, before, after
