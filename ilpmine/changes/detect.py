"""Find changes of level, trend, spread and repeating shape, with no penalty to choose."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.changes.clock import is_gap_in_trend, on_even_clock
from ilpmine.changes.columns import as_columns
from ilpmine.changes.fits import BEND
from ilpmine.changes.judge import Criterion
from ilpmine.changes.levels import level_changes, sharpen_steps
from ilpmine.changes.search import (
    Track,
    apart,
    default_window,
    joined,
    propose,
    settle,
    track_judge,
)
from ilpmine.changes.shapes import shape_edges
from ilpmine.changes.tracks import (
    column_tracks,
    is_long_white_noise,
    may_be_slow_noise,
    residual,
    roughness,
)
from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Floats, Ints

FEWEST_ROWS = 6
#: Added to twice the log of the number of samples. Set on simulated noise of many kinds, so that
#: a signal without a change gets one about once in a hundred times. Columns count twice, since
#: the tail of the statistic is heavier where the noise is smooth.
_SAFETY = 12.0
_SPREAD_SAFETY = 8.0
#: In noise of only a few swings, every test has heavier tails. One change must then be this strong,
#: or there must be this many.
_SURE, _SURE_COUNT = 1.4, 4
_SHORTEST_SPREAD = 10
#: A change is called spread if the size changes by this factor, or if nothing else changes.
_SPREAD_RATIO = 2.0
_SAME_RATIO = 0.3


@dataclass(frozen=True)
class Change:
    """A change. `index` is the 0-based row that starts the new regime.

    `kind` is "level", "trend", "spread" or "shape"; `column` is where the change shows most; and
    `strength` is the evidence as a multiple of what was needed, so always above 1. The methods
    that rest on a score give the kind "peak", no column, and the score as the strength.
    """

    index: int
    kind: str
    column: int | None
    strength: float


def detect_changes(
    values: ArrayLike, window: int | None = None, time: Floats | None = None
) -> list[Change]:
    """Return the changes in values of shape (rows,) or (rows, columns), in order.

    `window` is the length in rows of the finest windows in which ruptures seeks changes of level;
    by default it follows the signal's length. Missing values are skipped, column by column. With
    `time`, neither a change of sample rate nor a trend across missing rows passes for a change.
    """
    table = as_columns(values)
    if window is not None and window < 1:
        raise InputError(f"window is {window}, but it must be at least 1 row.")
    n_rows, whole = len(table), column_tracks(table, FEWEST_ROWS)
    if not whole:
        return []
    tracks, window = (
        [on_even_clock(track, time) for track in whole],
        window or default_window(n_rows),
    )
    threshold = 2 * np.log(len(tracks) * sum(len(track.values) for track in tracks)) + _SAFETY
    test = Criterion(threshold, shortest=int(np.clip(n_rows // 10, 2, 5)), trends=True)
    with stage("Finding changes", total=2) as advance:
        edges = level_changes(tracks, n_rows, window, test)
        sharpen_steps(whole, tracks, edges)
        advance()
        walls = np.concatenate([[0], edges["row"], [n_rows]])
        rests = [residual(track, edges["row"]) for track in tracks]
        shapes = _spread_and_shape(rests, walls, window, threshold)
    levels = [
        Change(row, "trend" if model == BEND else "level", tracks[number].column, strength)
        for i, (row, strength, model, number, _) in enumerate(edges.tolist())
        if not is_gap_in_trend(tracks[number], walls[i : i + 3], time, threshold)
    ]
    changes = levels + shapes
    counts = Counter(change.column for change in changes)
    sure = {c.column for c in changes if c.strength >= _SURE or counts[c.column] >= _SURE_COUNT}
    doubtful = set(counts) - sure
    sure |= {t.column for t in tracks if t.column in doubtful and not may_be_slow_noise(t)}
    return sorted((c for c in changes if c.column in sure), key=lambda change: change.index)


def _spread_and_shape(
    rests: list[Track], walls: Ints, window: int, threshold: float
) -> list[Change]:
    """Search what level and trend leave over: by its words, and then by its roughness."""
    if all(map(is_long_white_noise, rests)):
        return []
    edges = shape_edges(rests, walls)
    sizes, bounds = [roughness(rest) for rest in rests], np.union1d(walls, edges["row"])
    test = Criterion(threshold + _SPREAD_SAFETY, _SHORTEST_SPREAD)
    candidates = apart(propose(sizes, walls[-1], 4 * window, test), bounds, _SHORTEST_SPREAD)
    edges = joined(edges, settle(track_judge(sizes, test), bounds, candidates))
    bounds = np.union1d(walls, edges["row"])
    return [
        Change(row, _kind(rests[number], bounds[at - 1 : at + 2]), rests[number].column, strength)
        for at, (row, strength, _, number, _) in zip(
            np.searchsorted(bounds, edges["row"]), edges.tolist(), strict=True
        )
    ]


def _kind(rest: Track, bounds: Ints) -> str:
    """Call it spread if the size changes a lot, or if values and steps both grow by one factor."""
    start, split, stop = rest.places(bounds)
    before, after = (
        np.log([np.mean(part**2) + 1e-12 if len(part) else 1.0 for part in (side, np.diff(side))])
        / 2
        for side in (rest.values[start:split], rest.values[split:stop])
    )
    size, steps = after - before
    is_spread = abs(size) > np.log(_SPREAD_RATIO) or max(
        abs(steps - size), 0.08
    ) < _SAME_RATIO * abs(size)
    return "spread" if is_spread else "shape"
