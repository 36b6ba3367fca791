"""The data behind the page's filters: a bounded sample of sessions and of moments."""

from typing import Any

import numpy as np

from ilpmine.report.kit.chart import ZOOMABLE_SAMPLES, chart_json
from ilpmine.report.mining.presentation import Presentation
from ilpmine.report.mining.session_charts import SessionCharts
from ilpmine.report.mining.wording import count

MOST_SESSIONS = 150
MOST_MOMENTS = 3000
MOST_BYTES = 8_000_000

_BYTES_A_SAMPLE = 0.9  # typical, for planning; the limit itself goes by the real size
_BYTES_A_NUMBER = 9


def session_data(shown: Presentation) -> dict[str, dict[str, Any]]:
    """The panels of as many sessions as fit, the one to show first coming first."""
    data: dict[str, dict[str, Any]] = {}
    size = 0
    for session in _candidates(shown):
        panels = SessionCharts(shown, session)
        stack = panels.timeline() + panels.matches() + panels.fit() + panels.smoothing()
        charts = [chart_json(chart, ZOOMABLE_SAMPLES) for chart in panels.labelled(stack)]
        size += sum(_size(mark) for chart in charts for mark in chart["marks"])
        if data and size > MOST_BYTES:
            break
        data[session] = {"span": panels.span, "charts": charts}
    return data


def _candidates(shown: Presentation) -> list[str]:
    """About as many sessions as should fit."""
    recipe, recordings = shown.recipe, shown.result.recordings
    lines = len(recipe.hands) * (2 * recipe.dimensions + 2) + 4 * len(recipe.sensors)
    rows = [len(recordings[name]) for name in shown.sessions]
    typical_bytes = _BYTES_A_SAMPLE * lines * np.minimum(rows, ZOOMABLE_SAMPLES).mean()
    most = int(np.clip(MOST_BYTES / typical_bytes, 1, MOST_SESSIONS))
    return list(dict.fromkeys(shown.sessions_to_keep(most)))[: most + 1]


def _size(mark: dict[str, Any]) -> int:
    return 200 + sum(
        len(value) * (1 if isinstance(value, str) else _BYTES_A_NUMBER)
        for value in mark.values()
        if isinstance(value, str | list)
    )


def moment_data(shown: Presentation, sessions: list[str]) -> list[dict[str, Any]]:
    """The segments to check, each rule's first match being [rule, start, end]; times as shown."""
    table = shown.moments_to_keep(sessions, MOST_MOMENTS)
    shift = {session: shown.shift(session) for session in table["session"].unique()}

    def times(session: str, *on_trace: float) -> list[float]:
        return [round(time + shift[session], 3) for time in on_trace]

    moments = {
        row.Index: {
            "session": row.session,
            "subtask": row.subtask,
            "span": times(row.session, row.start, row.end),
            "look": times(row.session, row.match_start, row.match_end),
            "coded": row.outcome,
            "score": None if np.isnan(row.score) else f"{row.score:.2f}",
            "matches": [],
        }
        for row in table.itertuples()
    }
    own = shown.matches[shown.matches["segment"].isin(table.index)]
    for row in own.drop_duplicates(["rule", "segment"]).itertuples():
        moments[row.segment]["matches"].append([row.rule, *times(row.session, row.start, row.end)])
    return list(moments.values())


def sample_notes(shown: Presentation, n_sessions: int, n_moments: int) -> dict[str, str]:
    """Say where the page holds a sample; a note is empty where it holds everything."""
    how = shown.sample_is
    sessions = (
        f"To stay small, this file holds the traces of {how} {n_sessions:,} of "
        f"{count(len(shown.sessions), 'session')}. In Python, result.figure() draws any of them."
    )
    moments = (
        f"This list holds {how} {n_moments:,} of {count(len(shown.moments), 'segment')}; "
        "matches.csv and segments.csv have them all."
    )
    return {
        "sessions": sessions if n_sessions < len(shown.sessions) else "",
        "moments": moments if n_moments < len(shown.moments) else "",
    }
