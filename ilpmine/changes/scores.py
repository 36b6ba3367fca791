"""Change scores, one number a row that is high where the signal does something new; their peaks.

Every score takes values of shape (rows,) or (rows, columns), ignores their units, and is NaN in
rows whose windows reach past either end or over a missing value.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ilpmine.changes.columns import live_columns, standardized
from ilpmine.changes.neighbours import neighbour_distances
from ilpmine.changes.subspaces import leading_vectors
from ilpmine.core.bins import Bins
from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows

#: Neighbours are sought this many rows either way, which keeps the time linear in the length.
DEFAULT_REACH = 20_000
#: SST costs the cube of its window, so longer windows are averaged down to this many points.
LONGEST_SST_WINDOW = 64
_SST_BATCH = 8192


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
    table = standardized(live_columns(values))
    score = np.full(len(table), np.nan)
    usable = _counts(np.isnan(table.sum(axis=1)), window) == 0
    if usable.any():
        lags = range(exclusion, min(max(reach, 10 * window) + 1, len(usable)))
        columns = np.ascontiguousarray(np.nan_to_num(table).T)
        distances = neighbour_distances(columns, usable, window, neighbours, lags)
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
    table = live_columns(values)
    if window > LONGEST_SST_WINDOW and len(table) >= window:
        block = -(-window // LONGEST_SST_WINDOW)
        blocks = Windows.fixed(len(table), block, block).frames(table).mean(axis=1)
        coarse = sst_score(blocks, window // block, components, columns=-(-columns // block))
        spread = np.repeat(coarse, block)
        return np.pad(spread, (0, len(table) - len(spread)), constant_values=np.nan)
    components = max(1, min(components, window - 1))  # a full space would contain any vector
    scores = [_column_sst(series, window, columns, components) for series in table.T]
    return np.asarray(np.mean(scores, axis=0))


def symbol_score(values: ArrayLike, window: int) -> Floats:
    """Score each row by how the mix of symbols differs before and from it, from 0 to 1.

    A sample's symbol is its level (low, middle, high) and its step from the sample before (down,
    flat, up), both in equal-frequency bins. The score is the Jensen-Shannon divergence, in bits,
    between the ``window`` rows on either side, averaged over the columns. Missing values are
    skipped; a side that is more than half missing gives NaN.
    """
    _require_positive(window=window)
    return np.asarray(np.mean([_column_symbols(x, window) for x in live_columns(values).T], axis=0))


def _column_symbols(series: Floats, window: int) -> Floats:
    score = np.full(len(series), np.nan)
    if len(series) < 2 * window:
        return score
    steps = np.diff(series, prepend=np.nan)
    level, step = (
        Bins.fit(part, ("low", "middle", "high")).assign(part) for part in (series, steps)
    )
    symbols = np.where(step < 0, -1, 3 * level + step)
    known = _counts(symbols >= 0, window).astype(float)
    known[2 * known < window] = np.nan
    divergence = np.zeros(len(known) - window)
    for symbol in range(9):
        share = _counts(symbols == symbol, window) / known
        own, mixed = _entropy(share), _entropy((share[:-window] + share[window:]) / 2)
        divergence += mixed - (own[:-window] + own[window:]) / 2
    score[window : window + len(divergence)] = divergence.clip(0, 1)
    return score


def _entropy(share: Floats) -> Floats:
    return -share * np.log2(np.maximum(share, 1e-300))


def _column_sst(series: Floats, window: int, columns: int, components: int) -> Floats:
    span, lag = window + columns - 1, max(1, columns // 2)
    score = np.full(len(series), np.nan)
    usable = _counts(np.isnan(series), span + lag) == 0
    if not usable.any():
        return score
    low, high = np.nanmin(series), np.nanmax(series)
    scaled = 1 + np.nan_to_num(series - low) / ((high - low) or 1.0)
    starts = range(0, len(usable), _SST_BATCH)
    with stage("Comparing subspaces", total=len(starts)) as advance:
        for start in starts:
            piece = scaled[start : start + _SST_BATCH + span + lag - 1]
            vectors = leading_vectors(piece, window, columns, components)
            cosines = np.einsum("tcw,tw->tc", vectors[:-lag], vectors[lag:, 0])
            score[start + span : start + span + len(cosines)] = 1 - (cosines**2).sum(axis=1)
            advance()
    score[span : span + len(usable)][~usable] = np.nan
    return np.where(score < 1e-13, 0.0, score)  # rounding error must not rank constant stretches


def _counts(marked: Bools, length: int) -> Ints:
    """Count the marked rows in each run of ``length`` rows."""
    sums = np.concatenate([[0], np.cumsum(marked)])
    return np.asarray(sums[length:] - sums[: max(0, len(sums) - length)])


def _require_positive(**settings: int) -> None:
    for name, value in settings.items():
        if value < 1:
            raise InputError(f"{name} is {value}, but it must be at least 1.")


@dataclass(frozen=True)
class ScoreMethod:
    """A score, and how to read it.

    Attributes:
        score: Takes the values and a window in rows.
        windows_needed: The shortest signal with a score, in windows.
        window_factor: The default window, in square roots of the signal's length.
        longest_default: The most rows in a default window.
        root: The root of the score that is about symmetric on noise.
        deviations: How far above its median a peak must be, in robust standard deviations.
    """

    score: Callable[[Floats, int], Floats]
    windows_needed: int
    window_factor: float
    longest_default: int
    root: int
    deviations: float

    def default_window(self, n_rows: int) -> int:
        """Return a window in rows that grows with the signal and fits in it."""
        wanted = min(round(self.window_factor * n_rows**0.5), self.longest_default)
        return max(2, min(wanted, n_rows // (2 * self.windows_needed)))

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
    "knn": ScoreMethod(knn_score, 3, 1.0, 50, root=1, deviations=8.5),
    # Five components hold a level, a wave and one overtone.
    "sst": ScoreMethod(partial(sst_score, components=5), 3, 1.0, 50, root=3, deviations=7.0),
    "symbols": ScoreMethod(symbol_score, 3, 3.0, 300, root=2, deviations=6.0),
}
