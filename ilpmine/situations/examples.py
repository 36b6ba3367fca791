"""The windows that models are fitted to, gathered file by file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.situations.stream import Stream

WINDOWS_PER_SITUATION = 2000


@dataclass(frozen=True, eq=False)
class Examples:
    """Unscaled windows (windows, frames, features), with each one's origin and label."""

    windows: Floats
    signal: np.ndarray
    participant: np.ndarray
    start: Floats
    label: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> Self:
        """All the parts, one after another."""
        fields = cls.__dataclass_fields__
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))

    def labelled(self, label: np.ndarray) -> "Examples":
        """The same windows under other labels."""
        return replace(self, label=label)

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, chosen: Bools | Ints) -> "Examples":
        return Examples(*(getattr(self, name)[chosen] for name in self.__dataclass_fields__))


def with_shares(labels: pd.DataFrame, window: float) -> pd.DataFrame:
    """Add the `share` of each interval to sample, so that no situation has too many windows."""
    n_windows = (labels["end"] - labels["start"]).groupby(labels["label"]).transform("sum") / window
    return labels.assign(share=np.minimum(1, WINDOWS_PER_SITUATION / n_windows))


def labelled_examples(stream: Stream, labels: pd.DataFrame) -> tuple[Examples, Ints]:
    """The windows of one signal's labels (from `with_shares`), and the interval of each."""
    spans = Windows.from_intervals(stream.time, labels["start"], labels["end"])
    windows, span = stream.tile(spans, labels["share"].to_numpy())
    origin = {name: labels[name].to_numpy(dtype=str)[span] for name in ("signal", "participant")}
    examples = Examples(
        windows=_cut(stream, windows),
        start=stream.time[windows.start],
        label=labels["label"].to_numpy(dtype=str)[span],
        **origin,
    )
    return examples, span


def sampled_examples(stream: Stream, name: str, at_most: int) -> Examples:
    """Up to about `at_most` windows spread over the whole signal, without labels."""
    share = min(1.0, at_most * stream.layout.length / max(int(stream.runs.lengths.sum()), 1))
    windows, _ = stream.tile(stream.runs, share)
    names, blank = np.full(len(windows), name), np.full(len(windows), "")
    return Examples(_cut(stream, windows), names, names, stream.time[windows.start], blank)


def _cut(stream: Stream, windows: Windows) -> Floats:
    shape = (len(windows), stream.layout.length, stream.frames.shape[1])
    return windows.frames(stream.frames).reshape(shape)
