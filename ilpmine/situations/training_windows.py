"""The windows that models are fitted to, gathered file by file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import counted, listed
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.situations.labels import LabelledFolder
from ilpmine.situations.stream import FrameLayout, Stream, column_positions, to_stream

WINDOWS_PER_SITUATION = 2000
POOL_WINDOWS = 4000


@dataclass(frozen=True, eq=False)
class TrainingWindows:
    """Unscaled windows (windows, frames, features), with each one's origin and label."""

    windows: Floats
    signal: np.ndarray
    participant: np.ndarray
    start: Floats
    label: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["TrainingWindows"]) -> Self:
        """All the parts, one after another."""
        fields = cls.__dataclass_fields__
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))

    def labelled(self, label: np.ndarray) -> "TrainingWindows":
        """The same windows under other labels."""
        return replace(self, label=label)

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, chosen: Bools | Ints) -> "TrainingWindows":
        return TrainingWindows(*(getattr(self, name)[chosen] for name in self.__dataclass_fields__))


def _with_shares(labels: pd.DataFrame, window: float) -> pd.DataFrame:
    """Add the `share` of each interval to sample, so that no situation has too many windows."""
    n_windows = (labels["end"] - labels["start"]).groupby(labels["label"]).transform("sum") / window
    return labels.assign(share=np.minimum(1, WINDOWS_PER_SITUATION / n_windows))


def labelled_examples(stream: Stream, labels: pd.DataFrame) -> tuple[TrainingWindows, Ints]:
    """The windows of one signal's labels (each with its `share`), and the interval of each."""
    spans = Windows.from_intervals(stream.time, labels["start"], labels["end"])
    windows, span = stream.tile(spans, labels["share"].to_numpy())
    origin = {name: labels[name].to_numpy(dtype=str)[span] for name in ("signal", "participant")}
    examples = TrainingWindows(
        windows=_cut(stream, windows),
        start=stream.time[windows.start],
        label=labels["label"].to_numpy(dtype=str)[span],
        **origin,
    )
    return examples, span


def sampled_examples(stream: Stream, name: str, at_most: int) -> TrainingWindows:
    """Up to about `at_most` windows spread over the whole signal, without labels."""
    share = min(1.0, at_most * stream.layout.length / max(int(stream.runs.lengths.sum()), 1))
    windows, _ = stream.tile(stream.runs, share)
    names, blank = np.full(len(windows), name), np.full(len(windows), "")
    return TrainingWindows(_cut(stream, windows), names, names, stream.time[windows.start], blank)


def _cut(stream: Stream, windows: Windows) -> Floats:
    shape = (len(windows), stream.layout.length, stream.frames.shape[1])
    return windows.frames(stream.frames).reshape(shape)


def gather_labelled(
    folder: LabelledFolder, layout: FrameLayout, jobs: int | None
) -> TrainingWindows:
    """The windows of the folder's labelled intervals."""
    labels = _with_shares(folder.labels, layout.window)
    parts = folder.each(partial(_labelled, layout), "Reading signals", jobs, labels)
    examples = TrainingWindows.join([part for part, _, _ in parts])
    if unread := sorted({name for _, _, extra in parts for name in extra}):
        warn(
            f"The columns {listed(unread)} are not used: the signal {folder.first.name} lacks them."
        )
    if rows := sorted(row for _, unused, _ in parts for row in unused):
        warn(
            f"{folder.labels.attrs['source']}: {counted(len(rows), 'label')} gave no window, the "
            f"first in row {rows[0]}. They are under {layout.window / 2:g} s long, lie outside "
            "their signal or hold missing values."
        )
    if lost := sorted(set(labels["label"]) - set(examples.label)):
        warn(f"No window could be taken for {listed(lost)}, which will never be recognised.")
    return examples


def _labelled(
    layout: FrameLayout, signal: Signal, labels: pd.DataFrame
) -> tuple[TrainingWindows, list[int], list[str]]:
    stream = to_stream(signal, layout)
    spans = Windows.from_intervals(stream.time, labels["start"], labels["end"])
    if not spans.lengths.any():
        first, last = (signal.time_label(time) for time in signal.time[[0, -1]])
        raise InputError(
            f"{labels.attrs['source']}, row {labels['row'].iloc[0]}: no label of {signal.name} "
            f"lies within that signal, which runs from {first} to {last}. Give times on its clock."
        )
    examples, used = labelled_examples(stream, labels)
    extra = np.delete(signal.columns, column_positions(signal, layout)).tolist()
    return examples, np.delete(labels["row"].to_numpy(), used).tolist(), extra


def gather_pool(folder: LabelledFolder, layout: FrameLayout, jobs: int | None) -> TrainingWindows:
    """Windows from all over the folder, labelled or not."""
    at_most = -(-POOL_WINDOWS // len(folder.sources))
    return TrainingWindows.join(
        folder.each(partial(_sampled, layout, at_most), "Sampling windows", jobs)
    )


def _sampled(layout: FrameLayout, at_most: int, signal: Signal, _: pd.DataFrame) -> TrainingWindows:
    return sampled_examples(to_stream(signal, layout), signal.name, at_most)
