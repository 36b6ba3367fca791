"""The figure of a signal's changes: one panel a column, then the score."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from ilpmine.changes.pipeline import FoundChanges
from ilpmine.core.types import Floats
from ilpmine.report.kit import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 8
_MOST_POINTS = 8000
_GAP_STEPS = 5
_KINDS: dict[str, tuple[str, Any]] = {
    "level": (style.VERMILION, "solid"),
    "trend": (style.GREEN, "dashed"),
    "spread": (style.PURPLE, "dashdot"),
    "shape": (style.INK, "dotted"),
    "peak": (style.VERMILION, "solid"),
}


def draw_changes(found: FoundChanges) -> "Figure":
    """Draw the columns with most changes, ruled at each change."""
    signal = found.signal
    counts = Counter(record["column"] for record in found.records)
    ranked = sorted(range(len(signal.columns)), key=lambda i: -counts[signal.columns[i]])
    panels = [(signal.columns[i], signal.values[:, i]) for i in sorted(ranked[:_MOST_PANELS])]
    title = f"Changes in {signal.name}"
    if len(ranked) > _MOST_PANELS:
        title += f" ({_MOST_PANELS} of {len(ranked)} columns)"
    if found.score is not None:
        panels.append((f"{found.method} score", found.score))
    with style.figure_style():
        size_in = (9.0, 1.2 + 1.5 * len(panels))
        figure, grid = style.new_figure(len(panels), 1, size_in, sharex=True, squeeze=False)
        for axes, (name, values) in zip(grid.flat, panels, strict=True):
            time, shown = _outline(signal.time, values)
            axes.plot(_clock(found, time), shown, color=style.BLUE, linewidth=0.7)
            axes.set_ylabel(name if len(name) < 25 else name[:23] + "…")
            axes.margins(x=0.005)
            _rule_changes(axes, found)
        top, bottom = grid[0, 0], grid[-1, 0]
        _mark_annotations(top, found)
        top.set_title(title)
        if top.get_legend_handles_labels()[0]:
            top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, borderaxespad=0)
        _label_time(bottom, signal.is_datetime)
    return figure


def _clock(found: FoundChanges, time: Floats) -> np.ndarray:
    return (time * 1e6).astype("datetime64[us]") if found.signal.is_datetime else time


def _outline(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Break the line at gaps in time, and keep only the extremes of what a pixel would hide."""
    steps = np.diff(time)
    if (steps > 0).any():
        gaps = 1 + np.flatnonzero(steps > _GAP_STEPS * np.median(steps[steps > 0]))
    else:
        gaps = np.empty(0, dtype=np.int64)
    if len(time) > _MOST_POINTS:
        starts = np.union1d(np.arange(0, len(time), 2 * len(time) // _MOST_POINTS), gaps)
        extremes = [np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]
        time, values = time[starts].repeat(2), np.column_stack(extremes).ravel()
        gaps = 2 * np.searchsorted(starts, gaps)
    return np.insert(time, gaps, time[gaps]), np.insert(values, gaps, np.nan)


def _rule_changes(axes: "Axes", found: FoundChanges) -> None:
    width = 1.2 if len(found.changes) < 50 else 0.3
    for kind, (colour, dashes) in _KINDS.items():
        if rows := [change.index for change in found.changes if change.kind == kind]:
            time, across = _clock(found, found.signal.time[rows]), axes.get_xaxis_transform()
            axes.vlines(time, 0, 1, colour, dashes, label=kind, transform=across, linewidth=width)


def _mark_annotations(axes: "Axes", found: FoundChanges) -> None:
    if rows := sorted({row for marked in found.annotations.values() for row in marked}):
        axes.plot(
            _clock(found, found.signal.time[rows]),
            np.zeros(len(rows)),
            "^",
            color=style.ORANGE,
            transform=axes.get_xaxis_transform(),
            clip_on=False,
            label="marked",
        )


def _label_time(axes: "Axes", is_datetime: bool) -> None:
    if is_datetime:
        from matplotlib.dates import ConciseDateFormatter

        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    else:
        axes.set_xlabel("time")
