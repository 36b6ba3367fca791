"""Collect training windows from a folder, and say what could not be used."""

from functools import partial

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.windows import Windows
from ilpmine.io.problems import counted, listed
from ilpmine.io.signals.signal import Signal
from ilpmine.situations.examples import Examples, labelled_examples, sampled_examples, with_shares
from ilpmine.situations.folder import SignalFolder
from ilpmine.situations.stream import Layout, column_positions, to_stream

POOL_WINDOWS = 4000


def gather_labelled(folder: SignalFolder, layout: Layout, jobs: int | None) -> Examples:
    """The windows of the folder's labelled intervals."""
    labels = with_shares(folder.labels, layout.window)
    parts = folder.each(partial(_labelled, layout), "Reading signals", jobs, labels)
    examples = Examples.join([part for part, _, _ in parts])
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
    layout: Layout, signal: Signal, labels: pd.DataFrame
) -> tuple[Examples, list[int], list[str]]:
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


def gather_pool(folder: SignalFolder, layout: Layout, jobs: int | None) -> Examples:
    """Windows from all over the folder, labelled or not."""
    at_most = -(-POOL_WINDOWS // len(folder.sources))
    return Examples.join(folder.each(partial(_sampled, layout, at_most), "Sampling windows", jobs))


def _sampled(layout: Layout, at_most: int, signal: Signal, _: pd.DataFrame) -> Examples:
    return sampled_examples(to_stream(signal, layout), signal.name, at_most)
