"""The review page, and the answers to what it asks. A blind page is never sent a score or a rule.

The page counts time from each session's `trace_origin`; the file keeps the trace's own clock.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, Field

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.io.study.review_table import ADDED
from ilpmine.report.kit.chart import Chart, Samples, Spans, chart_json
from ilpmine.report.kit.numbers import estimate
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.server import LocalServer, parsed, scope_of
from ilpmine.report.kit.style import GREY, colour
from ilpmine.report.kit.table import TextTable
from ilpmine.report.mining import wording
from ilpmine.report.mining.presentation import Presentation
from ilpmine.report.review.view import estimate_tables
from ilpmine.review.answer_file import AnswerFile

MOST_SAMPLES_SENT = 1_000_000

_Seconds = Annotated[float, Field(gt=-1e12, lt=1e12)]
_Words = Annotated[str, Field(max_length=2000, pattern=r"^[^\p{Cc}]*$")]


class _Request(BaseModel):
    moment: int = 0
    answer: Literal["error", "no error", "unsure", ""] = ""
    error_type: _Words = ""
    note: _Words = ""
    is_blind: bool = False
    session: str | None = None
    time: _Seconds = 0
    offset: _Seconds = 0


def review_server(
    shown: Presentation, answers: AnswerFile, videos: dict[str, Path], is_blind: bool, port: int
) -> LocalServer:
    """Return a server, not yet serving, on which one rater answers."""
    desk, scope = _Desk(shown, answers, videos, is_blind), scope_of("review", answers.path)
    page = render_page(
        "review/review.html",
        shown.result.study.name,
        rater=answers.read()["rater"].iloc[0],
        file_name=answers.path.name,
        is_blind=is_blind,
        notices=[wording.SIMULATED] * shown.result.study.simulated,
        sessions=shown.sessions,
        scope=scope,
    )
    actions = (desk.state, desk.trace, desk.answer, desk.added, desk.offset, desk.estimates)
    return LocalServer(page, actions, scope, port, list(videos.values()))


class _Desk:
    """One method for each request of the page."""

    def __init__(
        self, shown: Presentation, answers: AnswerFile, videos: dict[str, Path], is_blind: bool
    ) -> None:
        self._shown, self._answers, self._videos, self._is_blind = shown, answers, videos, is_blind

    def state(self, _: dict[str, Any]) -> dict[str, Any]:
        rows, offsets = self._answers.read().sort_values("moment"), self._answers.offsets()
        origins = rows["session"].map(self._origin)
        rows = rows.assign(start=rows["start"] - origins, end=rows["end"] - origins)
        said = rows[
            ["moment", "session", "subtask", "start", "end", "answer", "error_type", "note"]
        ]
        is_added = rows["drawn_as"] == ADDED
        moments = said[~is_added].to_dict("records")
        if not self._is_blind:
            for moment, segment in zip(moments, rows.index[~is_added], strict=True):
                moment |= self._findings(segment, moment["session"])
        types = self._shown.result.segments.get("error_type", pd.Series()).dropna()
        return {
            "is_blind": self._is_blind,
            "moments": moments,
            "added": said[is_added].to_dict("records"),
            "types": sorted({part for each in types.unique() for part in each.split("; ") if part}),
            "sessions": [self._session(name, offsets) for name in self._shown.sessions],
        }

    def trace(self, body: dict[str, Any]) -> dict[str, Any]:
        """A session's signals by subtask, and a chart for each hand whose lines are its axes."""
        session, shown = self._parse(body)[1], self._shown
        recording, origin = shown.result.recordings[session], self._origin(session)
        start, step = recording.start_s - origin, 1 / recording.rate_hz
        starts, ends, names = shown.of_session("segments", session, "start", "end", "subtask")
        cuts = Spans(starts - origin, ends - origin, names.tolist(), colour=GREY)
        whole, charts, hands = (start, start + step * len(recording)), [], []
        height_px = max(140 // len(recording.channels), 70)
        for index, (signal, channel) in enumerate(recording.channels.items()):
            marks = [Samples(start, step, channel.values, colour=colour(index)), cuts]
            charts.append(
                Chart(
                    "",
                    marks,
                    "",
                    wording.signal_label(shown.recipe, signal),
                    whole,
                    None,
                    height_px,
                    True,
                )
            )
            if signal in shown.recipe.hands:
                axes = [
                    Samples(start, step, axis, colour=colour(index)) for axis in channel.smoothed.T
                ]
                hands.append(Chart(signal, axes))
        groups = {"charts": charts, "hands": hands}
        return {key: [chart_json(c, MOST_SAMPLES_SENT) for c in own] for key, own in groups.items()}

    def answer(self, body: dict[str, Any]) -> dict[str, Any]:
        said = parsed(_Request, body)
        is_blind = said.is_blind and self._is_blind  # The page may be older than this server.
        self._answers.answer(said.moment, said.answer, said.error_type, said.note, is_blind)
        return {}

    def added(self, body: dict[str, Any]) -> dict[str, Any]:
        said, session = self._parse(body)
        words = (said.error_type, said.note) if said.answer else None
        self._answers.set_added(session, round(said.time + self._origin(session), 3), words)
        return {}

    def offset(self, body: dict[str, Any]) -> dict[str, Any]:
        said, session = self._parse(body)
        self._answers.set_offset(session, said.offset - self._origin(session))
        return {}

    def estimates(self, _: dict[str, Any]) -> dict[str, Any]:
        found = self._answers.estimates()
        tables = estimate_tables(found)
        if self._is_blind and any(each.seen < each.drawn for each in found.tallies.values()):
            why = "They appear after the last moment, since they would tell which were flagged."
            tables = [TextTable("Estimates", [], [], why)]
        return {"html": render_page("review/estimates.html", "", tables=tables)}

    def _parse(self, body: dict[str, Any]) -> tuple[_Request, str]:
        said = parsed(_Request, body)
        if said.session is None or said.session not in self._shown.sessions:
            raise InputError(f"There is no session {quoted(said.session)}.")
        return said, said.session

    def _origin(self, session: str) -> float:
        return self._shown.trace_origin(session) if session in self._shown.sessions else 0.0

    def _session(self, name: str, offsets: dict[str, float]) -> dict[str, Any]:
        offset, video = (self._shown.result.study.video_offsets | offsets).get(name), None
        if name in self._videos:
            video = {"number": list(self._videos).index(name), "name": self._videos[name].name}
        on_page = None if offset is None else round(offset + self._origin(name), 3)
        return {"name": name, "offset": on_page, "video": video}

    def _findings(self, segment: int, session: str) -> dict[str, Any]:
        result, origin = self._shown.result, self._origin(session)
        columns = self._shown.of_session("matches", session, "segment", "rule", "start", "end")
        ids, starts, ends = (column[columns[0] == segment] for column in columns[1:])
        rules = [result.rule(rule_id) for rule_id in dict.fromkeys(ids)]
        return {
            "findings": [
                f"Score {estimate(result.segments['score'][segment])}",
                *(f"Rule {rule.id} ({rule.verdict}): {rule.sentence}" for rule in rules),
            ],
            "matches": {"starts": starts - origin, "ends": ends - origin},
        }
