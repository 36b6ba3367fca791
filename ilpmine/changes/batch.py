"""Shifts of level in thousands of short segments at once, for rules to refer to."""

from dataclasses import dataclass

import numpy as np

from ilpmine.changes.fits import best_step, compiled, running_sums
from ilpmine.changes.judge import SIZE, Criterion
from ilpmine.changes.search import settle, track_judge
from ilpmine.changes.tracks import Track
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
    rows = np.flatnonzero(np.isfinite(values))
    known = np.append(values[rows], 0.0)
    starts, stops = rows.searchsorted([segments.start, segments.stop])
    counts = np.where(stops - starts < _WINDOWS, 0, stops - starts)
    seams = starts[:, None] + counts[:, None] * np.arange(_WINDOWS + 1) // _WINDOWS
    sums = np.add.reduceat(known, seams.ravel()).reshape(seams.shape)
    means = sums[:, :-1] / np.maximum(np.diff(seams), 1)
    centre, spread = means.mean(axis=1, keepdims=True), means.std(axis=1, keepdims=True)
    means = (means - centre) / np.where(spread > _FLAT * np.abs(centre), spread, np.inf)
    walls = np.arange(len(segments) + 1) * _WINDOWS
    test = Criterion(_SHARE * _WINDOWS, _SHORTEST_WINDOWS, against=SIZE)
    # Pauses and bursts have two edges, and neither stands out until the other is in place.
    loose = Criterion(test.threshold / 4, test.shortest, against=SIZE)
    tracks = [Track(means.ravel())]
    rough = settle(track_judge(tracks, loose), walls, walls[:0])
    edges = settle(track_judge(tracks, test), walls, rough["row"])
    homes, windows = np.divmod(edges["row"], _WINDOWS)
    follows = np.diff(homes, prepend=-1) == 0
    firsts = np.where(follows, -1, starts[homes])
    lasts = seams[homes, np.where(np.roll(follows, -1), np.roll(windows, -1), _WINDOWS)]
    places, sides = _refine(known, firsts, lasts, counts[homes] // _WINDOWS)
    return Shifts(homes, rows[places], *sides)


@compiled
def _refine(values: Floats, starts: Ints, stops: Ints, shortest: Ints) -> tuple[Ints, Floats]:
    """Return each shift's exact place and the means beside it; a start of -1 is the last shift."""
    places, sides = np.empty(len(starts), np.int64), np.empty((2, len(starts)))
    for i in range(len(starts)):
        start = places[i - 1] if starts[i] < 0 else starts[i]
        sums = running_sums(values[start : stops[i]], np.empty(stops[i] - start + 1))
        split = best_step(sums, shortest[i])[0]
        places[i], sides[0, i] = start + split, sums[split] / split
        sides[1, i] = (sums[-1] - sums[split]) / (len(sums) - 1 - split)
    return places, sides
