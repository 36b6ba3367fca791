"""The data behind the page's filters: a bounded sample of sessions and of moments."""

from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.prose import counted
from ilpmine.report.kit.chart import ZOOMABLE_SAMPLES, chart_json
from ilpmine.report.mining.presentation import Presentation, evenly
from ilpmine.report.mining.session_charts import SessionCharts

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
        above = panels.timeline() + panels.matches()
        stack = panels.labelled(above + panels.fit() + panels.smoothing())
        charts = [chart_json(chart, ZOOMABLE_SAMPLES) for chart in stack]
        for row, signal in enumerate(shown.recipe.signals):  # where a moment is marked
            charts[row]["signal"] = charts[len(above) + row]["signal"] = signal
        size += sum(_size(mark) for chart in charts for mark in chart["marks"])
        if data and size > MOST_BYTES:
            break
        data[session] = {"charts": charts}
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


def moment_data(shown: Presentation, sessions: list[str], examples: list[int]) -> dict[str, Any]:
    """The moments, and the other segments that choosing a rule or an example leads to."""
    listed, segments = shown.moments_to_keep(sessions, MOST_MOMENTS), shown.segments
    is_other = segments["session"].isin(sessions) & ~segments.index.isin(shown.moments.index)
    matched = evenly(
        segments[is_other & segments.index.isin(shown.matches["segment"])], MOST_MOMENTS
    )
    table = segments.loc[sorted({*listed.index, *matched.index, *examples})]
    moments = _moments(shown, table.sort_values("score", ascending=False, kind="stable"))
    totals = shown.matches.groupby("rule")["segment"].nunique()
    return {
        "sessions": sessions,
        "moments": [each | {"is_listed": each["segment"] in listed.index} for each in moments],
        "passed": [rule.id for rule in shown.passed_rules],
        "totals": {"": len(shown.moments)} | {str(rule): int(n) for rule, n in totals.items()},
    }


def _moments(shown: Presentation, table: pd.DataFrame) -> list[dict[str, Any]]:
    """Each match is [rule, start, end, signal]. Times are as they are shown."""
    shift = {session: shown.shift(session) for session in table["session"].unique()}

    def times(row: Any) -> list[float]:
        return [round(time + shift[row.session], 3) for time in (row.start, row.end)]

    moments = {
        row.Index: {
            "segment": row.Index,
            "session": row.session,
            "subtask": row.subtask,
            "span": times(row),
            "clock": shown.clock_mark(row.session),
            "coded": row.outcome,
            "score": None if np.isnan(row.score) else f"{row.score:.2f}",
            "matches": [],
        }
        for row in table.itertuples()
    }
    own = shown.matches[shown.matches["segment"].isin(table.index)]
    signals = {rule.id: rule.signal for rule in shown.result.rules}
    for row in own.sort_values("start", kind="stable").itertuples():
        signal = row.signal if row.signal in shown.recipe.signals else signals[row.rule]
        moments[row.segment]["matches"].append([row.rule, *times(row), signal])
    return list(moments.values())


def sample_notes(shown: Presentation, n_sessions: int, held: dict[str, Any]) -> dict[str, str]:
    """Say where the page holds a sample; a note is empty where it holds everything."""
    how, n_moments = shown.sample_is, sum(moment["is_listed"] for moment in held["moments"])
    sessions = (
        f"To stay small, this file holds the traces of {how} {n_sessions:,} of "
        f"{counted(len(shown.sessions), 'session')}. In Python, result.figure() draws any of them."
    )
    moments = (
        f"This list holds {how} {n_moments:,} of {counted(len(shown.moments), 'segment')}; "
        "matches.csv and segments.csv have them all."
    )
    return {
        "sessions": sessions if n_sessions < len(shown.sessions) else "",
        "moments": moments if n_moments < len(shown.moments) else "",
    }
