"""Charts as plain data, so that each figure is described once and drawn in two places.

`web/chart.js` draws them in a page, at any width and without the cost of matplotlib;
`chart_figure.py` draws them with matplotlib, for print.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ilpmine.core.digits import decimals_for
from ilpmine.core.types import Floats
from ilpmine.io.tables.zones import Zone
from ilpmine.report.kit.samples import broken_at_gaps, packed, thinned, usual_step
from ilpmine.report.kit.style import BLUE, GREY

Numbers = Sequence[float] | NDArray[Any]

# A line that is only looked at deflates to under a byte a sample; one that is read keeps 6 digits.
_LEVELS_SEEN, _LEVELS_READ = 2e4, 1e9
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

    def points(self) -> tuple[Floats, Floats]:
        """Return the times and the values."""
        return self.start + self.step * np.arange(len(self.values)), np.asarray(self.values, float)


@dataclass(frozen=True)
class Readings(Mark):
    """A recorded column at its own times, broken at gaps. A page reads it out by its `label`."""

    time: Floats
    values: Floats
    width: float = 1.1

    def points(self) -> tuple[Floats, Floats]:
        """Return the times and the values, with a NaN in each gap."""
        return broken_at_gaps(self.time, self.values)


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
    """A line across the chart at a value, or at each of several, of the axis "x" or "y"."""

    axis: str
    value: float | Numbers
    pattern: Literal["solid", "dashed", "dotted", "dashdot"] = "dashed"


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

    Rows stack from the top, and take the place of the y axis. Marks of one `name` share a row.
    """

    name: str
    starts: Numbers
    ends: Numbers
    estimate: float | None = None


@dataclass(frozen=True)
class Chart:
    """One panel. Ranges left as None follow the marks.

    `x_is_clock` writes seconds as m:ss, and `x_is_date` as the date-times that a file gave: in
    the local time of `x_zone`, if there is one. `x_names` label the places 0, 1, 2 and so on.
    """

    title: str
    marks: Sequence[Mark]
    x_label: str = ""
    y_label: str = ""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    height_px: int = 190
    x_is_clock: bool = False
    x_is_date: bool = False
    x_zone: Zone | None = None
    x_names: Sequence[str] = ()


def roc_chart(title: str, curves: Sequence[Line], x_label: str, y_label: str) -> Chart:
    """Return ROC curves over the diagonal of guessing."""
    guessing = Line([0, 1], [0, 1], 1, dashed=True, colour=GREY, label="guessing")
    return Chart(title, [*curves, guessing], x_label, y_label, (0, 1), (0, 1), 260)


def chart_json(chart: Chart, most_samples: int = FIXED_SAMPLES) -> dict[str, Any]:
    """Return a chart as `chart.js` reads it."""
    marks = [_mark_json(mark, most_samples) for mark in chart.marks]
    return {**vars(chart), "marks": marks, "x_zone": chart.x_zone and vars(chart.x_zone)}


def _mark_json(mark: Mark, most_samples: int) -> dict[str, Any]:
    fields = {"type": type(mark).__name__, **vars(mark)}
    if isinstance(mark, Samples | Readings):
        return fields | _line_json(mark, most_samples)
    for name in fields.keys() & {"x", "y", "edges", "heights", "starts", "ends", "value"}:
        fields[name] = _rounded(np.asarray(fields[name], dtype=float))
    return fields


def _line_json(mark: Samples | Readings, most_samples: int) -> dict[str, Any]:
    every, values = mark.points()
    time, values = thinned(every, values, most_samples)
    is_thinned = len(time) < len(every)
    if isinstance(mark, Samples):
        rows = packed(np.rint((time - mark.start) / mark.step), math.inf) if is_thinned else None
        return {"values": packed(values, _LEVELS_SEEN), "rows": rows}
    coded = {"time": packed(time, math.inf), "values": packed(values, _LEVELS_READ)}
    return coded | {"step": usual_step(every), "thinned": is_thinned}


def _rounded(values: Floats) -> Any:
    """Keep seven digits of the largest value, and always a millisecond."""
    rounded = np.round(values, max(3, decimals_for(values, 7)))
    return np.where(np.isfinite(values), rounded, np.array(None)).tolist()
