"""A rule on real traces: its pattern, its matches overlaid, and its hits and misses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.mining.measures import measure_columns, measure_unit
from ilpmine.mining.result import Rule
from ilpmine.report.chart import Bars, Chart, Dots, Guide, Line, Mark, Note, Samples, Spans
from ilpmine.report.mining import wording
from ilpmine.report.mining.presentation import (
    ERROR,
    LEFT_OUT,
    NO_ERROR,
    NOT_CODED,
    Presentation,
    evenly,
)
from ilpmine.report.mining.tables import bin_range
from ilpmine.report.style import BLUE, GREY, INK, MUTED, VERMILION, colour
from ilpmine.rules.patterns import Step, Threshold
from ilpmine.rules.shapes import STEADY

MOST_OVERLAID = 30
MOST_FOR_PATTERN = 9
MOST_EXAMPLES = 3
OUTCOME_COLOURS = {ERROR: VERMILION, NO_ERROR: BLUE, NOT_CODED: MUTED, LEFT_OUT: MUTED}

_CONTEXT_S = 0.3
_HISTOGRAM_BINS = 24


@dataclass(frozen=True)
class Examples:
    """Some of the `total` segments of one kind, such as false alarms."""

    kind: str
    meaning: str
    total: int
    charts: list[Chart]


def pattern_charts(shown: Presentation, rule: Rule) -> list[Chart]:
    """The rule's speed pattern, if it has one, and each of its thresholds on a measure."""
    charts = [_threshold_chart(shown, threshold) for threshold in rule.pattern.thresholds]
    typical = _typical_match(shown, rule) if rule.pattern.levels else None
    return charts if typical is None else [_chain_chart(shown, rule, *typical), *charts]


def _typical_match(shown: Presentation, rule: Rule) -> tuple[Floats, Floats] | None:
    """The corners of the real match nearest to the median one, which obeys the rule exactly."""
    found, slack = [], 0.5 / shown.recipe.rate_hz
    for match in evenly(shown.matches_of(rule), MOST_FOR_PATTERN).itertuples():
        corners = shown.result.corners(match.session, shown.signal_of(rule))
        inside = (corners.time > match.start - slack) & (corners.time < match.end + slack)
        if inside.sum() == len(rule.pattern.levels):
            found.append([corners.time[inside] - corners.time[inside][0], corners.value[inside]])
    if not found:
        return None
    shapes = np.array(found)
    scale = np.abs(shapes).max(axis=(0, 2), keepdims=True) + np.finfo(float).tiny
    distance = (np.abs(shapes - np.median(shapes, axis=0)) / scale).sum(axis=(1, 2))
    return tuple(shapes[distance.argmin()])


def _chain_chart(shown: Presentation, rule: Rule, time: Floats, value: Floats) -> Chart:
    signal, marks = shown.signal_of(rule), list[Mark]()
    for index, step in enumerate(rule.pattern.steps):
        label = f"{index + 1}. {_step_words(shown, signal, step)}"
        ends = slice(index, index + 2)
        marks.append(Line(time[ends], value[ends], 3, colour=colour(index), label=label))
    marks.append(Dots(time, value, colour=INK))
    for index, level in enumerate(rule.pattern.levels):
        if level is not None:
            size = bin_range(shown.result.bins.shapes[signal].level, level, "")
            is_trough = bool(value[index] < value.mean())
            marks.append(
                Note(time[index], value[index], f"{level} ({size})", is_trough, colour=INK)
            )
    room = 0.2 * (np.ptp(value) or abs(value[0]) or 1.0)
    return Chart(
        "The pattern, as in a typical match",
        marks,
        "Seconds",
        shown.signal_label(signal),
        y_range=(value.min() - room, value.max() + room),
    )


def _step_words(shown: Presentation, signal: str, step: Step) -> str:
    bins = shown.result.bins.shapes[signal]
    span = bin_range(bins.span, step.span, "s")
    if step.change == STEADY:
        return f"steady for {span}"
    sizes = bins.rise if step.change in bins.rise.names else bins.fall
    size = bin_range(sizes, step.change, shown.recipe.signal_unit(signal))
    return f"{step.change.replace('_', ' ')} ({size}), taking {span}"


def _threshold_chart(shown: Presentation, threshold: Threshold) -> Chart:
    """How a measure is spread among errors and other segments, with the rule's side shaded."""
    signal, measure = measure_columns(shown.recipe)[threshold.measure]
    name = wording.MEASURES.get(measure, measure.replace("_", " "))
    name = name if shown.recipe.hands == [signal] else f"{signal}: {name}"
    unit = measure_unit(measure, shown.recipe)
    values = shown.result.segments[threshold.measure].to_numpy(dtype=float)
    known = np.isfinite(values) & shown.segments["used"].to_numpy()
    edges, cut = _histogram_edges(values[known], threshold, unit == "count")
    side = (cut, edges[-1]) if threshold.direction == "at_least" else (edges[0], cut)
    marks: list[Mark] = [Spans(side[:1], side[1:], colour=GREY, opacity=0.2, label="rule's range")]
    for outcome in (NO_ERROR, ERROR, NOT_CODED):
        own = values[known & (shown.segments["outcome"] == outcome).to_numpy()]
        if len(own):
            shares = 100 * np.histogram(own.clip(edges[0], edges[-1]), edges)[0] / len(own)
            paint = OUTCOME_COLOURS[outcome]
            marks.append(Bars(edges, shares, colour=paint, opacity=0.55, label=outcome))
    return Chart(
        f"{wording.capitalised(name)} in all segments",
        [*marks, Guide("x", cut, colour=INK)],
        wording.capitalised(name) + (f" ({unit})" if unit not in ("", "count") else ""),
        "% of each kind",
        x_range=(edges[0], edges[-1]),
    )


def _histogram_edges(values: Floats, threshold: Threshold, whole: bool) -> tuple[Floats, float]:
    """Even bins with one edge at the threshold; the outer ones also take the extreme 2%."""
    cut = threshold.value
    if whole:
        cut = np.ceil(cut) - 0.5 if threshold.direction == "at_least" else np.floor(cut) + 0.5
    low, high = np.quantile(np.append(values, cut), [0.01, 0.99])
    low, high = min(low, cut), max(high, cut)
    width = (high - low) / _HISTOGRAM_BINS or 1.0
    width = np.ceil(width) if whole else width
    steps = np.arange(np.ceil((low - cut) / width) - 1, np.floor((high - cut) / width) + 2)
    return cut + width * steps, float(cut)


def overlay_chart(shown: Presentation, rule: Rule) -> Chart | None:
    """The signal around some of a rule's matches, lined up where each begins."""
    every = shown.matches_of(rule)
    if every.empty:
        return None
    sample, signal = evenly(every, MOST_OVERLAID), shown.signal_of(rule)
    length = float((sample["end"] - sample["start"]).quantile(0.8))
    before = max(_CONTEXT_S, length / 2) if rule.pattern.levels else 0.0
    marks: list[Mark] = []
    for outcome, paint in OUTCOME_COLOURS.items():
        for index, match in enumerate(sample[sample["outcome"] == outcome].itertuples()):
            end = match.start + length + before if before else min(match.end, match.start + length)
            first, values = shown.excerpt(match.session, signal, match.start - before, end)
            line = first - match.start, 1 / shown.recipe.rate_hz, values, 1.1
            marks.append(Samples(*line, colour=paint, opacity=0.5, label="" if index else outcome))
    amount = "All" if len(sample) == len(every) else f"A sample of {len(sample)} of"
    return Chart(
        f"{amount} {wording.count(len(every), 'match', 'matches')}, overlaid",
        [*marks, Guide("x", 0, colour=MUTED)],
        f"Seconds from the start of the {'match' if before else 'segment'}",
        shown.signal_label(signal),
        x_range=(-before, length + before),
    )


def example_groups(shown: Presentation, rule: Rule) -> list[Examples]:
    """A few hits, false alarms and missed errors; and matches that nobody has coded yet."""
    matched = shown.matches_of(rule).drop_duplicates("segment")
    errors = shown.segments[shown.segments["outcome"] == ERROR]
    missed = errors.drop(index=matched["segment"], errors="ignore")
    groups = {
        ("Hits", "the rule matches a coded error"): matched[matched["outcome"] == ERROR],
        ("False alarms", "it matches, but no error was coded"): (
            matched[matched["outcome"] == NO_ERROR]
        ),
        ("Missed errors", "a coded error that it does not match"): (
            missed.assign(segment=missed.index, start=np.nan, end=np.nan)
        ),
    }
    if not shown.segments["outcome"].isin([ERROR, NO_ERROR]).any():
        groups = {}
    if len(uncoded := matched[matched["outcome"] == NOT_CODED]):
        groups["Not coded", "it matches; check these on video"] = uncoded
    return [
        Examples(kind, meaning, len(rows), _example_charts(shown, rule, rows))
        for (kind, meaning), rows in groups.items()
    ]


def _example_charts(shown: Presentation, rule: Rule, rows: pd.DataFrame) -> list[Chart]:
    signal = shown.signal_of(rule)
    return [_example(shown, signal, row) for row in evenly(rows, MOST_EXAMPLES).itertuples()]


def _example(shown: Presentation, signal: str, match: Any) -> Chart:
    """A whole segment with its match picked out; a missed error has NaN for the match's times."""
    session, step, shift = match.session, 1 / shown.recipe.rate_hz, shown.shift(match.session)
    start, end = (float(shown.segments.at[match.segment, edge]) for edge in ("start", "end"))
    first, values = shown.excerpt(session, signal, start, end)
    marks: list[Mark] = [Samples(first + shift, step, values, 1.2, colour=MUTED)]
    place = start, end
    if np.isfinite(match.start):
        place, paint = (match.start, match.end), OUTCOME_COLOURS[match.outcome]
        first, values = shown.excerpt(session, signal, *place)
        marks.append(Spans([place[0] + shift], [place[1] + shift], colour=paint, opacity=0.12))
        marks.append(Samples(first + shift, step, values, 2.0, colour=paint))
    return Chart(
        f"{session} · {match.subtask} · {shown.interval_text(session, *place)}",
        marks,
        y_label=shown.recipe.signal_unit(signal) or signal,
        x_range=(start + shift, end + shift),
        height_px=84,
        x_is_clock=True,
    )
