"""Find changes of level, trend, spread and repeating shape, with no penalty to choose."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.changes.fits import BEND, STEP
from ilpmine.changes.judge import Criterion
from ilpmine.changes.levels import level_changes, sharpen_steps
from ilpmine.changes.search import default_window
from ilpmine.changes.shapes import shape_changes
from ilpmine.changes.tracks import as_columns, column_tracks, is_gap_in_trend, on_even_clock
from ilpmine.core.progress import stage
from ilpmine.core.types import Floats

FEWEST_ROWS = 6
#: Added to twice the log of the number of samples. Set on simulated noise of many kinds, so that
#: a signal without a change gets one about once in a hundred times. Columns count twice, since
#: the tail of the statistic is heavier where the noise is smooth.
_SAFETY = 12.0
#: Under this correlation of neighbours, least squares places a step as well as autoregression.
_LEAST_MEMORY = 0.4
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
    n_rows, whole = len(table), column_tracks(table, FEWEST_ROWS)
    if not whole:
        return []
    tracks = [on_even_clock(track, time) for track in whole]
    window = window or default_window(n_rows)
    threshold = 2 * np.log(len(tracks) * sum(len(track.values) for track in tracks)) + _SAFETY
    test = Criterion(threshold, shortest=int(np.clip(n_rows // 10, 2, 5)), trends=True)
    with stage("Finding changes", total=2) as advance:
        edges = level_changes(tracks, n_rows, window, test)
        walls = np.concatenate([[0], edges["row"], [n_rows]])
        rests = [track.residual(edges["row"]) for track in tracks]
        for number, track in enumerate(whole):
            steps = 1 + np.flatnonzero((edges["track"] == number) & (edges["model"] == STEP))
            if (memory := rests[number].memory) > _LEAST_MEMORY or tracks[number] is not track:
                sharpen_steps(track, steps, walls, memory)
                rests[number] = tracks[number].residual(walls[1:-1])
        advance()
        shapes = shape_changes(rests, walls, window, threshold)
    changes = [
        Change(int(walls[i + 1]), "trend" if model == BEND else "level", tracks[n].column, strength)
        for i, (_, strength, model, n, _) in enumerate(edges.tolist())
        if not is_gap_in_trend(tracks[n], walls[i : i + 3], time, threshold)
    ]
    bounds = np.union1d(walls, shapes["row"])
    for row, strength, _, n, _ in shapes.tolist():
        kind = _kind(*rests[n].sides(bounds[bounds.searchsorted(row) - 1 :][:3]))
        changes.append(Change(row, kind, rests[n].column, strength))
    return sorted(changes, key=lambda change: change.index)


def _kind(before: Floats, after: Floats) -> str:
    """Call it spread if the size changes a lot, or if values and steps both grow by one factor."""
    pairs = (before, after), (np.diff(before), np.diff(after))
    squares = [[part @ part / max(1, len(part)) + 1e-12 for part in pair] for pair in pairs]
    size, steps = np.diff(np.log(squares))[:, 0] / 2
    grow_alike = max(abs(steps - size), 0.08) < _SAME_RATIO * abs(size)
    return "spread" if grow_alike or abs(size) > np.log(_SPREAD_RATIO) else "shape"
