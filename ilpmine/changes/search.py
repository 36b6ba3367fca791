"""Propose changes with ruptures, and keep those that pass the test between their neighbours."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ilpmine.changes.judge import EDGE, WHITE_NOISE, Criterion, weigh
from ilpmine.changes.tracks import Track
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows

#: Given the starts and stops of stretches, it returns the `EDGE` of the best change in each.
Judge = Callable[[Ints, Ints], np.ndarray]
# PELT is quadratic where nothing changes, so it sees this many windows at a time. Coarser
# windows then cover the changes that need a longer view.
_PIECE = 256
_OVERLAP = 16
_COARSER = 8
#: Generous on purpose: a false candidate costs only time.
_LEAST_PENALTY = 10.0


def settle(judge: Judge, walls: Ints, candidates: Ints, rounds: int = 12) -> np.ndarray:
    """Return the `EDGE` records of the changes between `walls`.

    Candidates move to their best place and the weakest are dropped, until all pass. Then every
    regime is searched for a change that no candidate led to, and so on for up to `rounds`.
    """
    edges = np.zeros(len(walls) + len(candidates), dtype=EDGE)
    edges["row"], edges["wall"][: len(walls)] = np.append(walls, candidates), True
    edges = edges[np.unique(edges["row"], return_index=True)[1]]
    searched = np.empty(0, dtype=np.complex128)
    edges = _prune(judge, edges, np.ones(len(edges), dtype=np.bool_))
    for _ in range(rounds):
        regimes = edges["row"][:-1] + 1j * edges["row"][1:]  # a pair of rows as one sortable key
        fresh = np.flatnonzero(~np.isin(regimes, searched))
        searched = np.concatenate([searched, regimes[fresh]])
        found = judge(edges["row"][fresh], edges["row"][fresh + 1])
        passed = found["strength"] > 1
        if not passed.any():
            break
        moved = np.insert(np.zeros(len(edges), dtype=np.bool_), fresh[passed] + 1, True)
        edges = _prune(judge, np.insert(edges, fresh[passed] + 1, found[passed]), moved)
    return edges[~edges["wall"]]


def joined(edges: np.ndarray, more: np.ndarray) -> np.ndarray:
    """Return both sets of edges, in order of row."""
    return np.insert(edges, np.searchsorted(edges["row"], more["row"]), more)


def _prune(judge: Judge, edges: np.ndarray, moved: Bools) -> np.ndarray:
    stale = beside(moved)
    while True:
        stale = _relocate(judge, edges, stale)
        if (edges["wall"] | (edges["strength"] > 1)).all():
            _relocate(judge, edges, stale)  # once more, beside their final neighbours
        strength = np.where(edges["wall"], np.inf, edges["strength"])
        # A change may be weak only because a false neighbour crowds it, so neighbours never go
        # in the same round.
        weakest = strength <= 1
        weakest[1:-1] &= (strength[1:-1] <= strength[:-2]) & (strength[1:-1] <= strength[2:])
        weakest &= (odd := _is_odd(edges)) | ~beside(weakest & odd)
        if not weakest.any():
            return edges
        edges, stale = edges[~weakest], (stale | beside(weakest))[~weakest]


def _relocate(judge: Judge, edges: np.ndarray, stale: Bools) -> Bools:
    """Move the stale edges in place, every other one at a time; return those now stale."""
    odd = _is_odd(edges)
    for turn in (odd, ~odd):
        chosen = np.flatnonzero(stale & turn & ~edges["wall"])
        if not len(chosen):
            continue
        rows = edges["row"].copy()
        found = judge(rows[chosen - 1], rows[chosen + 1])
        found["row"] = np.where(found["strength"] > -np.inf, found["row"], rows[chosen])
        edges[chosen] = found
        stale = stale | beside(edges["row"] != rows)
        stale[chosen] = False
    return stale


def track_judge(tracks: Sequence[Track], test: Criterion) -> Judge:
    """Return a judge of level and trend, which takes the track that shows most in each stretch."""

    def strongest(starts: Ints, stops: Ints) -> np.ndarray:
        best = np.full(len(starts), np.array((0, -np.inf, 0, 0, False), EDGE))
        for number, track in enumerate(tracks):
            spans = track.places(np.column_stack([starts, stops]))
            roomy = np.flatnonzero(spans[:, 1] - spans[:, 0] >= 2 * test.shortest)
            found = weigh(track, spans[roomy], test)
            found["track"], better = number, found["strength"] > best["strength"][roomy]
            best[roomy[better]] = found[better]
        return best

    return strongest


def _is_odd(edges: np.ndarray) -> Bools:
    """Count from the last wall, so that the order of work does not depend on what lies beyond."""
    index = np.arange(len(edges))
    return np.asarray((index - np.maximum.accumulate(index * edges["wall"])) % 2 == 1)


def beside(marked: Bools) -> Bools:
    """Widen a mask by one either way."""
    return marked | np.append(marked, False)[1:] | np.append(False, marked)[:-1]


def default_window(n_rows: int) -> int:
    """Return the window length in rows: 1 up to about 500 rows, 62 at a million."""
    return max(1, round(n_rows**0.5 / 16))


def propose(tracks: Sequence[Track], n_rows: int, window: int, test: Criterion) -> Ints:
    """Return sorted rows near which some track may change.

    A step without a candidate would pass for slow noise, and take its neighbours down with it.
    A lenient search therefore fills in what ruptures leaves out.
    """
    rough = _rough_rows(tracks, n_rows, window, test.threshold)
    lenient = replace(test, trends=False, against=WHITE_NOISE)
    steps = settle(track_judge(tracks, lenient), np.array([0, n_rows]), rough, rounds=3)["row"]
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
            places = width * np.fromiter(_segment(means, penalty), dtype=np.int64)
            found = np.union1d(found, apart(track.rows_at(places), found, window))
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
    lively, runs = np.zeros(len(pieces), dtype=np.bool_), pieces
    for size in 2 ** np.arange(length.bit_length()):  # PELT needs some run that stands out.
        lively |= np.abs(runs).max(axis=1) ** 2 / size > 0.6 * penalty
        runs = runs[:, size:] + runs[:, :-size]
    for start, piece in zip(starts[lively].tolist(), pieces[lively], strict=True):
        from ruptures import KernelCPD

        ends = KernelCPD(kernel="linear", min_size=1).fit_predict(piece, pen=penalty)
        yield from (start + int(end) for end in ends[:-1])
