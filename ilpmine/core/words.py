"""Words: runs of window means in equal-frequency bins, which say what a signal does locally.

Two stretches have the same shape if they use the same words. A moving baseline is taken off first,
so that words ignore offset, trend and slow drift, and their memory ends with the baseline's.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.compiling import njit
from ilpmine.core.types import Floats, Ints

#: Each kind of word: how its letters mix consecutive window means, and the bins of a letter.
_KINDS = (
    (np.eye(3), 12),
    (np.eye(5), 5),
    (np.diff(np.eye(7), axis=0), 3),
)
_WINDOWS = (1, 2, 4, *(8 * 4**k for k in range(8)))
MOST_BLOCKS, _MOST_WORDS_A_BLOCK = 64, 256
_CHUNK = 1024
_BASELINE_WINDOWS, _BASELINE_ROWS = 8, 32
_WORDS_A_WINDOW = 4
_SAMPLED_WORDS, _QUANTILES_A_BIN = 1000, 8
_DECIMALS = 6  # Rounding error must not spell words.


@dataclass(frozen=True, eq=False)
class Words:
    """One kind of word along a series.

    Word `i` is centred on row `i * stride`, covers `span` rows, and with its baseline depends on
    the rows within `reach`. Its code is under `n_codes`, or is -1 where the word would run past an
    end or over a missing value.
    """

    codes: np.ndarray
    n_codes: int
    span: int
    reach: int
    stride: int

    def between(self, start: int, stop: int) -> Ints:
        """Count each code among the words centred between two rows."""
        codes = self.codes[start // self.stride : stop // self.stride]
        return np.bincount(codes + 1, minlength=self.n_codes + 1)[1:]

    def at(self, rows: Ints) -> np.ndarray:
        """Return the code of the word centred on each row."""
        return self.codes[rows // self.stride]


@dataclass(frozen=True, eq=False)
class Wording:
    """A series in words of every kind and length.

    A stretch is read in the words no longer than the root of its own length: longer ones would
    recur too seldom in it.
    """

    words: list[Words]

    @classmethod
    def of(cls, series: Floats) -> Self:
        """Spell a series of about unit variance, with NaN in its gaps."""
        windows = [window for window in _WINDOWS if (3 * window) ** 2 <= len(series)]
        return cls([words for window in windows for words in spell(series, window)])

    def likeness(self, edges: Ints) -> Floats:
        """Return how many more words each two blocks share than usual, with all kinds alike.

        Up to `MOST_BLOCKS` blocks lie between `edges`. Pairs that one word could span count as 0.
        """
        start, stop, count = int(edges[0]), int(edges[-1]), len(edges) - 1
        total = np.zeros((count, count))
        for words in self._fitting(stop - start):
            inner = np.minimum(np.maximum(edges, start + words.reach), stop - words.reach)
            shared = _shared_words(words.codes, words.n_codes, inner // words.stride)
            _add_centred(total, *shared, -(-words.span * count // (stop - start)))
        return total + total.T

    def odds(self, start: int, first: int, last: int, stop: int) -> Floats:
        """Return the log odds that each row from `first` to `last` is like those before it.

        The rivals are the rows from `start` to `first`, and those from `last` to `stop`.
        """
        odds, fitting = np.zeros(last - first), self._fitting(stop - start)
        for words in fitting:
            codes = words.at(np.arange(first, last))
            before, after = words.between(start, first), words.between(last, stop)
            sizes = max(1, before.sum()), max(1, after.sum())
            prior = 0.5 / min(sizes)
            ratios = (before[codes] / sizes[0] + prior) / (after[codes] / sizes[1] + prior)
            odds += np.log(ratios) * (codes >= 0) / len(fitting)
        return odds

    def strangeness(self, n_rows: int) -> tuple[Floats, Floats]:
        """Return how rare each row's words are in the whole series, and how new they are.

        Rarity is the words' mean surprise, less the usual one. Novelty is the surprise beyond
        that, given only the earlier words.
        """
        rows, fitting = np.arange(n_rows), self._fitting(n_rows)
        rare, new = np.zeros(n_rows), np.zeros(n_rows)
        for words in fitting:
            known = words.codes >= 0
            codes = words.codes[known]
            order, counts = np.argsort(codes, kind="stable"), np.bincount(codes)
            earlier = np.empty(len(codes))
            earlier[order] = np.arange(len(codes)) - (np.cumsum(counts) - counts)[codes[order]]
            expected = counts[codes] * np.arange(len(codes)) / max(len(codes), 1)
            surprise = np.zeros((2, len(known)))
            surprise[:, known] = -np.log(counts[codes]), np.log((expected + 1) / (earlier + 1))
            surprise[0, known] -= surprise[0, known].sum() / max(len(codes), 1)
            rare += surprise[0, rows // words.stride] / len(fitting)
            new += surprise[1, rows // words.stride] / len(fitting)
        return rare, new

    def _fitting(self, n_rows: int) -> list[Words]:
        return [words for words in self.words if words.span**2 <= n_rows]


def spell(series: Floats, window: int) -> list[Words]:
    """Return every kind of word on windows of so many rows, for a series of about unit variance."""
    stride, reach = max(1, window // _WORDS_A_WINDOW), _BASELINE_WINDOWS * window + _BASELINE_ROWS
    means = _local_means(np.ascontiguousarray(series), window, stride, reach // 2).round(_DECIMALS)
    step, spelt = window // stride, []
    for mix, n_bins in _KINDS:
        count = max(0, len(means) - (mix.shape[1] - 1) * step)
        # An irrational pace cannot fall in step with a period of the series.
        sampled = (np.arange(min(count, _SAMPLED_WORDS)) * 0.6180339887 % 1 * count).astype(int)
        letters = means[sampled[:, None] + step * np.arange(mix.shape[1])] @ mix.T
        codes = np.full(-(-len(series) // stride), -1, dtype=np.int16)
        span = mix.shape[1] * window
        _fill_codes(means, step, mix, _edges(letters, n_bins), codes[span // 2 // stride :][:count])
        spelt.append(Words(codes, n_bins ** len(mix), span, (span + reach) // 2, stride))
    return spelt


def _edges(letters: Floats, n_bins: int) -> Floats:
    """Fit bins to some quantiles of the letters, which is much quicker than fitting to all."""
    ordered, count = np.sort(letters[~np.isnan(letters)]), _QUANTILES_A_BIN * n_bins
    quantiles = (
        ordered[(2 * np.arange(count) + 1) * len(ordered) // (2 * count)]
        if len(ordered)
        else ordered
    )
    bins = Bins.fit(quantiles.round(_DECIMALS - 1), list(map(str, range(n_bins))))
    return np.array(bins.edges, dtype=float)


@njit(cache=True, error_model="numpy")
def _local_means(series: Floats, window: int, stride: int, reach: int) -> Floats:
    """Return each whole window's mean, less the mean of the known values within reach of it."""
    sums, known = np.zeros(len(series) + 1), np.zeros(len(series) + 1, dtype=np.int32)
    for row, value in enumerate(series):
        sums[row + 1] = sums[row] + (0.0 if np.isnan(value) else value)
        known[row + 1] = known[row] + (not np.isnan(value))
    means = np.full(max(0, (len(series) - window) // stride + 1), np.nan)
    for i in range(len(means)):
        start, stop = i * stride, i * stride + window
        first, last = max(0, start - reach), min(len(series), stop + reach)
        if known[stop] - known[start] == window:
            baseline = (sums[last] - sums[first]) / (known[last] - known[first])
            means[i] = (sums[stop] - sums[start]) / window - baseline
    return means


@njit(cache=True)
def _fill_codes(means: Floats, step: int, mix: Floats, edges: Floats, codes: np.ndarray) -> None:
    for first in range(0, len(codes), _CHUNK):  # Rows come last, so that they make vector code.
        size = min(_CHUNK, len(codes) - first)
        chunk = np.zeros(size)
        for weights in mix:
            letters = np.zeros(size)
            for k in np.flatnonzero(weights):
                weight, later = weights[k], means[first + k * step :]
                for i in range(size):
                    letters[i] += weight * later[i]
            chunk = chunk * (len(edges) + 1) + 0 * letters  # A missing letter spoils its word.
            for edge in edges:
                for i in range(size):
                    chunk[i] += letters[i] > edge
        for i in range(size):
            codes[first + i] = -1 if np.isnan(chunk[i]) else int(chunk[i])


@njit(cache=True, error_model="numpy", fastmath={"contract"})
def _shared_words(codes: np.ndarray, n_codes: int, edges: Ints) -> tuple[np.ndarray, Floats]:
    """Return the inner products of the roots of blocks' counts of each word, and their totals.

    A word counts less the more blocks have it. Each word that occurs gets a line of the counts.
    """
    n_blocks = len(edges) - 1
    line_of, n_lines, totals = np.full(n_codes, -1, np.int32), 0, np.zeros(n_blocks)
    counts, n_holders = np.empty((n_codes, MOST_BLOCKS), np.float32), np.zeros(n_codes, np.float32)
    cells, n_cells = np.empty((n_blocks * _MOST_WORDS_A_BLOCK + 1, 2), np.uint32), 0
    for block in range(n_blocks):
        for code in codes[edges[block] : edges[block + 1]][:_MOST_WORDS_A_BLOCK]:
            if code < 0:
                continue
            if line_of[code] < 0:
                counts[n_lines], line_of[code] = 0, n_lines
                n_lines += 1
            line = line_of[code]
            is_first = counts[line, block] == 0
            cells[n_cells, 0], cells[n_cells, 1] = line, block
            n_cells += is_first
            n_holders[line] += is_first
            counts[line, block] += 1
            totals[block] += 1
    shared = np.zeros((n_blocks, MOST_BLOCKS), np.float32)
    for k in range(n_cells):  # In order of block, so the earlier blocks of a line are ready.
        line, block = cells[k, 0], cells[k, 1]
        counts[line, block] = own = np.sqrt(counts[line, block] / n_holders[line])
        if n_holders[line] > 1:
            for other in range(MOST_BLOCKS):
                shared[block, other] += own * counts[line, other]
    return shared, totals


@njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _add_centred(total: Floats, shared: np.ndarray, sizes: Floats, close: int) -> None:
    """Add the pairs below the diagonal but not `close`, less their blocks' means, at unit size."""
    count, used = len(sizes), np.minimum(sizes, 1)
    scale, means, pairs = used / np.sqrt(sizes + 1e-9), np.zeros(count), np.zeros(count)
    for i in range(count):
        along = number = 0.0
        for j in range(i - close):
            value = shared[i, j] * scale[i] * scale[j]
            along, number = along + value, number + used[i] * used[j]
            means[j], pairs[j] = means[j] + value, pairs[j] + used[i] * used[j]
        means[i], pairs[i] = along, number
    means = means / np.maximum(pairs, 1) - means.sum() / max(pairs.sum(), 1) / 2
    squares = 5e-7
    for i in range(count):
        for j in range(i - close):
            value = (shared[i, j] * scale[i] * scale[j] - means[i] - means[j]) * used[i] * used[j]
            shared[i, j], squares = value, squares + value**2
    weight = (2 * squares) ** -0.5
    for i in range(count):
        for j in range(i - close):
            total[i, j] += shared[i, j] * weight
