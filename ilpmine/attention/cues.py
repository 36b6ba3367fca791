"""Cues: the ways in which a window can stand out from its neighbours and from its series.

Each is one number a window, 0 for nothing to see, and free of the signal's unit and offset.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ilpmine.attention.grid import WindowGrid, interpolated
from ilpmine.changes.detect import detect_changes
from ilpmine.changes.fits import STEP, TWO_LINES, best_split, line, moments
from ilpmine.changes.scores import knn_score, sst_score
from ilpmine.changes.tracks import as_columns, standardized
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.core.words import Wording

CELLS = 16
NEIGHBOURS = 6
"""Windows on either side that set the local norm."""
REACH = 256
"""Windows on either side among which a look-alike is sought. This keeps the time linear."""

DESCRIPTIONS = {
    "high": "higher than the series",
    "low": "lower than the series",
    "spread": "wide spread",
    "extreme": "peak or dip",
    "lone": "statistics seen nowhere else",
    "unprecedented": "statistics not seen before",
    "bend_short": "break in trend, short range",
    "step_long": "step in level, long range",
    "sharp_long": "step against the noise, long range",
    "bend_long": "break in trend, long range",
    "vary_long": "change in spread, long range",
    "knn": "k-NN score",
    "sst": "SST score",
    "main_step": "one of the series' main steps",
    "main_bend": "one of the series' main bends",
    "rare": "words seldom seen elsewhere",
    "new": "words not seen before",
    "main_turn": "one of the series' main changes of slope",
    "main_rough": "one of the series' main changes of roughness",
    "tested": "a change that beats the noise",
}
_SIDE_WINDOWS = {"short": 1, "long": 3}
_SUMMARY = ("max", "min", "mean", "std", "median")
_MOST_KNN_CELLS = 8
_MOST_TESTED_CELLS = 50_000
_NOISE_FLOOR_SHARE = 0.1
_DECIMALS = 6  # Rounding error must not rank the windows of a constant stretch.
_FEWEST_SPLITS, _MOST_SPLITS = 12, 64
_WINDOWS_A_SPLIT = 16


def find_cues(grid: WindowGrid) -> dict[str, Floats]:
    """Return every cue of `DESCRIPTIONS`, at its strongest among the signal's columns."""
    values = standardized(as_columns(grid.signal.values))
    statistics = grid.windows.statistics(values, _SUMMARY)
    per_window, coarse = grid.cells_per_window(CELLS), grid.cells_per_window(_MOST_KNN_CELLS)
    cells, coarse_cells = grid.cells(per_window, values), grid.cells(coarse, values)
    strongest = {name: np.zeros(len(grid)) for name in DESCRIPTIONS}
    for column in range(values.shape[1]):
        summary = {name: interpolated(table[:, column]) for name, table in statistics.items()}
        found = _outliers(summary) | _novelty(summary) | _strangeness(cells[:, column], per_window)
        own = np.ascontiguousarray(cells[:, column])
        for name, cue in (*_changes(own, per_window), *_main_changes(own, per_window)):
            found[name] = grid.peaks(cue, per_window)
        for name, cue in change_scores(coarse_cells[:, column], coarse).items():
            found[name] = grid.peaks(cue, coarse)
        for name, cue in found.items():
            np.maximum(strongest[name], cue.round(_DECIMALS), out=strongest[name])
    return strongest | {"tested": grid.peaks(_tested(cells, per_window), per_window)}


def _tested(cells: Floats, per_window: int) -> Floats:
    """What `changes` finds, blurred a little since a viewer may place it in the next window."""
    from scipy.ndimage import gaussian_filter1d

    size, strengths = 1 + len(cells) // _MOST_TESTED_CELLS, np.zeros(len(cells))
    means = Windows.fixed(len(cells), size).frames(cells).mean(axis=1)
    for change in detect_changes(means.round(_DECIMALS)):
        strengths[change.index * size] = 1 + np.log(change.strength)
    return (per_window * gaussian_filter1d(strengths, per_window / 4)).round(3)


def change_scores(cells: Floats, per_window: int) -> dict[str, Floats]:
    """The paper's two rivals, k-NN and SST, with one score a cell."""
    length = max(per_window, 3)
    return {"knn": knn_score(cells, length, reach=REACH * length), "sst": sst_score(cells, length)}


def _outliers(summary: dict[str, Floats]) -> dict[str, Floats]:
    from scipy.ndimage import median_filter

    peak, dip = (
        summary[name] - median_filter(summary[name], 2 * NEIGHBOURS + 1, mode="mirror")
        for name in ("max", "min")
    )
    return {
        "high": summary["max"] - np.median(summary["max"]),
        "low": np.median(summary["min"]) - summary["min"],
        "spread": summary["std"],
        "extreme": np.maximum(peak, -dip),
    }


def _novelty(summary: dict[str, Floats]) -> dict[str, Floats]:
    """The distance to the most similar window: anywhere but close by, and anywhere earlier."""
    points = standardized(np.column_stack(list(summary.values())).round(_DECIMALS)).T.copy()
    count = points.shape[1]
    elsewhere, earlier = np.full(count, np.inf), np.full(count, np.inf)
    for lag in range(1, min(REACH + 1, count)):
        difference = points[:, lag:] - points[:, :-lag]
        squared = np.einsum("sw,sw->w", difference, difference)
        np.minimum(earlier[lag:], squared, out=earlier[lag:])
        if lag > 2:
            np.minimum(elsewhere[lag:], squared, out=elsewhere[lag:])
            np.minimum(elsewhere[:-lag], squared, out=elsewhere[:-lag])
    seen = np.arange(count)
    return {
        "lone": np.sqrt(np.nan_to_num(elsewhere, posinf=0)),
        # At the start everything is new, and that surprises nobody.
        "unprecedented": np.sqrt(np.nan_to_num(earlier, posinf=0)) * seen / (seen + NEIGHBOURS),
    }


def _strangeness(cells: Floats, per_window: int) -> dict[str, Floats]:
    """How rare and how new each window's words are; they are those that `changes` reads."""
    rare, new = Wording.of(cells).strangeness(len(cells))
    firsts = np.arange(0, len(cells), per_window)
    return {
        "rare": np.add.reduceat(rare, firsts) / per_window,
        "new": np.add.reduceat(new, firsts) / per_window,
    }


class _Lines(NamedTuple):
    """Least-squares fits of many stretches of one series."""

    size: Floats
    mean: Floats
    variance: Floats
    residual: Floats


def _fit_lines(sums: Floats, start: Ints, stop: Ints) -> _Lines:
    count = np.maximum(stop - start, 1.0)
    total, squares, weighted = sums[:, stop] - sums[:, start]
    mean = total / count
    variance = np.maximum(squares / count - mean**2, 0)
    explained = (count > 1) * line(count, total, weighted - start * total)[2]
    return _Lines(count, mean, variance, np.maximum(variance * count - explained, 0))


def _changes(cells: Floats, per_window: int) -> Iterator[tuple[str, Floats]]:
    """Compare what comes before each cell with what comes after."""
    row = np.arange(len(cells))
    sums = np.pad(np.cumsum([cells, cells**2, cells * row], axis=1), ((0, 0), (1, 0)))
    for span, n_windows in _SIDE_WINDOWS.items():
        side = n_windows * max(per_window, 2)
        first, last = np.maximum(row - side, 0), np.minimum(row + side, len(cells))
        before, after = _fit_lines(sums, first, row), _fit_lines(sums, row, last)
        both = _fit_lines(sums, first, last)
        # Near either end of the series one side is short, and so says less.
        weight = np.sqrt(2 / (1 / before.size + 1 / after.size) / side) * (row > 0)
        floor = _NOISE_FLOOR_SHARE * np.median(both.variance) + 1e-6
        gain = both.residual - before.residual - after.residual
        yield f"bend_{span}", np.sqrt(np.maximum((gain / side).round(_DECIMALS), 0))
        if span == "short":
            continue
        step = np.abs(after.mean - before.mean) * weight
        ratio = np.log((after.variance + floor) / (before.variance + floor))
        yield f"step_{span}", step
        yield f"sharp_{span}", step / np.sqrt((before.variance + after.variance) / 2 + floor)
        is_inside = np.minimum(before.size, after.size) >= per_window
        yield f"vary_{span}", np.abs(ratio) * weight * is_inside


def _main_changes(cells: Floats, per_window: int) -> Iterator[tuple[str, Floats]]:
    """Split the whole series by its level, its trend, its slope and its roughness."""
    from scipy.ndimage import gaussian_filter1d

    slopes = np.diff(gaussian_filter1d(cells, 1), prepend=cells[0])
    sizes = np.sqrt(np.abs(np.diff(cells, prepend=cells[0])).round(_DECIMALS))
    yield "main_step", split_prominence(cells, STEP, per_window)
    yield "main_bend", split_prominence(cells, TWO_LINES, per_window)
    for name, series in (("main_turn", slopes.round(_DECIMALS)), ("main_rough", sizes)):
        yield name, split_prominence(standardized(series), STEP, per_window)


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
        return 0.0 if self._model == STEP else line(len(piece), *moments(piece))[2]
