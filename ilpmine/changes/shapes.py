"""Changes of repeating shape: the places where a signal starts to use other words.

A stretch is cut into blocks, and each two are compared by the words that they share. A change makes
blocks on one side more alike than blocks on opposite sides. Noise with a memory also makes blocks
alike, but only near ones, so the difference is measured against its own long-run variance.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ilpmine.changes.fits import compiled
from ilpmine.changes.search import EDGE, Track, settle
from ilpmine.core.types import Floats, Ints
from ilpmine.core.words import Wording

#: In standard errors. Set on simulated noise of many kinds.
_THRESHOLD = 6.6
_MOST_BLOCKS, _FEWEST_BLOCKS = 64, 4
_SHORTEST_BLOCK = 8
_MEMORY_SHARE = 0.1
_PIECE = 2500
#: A run of blocks has been chosen among many, so it needs this much more.
_RUN_PRICE, _NEAR_PRICE = 1.6, 1.3
_ORDER = 8


def shape_edges(tracks: Sequence[Track], walls: Ints) -> np.ndarray:
    """Return the `EDGE` records of the changes of shape between `walls`."""
    search = _WordSearch(tracks, int(walls[-1]))
    candidates = [
        row for start, stop in pairwise(walls.tolist()) for row in search.propose(start, stop)
    ]
    rows = np.array(candidates, dtype=np.int64)
    edges = settle(partial(search.strongest, rows), walls, rows)
    bounds = np.union1d(walls, edges["row"])
    for i, at in enumerate(np.searchsorted(bounds, edges["row"])):
        edges["row"][i] = bounds[at] = search.place(edges["track"][i], bounds[at - 1 : at + 2])
    return edges


class _WordSearch:
    """The words of every track, and the best change that they show in any stretch of rows."""

    def __init__(self, tracks: Sequence[Track], end: int) -> None:
        self._end = end
        self._tracks, self._wordings = tracks, [Wording.of(track.values) for track in tracks]
        self._known: dict[tuple[int, int], tuple[int, float, int, int]] = {}

    def propose(self, start: int, stop: int) -> list[int]:
        """Return rows at which anything speaks for a change, from short pieces up to the whole.

        Short regimes show only from close up, and slight changes only from afar.
        """
        if stop - start <= _PIECE:
            return self._split(start, stop)
        seams = [start + (stop - start) * third // 3 for third in range(4)]
        found = [row for piece in pairwise(seams) for row in self.propose(*piece)]
        bounds = [start, *found, stop]
        for after in np.unique(np.searchsorted(bounds, seams[1:3])):
            found += self._split(bounds[after - 1], bounds[after])
        return sorted(found)

    def _split(self, start: int, stop: int) -> list[int]:
        row = self._judge(start, stop)[3]
        return [*self._split(start, row), row, *self._split(row, stop)] if row else []

    def strongest(self, candidates: Ints, starts: Ints, stops: Ints) -> np.ndarray:
        """Return an `EDGE` record for the best change in each stretch.

        Beside a long regime, a short one is lost in the blocks, and then so is the next. A failed
        stretch is therefore also seen from close to the candidates at its inner ends.
        """
        edges = np.zeros(len(starts), dtype=EDGE)
        for i, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            row, strength, track, _ = self._judge(start, stop)
            inside = candidates[(candidates > start) & (candidates < stop)].tolist()
            if strength <= 1 and inside:
                views = (start, 2 * inside[0] - start), (2 * inside[-1] - stop, stop)
                for first, last in views:
                    if 0 < first < last < self._end and 2 * (last - first) < stop - start:
                        near = self._judge(first, last)
                        if near[1] / _NEAR_PRICE > max(strength, 1):
                            row, strength, track = near[0], near[1] / _NEAR_PRICE, near[2]
            edges["row"][i], edges["strength"][i], edges["track"][i] = row, strength, track
        return edges

    def place(self, number: int, bounds: Ints) -> int:
        """Move a change from its block to the row that best parts one side from the other."""
        track = self._tracks[number]
        start, guess, stop = track.places(bounds).tolist()
        reach = min(2 * (stop - start) // _MOST_BLOCKS + 16, min(guess - start, stop - guess) // 2)
        if reach < _SHORTEST_BLOCK:
            return int(bounds[1])
        first, last = guess - reach, guess + reach
        odds = self._wordings[number].odds(start, first, last, stop)
        # Words blur the place by their own length, and predicting each sample sharpens it.
        odds += _surprise(track.values[start:stop][::-1], stop - last, stop - first)[::-1]
        odds -= _surprise(track.values[start:stop], first - start, last - start)
        return int(track.rows_at(first + 1 + np.cumsum(odds[:-1]).argmax()))

    def _judge(self, start: int, stop: int) -> tuple[int, float, int, int]:
        """Return the best change's row, strength and track, and a candidate row or else 0."""
        if (start, stop) not in self._known:
            self._known[start, stop] = self._weigh(start, stop)
        return self._known[start, stop]

    def _weigh(self, start: int, stop: int) -> tuple[int, float, int, int]:
        spans = [track.places(np.array([start, stop])) for track in self._tracks]
        fullest = int(np.argmax([last - first for first, last in spans]))
        first, last = spans[fullest]
        count = min(_MOST_BLOCKS, (last - first) // _SHORTEST_BLOCK)
        if count < 3 * _FEWEST_BLOCKS:
            return start, -np.inf, 0, 0
        edges = self._tracks[fullest].rows_at(first + (last - first) * np.arange(count) // count)
        tables = [
            wording.likeness(track.places(np.append(edges, stop)))
            for wording, track in zip(self._wordings, self._tracks, strict=True)
        ]
        # Evidence adds up in the sum; a change in one column of many shows best in its own table.
        views = [np.sum(tables, axis=0), *tables] if len(tables) > 1 else tables
        strength, split, candidate = max(
            _strongest_split(table, _THRESHOLD + np.log(len(views)) * (table is not views[0]))
            for table in views
        )
        track = np.argmax([_contrast(table, split) for table in tables]) if len(tables) > 1 else 0
        return int(edges[split]), strength, int(track), int(edges[candidate]) * (candidate > 0)


def _strongest_split(table: Floats, needed: float) -> tuple[float, int, int]:
    """Return the strength of the best split, the split, and a candidate split or else 0.

    Further changes would pass for slow noise. So the run of blocks that parts best is tried too,
    and it gives a candidate if it would pass for blocks without memory.
    """
    whole, (start, split, stop), z = _best_splits(table)
    if (strength := _contrast(table, whole) / needed) > 1:
        return strength, whole, whole
    if z < needed:
        return strength, whole, 0
    inner = _contrast(table[start:stop, start:stop], split - start) / (_RUN_PRICE * needed)
    return *max(
        (strength, whole), (inner, split)
    ), split if z > _NEAR_PRICE * needed or inner > 1 else 0


def _surprise(values: Floats, first: int, last: int) -> Floats:
    """Return how ill the autoregression of earlier values predicts these, with Student's tails."""
    order = min(_ORDER, first // 8)
    frames = sliding_window_view(values[:last], order + 1)
    earlier = frames[max(0, first - _PIECE) : first - order]
    gram = earlier.T @ earlier / len(earlier)
    weights = np.linalg.inv(gram + (1e-12 + 1e-6 * gram[0, 0]) * np.eye(order + 1))[-1]
    squares = (frames[first - order :] @ weights) ** 2 / weights[-1]
    return np.asarray(3 * np.log1p(squares / 5) - np.log(weights[-1]) / 2)


@compiled
def _corner_sums(table: Floats) -> Floats:
    sums = np.zeros((len(table) + 1, len(table) + 1))
    for i in range(len(table)):
        along = 0.0
        for j in range(len(table)):
            along += table[i, j]
            sums[i + 1, j + 1] = sums[i, j + 1] + along
    return sums


@compiled
def _best_splits(table: Floats) -> tuple[int, tuple[int, int, int], float]:
    """Return the best split of all the blocks; the best run's start, split and stop; its z."""
    count, sums = len(table), _corner_sums(table)
    whole, inner, most_whole, most_inner = count // 2, (0, count // 2, count), -np.inf, -np.inf
    for a in range(0, count, _FEWEST_BLOCKS):
        for b in range(count, a, -_FEWEST_BLOCKS):
            for s in range(a + _FEWEST_BLOCKS, b - _FEWEST_BLOCKS + 1):
                left = (sums[s, s] - 2 * sums[a, s] + sums[a, a]) * (b - s) / (s - a)
                right = (sums[b, b] - 2 * sums[s, b] + sums[s, s]) * (s - a) / (b - s)
                across = sums[s, b] - sums[a, b] - sums[s, s] + sums[a, s]
                score = (left + right - 2 * across) / (b - a)
                if score > most_inner:
                    inner, most_inner = (a, s, b), score
                if score > most_whole and b - a == count:
                    whole, most_whole = s, score
    return whole, inner, most_inner / np.sqrt(2 * (table**2).mean() + 1e-12)


def _contrast(table: Floats, split: int) -> float:
    """Return by how many standard errors pairs on one side are more alike than pairs across."""
    from scipy.ndimage import uniform_filter

    count = len(table)
    used = (table != 0).astype(float)
    sides = np.eye(2)[(np.arange(count) >= split).astype(int)]
    pairs = np.maximum(sides.T @ used @ sides, 1)
    freedom = pairs.sum() - 4 * count
    if freedom < 2 * count:
        return 0.0
    means = sides.T @ table @ sides / pairs
    rest = table
    for _ in range(2):  # Take off each block's own mean with either side: rows, then columns.
        rest = ((rest - (rest @ sides / np.maximum(used @ sides, 1)) @ sides.T) * used).T
    width = max(2, round(_MEMORY_SHARE * count))
    long_run = np.sum(uniform_filter(rest, width, mode="constant") ** 2) * width**2
    # The long-run variance rests on few values, so it may not fall below the plain one.
    variance = max(long_run, np.sum(rest**2)) / freedom
    difference = means[0, 0] + means[1, 1] - 2 * means[0, 1]
    return float(difference / np.sqrt(2 * variance * np.sum(1 / pairs) + 1e-9))
