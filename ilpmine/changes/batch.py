"""Shifts of level in thousands of short segments at once, for rules to refer to."""

from dataclasses import dataclass

import numpy as np

from ilpmine.changes.fits import best_step, compiled
from ilpmine.changes.judge import SIZE, Criterion
from ilpmine.changes.search import Track, settle, track_judge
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
    longest = int(segments.lengths.max(initial=0))
    data = values, segments.start, segments.stop, np.zeros(longest + 1), np.empty(longest, np.int64)
    means = np.zeros((len(segments), _WINDOWS))
    _fill_means(*data, means)
    centre, spread = means.mean(axis=1, keepdims=True), means.std(axis=1, keepdims=True)
    means = (means - centre) / np.where(spread > _FLAT * np.abs(centre), spread, np.inf)
    walls = np.arange(len(segments) + 1) * _WINDOWS
    test = Criterion(_SHARE * _WINDOWS, _SHORTEST_WINDOWS, against=SIZE)
    # Pauses and bursts have two edges, and neither stands out until the other is in place.
    loose = Criterion(test.threshold / 4, test.shortest, against=SIZE)
    tracks = [Track(means.ravel())]
    rough = settle(track_judge(tracks, loose), walls, walls[:0])
    edges = settle(track_judge(tracks, test), walls, rough["row"])
    rows, sides = edges["row"].copy(), np.empty((2, len(edges)))
    _refine(*data, rows, sides)
    return Shifts(edges["row"] // _WINDOWS, rows, *sides)


@compiled
def _known_sums(values: Floats, start: int, stop: int, sums: Floats, rows: Ints) -> int:
    """Fill in the rows and running sums of a segment's known values; return their number."""
    count, total = 0, 0.0
    for row in range(start, stop):
        if np.isfinite(values[row]):
            total += values[row]
            rows[count], sums[count + 1] = row, total
            count += 1
    return count


@compiled
def _fill_means(
    values: Floats, starts: Ints, stops: Ints, sums: Floats, rows: Ints, means: Floats
) -> None:
    for i in range(len(starts)):
        count = _known_sums(values, starts[i], stops[i], sums, rows)
        for k in range(_WINDOWS if count >= _WINDOWS else 0):
            first, last = k * count // _WINDOWS, (k + 1) * count // _WINDOWS
            means[i, k] = (sums[last] - sums[first]) / (last - first)


@compiled
def _refine(
    values: Floats, starts: Ints, stops: Ints, sums: Floats, rows: Ints, places: Ints, sides: Floats
) -> None:
    """Turn each shift's window into its exact row, in place, and fill in the means beside it."""
    segment, count, start = -1, 0, 0
    for i in range(len(places)):
        if places[i] // _WINDOWS != segment:
            segment, start = places[i] // _WINDOWS, 0
            count = _known_sums(values, starts[segment], stops[segment], sums, rows)
        stop = count
        if i + 1 < len(places) and places[i + 1] // _WINDOWS == segment:
            stop = places[i + 1] % _WINDOWS * count // _WINDOWS
        split = start + best_step(sums[start : stop + 1], count // _WINDOWS)[0]
        sides[0, i] = (sums[split] - sums[start]) / (split - start)
        sides[1, i] = (sums[stop] - sums[split]) / (stop - split)
        places[i], start = rows[split], split
