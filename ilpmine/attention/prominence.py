"""Which few places divide a whole series best, as someone who sees all of it would judge."""

import heapq

import numpy as np

from ilpmine.changes.fits import FLAT, LINE, STEP, best_split, fit, moments
from ilpmine.core.types import Floats

_FEWEST_SPLITS, _MOST_SPLITS = 12, 64
_WINDOWS_A_SPLIT = 16


def split_prominence(cells: Floats, model: int, per_window: int) -> Floats:
    """Score a generous number of splits from 0 to 1; every other cell gets 0.

    The series is split greedily, and the splits are then taken away, weakest first. A split's
    score is the root of the share of the remaining error that it explained when it went.
    """
    pieces = _Pieces(cells, model, shortest=max(3, per_window // 2))
    wanted = np.clip(len(cells) // (per_window * _WINDOWS_A_SPLIT), _FEWEST_SPLITS, _MOST_SPLITS)
    cuts = pieces.greedy_cuts(int(wanted))
    gains = [pieces.settle(cuts, index) for index in range(1, len(cuts) - 1)]
    error = sum(map(pieces.error, cuts, cuts[1:])) + 1e-6 * len(cells)
    scores = np.zeros(len(cells))
    while gains:
        index = int(np.argmin(gains)) + 1
        gain = gains.pop(index - 1)
        error += gain
        scores[cuts.pop(index)] = np.sqrt(gain / error)
        for beside in (index - 1, index):
            if 0 < beside < len(cuts) - 1:
                gains[beside - 1] = pieces.settle(cuts, beside)
    return scores


class _Pieces:
    """Fits of flat pieces (`STEP`) or straight ones to stretches of a series."""

    def __init__(self, cells: Floats, model: int, shortest: int) -> None:
        self._cells, self._model, self._shortest = cells, model, shortest

    def greedy_cuts(self, count: int) -> list[int]:
        cuts = [0, len(self._cells)]
        waiting: list[tuple[float, int, int, int]] = []
        unsplit = [(0, len(self._cells))]
        for _ in range(count):
            for start, stop in unsplit:
                if stop - start >= 2 * self._shortest:
                    cut, gain = self._best(start, stop)
                    heapq.heappush(waiting, (-gain, cut, start, stop))
            if not waiting:
                break
            _, cut, start, stop = heapq.heappop(waiting)
            cuts.append(cut)
            unsplit = [(start, cut), (cut, stop)]
        return sorted(cuts)

    def settle(self, cuts: list[int], index: int) -> float:
        """Move a cut to the best place between its neighbours, and return what it explains."""
        cuts[index], gain = self._best(cuts[index - 1], cuts[index + 1])
        return gain

    def error(self, start: int, stop: int) -> float:
        piece = self._cells[start:stop]
        return max(float(piece.var()) * len(piece) - self._unsplit_gain(piece), 0.0)

    def _best(self, start: int, stop: int) -> tuple[int, float]:
        piece = self._cells[start:stop]
        split, gain = best_split(piece, self._model, self._shortest)
        return start + split, max(round(gain - self._unsplit_gain(piece), 6), 0.0)

    def _unsplit_gain(self, piece: Floats) -> float:
        if len(piece) < 2:
            return 0.0
        whole = moments(piece)
        return float(fit(FLAT if self._model == STEP else LINE, len(piece), 1, whole, whole)[0])
