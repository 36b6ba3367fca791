"""Changing `marks.csv` one frame at a time, leaving everything else in it as it was typed.

Each change reads the file afresh under a lock and replaces it atomically. So neither a crash, a
second tab, a second server nor an edit by hand in between loses a mark.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.io.signals.folder import signal_names
from ilpmine.io.signals.marks import HEADERS, is_in_utc, mark_times, read_marks
from ilpmine.io.signals.marks_sheet import COLUMNS, Frame, Label, MarksSheet
from ilpmine.io.signals.signal import Signal
from ilpmine.io.store.editing import locked_for_editing
from ilpmine.io.store.output import edited_file
from ilpmine.io.tables.files import find_table
from ilpmine.io.tables.timescale import Timescale
from ilpmine.io.tables.zones import Zone

_NO_TIMES: Frame = (np.nan, np.nan)  # Such a row says that a signal was seen.


ToFile = Callable[[float], float]


@dataclass(frozen=True)
class Place:
    """Whose frames, over which signal, in which view."""

    signal: Signal
    viewer: str
    view: str

    @property
    def names(self) -> list[str]:
        """What its rows say under `HEADERS`."""
        return [self.signal.name, self.viewer, self.view]


@dataclass(frozen=True)
class FrameChange:
    """Add `new`, delete `old`, or move one to the other. Several frames may have the same times.

    Attributes:
        nth: Which of the frames at `old` is meant, in the file's order.
        twins: For a change that may have been made already: how many frames were at `new`
            before it, or at `old` if it deletes.
    """

    old: Frame | None
    new: Frame | None
    nth: int = 0
    twins: int | None = None

    def is_made(self, twins_now: int) -> bool:
        """Whether the number of such frames shows that it was."""
        return self.twins is not None and twins_now == self.twins + (1 if self.new else -1)


class MarksFile:
    """The marks of a folder whose signals are `names`. The file need not exist yet."""

    def __init__(self, folder: Path, names: Mapping[str, object]) -> None:
        self.path = find_table(folder, "marks") or folder / "marks.csv"
        self._names = names
        if self.path.suffix.lower() not in (".csv", ".tsv", ".tab", ".txt"):
            raise InputError(f"{self.path}: marks are added only to a CSV file. Save it as one.")

    def read(self) -> pd.DataFrame:
        """Return every mark, as `read_marks` does."""
        blank = pd.DataFrame(columns=list(COLUMNS), dtype="str")
        return self._read(self.path if self._has_content() else blank)

    def change(self, place: Place, change: FrameChange) -> None:
        """Make a change. A frame to move that is no longer there is added.

        A moved frame keeps its row's other cells. If something was typed in a deleted one's row,
        that stays as a comment, and returns if the frame does.
        """
        with self._editing(place) as (sheet, held, to_file):
            tolerance = 2e-6 if place.signal.is_datetime else 0.0
            old, new = (_rows_with(held, frame, tolerance) for frame in (change.old, change.new))
            if change.is_made(len(new if change.new else old)):
                return
            rows = old[change.nth : change.nth + 1]
            if change.new:
                times = to_file(change.new[0]), to_file(change.new[1])
                sheet.new_times[rows[0] if rows else sheet.append(place.names, times)] = times
                sheet.deleted.update(
                    r for r in _rows_with(held, _NO_TIMES) if not sheet.has_notes(r)
                )
            elif rows:
                sheet.delete(rows[0], (to_file(held[rows[0]][0]), to_file(held[rows[0]][1])))

    def set_dull(self, place: Place, is_dull: bool) -> None:
        """Record that a signal without frames was seen, or take that back."""
        with self._editing(place) as (sheet, held, _):
            if is_dull and not held:
                sheet.new_times[sheet.append(place.names, _NO_TIMES)] = _NO_TIMES
            for row in [] if is_dull else _rows_with(held, _NO_TIMES):
                sheet.delete(row, _NO_TIMES)

    def _read(self, source: Path | pd.DataFrame) -> pd.DataFrame:
        marks = read_marks(source)
        marks["signal"] = signal_names(marks["signal"], self._names)
        return marks

    def _has_content(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    @contextmanager
    def _editing(self, place: Place) -> Iterator[tuple[MarksSheet, dict[int, Frame], ToFile]]:
        """Yield the cells, the viewing's frames and their times in the file; then save changes."""
        if not place.viewer:
            raise InputError("Type your name first: marks are saved under it.")
        with locked_for_editing(self.path):
            marks = self.read()
            label, to_file = _manner_of(marks, place.signal)
            sheet = MarksSheet(self.path if self._has_content() else None, label)
            held = frames_at(marks, place)
            yield sheet, held, to_file
            if sheet.new_times or sheet.deleted:
                self._write(sheet, marks, place, len({*held, *sheet.new_times} - sheet.deleted))

    def _write(self, sheet: MarksSheet, marks: pd.DataFrame, place: Place, n_own: int) -> None:
        old = {int(row): (start, end) for row, start, end in marks[["row", "start", "end"]].values}
        every = {
            row: times for row, times in (old | sheet.new_times).items() if row not in sheet.deleted
        }
        wanted = np.reshape([every[row] for row in sorted(every)], (-1, 2))
        with edited_file(self.path) as staging:
            # Typed times stay as they are, unless ours would not be read alike beside them.
            for respelled in (sheet.new_times, every):
                text = sheet.text(respelled)
                staging.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")
                if (saved := self._read_back(staging, wanted)) is not None:
                    break
            else:
                raise InputError(f"{self.path}: marks cannot be added. Save it as plain CSV.")
            if len(frames_at(saved, place)) != n_own:
                raise InputError(
                    f"A table cannot tell {quoted(place.signal.name)} or {quoted(place.viewer)} "
                    "from another name. Remove the spaces or invisible characters around it."
                )

    def _read_back(self, path: Path, wanted: np.ndarray) -> pd.DataFrame | None:
        with suppress(InputError):
            marks = self._read(path)
            found = marks[["start", "end"]].to_numpy()
            if found.shape == wanted.shape and np.allclose(found, wanted, 1e-14, 1e-6, True):
                return marks
        return None


def _manner_of(marks: pd.DataFrame, signal: Signal) -> tuple[Label, ToFile]:
    """Return how to write a signal's times so that they are read like the marks already there."""
    mark_times(marks, signal)  # Refuses numbers beside date-times.
    own, zone = signal.scale, signal.scale.zone
    zone = replace(zone, origin="written") if zone and zone.origin != "inferred" else None
    is_empty = marks["start"].isna().all()
    written = replace(own, zone=zone) if is_empty else marks.attrs["timescale"]
    if not own.is_datetime:
        ratio = own.unit_s / (marks.attrs["time_unit_s"] or own.unit_s)
        return Timescale(written.kind).label, lambda time: time * ratio
    if not written.is_datetime:
        raise InputError(
            f"{marks.attrs['source']}: marks cannot be added beside these times. Write them like "
            f"the signal's, as in {signal.time_label(signal.time[0])}."
        )
    if written.zone and written.zone.origin == "stated":
        return written.label, float
    if written.zone:
        return Timescale("datetime", zone=zone or Zone()).label, float if zone else own.local
    if is_in_utc(marks[marks["signal"] == signal.name], signal):
        return written.label, float
    # With a T, these local times can never be taken for those that were written in UTC.
    return lambda time: str(written.label(time)).replace(" ", "T" if zone else " "), own.local


def frames_at(marks: pd.DataFrame, place: Place) -> dict[int, Frame]:
    """Return a viewing's frames by row, on the signal's clock; a row without times is NaN."""
    rows = marks[marks["signal"] == place.signal.name]
    own = (rows[list(HEADERS)] == place.names).all(axis=1).to_numpy()
    rows, times = rows[own], mark_times(rows, place.signal)[own]
    return dict(zip(rows["row"].tolist(), map(tuple, times.tolist()), strict=True))


def _rows_with(held: dict[int, Frame], frame: Frame | None, tolerance: float = 0.0) -> list[int]:
    return [
        row
        for row, times in held.items()
        if frame is not None and np.allclose(times, frame, 1e-14, tolerance, equal_nan=True)
    ]
