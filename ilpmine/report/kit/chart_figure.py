"""Draw the charts of `chart.py` with matplotlib."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from ilpmine.report.kit.chart import (
    Bars,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    Row,
    Samples,
    Spans,
)
from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.kit.style import MUTED, figure_style, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH_IN = 7.2  # a journal's full page
_PIXELS_AN_INCH = 100
_POINTS_A_PIXEL = 0.75
_ROW_PX = 20
_MARGINS_PX = 95
_CHARACTERS_A_LINE = 125
_LEGEND: dict[str, Any] = {
    "fontsize": 7,
    "borderaxespad": 0,
    "borderpad": 0.2,
    "columnspacing": 1,
    "handlelength": 1.5,
    "handletextpad": 0.5,
}


def draw_charts(charts: Sequence[Chart | None], columns: int = 1, footnote: str = "") -> Figure:
    """Draw charts as the panels of one figure, row by row; None leaves a place empty."""
    rows = [charts[first : first + columns] for first in range(0, len(charts), columns)]
    heights_px = [max(_height_px(chart) for chart in row if chart) for row in rows]
    size_in = (_WIDTH_IN, (sum(heights_px) + _MARGINS_PX * len(rows)) / _PIXELS_AN_INCH)
    with figure_style():
        figure, grid = new_figure(
            len(rows), columns, size_in, squeeze=False, height_ratios=heights_px
        )
        for axes, chart in zip_longest(grid.flat, charts):
            if chart is None:
                axes.set_visible(False)
            else:
                _draw_chart(axes, chart, _CHARACTERS_A_LINE // columns)
        if footnote:
            text = textwrap.fill(footnote, _CHARACTERS_A_LINE)
            figure.supxlabel(text, x=0.005, ha="left", fontsize=7.5, color=MUTED)
    return figure


def _height_px(chart: Chart) -> int:
    return _ROW_PX * sum(isinstance(mark, Row) for mark in chart.marks) or chart.height_px


def _draw_chart(axes: Axes, chart: Chart, characters: int) -> None:
    rows = [mark for mark in chart.marks if isinstance(mark, Row)]
    for mark in chart.marks:
        _draw_mark(axes, mark)
    for position, row in enumerate(rows):
        _draw_row(axes, row, position)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=chart.x_range, ylim=chart.y_range)
    if rows:
        axes.set_yticks(range(len(rows)), [textwrap.shorten(row.name, 48) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
    if chart.x_is_clock:
        axes.locator_params("x", nbins=max(4, characters // 12), steps=[1, 2, 3, 5, 10])
        decimals = 1 if np.any(axes.get_xticks().round(6) % 1) else 0
        axes.xaxis.set_major_formatter(lambda seconds, _: clock_text(seconds, decimals))
    for mark in chart.marks:
        if isinstance(mark, Spans):
            _name_spans(axes, mark, characters)
    _draw_heading(axes, chart, characters)


def _draw_heading(axes: Axes, chart: Chart, characters: int) -> None:
    """Put the title above the legend, and the legend above the data so that it hides none."""
    labels = [mark.label for mark in chart.marks if mark.label]
    lines = 0
    if labels:
        columns = max(1, min(len(labels), characters // (max(map(len, labels)) + 5)))
        lines = -(-len(labels) // columns)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, **_LEGEND)
    title = "\n".join(textwrap.fill(line, characters * 3 // 4) for line in chart.title.splitlines())
    axes.set_title(title, pad=6 + 11 * lines, fontsize=9 if characters > 50 else 7)


def _paint(mark: Mark) -> dict[str, Any]:
    return {"color": mark.colour, "alpha": mark.opacity, "label": mark.label or None}


def _draw_mark(axes: Axes, mark: Mark) -> None:
    match mark:
        case Samples():
            x = mark.start + mark.step * np.arange(len(mark.values))
            axes.plot(x, mark.values, linewidth=mark.width * _POINTS_A_PIXEL, **_paint(mark))
        case Line():
            pattern = ("o" if mark.dots else "") + ("--" if mark.dashed else "-")
            width = mark.width * _POINTS_A_PIXEL
            axes.plot(mark.x, mark.y, pattern, linewidth=width, ms=1 + 1.5 * width, **_paint(mark))
        case Dots():
            axes.plot(mark.x, mark.y, "o", markersize=5, **_paint(mark))
        case Bars():
            axes.stairs(mark.heights, mark.edges, fill=True, **_paint(mark))
        case Spans():
            _draw_spans(axes, mark)
        case Guide():
            across = axes.axvline if mark.axis == "x" else axes.axhline
            across(mark.value, linestyle="--", linewidth=0.8, **_paint(mark))
        case Note():
            axes.annotate(
                mark.text,
                (mark.x, mark.y),
                (0, -12 if mark.below else 6),
                textcoords="offset points",
                ha="center",
                fontsize=7.5,
                color=mark.colour,
            )


def _draw_spans(axes: Axes, spans: Spans) -> None:
    across = axes.get_xaxis_transform()
    if spans.names:
        cuts = np.union1d(spans.starts, spans.ends)
        axes.vlines(cuts, 0, 1, transform=across, linewidth=0.5, **_paint(spans))
    else:
        axes.broken_barh(_extents(spans), (0, 1), transform=across, linewidth=0, **_paint(spans))


def _name_spans(axes: Axes, spans: Spans, characters: int) -> None:
    """Name each interval in view that is wide enough for a line of text turned on its side."""
    (low, high), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    if spans.names:
        axes.set_ylim(bottom, top + 0.4 * (top - bottom))
    for start, end, name in zip(spans.starts, spans.ends, spans.names, strict=False):
        if min(end, high) - max(start, low) > 2.5 * (high - low) / characters:
            axes.annotate(
                name if len(name) < 26 else name[:24] + "…",
                (max(start, low), 1),
                (2, -2),
                xycoords=axes.get_xaxis_transform(),
                textcoords="offset points",
                rotation=90,
                va="top",
                fontsize=6,
                color=MUTED,
            )


def _draw_row(axes: Axes, row: Row, position: int) -> None:
    if row.estimate is None:
        axes.broken_barh(_extents(row), (position - 0.3, 0.6), linewidth=0.4, **_paint(row))
    else:
        axes.hlines([position] * len(row.starts), row.starts, row.ends, row.colour)
        axes.plot(row.estimate, position, "o", markersize=4.5, clip_on=False, **_paint(row))


def _extents(mark: Spans | Row) -> list[tuple[float, float]]:
    return [(start, end - start) for start, end in zip(mark.starts, mark.ends, strict=True)]
