"""A rule on real traces: its pattern, its matches overlaid, and its hits and misses."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.prose import capitalised, counted
from ilpmine.core.types import Floats
from ilpmine.io.study.review_table import ERROR, NO_ERROR
from ilpmine.mining.result import Rule
from ilpmine.report.kit.chart import Bars, Chart, Dots, Guide, Line, Mark, Note, Samples, Spans
from ilpmine.report.kit.style import BLUE, GREY, INK, MUTED, PURPLE, VERMILION, colour
from ilpmine.report.mining import wording
from ilpmine.report.mining.presentation import LEFT_OUT, NOT_CODED, Presentation, evenly
from ilpmine.report.mining.scene_charts import path_chart
from ilpmine.report.mining.tables import bin_range
from ilpmine.rules.patterns import Step, Threshold
from ilpmine.rules.shapes import RISES, STEADY

MOST_OVERLAID = 30
MOST_FOR_PATTERN = 9
MOST_EXAMPLES = 3
OUTCOME_COLOURS = {ERROR: VERMILION, NO_ERROR: BLUE, NOT_CODED: PURPLE, LEFT_OUT: MUTED}

_CONTEXT_S = 0.3
_HISTOGRAM_BINS = 16


@dataclass(frozen=True)
class ExampleGroup:
    """Some of the `total` segments of one kind, such as false alarms."""

    kind: str
    meaning: str
    total: int
    charts: list[Chart]
    links: dict[int, int]  # each example's segment, by the number of charts up to its last


def overview_charts(shown: Presentation, rule: Rule) -> list[Chart]:
    """The rule's speed pattern if it has one, its matches overlaid, and its thresholds."""
    matches = shown.matches_of(rule)
    typical = _typical_match(shown, rule, matches) if rule.pattern.levels else None
    charts = [_chain_chart(shown, rule, *typical)] if typical else []
    charts += [_overlay_chart(shown, rule, matches)] if len(matches) else []
    return charts + [_threshold_chart(shown, threshold) for threshold in rule.pattern.thresholds]


def _typical_match(
    shown: Presentation, rule: Rule, matches: pd.DataFrame
) -> tuple[str, Floats, Floats] | None:
    """The session and corners of the match nearest to the median, which obeys the rule exactly."""
    found, slack = [], 0.5 / shown.recipe.rate_hz
    for match in evenly(matches, MOST_FOR_PATTERN).itertuples():
        time, value = shown.result.recordings[match.session].channels[rule.signal].lines.T
        inside = (time > match.start - slack) & (time < match.end + slack)
        if inside.sum() == len(rule.pattern.levels):
            found.append((match.session, time[inside], value[inside]))
    if not found:
        return None
    shapes = np.array([np.c_[time - time[0], value] for _, time, value in found])
    return found[nearest_to_median(shapes)]


def nearest_to_median(shapes: Floats) -> int:
    """The most typical of some chains, given as (chains, corners, time and value)."""
    scale = np.abs(shapes).max(axis=(0, 1)) + np.finfo(float).tiny
    return int((np.abs(shapes - np.median(shapes, axis=0)) / scale).sum(axis=(1, 2)).argmin())


def _chain_chart(
    shown: Presentation, rule: Rule, session: str, times: Floats, value: Floats
) -> Chart:
    signal, time = rule.signal, times - times[0]
    around = max(_CONTEXT_S, time[-1] / 2)
    first, measured = shown.excerpt(session, signal, times[0] - around, times[-1] + around)
    marks: list[Mark] = [Samples(first - times[0], 1 / shown.recipe.rate_hz, measured, colour=GREY)]
    for index, step in enumerate(rule.pattern.steps):
        label = "then " * bool(index) + _step_words(shown, signal, step)
        ends = slice(index, index + 2)
        marks.append(Line(time[ends], value[ends], 3, colour=colour(index), label=label))
    marks.append(Dots(time, value, colour=INK))
    for index, level in enumerate(rule.pattern.levels):
        if level is not None:
            marks.append(Note(time[index], value[index], wording.LEVELS[level], colour=INK))
    title = "The pattern, on a typical match"
    return Chart(
        title,
        marks,
        "Seconds",
        wording.signal_label(shown.recipe, signal),
        (-around, time[-1] + around),
    )


def _step_words(shown: Presentation, signal: str, step: Step) -> str:
    bins = shown.result.bins.shapes[signal]
    span = bin_range(bins.span, step.span, "s")
    if step.change == STEADY:
        return f"holds steady for {span}"
    verb, sizes = ("rises", bins.rise) if step.change in RISES else ("falls", bins.fall)
    return f"{verb} {bin_range(sizes, step.change, shown.recipe.signal_unit(signal))} in {span}"


def _threshold_chart(shown: Presentation, threshold: Threshold) -> Chart:
    """How a measure is spread among errors and other segments, with the rule's side shaded."""
    signal, measure, unit, _ = shown.recipe.measure_columns[threshold.measure]
    name = measure.words if shown.recipe.hands == [signal] else f"{signal}: {measure.words}"
    values = shown.result.segments[threshold.measure].to_numpy(dtype=float)
    known = np.isfinite(values) & shown.segments["used"].to_numpy()
    edges, cut = _histogram_edges(values[known], threshold, unit == "count")
    side = (cut, edges[-1]) if threshold.direction == "at_least" else (edges[0], cut)
    marks: list[Mark] = [Spans(side[:1], side[1:], colour=GREY, opacity=0.2, label="rule's range")]
    for outcome in (NO_ERROR, NOT_CODED, ERROR):
        own = values[known & (shown.segments["outcome"] == outcome).to_numpy()]
        if len(own):
            shares = 100 * np.histogram(own.clip(edges[0], edges[-1]), edges)[0] / len(own)
            paint = OUTCOME_COLOURS[outcome]
            if outcome == ERROR:
                outline = np.repeat(edges, 2), np.r_[0, np.repeat(shares, 2), 0]
                marks.append(Line(*outline, 2, colour=paint, label=outcome))
            else:
                marks.append(Bars(edges, shares, colour=paint, opacity=0.45, label=outcome))
    return Chart(
        f"{capitalised(name)} in all segments",
        [*marks, Guide("x", cut, colour=INK)],
        capitalised(name) + (f" ({unit})" if unit not in ("", "count") else ""),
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


def _overlay_chart(shown: Presentation, rule: Rule, every: pd.DataFrame) -> Chart:
    """The signal around some of a rule's matches, lined up where each begins."""
    sample, signal = evenly(every, MOST_OVERLAID), rule.signal
    length = float((sample["end"] - sample["start"]).quantile(0.8))
    before = max(_CONTEXT_S, length / 2) if every["signal"].notna().all() else 0.0
    marks: list[Mark] = []
    for outcome, paint in OUTCOME_COLOURS.items():
        for index, match in enumerate(sample[sample["outcome"] == outcome].itertuples()):
            own = match.signal if match.signal in shown.recipe.hands else signal
            end = match.start + length + before if before else min(match.end, match.start + length)
            first, values = shown.excerpt(match.session, own, match.start - before, end)
            line = first - match.start, 1 / shown.recipe.rate_hz, values, 1.1
            marks.append(Samples(*line, colour=paint, opacity=0.5, label="" if index else outcome))
    share = "" if len(sample) == len(every) else f"A sample of {len(sample)} of "
    return Chart(
        share + counted(len(every), "match", "matches"),
        [*marks, Guide("x", 0, colour=MUTED)],
        f"Seconds from the start of the {'match' if before else 'segment'}",
        wording.signal_label(shown.recipe, signal),
        x_range=(-before, length + before),
    )


def example_groups(shown: Presentation, rule: Rule) -> list[ExampleGroup]:
    """A few hits, false alarms and missed errors; and matches that nobody has coded yet."""
    matches, outcome = shown.matches_of(rule), shown.segments["outcome"]
    matched = shown.segments.index.isin(matches["segment"])
    kinds = []
    if outcome.isin([ERROR, NO_ERROR]).any():
        kinds = [
            ("Hits", "It matches a coded error.", matched & (outcome == ERROR)),
            ("False alarms", "It matches where none was coded.", matched & (outcome == NO_ERROR)),
            ("Missed errors", "It does not match a coded error.", ~matched & (outcome == ERROR)),
        ]
    if (uncoded := matched & (outcome == NOT_CODED)).any():
        kinds.append(("Not coded", "It matches; check these on video.", uncoded))
    groups, signal = [], rule.signal
    for kind, meaning, chosen in kinds:
        charts: list[Chart] = []
        links = {}
        for segment in evenly(shown.segments[chosen], MOST_EXAMPLES).itertuples():
            charts += _example(shown, signal, segment, matches)
            links[len(charts)] = int(segment.Index)
        groups.append(ExampleGroup(kind, meaning, int(chosen.sum()), charts, links))
    return _on_one_scale(groups)


def _on_one_scale(groups: list[ExampleGroup]) -> list[ExampleGroup]:
    """On a scale of its own, a resting hand's noise would look like movement."""
    marks = [mark for group in groups for chart in group.charts for mark in chart.marks]
    values = np.concatenate([[], *(mark.values for mark in marks if isinstance(mark, Samples))])
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if not low < high:
        return groups
    room = 0.05 * (high - low)
    scale = (max(0.0, low - room) if low >= 0 else low - room, high + room)
    return [
        replace(g, charts=[replace(c, y_range=scale) if c.x_is_clock else c for c in g.charts])
        for g in groups
    ]


def _example(shown: Presentation, signal: str, segment: Any, matches: pd.DataFrame) -> list[Chart]:
    """A segment with its matches picked out, under the time of the first; and then its path."""
    session, step, shift = segment.session, 1 / shown.recipe.rate_hz, shown.shift(segment.session)
    own = matches["segment"].to_numpy() == segment.Index
    starts, ends = matches["start"].to_numpy()[own], matches["end"].to_numpy()[own]
    signal = next(iter(matches["signal"][own].dropna()), signal)
    first, values = shown.excerpt(session, signal, segment.start, segment.end)
    marks: list[Mark] = [Samples(first + shift, step, values, 1.2, colour=MUTED)]
    place, paint = (segment.start, segment.end), OUTCOME_COLOURS[segment.outcome]
    if own.any():
        place = starts[0], ends[0]
        time = first + step * np.arange(len(values))[:, None]
        inside = ((time > starts - step / 2) & (time < ends + step / 2)).any(axis=1)
        marks.append(Spans(starts + shift, ends + shift, colour=paint, opacity=0.12))
        marks.append(
            Samples(first + shift, step, np.where(inside, values, np.nan), 2, colour=paint)
        )
    speed = Chart(
        f"{session} · {segment.subtask} · {shown.interval_text(session, *place)}",
        marks,
        y_label=shown.recipe.signal_unit(signal) or signal,
        x_range=(segment.start + shift, segment.end + shift),
        height_px=84,
        x_is_clock=True,
    )
    return [speed, *path_chart(shown.result, segment, np.c_[starts, ends], paint)]
