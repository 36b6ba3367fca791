"""The cells of `marks.csv` as they were typed, of which a change touches as few as it can."""

import csv
import io
import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ilpmine.io.signals.marks import HEADERS
from ilpmine.io.store.formulas import guarded
from ilpmine.io.tables.files import read_text
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES
from ilpmine.io.tables.spelling import stated_spelling
from ilpmine.io.tables.table import read_table

Frame = tuple[float, float]
Label = Callable[[float], float | str]

COLUMNS = {**HEADERS, "start": START_NAMES, "end": END_NAMES}
_DELETED = "# deleted: "


class MarksSheet:
    """Every cell of the file, titles and comments too. Rows count from 1, as in messages."""

    def __init__(self, path: Path | None, label: Label) -> None:
        self._label = label
        self.new_times: dict[int, Frame] = {}
        self.deleted: set[int] = set()
        self._comments: dict[int, list[str]] = {}
        self._records, self._top = [list(COLUMNS)], 0
        self._delimiter, self._newline = ",", "\n"
        self._column = {name: index for index, name in enumerate(COLUMNS)}
        if path:
            self._load(path)

    def _load(self, path: Path) -> None:
        table = read_table(path, [name for names in COLUMNS.values() for name in names])
        text = read_text(path, stated_spelling().encoding).rstrip("\0\x1a")
        self._top = len(table.preamble)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._delimiter = table.delimiter
        self._records = list(csv.reader(io.StringIO(text, newline=""), delimiter=self._delimiter))
        header = self._records[self._top]
        for name, accepted in COLUMNS.items():
            found = table.find(*accepted)
            self._column[name] = table.columns.index(found) if found else len(header)
            header += [] if found else [name]
        for row in table.rows:
            self._records[row - 1] += [""] * (len(header) - len(self._records[row - 1]))

    def has_notes(self, row: int) -> bool:
        ours = self._column.values()
        return any(cell.strip() for i, cell in enumerate(self._records[row - 1]) if i not in ours)

    def append(self, names: list[str], times: Frame) -> int:
        record = [""] * len(self._records[self._top])
        for name, value in zip(HEADERS, names, strict=True):
            record[self._column[name]] = guarded(value)
        self._records.append(record)
        self._spell({len(self._records): times})
        for row, cells in reversed(list(enumerate(self._records, 1))):
            if (old := _deleted_cells(cells)) and self._ours(old) == self._ours(record):
                record[:] = old + record[len(old) :]
                self.deleted.add(row)
                break
        return len(self._records)

    def delete(self, row: int, times: Frame) -> None:
        self.deleted.add(row)
        if self.has_notes(row):
            self._spell({row: times})
            cells = self._records[row - 1]
            comment = _DELETED + json.dumps(cells, ensure_ascii=False)
            self._comments[row] = [comment] + [""] * (len(cells) - 1)

    def _ours(self, cells: list[str]) -> list[list[str]]:
        return [cells[column : column + 1] for column in self._column.values()]

    def _spell(self, times: dict[int, Frame]) -> None:
        columns = self._column["start"], self._column["end"]
        typed = [row[i] for row in self._records for i in columns if i < len(row)]
        mark = "," if any(re.fullmatch(r"\s*-?\d+,\d+\s*", cell) for cell in typed) else "."
        for row, frame in times.items():
            for column, time in zip(columns, frame, strict=True):
                self._records[row - 1][column] = _spelled(time, self._label, mark)

    def text(self, times: dict[int, Frame]) -> str:
        self._spell(times)
        rows = enumerate(self._records, 1)
        kept = {row: cells for row, cells in rows if row not in self.deleted} | self._comments
        output = io.StringIO()
        writer = csv.writer(output, delimiter=self._delimiter, lineterminator=self._newline)
        writer.writerows(kept[row] for row in sorted(kept))
        return output.getvalue()


def _deleted_cells(cells: list[str]) -> list[str]:
    with suppress(ValueError, TypeError):
        if cells and cells[0].startswith(_DELETED):
            return [str(cell) for cell in json.loads(cells[0].removeprefix(_DELETED))]
    return []


def _spelled(time: float, label: Label, decimal_mark: str) -> str:
    if np.isnan(time):
        return ""
    if isinstance(text := label(time), str | int):
        return str(text)
    return np.format_float_positional(time, trim="-").replace(".", decimal_mark)
