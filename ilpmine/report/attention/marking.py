"""The marking page, and the answers to what it asks."""

import functools
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, field_validator

from ilpmine.attention.suggestions import Suggestions
from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted
from ilpmine.io.signals.folder import signal_files
from ilpmine.io.signals.marks_file import FrameChange, MarksFile, Place, frames_at
from ilpmine.io.signals.signal import Signal, read_signal
from ilpmine.report.kit.chart import Chart, Readings, chart_json
from ilpmine.report.kit.page import render_page
from ilpmine.report.kit.server import LocalServer, parsed, scope_of
from ilpmine.report.kit.signal_charts import column_lines, signal_chart

VIEWS = ("line", "three-axis", "composite", "bar", "box")
MOST_ROWS_SENT = 4_000_000
_WINDOWS_PROPOSED = 50

Suggester = Callable[[Place, str], Suggestions]
_Time = Annotated[float, Field(gt=-1e19, lt=1e19)]


class _Request(BaseModel):
    signal: str
    viewer: str = Field("", max_length=100, pattern=r"^[^\p{C}]*$")
    view: str = "line"
    old: tuple[_Time, _Time] | None = None
    new: tuple[_Time, _Time] | None = None
    nth: NonNegativeInt = 0
    twins: NonNegativeInt = 0
    is_repeat: bool = False
    is_dull: bool = False
    window: str = ""

    @field_validator("viewer")
    @classmethod
    def _as_it_will_be_read(cls, viewer: str) -> str:
        return " ".join(unicodedata.normalize("NFC", viewer).split())


def marking_server(folder: Path, viewer: str, port: int, suggester: Suggester) -> LocalServer:
    """Return a server, not yet serving, for marking the signals of a folder."""
    desk, scope = _Desk(folder, suggester), scope_of("marks", folder)
    page = render_page(
        "attention/marking.html",
        folder.resolve().name,
        signals=list(desk.files),
        views=VIEWS,
        viewer=viewer,
        viewers=sorted(desk.marks.read()["viewer"].unique()),
        scope=scope,
        marks_name=desk.marks.path.name,
    )
    actions = (desk.signal, desk.frames, desk.change, desk.dull, desk.suggest)
    return LocalServer(page, actions, scope, port)


class _Desk:
    """One method for each request of the page."""

    def __init__(self, folder: Path, suggester: Suggester) -> None:
        self.files = signal_files(folder)
        self.marks = MarksFile(folder, self.files)
        self._suggester = suggester
        self._read = functools.lru_cache(maxsize=3)(self._read_afresh)

    def signal(self, body: dict[str, Any]) -> dict[str, Any]:
        self._read.cache_clear()  # Opening a signal shows its file as it is now.
        place = self._parse(body)[1]
        charts = [chart_json(chart, MOST_ROWS_SENT) for chart in view_charts(place)]
        return {"charts": charts, "window": _proposed_window(place.signal)}

    def frames(self, body: dict[str, Any]) -> dict[str, Any]:
        place, marks = self._parse(body)[1], self.marks.read()
        held = frames_at(marks, place).values()
        frames = [frame for frame in held if not np.isnan(frame[0])]
        own = marks[(marks["viewer"] == place.viewer) & (marks["view"] == place.view)]
        return {
            "frames": frames,
            "is_dull": bool(held) and not frames,
            "done": [name for name in own["signal"].unique() if name in self.files],
        }

    def change(self, body: dict[str, Any]) -> dict[str, Any]:
        request, place = self._parse(body)
        if request.new and request.new[0] >= request.new[1]:
            raise InputError("A frame must end after it starts.")
        twins = request.twins if request.is_repeat else None
        self.marks.change(place, FrameChange(request.old, request.new, request.nth, twins))
        return self.frames(body)

    def dull(self, body: dict[str, Any]) -> dict[str, Any]:
        request, place = self._parse(body)
        self.marks.set_dull(place, request.is_dull)
        return self.frames(body)

    def suggest(self, body: dict[str, Any]) -> dict[str, Any]:
        request, place = self._parse(body)
        found = self._suggester(place, request.window)
        return {"regions": [vars(region) for region in found.regions], "basis": found.basis}

    def _parse(self, body: dict[str, Any]) -> tuple[_Request, Place]:
        request = parsed(_Request, body)
        if request.signal not in self.files or request.view not in VIEWS:
            raise InputError(
                f"There is no {quoted(request.view)} view of {quoted(request.signal)}."
            )
        return request, Place(self._read(request.signal), request.viewer, request.view)

    def _read_afresh(self, name: str) -> Signal:
        return read_signal(self.files[name], name)


def view_charts(place: Place) -> list[Chart]:
    """A panel for each column, or one for all; the page turns lines into bars and boxes."""
    signal, lanes = place.signal, [[line] for line in column_lines(place.signal)]
    if place.view == "three-axis":
        lanes = [column_lines(signal)]
    elif place.view == "composite":
        name = f"length of ({', '.join(signal.columns)})"
        lanes = [[Readings(signal.time, np.linalg.norm(signal.values, axis=1), label=name)]]
    return [signal_chart(signal, lane, max(400 // len(lanes) - 30, 60)) for lane in lanes]


def _proposed_window(signal: Signal) -> str:
    """A round duration that cuts the signal into some dozens of windows."""
    length = float(signal.time[-1] - signal.time[0]) / min(_WINDOWS_PROPOSED, len(signal.time) / 2)
    units = {"d": 86400, "h": 3600, "min": 60, "s": 1} if signal.is_datetime else {}
    unit, size = next(((u, s) for u, s in units.items() if length >= s), ("", 1))
    return f"{float(f'{length / size or 1:.1g}'):g}{unit}"
