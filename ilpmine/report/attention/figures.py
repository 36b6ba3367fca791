"""Attention results as figures for print."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ilpmine.attention.evaluation import Evaluation
from ilpmine.attention.suggestions import Region, Suggestions
from ilpmine.core.resample import typical_rate
from ilpmine.core.types import Floats
from ilpmine.core.windows import Windows
from ilpmine.io.signals.signal import Signal
from ilpmine.report.attention.view import METHOD_NAMES
from ilpmine.report.kit.chart import Chart, Line, Row
from ilpmine.report.kit.chart_figure import draw_charts
from ilpmine.report.kit.style import GREEN, GREY, MUTED, colour, figure_style, new_figure
from ilpmine.report.kit.viewer import GAP_STEPS, outline

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ENLARGED, _ENLARGED_A_ROW = 6, 3
_POINTS_A_LINE = 4000
_FEATURES_DRAWN = 10
_MOST_COLUMNS = 4


def evaluation_charts(result: Evaluation) -> list[Chart]:
    """The ROC curves on unseen series, and the most important features."""
    curves = [
        Line(
            method.false_positive_rate,
            method.true_positive_rate,
            colour=colour(list(METHOD_NAMES).index(method.name)),
            label=f"{METHOD_NAMES[method.name]} {method.unseen_series.auc.value:.2f}",
        )
        for method in result.methods
    ]
    chance = Line([0, 1], [0, 1], colour=GREY, dashed=True, width=1)
    top = list(result.importance.items())[:_FEATURES_DRAWN]
    return [
        Chart(
            "ROC curves on unseen series",
            [chance, *curves],
            "Share of unmarked windows suggested",
            "Share of marked windows found",
            (0, 1),
            (0, 1),
            height_px=300,
        ),
        Chart(
            "Feature importance",
            [Row(name, [0], [100 * share]) for name, share in top],
            "Decrease in impurity (%)",
        ),
    ]


def evaluation_figure(result: Evaluation) -> Figure:
    """Draw `evaluation_charts` side by side."""
    return draw_charts(evaluation_charts(result), columns=2)


def suggestion_figure(found: Suggestions) -> Figure:
    """Draw the signal with its regions shaded, the scores, and the best regions enlarged."""
    signal, best = found.signal, found.regions[:_ENLARGED]
    lanes = [f"lane {index}" for index in range(min(len(signal.columns), _MOST_COLUMNS))]
    across = min(len(best), _ENLARGED_A_ROW) or 1
    panels = [str(rank) for rank in range(len(best))] + ["."] * (-len(best) % across)
    enlarged = [panels[first : first + across] for first in range(0, len(panels), across)]
    heights_in = [2 / len(lanes) ** 0.7] * len(lanes) + [0.8] + [1.7] * len(enlarged)
    with figure_style():
        figure, placeholder = new_figure(size_in=(9, sum(heights_in) + 0.7))
        placeholder.remove()
        mosaic: Any = [[name] * across for name in (*lanes, "score")] + enlarged
        axes = figure.subplot_mosaic(mosaic, height_ratios=heights_in)
        _draw_overview([axes[name] for name in lanes], axes["score"], found)
        for rank, region in enumerate(best):
            _draw_region(axes[str(rank)], found, region, len(lanes))
            axes[str(rank)].set_title(f"{rank + 1}: score {region.score:.2f}")
    return figure


def _draw_overview(lanes: list[Axes], below: Axes, found: Suggestions) -> None:
    signal, edges = found.signal, _clock(found.signal, found.edges)
    time, values = _thinned(signal, found.edges[0], found.edges[-1])
    for index, axes in enumerate(lanes):
        axes.plot(time, values[:, index], color=colour(index), linewidth=0.8)
        axes.set_ylabel(signal.columns[index])
        axes.sharex(below)
        axes.tick_params(labelbottom=False)
        _shade(axes, found)
    for rank, region in enumerate(found.regions[:_ENLARGED], 1):
        centre = _clock(signal, np.array([(region.start + region.end) / 2]))[0]
        place = lanes[0].get_xaxis_transform()
        lanes[0].text(centre, 1.01, str(rank), transform=place, ha="center", color=GREEN)
    hidden = len(signal.columns) > len(lanes)
    part = f" (the first {len(lanes)} of {len(signal.columns)} columns)" if hidden else ""
    lanes[0].set_title(f"Where to look in {signal.name}{part}", pad=16)
    below.stairs(found.scores, edges, fill=True, color=GREEN)
    below.axhline(found.threshold, color=MUTED, linewidth=0.8, linestyle="--")
    below.set(ylabel="score", ylim=(0, 1), xlim=(edges[0], edges[-1]))
    _label_time(below, signal, 9)


def _draw_region(axes: Axes, found: Suggestions, region: Region, n_columns: int) -> None:
    signal = found.signal
    shown = np.clip(region.surroundings, found.edges[0], found.edges[-1])
    time, values = _thinned(signal, *shown)
    if n_columns > 1:  # Columns in unlike units share the panel, each over its whole range.
        low, high = np.fmin.reduce(signal.values), np.fmax.reduce(signal.values)
        values = (values - low) / np.where(high > low, high - low, 1)
        axes.set_yticks([])
    axes.plot(time, values[:, :n_columns], linewidth=1)
    _shade(axes, found)
    axes.set_xlim(*_clock(signal, shown))
    _label_time(axes, signal, 5)


def _shade(axes: Axes, found: Suggestions) -> None:
    spans = _clock(found.signal, np.array([(r.start, r.end) for r in found.regions]).reshape(-1, 2))
    bars = [(start, end - start) for start, end in spans]
    place = axes.get_xaxis_transform()
    axes.broken_barh(bars, (0, 1), transform=place, color=GREEN, alpha=0.18, linewidth=0)


def _thinned(signal: Signal, start: float, end: float) -> tuple[Floats, Floats]:
    (rows,) = Windows.from_intervals(signal.time, [start], [end]).slices()
    time, values = signal.time[rows], signal.values[rows]
    gaps = np.flatnonzero(np.diff(time) * typical_rate(time) > GAP_STEPS) + 1
    gap_times = (time[gaps - 1] + time[gaps]) / 2
    if len(time) > _POINTS_A_LINE:
        time, values = outline(time, values, 2 * len(time) // _POINTS_A_LINE)
    gaps = np.searchsorted(time, gap_times)
    time, values = np.insert(time, gaps, gap_times), np.insert(values, gaps, np.nan, axis=0)
    return _clock(signal, time), values


def _clock(signal: Signal, time: Floats) -> Floats:
    """Times as matplotlib counts them: date-times in days."""
    return time / 86400 if signal.is_datetime else time


def _label_time(axes: Axes, signal: Signal, most_ticks: int) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    if signal.is_datetime:
        locator = AutoDateLocator(minticks=most_ticks // 2, maxticks=most_ticks + 2)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.locator_params(axis="x", nbins=most_ticks)
