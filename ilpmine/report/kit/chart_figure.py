"""Draw the charts of `chart.py` with matplotlib."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from datetime import UTC
from typing import TYPE_CHECKING, Any

import numpy as np

from ilpmine.io.tables.timescale import Timescale
from ilpmine.io.tables.zones import Zone, ZoneInfoOf
from ilpmine.report.kit.chart import (
    Bars,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    Readings,
    Row,
    Samples,
    Spans,
)
from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.kit.samples import thinned
from ilpmine.report.kit.style import MUTED, figure_style
from ilpmine.report.kit.terminal import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDTH_IN = 7.2  # a journal's full page
_PIXELS_AN_INCH = 100
_POINTS_A_PIXEL = 0.75
_ROW_PX = 20
_MARGINS_PX, _UNTITLED_MARGINS_PX = 95, 40
_MOST_SAMPLES = 8000
_CHARACTERS_A_LINE = 125
_LEGEND: dict[str, Any] = {
    "fontsize": 7,
    "borderaxespad": 0,
    "borderpad": 0.2,
    "columnspacing": 1,
    "handlelength": 1.5,
    "handletextpad": 0.5,
}


def draw_charts(
    charts: Sequence[Chart | None],
    columns: int = 1,
    footnote: str = "",
    above: Sequence[Chart] = (),
) -> Figure:
    """Draw charts as the panels of one figure, row by row; None leaves a place empty.

    The charts `above` come first, each over the whole width.
    """
    from matplotlib.text import Text

    from ilpmine.report.kit.shown_figure import ShownFigure

    rows: list[Sequence[Chart | None]] = [[chart] for chart in above]
    rows += [charts[first : first + columns] for first in range(0, len(charts), columns)]
    heights_px = [max(_height_px(chart) for chart in row if chart) for row in rows]
    margins_px = sum(_MARGINS_PX if r[0] and r[0].title else _UNTITLED_MARGINS_PX for r in rows)
    size_in = (_WIDTH_IN, (sum(heights_px) + margins_px) / _PIXELS_AN_INCH)
    with figure_style():
        figure = ShownFigure(figsize=size_in, layout="constrained")
        grid = figure.add_gridspec(len(rows), columns, height_ratios=heights_px)
        for down, row in enumerate(rows):
            is_wide = down < len(above)
            for across, chart in enumerate(row):
                if chart is not None:
                    axes = figure.add_subplot(grid[down, slice(None) if is_wide else across])
                    _draw_chart(axes, chart, _CHARACTERS_A_LINE // (1 if is_wide else columns))
        if footnote:
            text = textwrap.fill(footnote, _CHARACTERS_A_LINE)
            figure.supxlabel(text, x=0.005, ha="left", fontsize=7.5, color=MUTED)
        for label in figure.findobj(Text):  # XML cannot hold a control character
            label.set_text(printable(label.get_text()))
    return figure


def _row_names(chart: Chart) -> list[str]:
    return list(dict.fromkeys(mark.name for mark in chart.marks if isinstance(mark, Row)))


def _height_px(chart: Chart) -> int:
    return _ROW_PX * len(_row_names(chart)) or chart.height_px


def _draw_chart(axes: Axes, chart: Chart, characters: int) -> None:
    rows = _row_names(chart)
    for mark in chart.marks:
        _draw_mark(axes, mark, rows)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, xlim=chart.x_range, ylim=chart.y_range)
    if rows:
        axes.set_yticks(range(len(rows)), [textwrap.shorten(printable(row), 48) for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
    if chart.x_names:
        names = [textwrap.fill(printable(name), 16) for name in chart.x_names]
        axes.set_xticks(range(len(names)), names)
    if chart.x_is_clock:
        axes.locator_params("x", nbins=max(4, characters // 12), steps=[1, 2, 3, 5, 10])
        decimals = 1 if np.any(axes.get_xticks().round(6) % 1) else 0
        axes.xaxis.set_major_formatter(lambda seconds, _: clock_text(seconds, decimals))
    if chart.x_is_date:
        _label_dates(axes, chart.x_zone, max(4, characters // 14))
    for mark in chart.marks:
        if isinstance(mark, Spans):
            _name_spans(axes, mark, characters)
    _draw_heading(axes, chart, characters)


def _label_dates(axes: Axes, zone: Zone | None, most: int) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    in_days: Any = (lambda seconds: seconds / 86400, lambda days: days * 86400)
    dates = axes.secondary_xaxis("bottom", in_days).xaxis
    local = ZoneInfoOf(zone) if zone else UTC
    dates.set_major_locator(AutoDateLocator(local, minticks=most // 2, maxticks=most + 2))
    dates.set_major_formatter(ConciseDateFormatter(dates.get_major_locator(), local))
    dates.set_label_text(Timescale("datetime", zone=zone).zone_name(*axes.get_xlim()))
    axes.set_xticks([])


def _draw_heading(axes: Axes, chart: Chart, characters: int) -> None:
    """Put the title above the legend, and the legend above the data so that it hides none."""
    labels = [mark.label for mark in chart.marks if mark.label]
    lines = 0
    if labels:
        columns = max(1, min(len(labels), characters // (max(map(len, labels)) + 5)))
        lines = -(-len(labels) // columns)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, **_LEGEND)
    title = "\n".join(textwrap.fill(line, characters * 2 // 3) for line in chart.title.splitlines())
    axes.set_title(title, pad=6 + 11 * lines, fontsize=9 if characters > 50 else 7)


def _paint(mark: Mark) -> dict[str, Any]:
    return {"color": mark.colour, "alpha": mark.opacity, "label": _legend_text(mark.label)}


def _legend_text(label: str) -> str | None:
    """Matplotlib leaves out a label that starts with an underscore."""
    return f" {label}" if label.startswith("_") else label or None


def _draw_mark(axes: Axes, mark: Mark, rows: list[str]) -> None:
    match mark:
        case Samples() | Readings():
            x, y = thinned(*mark.points(), _MOST_SAMPLES)
            missing = np.pad(np.isnan(y), 1, constant_values=True)
            alone, width = missing[:-2] & missing[2:], mark.width * _POINTS_A_PIXEL
            axes.plot(x, y, linewidth=width, **_paint(mark))
            if alone.any():
                axes.plot(x[alone], y[alone], ".", ms=2, color=mark.colour)
        case Row():
            _draw_row(axes, mark, rows.index(mark.name))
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
            _draw_guide(axes, mark)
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


def _draw_guide(axes: Axes, guide: Guide) -> None:
    draw, across = axes.vlines, axes.get_xaxis_transform()
    if guide.axis == "y":
        draw, across = axes.hlines, axes.get_yaxis_transform()  # type: ignore[assignment]
    width = 0.9 if np.size(guide.value) < 50 else 0.3
    draw(guide.value, 0, 1, transform=across, linestyles=guide.pattern, lw=width, **_paint(guide))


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
