"""Attention results as charts, for pages and for print."""

from dataclasses import replace

import numpy as np

from ilpmine.attention.evaluation import Evaluation
from ilpmine.attention.suggestions import Suggestions
from ilpmine.report.attention.view import METHOD_NAMES
from ilpmine.report.kit.chart import Chart, Guide, Line, Note, Readings, Row, Spans, roc_chart
from ilpmine.report.kit.signal_charts import column_lines, on_time_axis, signal_chart
from ilpmine.report.kit.style import GREEN, MUTED, colour

_FEATURES_DRAWN = 10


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
    axes = "Share of unmarked windows suggested", "Share of marked windows found"
    top = list(result.importance.items())[:_FEATURES_DRAWN]
    bars = [Row(name, [0], [100 * share]) for name, share in top]
    return [
        roc_chart("ROC curves on unseen series", curves, *axes),
        Chart("Feature importance", bars, "Decrease in impurity (%)"),
    ]


def overview_charts(found: Suggestions, most_columns: int, numbered: int) -> list[Chart]:
    """The signal with its regions shaded, and the windows' scores with the best ones' ranks."""
    signal, lines = found.signal, column_lines(found.signal)[:most_columns]
    part = f"The first {len(lines)} of {len(signal.columns)} columns"
    lanes = [
        signal_chart(signal, [_shading(found), line], 190 // len(lines) + 40) for line in lines
    ]
    lanes[0] = replace(lanes[0], title=part if len(lines) < len(signal.columns) else "")
    steps = Line(
        found.edges.repeat(2)[1:-1], found.scores.repeat(2), 1.2, colour=GREEN, label="score"
    )
    ranks = [
        Note((region.start + region.end) / 2, 1, str(rank), colour=GREEN)
        for rank, region in enumerate(found.regions[:numbered], 1)
    ]
    marks = [_shading(found), steps, Guide("y", found.threshold, colour=MUTED), *ranks]
    return [*lanes, replace(signal_chart(signal, marks, 80), y_range=(0, 1.4))]


def region_charts(found: Suggestions, most_columns: int, most: int) -> list[Chart]:
    """The best regions enlarged. Several columns share a panel, each over its whole range."""
    signal, charts = found.signal, []
    low, high = np.fmin.reduce(signal.values), np.fmax.reduce(signal.values)
    is_scaled = len(signal.columns) > 1
    for rank, region in enumerate(found.regions[:most], 1):
        start, end = np.clip(region.surroundings, found.edges[0], found.edges[-1]).tolist()
        rows = slice(*signal.time.searchsorted([start, end]))
        values = signal.values[rows]
        values = (values - low) / np.where(high > low, high - low, 1) if is_scaled else values
        lines = [
            Readings(signal.time[rows], column, colour=colour(index))
            for index, column in enumerate(values.T[:most_columns])
        ]
        title, unit = f"{rank}: score {region.score:.2f}", "Share of its range" * is_scaled
        marks = [_shading(found), *lines]
        charts.append(on_time_axis(Chart(title, marks, "", unit, (start, end), None, 130), signal))
    return charts


def _shading(found: Suggestions) -> Spans:
    starts, ends = np.reshape([(region.start, region.end) for region in found.regions], (-1, 2)).T
    return Spans(starts, ends, colour=GREEN, opacity=0.2)
