"""Agreement with annotated changes: the F1 and cover of van den Burg and Williams (2020)."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

DEFAULT_MARGIN = 5


@dataclass(frozen=True)
class Accuracy:
    """How well changes agree with annotations. Row 0 counts as a change that everyone marks."""

    f1: float
    precision: float
    recall: float
    cover: float
    margin: int
    annotators: int


def accuracy(
    found: Iterable[int],
    annotations: Sequence[Iterable[int]],
    n_rows: int,
    margin: int = DEFAULT_MARGIN,
) -> Accuracy:
    """Compare rows of changes with each annotator's; a match is at most `margin` rows off.

    Precision is against all annotators together; recall and cover are averages over them.
    """
    changes = sorted({0, *found})
    marked = [sorted({0, *rows}) for rows in annotations]
    precision = _matches(sorted(set().union(*marked)), changes, margin) / len(changes)
    recall = float(np.mean([_matches(rows, changes, margin) / len(rows) for rows in marked]))
    cover = float(np.mean([_cover(rows, changes, n_rows) for rows in marked]))
    f1 = 2 * precision * recall / (precision + recall)
    return Accuracy(f1, precision, recall, cover, margin, len(marked))


def _matches(marked: list[int], changes: list[int], margin: int) -> int:
    """Give each mark in turn the nearest change that is still free."""
    free = list(changes)
    for row in marked:
        at = bisect_left(free, row)
        near = [(abs(free[i] - row), i) for i in (at - 1, at) if 0 <= i < len(free)]
        if near and min(near)[0] <= margin:
            del free[min(near)[1]]
    return len(changes) - len(free)


def _cover(marked: list[int], changes: list[int], n_rows: int) -> float:
    """Average over rows the best Jaccard overlap of their marked regime with a found one."""
    pieces = np.union1d(marked, changes)
    shared = np.diff(pieces, append=n_rows)
    true_lengths, found_lengths = np.diff(marked, append=n_rows), np.diff(changes, append=n_rows)
    true = np.searchsorted(marked, pieces, side="right") - 1
    found = np.searchsorted(changes, pieces, side="right") - 1
    best = np.zeros(len(marked))
    np.maximum.at(best, true, shared / (true_lengths[true] + found_lengths[found] - shared))
    return float(best @ true_lengths / n_rows)
