"""One session from raw positions to matched rules: the source paper's four figures."""

from dataclasses import replace
from typing import Any

import numpy as np

from ilpmine.core.prose import capitalised
from ilpmine.io.study.review_table import ERROR, NO_ERROR
from ilpmine.report.kit.chart import Chart, Guide, Line, Mark, Row, Samples, Spans
from ilpmine.report.kit.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SKY, VERMILION
from ilpmine.report.mining import wording
from ilpmine.report.mining.presentation import Presentation
from ilpmine.report.mining.scene_charts import event_rows
from ilpmine.rules.sentences import amount

VERDICT_COLOURS = {"supported": GREEN, "associated": ORANGE, "exploratory": GREY, "untested": GREY}

_COORDINATES = {"x": BLUE, "y": ORANGE, "z": PURPLE}


class SessionCharts:
    """The panels of one session, all on the same stretch of its shown clock."""

    def __init__(self, shown: Presentation, session: str) -> None:
        self._shown, self._session, self._shift = shown, session, shown.shift(session)
        recording = shown.result.recordings[session]
        self._channels, self._time = recording.channels, recording.time + self._shift
        starts, ends, self._subtasks, self._outcomes = shown.of_session(
            "segments", session, "start", "end", "subtask", "outcome"
        )
        self._starts, self._ends = starts + self._shift, ends + self._shift
        self.span = float(self._starts.min()), float(self._ends.max())

    def smoothing(self) -> list[Chart]:
        """Raw against smoothed positions."""
        charts, window_s = [], self._shown.recipe.smoothing_s
        for signal, channel in self._channels.items():
            is_hand = signal in self._shown.recipe.hands
            names = _COORDINATES if is_hand else {"smoothed": BLUE}
            raw, smoothed = (xyz.reshape(len(xyz), -1).T for xyz in (channel.raw, channel.smoothed))
            marks = [
                self._samples(values, width=2.2, colour=GREY, label="" if index else "raw")
                for index, values in enumerate(raw)
            ] + [
                self._samples(values, width=1.2, colour=paint, label=name)
                for values, (name, paint) in zip(smoothed, names.items(), strict=False)
            ]
            words = self._shown.recipe.signal_words(signal)
            subject = capitalised(words.replace("speed", "position") if is_hand else words)
            unit = f"Position ({self._shown.recipe.length_unit or 'units'})" if is_hand else signal
            title = f"{subject}, raw and smoothed over {window_s:g} s"
            charts.append(self._chart(title, marks, unit))
        return charts

    def timeline(self) -> list[Chart]:
        """Speed, cut by subtask, with the coded errors shaded; then any events."""
        errors, unjudged = self._outcomes == ERROR, ~np.isin(self._outcomes, [ERROR, NO_ERROR])
        shading = [
            Spans(self._starts[rows], self._ends[rows], colour=paint, opacity=0.15, label=label)
            for rows, paint, label in (
                (errors, VERMILION, "coded error"),
                (unjudged, GREY, "not coded or left out"),
            )
            if rows.any() and not unjudged.all()
        ]
        cuts = Spans(self._starts, self._ends, self._subtasks.tolist(), colour=GREY)
        speeds = [
            self._chart(
                f"{self._subject(signal)} by subtask",
                [*shading, self._samples(channel.values, width=1.2), cuts],
                wording.signal_label(self._shown.recipe, signal),
            )
            for signal, channel in self._channels.items()
        ]
        rows = event_rows(self._shown.result.recordings[self._session], self._shift)
        return speeds + [self._chart("Events", [*shading, *rows])] * bool(rows)

    def fit(self) -> list[Chart]:
        """The straight lines that rules are about, and the edges between levels."""
        charts = []
        for signal, channel in self._channels.items():
            time, value = channel.lines.T
            first, stop = np.searchsorted(np.fmax.accumulate(time) + self._shift, self.span)
            time, value = (each[max(0, first - 1) : stop + 2] for each in (time, value))
            levels = self._shown.result.bins.shapes[signal].level
            names = [wording.LEVELS[name] for name in levels.names[1:]]
            marks = [
                self._samples(channel.values, width=2.4, colour=GREY, label="measured"),
                Line(time + self._shift, value, 1.1, dots=True, colour=INK, label="straight lines"),
            ]
            marks += [
                Guide("y", edge, colour=paint, label=f"{name} from {amount(edge)}")
                for name, edge, paint in zip(names, levels.edges, (SKY, PURPLE), strict=False)
            ]
            title = f"{self._subject(signal)} as the straight lines that rules describe"
            charts.append(
                self._chart(title, marks, wording.signal_label(self._shown.recipe, signal))
            )
        return charts

    def matches(self, rule_id: int | None = None) -> list[Chart]:
        """One row for each rule, or for the one with `rule_id`, marking where it matches."""
        ids, starts, ends = self._shown.of_session("matches", self._session, "rule", "start", "end")
        rules = [rule for rule in self._shown.result.rules if rule_id in (None, rule.id)]
        rows = [
            Row(
                f"Rule {rule.id}",
                starts[ids == rule.id] + self._shift,
                ends[ids == rule.id] + self._shift,
                colour=VERDICT_COLOURS[rule.verdict],
                key=str(rule.id),
            )
            for rule in rules
        ]
        verdicts = {rule.verdict for rule in rules}
        legend = [
            Spans([], [], colour=paint, label=verdict)
            for verdict, paint in VERDICT_COLOURS.items()
            if verdict in verdicts
        ]
        errors = self._outcomes == ERROR
        shading = Spans(self._starts[errors], self._ends[errors], colour=VERMILION, opacity=0.15)
        return [self._chart("Where the rules match", [shading, *rows, *legend])] if rows else []

    def labelled(self, charts: list[Chart]) -> list[Chart]:
        """Name the clock under the last of some stacked panels."""
        label = f"{self._shown.clock_name(self._session)} (minutes:seconds)"
        return [*charts[:-1], replace(charts[-1], x_label=label)]

    def _subject(self, signal: str) -> str:
        return capitalised(self._shown.recipe.signal_words(signal))

    def _samples(self, values: Any, **paint: Any) -> Mark:
        time = self._time
        first, stop = np.searchsorted(time, self.span)
        first = min(first, len(time) - 1)
        step = 1 / self._shown.recipe.rate_hz
        return Samples(float(time[first]), step, values[first : stop + 1], **paint)

    def _chart(self, title: str, marks: list[Any], y_label: str = "") -> Chart:
        return Chart(title, marks, "", y_label, self.span, height_px=160, x_is_clock=True)


def showcase_session(shown: Presentation) -> str:
    """The session to show first: where the best rule matches most, unless all is error."""
    best = shown.matches[shown.matches["rule"] == shown.matches["rule"].min()]
    contrast = shown.segments.loc[shown.segments["outcome"] != ERROR, "session"]
    best = best[best["session"].isin(contrast)]
    return str(best["session"].mode()[0]) if len(best) else shown.sessions[0]
