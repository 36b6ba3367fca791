"""The changes that people marked in a signal, and agreement with them.

F1 and cover are those of van den Burg and Williams (2020).
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted
from ilpmine.core.types import Floats
from ilpmine.io.signals.folder import signal_name
from ilpmine.io.signals.signal import Signal
from ilpmine.io.tables.table import Table, read_table
from ilpmine.io.tables.timeline import localised, on_clock

AnnotationSource: TypeAlias = (
    Path | str | pd.DataFrame | Sequence[int] | Mapping[str, Sequence[int]]
)

_SIGNAL_NAMES = ("signal", "series")
_ANNOTATOR_NAMES = ("annotator", "viewer", "rater")
DEFAULT_MARGIN = 5


def read_annotations(source: AnnotationSource, signal: Signal) -> dict[str, list[int]]:
    """Return each annotator's marks as rows of the signal.

    A table has `index` or `time`, and may have `annotator` and `signal`. An empty index or time
    stands for an annotator who marked nothing. Rows may also come as a list, or lists by name.
    """
    if not isinstance(source, Path | str | pd.DataFrame):
        by_name = source if isinstance(source, Mapping) else {"1": source}
        marks = [(name, row) for name, rows in by_name.items() for row in list(rows) or [np.nan]]
        source = pd.DataFrame(marks, columns=["annotator", "index"])
    expected = ("index", "time", *_SIGNAL_NAMES, *_ANNOTATOR_NAMES)
    table = read_table(source, expected, name="the annotations")
    column = table.require("index", "time")
    _keep_signal(table, signal.name)
    rows = _rows_of_indices if column == table.find("index") else _rows_of_times
    marked = rows(table, column, signal)
    who = table.find(*_ANNOTATOR_NAMES)
    names = table.text(who, required=True) if who else np.full(len(table), "1")
    known = ~np.isnan(marked)
    return {
        str(name): sorted(set(marked[known & (names == name)].astype(int).tolist()))
        for name in dict.fromkeys(names)
    } or {"1": []}


def _keep_signal(table: Table, name: str) -> None:
    if (header := table.find(*_SIGNAL_NAMES)) is None:
        return
    names = table.text(header, required=True)
    own = [written for written in set(names) if signal_name(written, [name]) == name]
    if not own:
        raise InputError(
            f"{table.name}: no row is about the signal {quoted(name)}; {quoted(header)} holds "
            f"{listed(sorted(set(names)))}. Use the signal file's name there, or remove the column."
        )
    table.keep(np.isin(names, own))


def _rows_of_indices(table: Table, column: str, signal: Signal) -> Floats:
    rows, last = table.numbers(column), len(signal.time) - 1
    wrong = (rows < 0) | (rows > last) | (rows % 1 > 0)
    table.refuse(wrong, column, f"is not a row of the signal. Give a whole number, 0 to {last}.")
    return rows


def _rows_of_times(table: Table, column: str, signal: Signal) -> Floats:
    written = localised(table.times(column), table.zone)
    scale = replace(written.scale, unit_s=written.unit_s or signal.time_unit_s)
    first, last = signal.time[0], signal.time[-1]
    placed = on_clock(written.values, scale, signal.scale, signal.time[[0, -1]])
    times = written.values if placed is None else placed
    span = f"{signal.time_label(first)} to {signal.time_label(last)}"
    table.refuse((times < first) | (times > last), column, f"is outside the signal. Give {span}.")
    nearest = np.searchsorted((signal.time[1:] + signal.time[:-1]) / 2, times)
    return np.where(np.isnan(times), np.nan, nearest)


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
