"""The figure and page of a signal's changes: one panel a column, then the score."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ilpmine.changes.pipeline import FoundChanges
from ilpmine.report.changes import view
from ilpmine.report.kit import style
from ilpmine.report.kit.chart import Chart, Dots, Guide, Mark, Readings
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.signal_charts import column_lines, signal_chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 8
_KINDS: dict[str, tuple[str, Any]] = {
    "level": (style.VERMILION, "solid"),
    "trend": (style.GREEN, "dashed"),
    "spread": (style.PURPLE, "dashdot"),
    "shape": (style.INK, "dotted"),
    "peak": (style.VERMILION, "solid"),
}


def draw_changes(found: FoundChanges) -> "Figure":
    """Draw `change_charts` one above the other."""
    return draw_charts(change_charts(found))


def changes_page(found: FoundChanges) -> str:
    """Return the charts, to zoom into, and the tables as one offline HTML file."""
    title, charts = f"Changes in {found.signal.name}", change_charts(found)
    return render_page("changes/changes.html", title, found=found, view=view, charts=charts)


def change_charts(found: FoundChanges) -> list[Chart]:
    """The columns with most changes, ruled at each change."""
    signal, counts = found.signal, Counter(record["column"] for record in found.records)
    most = sorted(signal.columns, key=lambda name: -counts[name])[:_MOST_PANELS]
    lines = [line for line in column_lines(signal) if line.label in most]
    part = f" ({len(most)} of {len(signal.columns)} columns)" * (len(most) < len(signal.columns))
    if found.score is not None:
        lines.append(Readings(signal.time, found.score, label=f"{found.method} score"))
    top, *others = (replace(line, colour=style.BLUE, width=0.9) for line in lines)
    guides = _guides(found)
    unnamed = [replace(guide, label="") for guide in guides]
    title = f"Changes in {signal.name}{part}"
    first = signal_chart(signal, [*guides, top, *_annotations(found, top)], 130, title)
    return [first, *(signal_chart(signal, [*unnamed, line], 130) for line in others)]


def _guides(found: FoundChanges) -> list[Guide]:
    return [
        Guide("x", found.signal.time[rows], pattern, colour=colour, label=kind)
        for kind, (colour, pattern) in _KINDS.items()
        if (rows := [change.index for change in found.changes if change.kind == kind])
    ]


def _annotations(found: FoundChanges, line: Readings) -> list[Mark]:
    rows = sorted({row for marked in found.annotations.values() for row in marked})
    floor = np.full(len(rows), np.fmin.reduce(line.values))
    return [Dots(line.time[rows], floor, colour=style.ORANGE, label="marked")] if rows else []
