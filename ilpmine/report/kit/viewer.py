"""Encodes a signal for `static/viewer.js`, the zoomable plot that pages share."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ilpmine.report.kit.style import colour

if TYPE_CHECKING:
    from ilpmine.io.signals.signal import Signal

EMBEDDED_ROWS = 100_000
"""Rows that a saved page holds by default: about 2 MB for three columns."""

GAP_STEPS = 10
"""A line is broken where this many samples in a row are absent."""


def viewer_data(signal: Signal, max_rows: int | None = EMBEDDED_ROWS) -> dict[str, Any]:
    """Return the JSON value that `new SignalViewer(element, value)` draws.

    A signal longer than `max_rows` is thinned to the extremes of equal stretches, which keeps its
    outline but not its means or quartiles. Pass None to keep every row.
    """
    time, values = signal.time, signal.values
    steps = np.diff(time)
    step = float(np.median(steps[steps > 0])) if steps.any() else 1.0
    stretch = 1
    if max_rows is not None and len(time) > max_rows:
        stretch = -(-2 * len(time) // max_rows)
        time, values = outline(time, values, stretch)
    return {
        "name": signal.name,
        "is_datetime": signal.is_datetime,
        "step": step,
        "max_gap": step * (GAP_STEPS + stretch),
        "end": float(signal.time[-1]) + step,
        "time": _base64(time.astype("<f8")),
        "columns": [
            {"name": name, "colour": colour(index), **_encode_column(values[:, index])}
            for index, name in enumerate(signal.columns)
        ],
    }


def outline(
    time: NDArray[np.float64], values: NDArray[np.float64], stretch: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Replace each `stretch` rows by two at its ends: every column's minimum and maximum.

    The maximum comes first where the column falls, so that a line through them keeps its direction.
    """
    first = np.arange(0, len(time), stretch)
    last = np.minimum(first + stretch, len(time)) - 1
    low, high = np.fmin.reduceat(values, first), np.fmax.reduceat(values, first)
    falls = values[last] < values[first]
    pairs = np.stack([np.where(falls, high, low), np.where(falls, low, high)], axis=1)
    return np.column_stack([time[first], time[last]]).ravel(), pairs.reshape(-1, values.shape[1])


def _encode_column(values: NDArray[np.float64]) -> dict[str, Any]:
    # Single precision halves the size; an offset keeps small changes of a large value visible.
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    offset = float(low) if high - low < abs(low) else 0.0
    return {"offset": offset, "values": _base64((values - offset).astype("<f4"))}


def _base64(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode("ascii")
