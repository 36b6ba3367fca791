"""Rough candidates for changes, from ruptures on window means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ilpmine.changes.judge import WHITE_NOISE, Test
from ilpmine.changes.search import Track, settle
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows

# PELT is quadratic where nothing changes, so it sees this many windows at a time. Coarser
# windows then cover the changes that need a longer view.
_PIECE = 256
_OVERLAP = 16
_COARSER = 8
#: Generous on purpose: a false candidate costs only time.
_LEAST_PENALTY = 10.0


def default_window(n_rows: int) -> int:
    """Return the window length in rows: 1 up to about 500 rows, 62 at a million."""
    return max(1, round(n_rows**0.5 / 16))


def propose(tracks: Sequence[Track], n_rows: int, window: int, test: Test) -> Ints:
    """Return sorted rows near which some track may change.

    A step without a candidate would pass for slow noise, and take its neighbours down with it.
    A lenient search therefore fills in what ruptures leaves out.
    """
    rough = _rough_rows(tracks, n_rows, window, test.threshold)
    lenient = replace(test, trends=False, against=WHITE_NOISE)
    steps = settle(tracks, np.array([0, n_rows]), rough, lenient, rounds=3)["row"]
    return np.union1d(steps, apart(rough, steps, 2 * window)) if test.trends else steps


def apart(rows: Ints, others: Ints, distance: int) -> Ints:
    """Return the rows that are further than `distance` from all of the sorted `others`."""
    near = np.searchsorted(others, [rows - distance, rows + distance + 1])
    return rows[near[0] == near[1]]


def _rough_rows(tracks: Sequence[Track], n_rows: int, window: int, threshold: float) -> Ints:
    found = np.empty(0, dtype=np.int64)
    while True:
        penalty = max(_LEAST_PENALTY, threshold - 2 * np.log(window * _PIECE))
        for track in tracks:
            width = max(1, window * len(track.values) // n_rows)
            means = track.means(0, len(track.values), width)
            rows = track.rows_at(
                width * np.unique(np.fromiter(_segment(means, penalty), dtype=np.int64))
            )
            found = np.union1d(found, apart(rows, found, window))
        if n_rows <= _PIECE * window:
            return found
        window = min(window * _COARSER, -(-n_rows // _PIECE))


def _segment(means: Floats, penalty: float) -> Iterator[int]:
    """Yield the windows at which ruptures finds a change of mean."""
    if len(means) < 4:
        return
    length = min(_PIECE, len(means))
    starts = np.append(np.arange(0, len(means) - length, _PIECE - _OVERLAP), len(means) - length)
    pieces = Windows(starts, starts + length).frames(means)
    # The lower quartile holds up when changes are dense; it is 0.45 for Gaussian noise.
    noise = np.sort(np.abs(np.diff(pieces)))[:, (length - 1) // 4] / 0.45
    noise = np.maximum(noise, 0.02 * np.ptp(pieces, axis=1) + 1e-7)
    pieces = (pieces - pieces.mean(axis=1, keepdims=True)) / noise[:, None]
    lively = _largest_excursion(pieces) > 0.6 * penalty
    for start, piece in zip(starts[lively].tolist(), pieces[lively], strict=True):
        from ruptures import KernelCPD

        ends = KernelCPD(kernel="linear", min_size=1).fit_predict(piece, pen=penalty)
        yield from (start + int(end) for end in ends[:-1])


def _largest_excursion(pieces: Floats) -> Floats:
    """Return each piece's largest squared z-score of a run of 1, 2, 4, ... windows."""
    largest, runs, length = np.zeros(len(pieces)), pieces, 1
    while runs.shape[1]:
        largest = np.maximum(largest, np.abs(runs).max(axis=1) ** 2 / length)
        runs, length = runs[:, length:] + runs[:, :-length], 2 * length
    return largest
