"""A folder of signals with its labels and map, checked, and read one file at a time."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.parallel import run_parallel
from ilpmine.core.progress import Collector, listening, warn
from ilpmine.core.prose import counted, listed, quoted, suggestion
from ilpmine.io.problems import Problems
from ilpmine.io.signals.folder import (
    UNNAMED_SIGNAL,
    FolderSource,
    SignalFolder,
    open_signals,
    signal_names,
    times_on,
    unknown_signals,
)
from ilpmine.io.signals.signal import Signal, SignalSource, read_signal
from ilpmine.io.tables.intervals import read_intervals
from ilpmine.io.tables.spelling import Spelling, spelled, stated_spelling
from ilpmine.io.tables.table import TableSource, read_table

LABEL_HEADERS = ("situation", "activity", "location", "class")

Outcome = TypeVar("Outcome")
_ROUNDING_S = 1e-6
_WRITTEN = "timescale"


@dataclass(frozen=True, eq=False)
class LabelledFolder:
    """Signals by name, and their labels in seconds. `first` sets the columns and the rate."""

    name: str
    sources: dict[str, SignalSource | Signal]
    labels: pd.DataFrame
    first: Signal
    _warned: set[str] = field(default_factory=set)

    def each(
        self,
        work: Callable[[Signal, pd.DataFrame], Outcome],
        label: str,
        jobs: int | None = None,
        labels: pd.DataFrame | None = None,
    ) -> list[Outcome]:
        """Call `work` on each signal and its labels; given `labels`, only on those it names."""
        table = self.labels if labels is None else labels
        by_signal = dict(iter(table.groupby("signal")))
        names = [name for name in self.sources if labels is None or name in by_signal]
        items = [(name, self.sources[name], by_signal.get(name, table[:0])) for name in names]
        clock = (self.first.name, self.first.is_datetime, self.first.time_unit_s)
        done = run_parallel(
            partial(_read_and_work, work, clock, stated_spelling()), items, jobs, label
        )
        # A file may be read many times, and its faults are told once.
        for text in (text for _, warnings in done for text in warnings):
            if text not in self._warned:
                self._warned.add(text)
                warn(text)
        return [outcome for outcome, _ in done]


def _read_and_work(
    work: Callable[[Signal, pd.DataFrame], Outcome],
    clock: tuple[str, bool, float],
    spelling: Spelling,
    item: tuple[str, Any, pd.DataFrame],
) -> tuple[Outcome, list[str]]:
    name, source, labels = item
    faults = Collector()
    try:
        with listening(faults), spelled(spelling):
            signal = read_signal(source, name)
        if (signal.is_datetime, signal.time_unit_s) != clock[1:]:
            raise InputError(
                f"The signals {name} and {clock[0]} write time differently. "
                "Use date-times in all of them, or numbers in one unit."
            )
        return work(signal, _placed(labels, signal)), faults.warnings
    except InputError as error:  # What was left out of the file is often the cause.
        raise InputError(*error.problems, *faults.warnings) from None


def _placed(labels: pd.DataFrame, signal: Signal) -> pd.DataFrame:
    if _WRITTEN not in labels or labels.empty:
        return labels.drop(columns=_WRITTEN, errors="ignore")
    placed = labels.drop(columns=_WRITTEN)
    placed.attrs |= {"timescale": labels[_WRITTEN].iloc[0], "time_unit_s": None}
    placed[["start", "end"]] = times_on(placed, signal)
    return placed


def open_labelled(
    source: FolderSource,
    labels: TableSource | None = None,
    *,
    require_labels: bool = True,
    ignore_labels: bool = False,
) -> LabelledFolder:
    """Open a folder, a single signal, or signals by name. `labels` overrides `labels.csv`."""
    folder = open_signals(source, other_tables=["map"])
    if ignore_labels:
        labels, require_labels = None, False
    elif labels is None:
        labels = folder.table("labels")
    if labels is None and require_labels:
        raise InputError(
            f"{source}: there is no labels.csv. "
            "Add one with the columns signal, participant, start, end and label."
            if folder.path
            else f"{folder.name}: there are no labels. Give a table of start, end and label, with "
            "--labels FILE or, in Python, labels=."
        )
    first_name = next(iter(folder.sources))
    first = read_signal(folder.sources[first_name], first_name)
    table = no_labels() if labels is None else _read_labels(labels, folder, first)
    if require_labels and table.empty:
        raise InputError(
            f"{table.attrs['source']}: there are no labels under the header. Add some."
        )
    return LabelledFolder(folder.name, folder.sources | {first_name: first}, table, first)


def no_labels() -> pd.DataFrame:
    """An empty table of labels."""
    kinds = {"signal": str, "participant": str, "start": float, "end": float, "label": str}
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in kinds.items()})


def _read_labels(source: TableSource, folder: SignalFolder, first: Signal) -> pd.DataFrame:
    names = list(folder.sources)
    required = ["label", "signal"] if len(names) > 1 else ["label"]
    optional = ["participant"] if len(names) > 1 else ["participant", "signal"]
    aliases = {"label": LABEL_HEADERS, "participant": ("subject",), "signal": ("file", "recording")}
    labels = read_intervals(source, required, optional=optional, aliases=aliases, name="the labels")
    where = labels.attrs["source"]
    times = times_on(labels, first) * first.time_unit_s
    if first.is_datetime and labels.attrs["timescale"].kind != "number":
        # Each signal has its own zone, so these times are placed when it is read.
        labels[_WRITTEN] = [labels.attrs["timescale"]] * len(labels)
    else:
        labels[["start", "end"]] = times
    labels.attrs = {"source": where}
    labels["signal"] = signal_names(labels["signal"].replace("", names[0]), names)
    if folder.is_single and names == [UNNAMED_SIGNAL] and labels["signal"].nunique() == 1:
        labels["signal"] = UNNAMED_SIGNAL  # A DataFrame has no name to match.
    if folder.is_single and (own := labels["signal"] == names[0]).any():
        labels = labels[own].copy()
    labels["participant"] = _participants(labels, where)
    labels["label"] = one_spelling(labels["label"], where)
    labels = labels.drop_duplicates(["signal", "start", "end", "label"])
    labels = labels.sort_values(["signal", "start"]).reset_index(drop=True)
    problems = Problems()
    problems.add_rows(unknown_signals(labels, names))
    problems.add_rows(f"{where}, {problem}" for problem in _overlaps(labels))
    problems.raise_any()
    return labels


def _participants(labels: pd.DataFrame, where: str) -> pd.Series:
    """An empty cell takes its signal's participant; with none at all, each signal is one."""
    given = labels["participant"].replace("", np.nan)
    filled = given.fillna(given.groupby(labels["signal"]).transform("first"))
    if filled.notna().any() and filled.isna().any():
        row = labels["row"][filled.isna()].iloc[0]
        raise InputError(f"{where}, row {row}, column participant: the cell is empty. Fill it in.")
    return filled.fillna(labels["signal"]).astype(str)


def _overlaps(labels: pd.DataFrame) -> list[str]:
    latest_end = labels.groupby("signal")["end"].cummax()
    holder = labels[["row", "label"]].where(labels["end"] == latest_end).ffill().shift()
    overlaps = labels["start"] < latest_end.groupby(labels["signal"]).shift() - _ROUNDING_S
    return [
        f"row {labels['row'][at]}: {quoted(labels['label'][at])} starts before "
        f"{quoted(holder['label'][at])} of row {holder['row'][at]:.0f} ends. "
        "One situation holds at a time: correct either row."
        for at in labels.index[overlaps & (labels["label"] != holder["label"])]
    ]


def read_map(source: TableSource, labelled: list[str]) -> pd.DataFrame:
    """Read allowed moves (`from`, `to`, `weight`); every `labelled` situation must be there."""
    table = read_table(source, ("from", "to"), name="the map")
    ends = pd.Series(np.concatenate([table.text(end, required=True) for end in ("from", "to")]))
    pairs = one_spelling(ends, table.name, labelled).to_numpy().reshape(2, len(table)).T
    edges = pd.DataFrame(pairs, columns=["from", "to"], dtype=str)
    edges["weight"] = 1.0
    if weight := table.find("weight", "probability", "count"):
        edges["weight"] = table.numbers(weight, required=True)
        table.refuse(edges["weight"].to_numpy() < 0, weight, "is negative. Use 0 to forbid a move.")
    mapped = sorted({*edges["from"], *edges["to"]})
    if absent := [name for name in labelled if name not in mapped]:
        raise InputError(
            f"{table.name}: the labels have {listed(absent)}, which no row of the map names."
            f"{suggestion(absent[0], mapped)} Add the moves into and out of each."
        )
    edges = edges[(edges["weight"] > 0) & (edges["from"] != edges["to"])]
    for end, verb in (("from", "left"), ("to", "entered")):
        if stuck := [name for name in mapped if name not in set(edges[end])]:
            warn(
                f"{table.name}: {counted(len(stuck), 'situation')} can never be {verb}: "
                f"{listed(stuck)}. Each row allows one direction; add a row for the way back."
            )
    return edges


def one_spelling(names: pd.Series, where: str, known: Iterable[str] = ()) -> pd.Series:
    """Read names that differ only in case, width or a full stop as one, and say so.

    A `known` spelling wins, and otherwise the most frequent one.
    """
    names = names.str.rstrip("\0")  # Padding from fixed-width exports.
    chosen = {_key(name): name for name in known}
    spelled = {name: chosen.setdefault(_key(name), name) for name in names.value_counts().index}
    for name, usual in spelled.items():
        if name != usual:
            warn(f"{where}: {quoted(name)} is read as {quoted(usual)}.")
    return names.map(spelled).astype(str)


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")
