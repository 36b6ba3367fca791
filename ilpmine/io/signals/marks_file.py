"""Changing `marks.csv` one frame at a time, leaving everything else in it as it was typed.

Each change reads the file afresh under a lock and replaces it atomically. So neither a crash, a
second tab, a second server nor an edit by hand in between loses a mark.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from ilpmine.core.errors import InputError
from ilpmine.io.signals.folder import signal_names, time_scale
from ilpmine.io.signals.marks import HEADERS, read_marks
from ilpmine.io.signals.signal import Signal, time_label
from ilpmine.io.store.output import edited_file
from ilpmine.io.tables.files import find_table, read_text
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES
from ilpmine.io.tables.table import read_table

Frame = tuple[float, float]

SEEN: Frame = (np.nan, np.nan)
"""Stands for the row with no times, which says that a signal was seen."""

_COLUMNS = {**HEADERS, "start": START_NAMES, "end": END_NAMES}
_LOCK_TIMEOUT_S = 20


@dataclass(frozen=True)
class Place:
    """Whose frames, over which signal, in which view."""

    signal: Signal
    viewer: str
    view: str


class MarksFile:
    """The marks of a folder whose signals are `names`. The file need not exist yet."""

    def __init__(self, folder: Path, names: Mapping[str, object]) -> None:
        self.path = find_table(folder, "marks") or folder / "marks.csv"
        self._names = names
        if self.path.suffix.lower() not in (".csv", ".tsv", ".tab", ".txt"):
            raise InputError(f"{self.path}: marks are added only to a CSV file. Save it as one.")

    def read(self) -> pd.DataFrame:
        """Return every mark, as `read_marks` does."""
        blank = pd.DataFrame(columns=list(_COLUMNS), dtype="str")
        marks = read_marks(self.path if self._has_content() else blank)
        marks["signal"] = signal_names(marks["signal"], self._names)
        return marks

    def change(self, place: Place, remove: Frame | None, add: Frame | None) -> None:
        """Add, delete or move a frame. Doing the same change twice does no harm.

        A moved frame keeps its row's other cells. A deleted one leaves its row behind, without
        times, if something else was typed in it or if it was the viewing's last.
        """
        with self._locked():
            marks, sheet = self.read(), _Sheet(self.path if self._has_content() else None)
            scale = time_scale(marks, place.signal)
            held = frames_at(marks, place)
            tolerance = 1e-6 if place.signal.is_datetime else 0.0
            old, same = (_rows_with(held, frame, tolerance) for frame in (remove, add))
            times = {row: (start, end) for row, start, end in marks[["row", "start", "end"]].values}
            if add is not None and not same and (add is not SEEN or not held):
                free = old or [row for row in _rows_with(held, SEEN) if not sheet.has_notes(row)]
                row = free[0] if free else sheet.append(place)
                sheet.new_times[row] = (add[0] / scale, add[1] / scale)
            elif old and old != same:
                _delete(sheet, old if remove is SEEN else old[:1], remove is SEEN, len(held) == 1)
            else:
                return
            self._write(sheet, times, place.signal.is_datetime)

    def _has_content(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path.with_name(".marks.lock"), timeout=_LOCK_TIMEOUT_S):
                yield
        except Timeout:
            raise InputError(f"{self.path}: another program is saving it. Try again.") from None
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be saved ({error.strerror}). Make its folder writable."
            ) from None

    def _write(self, sheet: "_Sheet", old_times: dict[int, Frame], is_datetime: bool) -> None:
        every = {int(row): frame for row, frame in old_times.items()} | sheet.new_times
        wanted = np.array([every[row] for row in sorted(every) if row not in sheet.deleted])
        with edited_file(self.path) as staging:
            # Typed times stay as they are, unless ours would not be read alike beside them.
            for respelled in (sheet.new_times, every):
                text = sheet.text(respelled, is_datetime)
                staging.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")
                if _reads_as(staging, wanted.reshape(-1, 2)):
                    break
            else:
                raise InputError(f"{self.path}: marks cannot be added. Save it as plain CSV.")


def frames_at(marks: pd.DataFrame, place: Place) -> dict[int, Frame]:
    """Return a viewing's frames by row, on the signal's clock; a row without times is NaN."""
    wanted = [place.signal.name, place.viewer, place.view]
    rows = marks[(marks[list(HEADERS)] == wanted).all(axis=1)]
    times = rows[["start", "end"]].to_numpy() * time_scale(rows, place.signal)
    return dict(zip(rows["row"].tolist(), map(tuple, times.tolist()), strict=True))


def _rows_with(held: dict[int, Frame], frame: Frame | None, tolerance: float = 0.0) -> list[int]:
    return [
        row
        for row, times in held.items()
        if frame is not None and np.allclose(times, frame, 1e-14, tolerance, equal_nan=True)
    ]


def _delete(sheet: "_Sheet", rows: list[int], is_untimed: bool, is_last: bool) -> None:
    for row in rows:
        if is_untimed and sheet.has_notes(row):
            raise InputError(f"Row {row} of the marks holds a note. Remove that row by hand.")
        if not is_untimed and (is_last or sheet.has_notes(row)):
            sheet.new_times[row] = SEEN
        else:
            sheet.deleted.add(row)


def _reads_as(path: Path, wanted: np.ndarray) -> bool:
    with suppress(InputError):
        found = read_marks(path)[["start", "end"]].to_numpy()
        return found.shape == wanted.shape and np.allclose(found, wanted, 1e-14, 1e-6, True)
    return False


class _Sheet:
    """Every cell of the file, titles and comments too. Rows count from 1, as in messages."""

    def __init__(self, path: Path | None) -> None:
        self.new_times: dict[int, Frame] = {}
        self.deleted: set[int] = set()
        self._records, self._top = [list(_COLUMNS)], 0
        self._delimiter, self._newline = ",", "\n"
        self._column = {name: index for index, name in enumerate(_COLUMNS)}
        if path:
            self._load(path)

    def _load(self, path: Path) -> None:
        table = read_table(path, [name for names in _COLUMNS.values() for name in names])
        text, self._top = read_text(path).rstrip("\0\x1a"), len(table.preamble)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._delimiter = table.delimiter
        self._records = list(csv.reader(io.StringIO(text, newline=""), delimiter=self._delimiter))
        header = self._records[self._top]
        for name, accepted in _COLUMNS.items():
            found = table.find(*accepted)
            self._column[name] = table.columns.index(found) if found else len(header)
            header += [] if found else [name]
        for row in table.rows:
            self._records[row - 1] += [""] * (len(header) - len(self._records[row - 1]))

    def has_notes(self, row: int) -> bool:
        ours = self._column.values()
        return any(cell.strip() for i, cell in enumerate(self._records[row - 1]) if i not in ours)

    def append(self, place: Place) -> int:
        record = [""] * len(self._records[self._top])
        for name, value in zip(HEADERS, (place.signal.name, place.viewer, place.view), strict=True):
            record[self._column[name]] = re.sub(r"^(?='*[=+\-@])", "'", value)
        self._records.append(record)
        return len(self._records)

    def text(self, times: dict[int, Frame], is_datetime: bool) -> str:
        columns = self._column["start"], self._column["end"]
        typed = [row[i] for row in self._records for i in columns if i < len(row)]
        mark = "," if any(re.fullmatch(r"\s*-?\d+,\d+\s*", cell) for cell in typed) else "."
        for row, frame in times.items():
            for column, time in zip(columns, frame, strict=True):
                self._records[row - 1][column] = _spelled(time, is_datetime, mark)
        output = io.StringIO()
        writer = csv.writer(output, delimiter=self._delimiter, lineterminator=self._newline)
        writer.writerows(r for row, r in enumerate(self._records, 1) if row not in self.deleted)
        return output.getvalue()


def _spelled(time: float, is_datetime: bool, decimal_mark: str) -> str:
    if np.isnan(time):
        return ""
    if is_datetime:
        return str(time_label(time, True))
    return np.format_float_positional(time, trim="-").replace(".", decimal_mark)
