"""A folder of signals, and how a table of intervals, such as marks or labels, speaks of them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted, suggestion
from ilpmine.core.types import Floats
from ilpmine.io.signals.signal import Signal, SignalSource
from ilpmine.io.tables.cells import plain_text
from ilpmine.io.tables.files import bare_name, find_table, table_files
from ilpmine.io.tables.intervals import intervals_on

FolderSource = SignalSource | Mapping[str, SignalSource]

UNNAMED_SIGNAL = "signal"


@dataclass(frozen=True, eq=False)
class SignalFolder:
    """Signals by name, not yet read. `path` is None unless they came as a folder."""

    name: str
    sources: dict[str, SignalSource | Signal]
    path: Path | None = None
    is_single: bool = False

    def table(self, name: str) -> Path | None:
        """The folder's table called `name`, such as `labels`, if it has one."""
        return self.path and find_table(self.path, name)


def open_signals(source: FolderSource, other_tables: Collection[str] = ()) -> SignalFolder:
    """Open a folder, a single signal, or signals by name. See `signal_files` for the tables."""
    if isinstance(source, Mapping):
        if not source:
            raise InputError("There are no signals. Give at least one.")
        return SignalFolder("signals", {str(key): value for key, value in source.items()})
    if isinstance(source, pd.DataFrame | pd.Series | np.ndarray):
        return SignalFolder(UNNAMED_SIGNAL, {UNNAMED_SIGNAL: source}, is_single=True)
    if not isinstance(source, Path | str):
        raise InputError(
            f"The signals are a {type(source).__name__}. Give a folder, a file, a DataFrame, or "
            "a mapping from names to files or DataFrames."
        )
    path = Path(source)
    if not path.exists():
        raise InputError(f"{source}: there is no such file or folder. Check the path.")
    if path.is_file():
        return SignalFolder(bare_name(path), {bare_name(path): path}, is_single=True)
    return SignalFolder(path.resolve().name, {**signal_files(path, other_tables)}, path)


def signal_files(folder: Path | str, other_tables: Collection[str] = ()) -> dict[str, Path]:
    """The files in a folder's `signals/`, or else all but its marks, labels and `other_tables`."""
    if Path(folder, "signals").is_dir():
        found = table_files(Path(folder, "signals"))
    else:
        tables, found = {"marks", "labels", *other_tables}, table_files(Path(folder))
        found = {name: path for name, path in found.items() if name.casefold() not in tables}
    if not found:
        raise InputError(f"{folder}: there are no signals. Put each in a file signals/NAME.csv.")
    return found


def signal_name(written: str, known: Collection[str]) -> str:
    """Return the signal that a row means, also where it gives the file's name or other case."""
    if written in known:
        return written
    forms = {written.casefold(), bare_name(Path(re.split(r"[\\/]", written)[-1])).casefold()}
    matching = [name for name in known if plain_text(name).casefold() in forms]
    return matching[0] if len(matching) == 1 else written


def signal_names(written: pd.Series, known: Collection[str]) -> pd.Series:
    """Return `signal_name` for a whole column."""
    return written.map({name: signal_name(name, known) for name in written.unique()}).astype(str)


def unknown_signals(intervals: pd.DataFrame, known: Collection[str]) -> list[str]:
    """Return a problem for each signal that the intervals name and that is not `known`."""
    unknown = intervals[~intervals["signal"].isin(list(known))].drop_duplicates("signal")
    return [
        f"{intervals.attrs['source']}, row {row}, column signal: there is no signal {quoted(name)}."
        f"{suggestion(name, known)} Correct the name or add the file."
        for row, name in zip(unknown["row"], unknown["signal"], strict=True)
    ]


def times_on(intervals: pd.DataFrame, signal: Signal, prefer_utc: bool = False) -> Floats:
    """Return the intervals' starts and ends, as two columns, on the signal's clock."""
    return intervals_on(intervals, signal.scale, signal.time[[0, -1]], signal.name, prefer_utc)
