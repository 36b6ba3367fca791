"""Find changes of level, trend, spread and repeating shape, with no penalty to choose."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.changes.columns import as_columns
from ilpmine.changes.fits import BEND
from ilpmine.changes.judge import Criterion
from ilpmine.changes.levels import level_changes
from ilpmine.changes.search import Track, default_window
from ilpmine.changes.shapes import shape_changes
from ilpmine.changes.tracks import column_tracks, without_spikes
from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Floats, Ints

FEWEST_ROWS = 6
#: Added to twice the log of the number of samples. Set on simulated noise of many kinds, so that
#: a signal without a change gets one about once in fifty times.
_SAFETY = 12.0
_GAP_STEPS = 3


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

    `window` is the length in rows of the finest windows that are searched; by default it follows
    the signal's length. Missing values are skipped, column by column. With `time`, a trend that
    carries on across missing rows is not mistaken for a jump.
    """
    table = as_columns(values)
    if window is not None and window < 1:
        raise InputError(f"window is {window}, but it must be at least 1 row.")
    n_rows = len(table)
    tracks = [track for track in column_tracks(table) if len(track.values) >= FEWEST_ROWS]
    if not tracks:
        return []
    window = window or default_window(n_rows)
    threshold = 2 * np.log(sum(len(track.values) for track in tracks)) + _SAFETY
    test = Criterion(threshold, shortest=int(np.clip(n_rows // 10, 2, 5)), trends=True)
    with stage("Finding changes", total=2) as advance:
        edges = level_changes([without_spikes(track) for track in tracks], n_rows, window, test)
        advance()
        shapes = [
            Change(*found)
            for found in shape_changes(tracks, n_rows, edges["row"], window, threshold)
        ]
    bounds = np.concatenate([[0], edges["row"], [n_rows]])
    levels = [
        Change(row, "trend" if model == BEND else "level", tracks[number].column, strength)
        for i, (row, strength, model, number, _) in enumerate(edges.tolist())
        if not _is_gap_in_trend(tracks[number], bounds[i : i + 3], time, threshold)
    ]
    return sorted(levels + shapes, key=lambda change: change.index)


def _is_gap_in_trend(track: Track, bounds: Ints, time: Floats | None, threshold: float) -> bool:
    """Tell whether a change lies at a gap, and one line on the true clock fits both its sides."""
    if time is None and track.rows is None:
        return False
    start, split, stop = track.places(bounds)
    rows = track.rows_at(np.arange(start, stop))
    clock = rows.astype(float) if time is None else time[rows]
    steps, split = np.diff(clock), split - start
    if min(split, len(rows) - split) < 2:
        return False
    if steps[max(0, split - 4) : split + 3].max() <= _GAP_STEPS * steps[:split].mean():
        return False
    values = track.values[start:stop]
    joined = _squares_off_line(clock, values)
    apart = _squares_off_line(clock[:split], values[:split]) + _squares_off_line(
        clock[split:], values[split:]
    )
    return bool(len(rows) * np.log(joined / apart) < threshold / 2)


def _squares_off_line(clock: Floats, values: Floats) -> float:
    clock, values = clock - clock.mean(), values - values.mean()
    rest = values - clock * (clock @ values) / (clock @ clock or 1.0)
    return float(rest @ rest + 1e-12 * len(rest))
