"""What viewers marked: `marks.csv`, and the signals that it speaks of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage, warn
from ilpmine.core.prose import counted, listed, quoted
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.signals.folder import (
    SignalFolder,
    open_signals,
    signal_names,
    times_on,
    unknown_signals,
)
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal
from ilpmine.io.store.formulas import unguarded
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.intervals import read_intervals
from ilpmine.io.tables.table import TableSource
from ilpmine.io.tables.timescale import Timescale

SignalsSource = Path | str | Mapping[str, SignalSource]

HEADERS = {
    "signal": ("signal", "series", "file"),
    "viewer": ("viewer", "annotator", "rater", "user"),
    "view": ("view",),
}
UNNAMED_VIEWER = "viewer"
DEFAULT_VIEW = "line"
_PAGES_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{6})?")


@dataclass(frozen=True, eq=False)
class Viewing:
    """One viewer's frames over one signal in one view; none if they saw nothing to mark."""

    signal: str
    viewer: str
    view: str
    starts: Floats
    ends: Floats


@dataclass(frozen=True, eq=False)
class MarkedSignals:
    """The signals that somebody has seen, and every viewing of them, in order of name."""

    signals: dict[str, Signal]
    viewings: list[Viewing]


def read_marks(source: TableSource) -> pd.DataFrame:
    """Read a table of marks as `read_intervals` does, with every viewer and view filled in."""
    marks = read_intervals(
        source,
        ["signal"],
        optional=["viewer", "view"],
        aliases={column: names[1:] for column, names in HEADERS.items()},
        allow_empty_times=True,
        name="the marks",
    )
    for column in HEADERS:
        marks[column] = marks[column].map(unguarded).astype("str")
    marks["viewer"] = marks["viewer"].replace("", UNNAMED_VIEWER)
    views = marks["view"].str.normalize("NFKC").str.lower().str.rstrip(".")
    marks["view"] = views.replace("", DEFAULT_VIEW)
    return marks


def mark_times(marks: pd.DataFrame, signal: Signal) -> Floats:
    """Return the marks' starts and ends on a signal's clock.

    Times without a zone are local, but for those that the page wrote in UTC in marks of format 1.
    """
    return times_on(marks, signal, prefer_utc=_has_the_pages_form(marks))


def _has_the_pages_form(marks: pd.DataFrame) -> bool:
    has_its_header = marks.attrs["headers"][:5] == [*HEADERS, "start", "end"]
    return has_its_header and bool(_PAGES_TIME.fullmatch(marks.attrs["example"]))


def is_in_utc(marks: pd.DataFrame, signal: Signal) -> bool:
    """Tell whether marks without a zone are read as UTC, where the signal's local time differs."""
    zone, written = signal.scale.zone, marks[["start", "end"]].to_numpy(float)
    if marks.attrs["timescale"] != Timescale("datetime") or zone is None:
        return False
    differs = zone.origin != "inferred" and any(zone.offsets)
    is_unmoved = np.array_equal(mark_times(marks, signal), written, equal_nan=True)
    return differs and is_unmoved and (_has_the_pages_form(marks) or np.isfinite(written).any())


def read_marked(
    signals: SignalsSource,
    marks: TableSource | None = None,
    viewer: str | None = None,
    view: str | None = None,
) -> MarkedSignals:
    """Read the marks, of one viewer or view if given, and the signals that they name.

    A signal with no row in the marks has not been seen, and is left out.
    """
    folder = open_signals(signals)
    if folder.is_single:
        raise InputError(
            "This is one signal. Give a folder, or a mapping from the names in the marks to "
            'signals, such as {"walk": frame}.'
        )
    table = read_marks(_marks_table(folder) if marks is None else marks)
    table["signal"] = signal_names(table["signal"], folder.sources)
    for column in ("viewer", "view"):
        _warn_of_lookalikes(table, column)
    table = _chosen(_chosen(table, "viewer", viewer), "view", view and view.lower())
    problems, read, viewings = Problems(), {}, []
    problems.add(*unknown_signals(table, folder.sources))
    table = table[table["signal"].isin(list(folder.sources))]
    with stage("Reading signals", table["signal"].nunique()) as advance:
        for name, rows in table.groupby("signal"):
            with problems.gather():
                read[name] = read_signal(folder.sources[name], name)
                viewings += _viewings(name, rows, read[name])
            advance()
    problems.raise_any()
    return MarkedSignals(read, viewings)


def _marks_table(folder: SignalFolder) -> Path:
    if folder.path is None:
        raise InputError("Signals that are given by name need their marks too. Pass marks=...")
    found = folder.table("marks")
    if found is None:
        raise InputError(
            f"{folder.path}: there is no marks.csv. "
            f"Make one with: ilpmine attention mark {folder.path}"
        )
    return found


def _warn_of_lookalikes(table: pd.DataFrame, column: str) -> None:
    """Two spellings of one name would each seem to have passed over the other's frames."""
    names = table[column].drop_duplicates()
    alike = names[names.map(key_of).duplicated(keep=False)]
    if len(alike):
        warn(
            f"{table.attrs['source']}: {listed(alike)} count as different {column}s. "
            "If they are the same, spell them alike."
        )


def _chosen(table: pd.DataFrame, column: str, wanted: str | None) -> pd.DataFrame:
    source, present = table.attrs["source"], sorted(table[column].unique())
    if not present:
        raise InputError(f"{source}: there are no marks. Add some with: ilpmine attention mark")
    if wanted is None:
        return table
    if wanted not in present:
        raise InputError(
            f"{source}: no marks have the {column} {quoted(wanted)}. Choose from {listed(present)}."
        )
    return table[table[column] == wanted]


def _viewings(name: str, rows: pd.DataFrame, signal: Signal) -> list[Viewing]:
    times = mark_times(rows, signal)
    if is_in_utc(rows, signal):
        warn(
            f"{rows.attrs['source']}: its times have no zone, and are read as UTC, in which the "
            "marking page used to write them. If they are local times, say so with --time-zone."
        )
    first, last = signal.time[[0, -1]]
    outside = (times[:, 1] < first) | (times[:, 0] > last)
    if outside.any():
        place = f"{rows.attrs['source']}, row {rows['row'].to_numpy()[outside][0]}"
        cause = (
            f"{counted(int(outside.sum()), 'mark')} wholly outside {quoted(name)}, which runs "
            f"from {signal.time_label(first)} to {signal.time_label(last)}"
        )
        if outside.sum() == np.isfinite(times[:, 0]).sum():
            raise InputError(f"{place}: {cause}. Write the marks on the signal's own clock.")
        warn(f"{place}: left out {cause}.")
    used = np.isfinite(times[:, 0]) & ~outside
    return [
        Viewing(name, viewer, view, *times[chosen[used[chosen]]].T)
        for (viewer, view), chosen in sorted(rows.groupby(["viewer", "view"]).indices.items())
    ]
