"""Change scores, one number a row that is high where the signal does something new; their peaks.

Every score takes values of shape (rows,) or (rows, columns), ignores their units, and is NaN in
rows whose windows reach past either end or over a missing value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.changes.subspaces import leading_vectors
from ilpmine.changes.tracks import as_columns, standardized
from ilpmine.core.bins import Bins
from ilpmine.core.compiling import njit
from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows

#: Neighbours are sought this many rows either way, which keeps the time linear in the length.
DEFAULT_REACH = 20_000
#: SST costs the cube of its window, so longer windows are averaged down to this many points.
LONGEST_SST_WINDOW = 64
_SST_BATCH = 8192
WINDOWS_NEEDED = 3  # The shortest signal with a score.
_TILE_DIAGONALS = 256
#: Running sums start afresh in every tile, so that rounding errors cannot pile up.
_TILE_ROWS = 4096


def knn_score(
    values: ArrayLike,
    window: int,
    neighbours: int = 1,
    *,
    exclusion: int | None = None,
    reach: int = DEFAULT_REACH,
) -> Floats:
    """Score each row by how far the window centred on it lies from its nearest neighbours.

    The score is the mean Euclidean distance to the ``neighbours`` closest windows, on columns
    scaled to unit variance. A neighbour starts at least ``exclusion`` rows away (by default
    ``window``, so that the two do not overlap) and at most ``reach`` rows or ten windows away,
    whichever is more.
    """
    exclusion = window if exclusion is None else exclusion
    _require_positive(window=window, neighbours=neighbours, exclusion=exclusion)
    table = standardized(_live_columns(values))
    score = np.full(len(table), np.nan)
    usable = Windows.fixed(len(table), window, 1).sums(np.isnan(table.sum(axis=1))) == 0
    if usable.any():
        lags = range(exclusion, min(max(reach, 10 * window) + 1, len(usable)))
        distances = _neighbour_distances(np.nan_to_num(table).T.copy(), usable, neighbours, lags)
        score[window // 2 : window // 2 + len(usable)] = distances.mean(axis=1)
    return score


def sst_score(
    values: ArrayLike, window: int, components: int = 2, *, columns: int | None = None
) -> Floats:
    """Score each row by the singular spectrum transformation, from 0 to 1.

    The past matrix holds the last ``columns`` windows (by default ``window`` of them) before the
    row; the test matrix is the same, ``columns // 2`` rows later. The score is one minus the
    squared cosine between the test matrix's first left singular vector and the space of the
    past's first ``components``. Each column is scaled to the range 1 to 2 and scored alone, and
    the scores are averaged.
    """
    columns = window if columns is None else columns
    _require_positive(window=window, components=components, columns=columns)
    table = _live_columns(values)
    if window > LONGEST_SST_WINDOW and len(table) >= window:
        block = -(-window // LONGEST_SST_WINDOW)
        blocks = Windows.fixed(len(table), block, block).frames(table).mean(axis=1)
        coarse = sst_score(blocks, window // block, components, columns=-(-columns // block))
        spread = np.repeat(coarse, block)
        return np.pad(spread, (0, len(table) - len(spread)), constant_values=np.nan)
    components = max(1, min(components, window - 1))  # a full space would contain any vector
    return np.column_stack([_column_sst(x, window, columns, components) for x in table.T]).mean(1)


def symbol_score(values: ArrayLike, window: int) -> Floats:
    """Score each row by how the mix of symbols differs before and from it, from 0 to 1.

    A sample's symbol is its level (low, middle, high) and its step from the sample before (down,
    flat, up), both in equal-frequency bins. The score is the Jensen-Shannon divergence, in bits,
    between the ``window`` rows on either side, averaged over the columns. Missing values are
    skipped; a side that is more than half missing gives NaN.
    """
    _require_positive(window=window)
    return np.column_stack([_column_symbols(x, window) for x in _live_columns(values).T]).mean(1)


def _neighbour_distances(columns: Floats, usable: Bools, count: int, lags: range) -> Floats:
    """Return each window's distances to its ``count`` nearest neighbours, NaN where it has fewer.

    ``columns`` is finite, of shape (columns, rows). Only ``usable`` windows whose starts differ
    by one of ``lags`` are compared.
    """
    partners, rows = np.full((len(usable), count), -1), np.arange(len(usable))[:, None]
    nearest, worst = np.full(partners.shape, np.inf), np.where(usable, np.inf, -np.inf)
    with stage("Comparing windows", total=len(lags[::_TILE_DIAGONALS])) as advance:
        for lag in lags[::_TILE_DIAGONALS]:
            for first in range(0, len(usable) - lag, _TILE_ROWS):
                tile = first, lag, min(_TILE_DIAGONALS, lags.stop - lag)
                _scan(columns, tile, nearest, partners, worst)
            advance()
    later = (columns[:, k:] for k in range(columns.shape[1] - len(usable) + 1))
    squares = sum(((part[:, rows] - part[:, partners]) ** 2).sum(axis=0) for part in later)
    return np.where(partners < 0, np.nan, np.sqrt(squares))


@njit(cache=True, fastmath={"contract"})
def _scan(
    columns: Floats, tile: tuple[int, int, int], nearest: Floats, partners: Ints, worst: Floats
) -> None:
    """Follow a tile of diagonals, along which a squared distance gains a term and loses one.

    They are updated as a vector, and read one by one only where they hold a nearer neighbour.
    """
    (first, lag, width), window = tile, columns.shape[1] - len(worst) + 1
    squares = np.zeros(width)
    for row in range(first + 1 - window, min(first + _TILE_ROWS, len(worst) - lag)):
        live, last, gone = min(width, len(worst) - lag - row), row + window - 1, max(row - 1, 0)
        for column in range(len(columns)):
            new, entering = columns[column, last], columns[column, last + lag :]
            old, leaving = columns[column, gone], columns[column, gone + lag :]
            for k in range(live):
                squares[k] += (new - entering[k]) ** 2 - (row > first) * (old - leaving[k]) ** 2
        if row < first or worst[row] == -np.inf:
            continue
        own_worst, other_worst, hits = worst[row], worst[row + lag :], 0
        for k in range(live):
            hits += (squares[k] < own_worst) | (squares[k] < other_worst[k])
        for k in range(live if hits else 0):
            for side, partner in ((row, row + lag + k), (row + lag + k, row)):
                if squares[k] < worst[side] and worst[partner] > -np.inf:
                    place = nearest[side].argmax()
                    nearest[side, place], partners[side, place] = squares[k], partner
                    worst[side] = nearest[side].max()


def _column_symbols(series: Floats, window: int) -> Floats:
    from scipy.special import entr

    score = np.full(len(series), np.nan)
    if len(series) < 2 * window:
        return score
    parts, runs = (series, np.diff(series, prepend=np.nan)), Windows.fixed(len(series), window, 1)
    level, step = (Bins.fit(part, ("low", "middle", "high")).assign(part) for part in parts)
    symbols, known = np.where(step < 0, -1, 3 * level + step), runs.sums(step >= 0)
    known = np.where(2 * known < window, np.nan, known)
    divergence = np.zeros(len(known) - window)
    for symbol in range(9):
        share = runs.sums(symbols == symbol) / known
        own, mixed = entr(share), entr((share[:-window] + share[window:]) / 2)
        divergence += mixed - (own[:-window] + own[window:]) / 2
    score[window : window + len(divergence)] = (divergence / np.log(2)).clip(0, 1)
    return score


def _column_sst(series: Floats, window: int, columns: int, components: int) -> Floats:
    span, lag = window + columns - 1, max(1, columns // 2)
    score = np.full(len(series), np.nan)
    usable = Windows.fixed(len(series), span + lag, 1).sums(np.isnan(series)) == 0
    if not usable.any():
        return score
    low, high = np.nanmin(series), np.nanmax(series)
    scaled = 1 + np.nan_to_num(series - low) / ((high - low) or 1.0)
    starts = range(0, len(usable), _SST_BATCH)
    with stage("Comparing subspaces", total=len(starts)) as advance:
        for start in starts:
            piece = scaled[start : start + _SST_BATCH + span + lag - 1]
            vectors = leading_vectors(piece, window, columns, components)
            cosines = np.einsum("cwt,wt->ct", vectors[:, :, :-lag], vectors[0, :, lag:])
            score[start + span :][: cosines.shape[1]] = 1 - (cosines**2).sum(axis=0)
            advance()
    score[span : span + len(usable)][~usable] = np.nan
    return np.where(score < 1e-13, 0.0, score)  # rounding error must not rank constant stretches


def _live_columns(values: ArrayLike) -> Floats:
    """Drop the columns without a single value, so that a dead sensor does not hide the others."""
    alive = ~np.isnan(table := as_columns(values)).all(axis=0)
    return table[:, alive if alive.any() else slice(1)]


def _require_positive(**settings: int) -> None:
    for name, value in settings.items():
        if value < 1:
            raise InputError(f"{name} is {value}, but it must be at least 1.")


@dataclass(frozen=True)
class ScoreMethod:
    """A score, and how to read it.

    Attributes:
        score: Takes the values and a window in rows.
        window_factor: The default window, in square roots of the signal's length.
        longest_default: The most rows in a default window.
        root: The root of the score that is about symmetric on noise.
        deviations: How far above its median a peak must be, in robust standard deviations.
    """

    score: Callable[[Floats, int], Floats]
    window_factor: float
    longest_default: int
    root: int
    deviations: float

    def default_window(self, n_rows: int) -> int:
        """Return a window in rows that grows with the signal and fits in it."""
        wanted = min(round(self.window_factor * n_rows**0.5), self.longest_default)
        return max(2, min(wanted, n_rows // (2 * WINDOWS_NEEDED)))

    def peaks(self, score: Floats, window: int) -> Ints:
        """Return the rows of the outstanding peaks, more than two windows apart."""
        from scipy.ndimage import maximum_filter1d

        if np.isnan(score).all():
            return np.empty(0, dtype=np.int64)
        even = score ** (1 / self.root)
        # The lower half tells the spread, since changes only push a score up.
        low, middle = np.nanquantile(even, [0.16, 0.5])
        even = np.nan_to_num(even)
        high = even > middle + self.deviations * (middle - low) + 1e-4
        rows = np.flatnonzero(high & (even == maximum_filter1d(even, 4 * window + 1)))
        return rows[np.diff(rows, prepend=-np.inf) > 2 * window]


SCORE_METHODS = {
    "knn": ScoreMethod(knn_score, 1.0, 50, root=1, deviations=8.5),
    # Five components hold a level, a wave and one overtone.
    "sst": ScoreMethod(partial(sst_score, components=5), 1.0, 50, root=3, deviations=7.0),
    "symbols": ScoreMethod(symbol_score, 3.0, 300, root=2, deviations=6.0),
}
