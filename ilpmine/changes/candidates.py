"""Rough candidates for changes, from ruptures on window means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ilpmine.changes.judge import WHITE_NOISE
from ilpmine.changes.search import Test, Track, settle
from ilpmine.core.types import Floats, Ints

# PELT is quadratic where nothing changes, so it sees this many windows at a time. Coarser
# windows then cover the changes that need a longer view.
_PIECE = 256
_OVERLAP = 16
_COARSER = 8
#: Generous on purpose: a false candidate costs only time.
_PENALTY = 10.0


def default_window(n_rows: int) -> int:
    """Return the window length in rows: 1 up to about 500 rows, 62 at a million."""
    return max(1, round(n_rows**0.5 / 16))


def propose(tracks: Sequence[Track], n_rows: int, window: int, test: Test) -> Ints:
    """Return sorted rows near which some track may change.

    A step without a candidate would pass for slow noise, and take its neighbours down with it.
    A lenient search therefore fills in what ruptures leaves out.
    """
    rough = _rough_rows(tracks, n_rows, window)
    lenient = replace(test, trends=False, against=WHITE_NOISE)
    steps = settle(tracks, np.array([0, n_rows]), rough, lenient, rounds=3)["row"]
    return np.union1d(steps, apart(rough, steps, 2 * window)) if test.trends else steps


def apart(rows: Ints, others: Ints, distance: int) -> Ints:
    """Return the rows that are further than `distance` from all of the sorted `others`."""
    near = np.searchsorted(others, [rows - distance, rows + distance + 1])
    return rows[near[0] == near[1]]


def _rough_rows(tracks: Sequence[Track], n_rows: int, window: int) -> Ints:
    found = np.empty(0, dtype=np.int64)
    while True:
        for track in tracks:
            width = max(1, window * len(track.values) // n_rows)
            means = track.means(0, len(track.values), width)
            rows = track.rows_at(width * np.unique(np.fromiter(_segment(means), dtype=np.int64)))
            found = np.union1d(found, apart(rows, found, window))
        if n_rows <= _PIECE * window:
            return found
        window = min(window * _COARSER, -(-n_rows // _PIECE))


def _segment(means: Floats) -> Iterator[int]:
    from ruptures import KernelCPD

    for start in range(0, max(1, len(means) - _OVERLAP), _PIECE - _OVERLAP):
        piece = means[start : start + _PIECE]
        if len(piece) < 4 or (extent := np.ptp(piece)) < 1e-7:
            continue
        steps = np.sort(np.abs(np.diff(piece)))
        noise = max(steps[len(steps) // 2] / 0.954, 0.02 * extent)  # 0.954 for Gaussian noise
        scaled = (piece - piece[0]) / noise
        ends = KernelCPD(kernel="linear", min_size=1).fit_predict(scaled, pen=_PENALTY)
        yield from (start + int(end) for end in ends[:-1])
