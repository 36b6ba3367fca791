"""Changes of repeating shape: the places where a signal starts to use other words.

A stretch is cut into blocks, and each two are compared by the words that they share. A change makes
blocks on one side more alike than blocks on opposite sides. Noise with a memory also makes blocks
alike, but only near ones, so the difference is measured against its own long-run variance.
"""

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np

from ilpmine.changes.fits import compiled, running_sums
from ilpmine.changes.judge import EDGE, Criterion
from ilpmine.changes.search import apart, beside, joined, propose, settle, track_judge
from ilpmine.changes.steadiness import FAINT, coarseness, is_steady, only_slips, parting_odds
from ilpmine.changes.tracks import Track, is_long_white_noise
from ilpmine.core.types import Floats, Ints
from ilpmine.core.words import MOST_BLOCKS, Wording

#: In standard errors. Set on simulated noise of many kinds.
_THRESHOLD = 6.6
_FEWEST_BLOCKS, _SHORTEST_BLOCK = 4, 8
_MEMORY_SHARE = 0.1
_PIECE = 2500
#: A run of blocks has been chosen among many, so it needs this much more.
_RUN_PRICE, _CANDIDATE_PRICE = 1.6, 1.3
_SPREAD_SAFETY, _SHORTEST_SPREAD = 8.0, 10
#: Steady noise that swells or beats can reach this strength. A weaker change is kept only if
#: autoregression confirms it, or if its neighbour is kept so.
_SURE = 3.0
#: The corners of a smooth speed would confirm anything, so a signal as smooth needs this strength.
_SMOOTH, _FAIR, _NEAR = 0.15, 1.7, 600
#: Two regimes that cross their mean less often than this are parts of one slow swing.
_FEWEST_CROSSINGS = 8


def shape_changes(rests: Sequence[Track], walls: Ints, window: int, threshold: float) -> np.ndarray:
    """Return the `EDGE` records between `walls`: those of words, and then those of roughness."""
    if all(map(is_long_white_noise, rests)):
        return np.zeros(0, dtype=EDGE)
    words = _WordSearch(rests)
    rows = np.array([row for span in pairwise(walls.tolist()) for row in words.propose(*span)], int)
    edges = settle(partial(words.strongest, rows), walls, rows)
    bounds = np.union1d(walls, edges["row"])
    for i, at in enumerate(np.searchsorted(bounds, edges["row"])):
        edges["row"][i] = bounds[at] = words.place(edges["track"][i], bounds[at - 1 : at + 2])
    steps = (np.abs(np.diff(rest.values, prepend=rest.values[1])).clip(FAINT) for rest in rests)
    # The root tames heavy tails.
    sizes = [Track(np.sqrt(size), rest.rows) for size, rest in zip(steps, rests, strict=True)]
    test = Criterion(threshold + _SPREAD_SAFETY, _SHORTEST_SPREAD)
    rows = apart(propose(sizes, walls[-1], 4 * window, test), bounds, _SHORTEST_SPREAD)
    return _confirmed(rests, walls, joined(edges, settle(track_judge(sizes, test), bounds, rows)))


def _confirmed(rests: Sequence[Track], walls: Ints, edges: np.ndarray) -> np.ndarray:
    """Leave out what steady noise, one slow swing or the sampling of a wave could give."""
    bounds = np.union1d(walls, edges["row"])
    sure, possible = np.zeros((2, len(edges)), dtype=np.bool_)
    for i, at in enumerate(np.searchsorted(bounds, edges["row"])):
        before, after = rests[edges["track"][i]].sides(bounds[at - 1 : at + 2])
        both, strength = np.append(before, after), edges["strength"][i]
        if len(before) and len(after) and np.diff(both > both.mean()).sum() >= _FEWEST_CROSSINGS:
            near = np.append(before[-_NEAR:], after[:_NEAR])
            possible[i] = not only_slips(near) and (strength > _FAIR or coarseness(near) > _SMOOTH)
            sure[i] = possible[i] and (strength > _SURE or not is_steady(before, after))
    return edges[beside(sure) & possible]


class _WordSearch:
    """The words of every track, and the best change that they show in any stretch of rows."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks, self._wordings = tracks, [Wording.of(track.values) for track in tracks]
        self._judge = cache(self._weigh)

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
        """Return an `EDGE` record for the best change in each stretch."""
        edges = np.zeros(len(starts), dtype=EDGE)
        for i, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            row, strength, number, _ = self._judge(start, stop)
            # A candidate within a block is as good, and spares its neighbours another test.
            near = candidates[np.abs(candidates - row) <= (stop - start) // MOST_BLOCKS]
            edges[i] = near[0] if len(near) else row, strength, 0, number, False
        return edges

    def place(self, number: int, bounds: Ints) -> int:
        """Move a change from its block to the row that best parts one side from the other."""
        track = self._tracks[number]
        start, guess, stop = track.places(bounds).tolist()
        reach = min(2 * (stop - start) // MOST_BLOCKS + 16, min(guess - start, stop - guess) // 2)
        if reach < _SHORTEST_BLOCK:
            return int(bounds[1])
        first, last = guess - reach, guess + reach
        odds = self._wordings[number].odds(start, first, last, stop)
        # Words blur the place by their own length, and predicting each sample sharpens it.
        odds += parting_odds(track.values[start:stop], first - start, last - start)
        return int(track.rows_at(first + 1 + np.cumsum(odds[:-1]).argmax()))

    def _weigh(self, start: int, stop: int) -> tuple[int, float, int, int]:
        """Return the best change's row, strength and track, and a candidate row or else 0."""
        spans = [track.places(np.array([start, stop])) for track in self._tracks]
        fullest = int(np.argmax([last - first for first, last in spans]))
        first, last = spans[fullest]
        count = min(MOST_BLOCKS, (last - first) // _SHORTEST_BLOCK)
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
    candidate = split if z > _CANDIDATE_PRICE * needed or inner > 1 else 0
    return *max((strength, whole), (inner, split)), candidate


@compiled
def _best_splits(table: Floats) -> tuple[int, tuple[int, int, int], float]:
    """Return the best split of all the blocks; the best run's start, split and stop; its z."""
    count, sums = len(table), np.zeros((len(table) + 1, len(table) + 1))
    for i in range(count):
        sums[i + 1] = sums[i] + running_sums(table[i], sums[i + 1])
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
    count, used = len(table), (table != 0).astype(float)
    sides = np.repeat(np.eye(2), [split, count - split], axis=0)
    partners = used @ sides
    pairs = np.maximum(sides.T @ partners, 1)
    if (freedom := pairs.sum() - 4 * count) < 2 * count:
        return 0.0
    means, rest = sides.T @ table @ sides / pairs, table
    for _ in range(2):  # Take off each block's own mean with either side: rows, then columns.
        rest = ((rest - (rest @ sides / np.maximum(partners, 1)) @ sides.T) * used).T
    width, lags = max(2, round(_MEMORY_SHARE * count)), np.arange(count) - np.arange(count)[:, None]
    band = (np.abs(lags - 0.25) < width / 2) / width**0.5
    runs = band @ rest @ band.T
    # The long-run variance rests on few values, so it may not fall below the plain one.
    variance = max(np.vdot(runs, runs), np.vdot(rest, rest)) / freedom
    difference = means[0, 0] + means[1, 1] - 2 * means[0, 1]
    return float(difference / np.sqrt(2 * variance * np.sum(1 / pairs) + 1e-9))
