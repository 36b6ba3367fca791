"""Read the changes that people marked in a signal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.types import Floats
from ilpmine.io.problems import listed, quoted
from ilpmine.io.signals.marks import signal_name
from ilpmine.io.signals.signal import Signal
from ilpmine.io.tables.table import Table, read_table

AnnotationSource: TypeAlias = (
    Path | str | pd.DataFrame | Sequence[int] | Mapping[str, Sequence[int]]
)

_SIGNAL_NAMES = ("signal", "series")
_ANNOTATOR_NAMES = ("annotator", "viewer", "rater")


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
    header = table.find(*_SIGNAL_NAMES)
    if header is None:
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
    unit_s = table.time_unit_s(column) or signal.time_unit_s
    times = table.times(column).values * (unit_s / signal.time_unit_s)
    first, last = signal.time[0], signal.time[-1]
    span = f"{signal.time_label(first)} to {signal.time_label(last)}"
    table.refuse((times < first) | (times > last), column, f"is outside the signal. Give {span}.")
    nearest = np.searchsorted((signal.time[1:] + signal.time[:-1]) / 2, times)
    return np.where(np.isnan(times), np.nan, nearest)
