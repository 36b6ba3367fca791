"""What viewers marked: `marks.csv`, and the signals that it speaks of."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage, warn
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems, counted, listed, quoted, suggestion
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal, signal_files
from ilpmine.io.tables.files import bare_name, find_table
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.intervals import read_intervals
from ilpmine.io.tables.table import TableSource

SignalsSource = Path | str | Mapping[str, SignalSource]

HEADERS = {
    "signal": ("signal", "series", "file"),
    "viewer": ("viewer", "annotator", "rater", "user"),
    "view": ("view",),
}
UNNAMED_VIEWER = "viewer"
DEFAULT_VIEW = "line"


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
    for column in HEADERS:  # Undo the apostrophe that keeps a name from being a formula.
        marks[column] = marks[column].str.replace(r"^'(?='*[=+\-@])", "", regex=True)
    marks["viewer"] = marks["viewer"].replace("", UNNAMED_VIEWER)
    views = marks["view"].str.normalize("NFKC").str.lower().str.rstrip(".")
    marks["view"] = views.replace("", DEFAULT_VIEW)
    return marks


def signal_name(written: str, known: Collection[str]) -> str:
    """Return the signal that a row means, also where it gives the file's name or other case."""
    if written in known:
        return written
    forms = {written.casefold(), bare_name(Path(re.split(r"[\\/]", written)[-1])).casefold()}
    matching = [name for name in known if name.casefold() in forms]
    return matching[0] if len(matching) == 1 else written


def time_scale(marks: pd.DataFrame, signal: Signal) -> float:
    """Return the factor from the marks' times to the signal's, which headers may state."""
    timed = marks[marks["start"].notna()]
    if len(timed) and marks.attrs["is_datetime"] != signal.is_datetime:
        kinds = ("numbers", "date-times")
        raise InputError(
            f"{marks.attrs['source']}, row {timed['row'].iloc[0]}: the marks' times are "
            f"{kinds[not signal.is_datetime]}, but those of {quoted(signal.name)} are "
            f"{kinds[signal.is_datetime]}. Write both in one way, and keep signals of each kind "
            "in a folder of their own."
        )
    unit_s = marks.attrs["time_unit_s"]
    return unit_s / signal.time_unit_s if unit_s and not signal.is_datetime else 1.0


def read_marked(
    signals: SignalsSource,
    marks: TableSource | None = None,
    viewer: str | None = None,
    view: str | None = None,
) -> MarkedSignals:
    """Read the marks, of one viewer or view if given, and the signals that they name.

    A signal with no row in the marks has not been seen, and is left out.
    """
    if not isinstance(signals, Path | str | Mapping):
        raise InputError(
            f"The signals are a {type(signals).__name__}. Give a folder, or a mapping from the "
            'names in the marks to signals, such as {"walk": frame}.'
        )
    sources = signals if isinstance(signals, Mapping) else signal_files(signals)
    table = read_marks(_marks_table(signals) if marks is None else marks)
    table["signal"] = table["signal"].map(
        {written: signal_name(written, sources) for written in table["signal"].unique()}
    )
    for column in ("viewer", "view"):
        _warn_of_lookalikes(table, column)
    table = _chosen(_chosen(table, "viewer", viewer), "view", view and view.lower())
    problems, read, viewings = Problems(), {}, []
    with stage("Reading signals", table["signal"].nunique()) as advance:
        for name, rows in table.groupby("signal"):
            with problems.gather():
                _require_known(name, rows, sources)
                read[name] = read_signal(sources[name], name)
                viewings += _viewings(name, rows, read[name])
            advance()
    problems.raise_any()
    return MarkedSignals(read, viewings)


def _marks_table(signals: SignalsSource) -> Path:
    if isinstance(signals, Mapping):
        raise InputError("Signals that are given by name need their marks too. Pass marks=...")
    found = find_table(Path(signals), "marks")
    if found is None:
        raise InputError(
            f"{signals}: there is no marks.csv. Make one with: ilpmine attention mark {signals}"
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


def _require_known(name: str, rows: pd.DataFrame, sources: Mapping[str, object]) -> None:
    if name not in sources:
        raise InputError(
            f"{rows.attrs['source']}, row {rows['row'].iloc[0]}: there is no signal {quoted(name)}."
            f"{suggestion(name, list(sources))} Add its file to signals/, or correct the name."
        )


def _viewings(name: str, rows: pd.DataFrame, signal: Signal) -> list[Viewing]:
    times = rows[["start", "end"]].to_numpy() * time_scale(rows, signal)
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
