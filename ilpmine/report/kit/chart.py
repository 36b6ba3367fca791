"""Charts as plain data, so that each figure is described once and drawn in two places.

`static/chart.js` draws them in a page, at any width and without the cost of matplotlib;
`chart_figure.py` draws them with matplotlib, for print.
"""

from __future__ import annotations

import base64
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ilpmine.report.kit.style import BLUE

Numbers = Sequence[float] | NDArray[Any]

# Finer than any screen, even zoomed in, and coarse enough to deflate to under a byte a sample.
_LEVELS = 8191
# Samples kept of one line: enough for a fixed chart, and for one that can be zoomed.
FIXED_SAMPLES, ZOOMABLE_SAMPLES = 1_500, 120_000


@dataclass(frozen=True, kw_only=True)
class Mark:
    """Something drawn. A `label` puts it in the legend; a page can hide it by its `key`."""

    colour: str = BLUE
    opacity: float = 1.0
    label: str = ""
    key: str = ""


@dataclass(frozen=True)
class Samples(Mark):
    """A line through values that are `step` apart, broken where they are NaN."""

    start: float
    step: float
    values: Numbers
    width: float = 1.4


@dataclass(frozen=True)
class Line(Mark):
    """A line through points, broken where they are NaN."""

    x: Numbers
    y: Numbers
    width: float = 1.6
    dots: bool = False
    dashed: bool = False


@dataclass(frozen=True)
class Dots(Mark):
    """Points that no line joins."""

    x: Numbers
    y: Numbers


@dataclass(frozen=True)
class Bars(Mark):
    """A histogram: one more edge than heights."""

    edges: Numbers
    heights: Numbers


@dataclass(frozen=True)
class Spans(Mark):
    """Intervals of x, shaded over the whole height, or ruled off and named if they have `names`."""

    starts: Numbers
    ends: Numbers
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Guide(Mark):
    """A dashed line across the chart at one value of the axis "x" or "y"."""

    axis: str
    value: float


@dataclass(frozen=True)
class Note(Mark):
    """Text centred just above a point, or just below it."""

    x: float
    y: float
    text: str
    below: bool = False


@dataclass(frozen=True)
class Row(Mark):
    """A named row of intervals: blocks, or whiskers if there is an `estimate` to go with them.

    Rows stack from the top, and take the place of the y axis.
    """

    name: str
    starts: Numbers
    ends: Numbers
    estimate: float | None = None


@dataclass(frozen=True)
class Chart:
    """One panel. Ranges left as None follow the marks; `x_is_clock` writes seconds as m:ss."""

    title: str
    marks: Sequence[Mark]
    x_label: str = ""
    y_label: str = ""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    height_px: int = 190
    x_is_clock: bool = False


def chart_json(chart: Chart, most_samples: int = FIXED_SAMPLES) -> dict[str, Any]:
    """Return a chart as `chart.js` reads it."""
    return {**vars(chart), "marks": [_mark_json(mark, most_samples) for mark in chart.marks]}


def _mark_json(mark: Mark, most_samples: int) -> dict[str, Any]:
    fields = {"type": type(mark).__name__, **vars(mark)}
    if isinstance(mark, Samples):
        return fields | _packed(*_thinned(np.asarray(mark.values), mark.step, most_samples))
    for name in fields.keys() & {"x", "y", "edges", "heights", "starts", "ends"}:
        fields[name] = _rounded(np.asarray(fields[name], dtype=float))
    return fields


def _rounded(values: NDArray[np.float64]) -> Any:
    """Keep seven digits of the largest value, which is a millisecond in two hours."""
    known = np.isfinite(values)
    largest = np.abs(values[known]).max(initial=0.0) or 1.0
    rounded = np.round(values, 6 - math.floor(math.log10(largest)))
    return np.where(known, rounded, np.array(None)).tolist()


def _packed(values: NDArray[Any], step: float) -> dict[str, Any]:
    """Quantise (0 is NaN), difference and deflate: all low bytes first, then all high bytes."""
    known = np.isfinite(values)
    low, high = (values[known].min(), values[known].max()) if known.any() else (0.0, 0.0)
    unit = float(high - low) / _LEVELS or 1.0
    levels = np.where(known, (values - low) / unit + 1.5, 0).astype("<u2")
    # Adding 128 keeps the high byte of a small step at zero, whichever its sign.
    steps = np.diff(levels, prepend=np.uint16(0)) + np.uint16(128)
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    data = deflate.compress(steps.view(np.uint8).reshape(-1, 2).T.tobytes()) + deflate.flush()
    return {
        "values": base64.b64encode(data).decode(),
        "low": float(low),
        "unit": unit,
        "step": step,
    }


def _thinned(values: NDArray[Any], step: float, most: int) -> tuple[NDArray[Any], float]:
    """Thin a long line to the least and greatest value of each block, so peaks survive."""
    if len(values) <= most:
        return values, step
    block = math.ceil(2 * len(values) / most)
    starts = np.arange(0, len(values), block)
    pairs = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return pairs.ravel(), step * block / 2
