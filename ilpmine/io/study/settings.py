"""study.toml: what a study's files mean, where they cannot say so themselves."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from ilpmine.core.errors import InputError
from ilpmine.io.tables.durations import SECONDS_IN, parse_duration
from ilpmine.io.tables.spelling import Spelling, codec_name
from ilpmine.io.tables.zones import named_zone


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return parse_duration(value, allow_zero=True)
    except InputError:
        raise ValueError('write a duration like "250ms", "0.5s" or "2min"') from None


def _words(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


def _cut(value: Any) -> Any:
    if isinstance(value, str) and value.strip().casefold() in ("movement", "movements"):
        return "movements"
    try:
        return None if value is None else parse_duration(value)
    except InputError:
        raise ValueError('write "movements", or a duration like "2s"') from None


def _time_unit(name: str) -> str:
    if name.casefold() in ("frame", "frames"):
        return "frame"
    if name.casefold() not in SECONDS_IN:
        raise ValueError('use "s", "ms", "us", "ns", "min", "h", "day" or "frame"')
    return name.casefold()


def _checked_by(check: Callable[[str], object], demand: str) -> AfterValidator:
    def validate(name: str) -> str:
        try:
            found = check(name)
        except InputError:
            raise ValueError(demand) from None
        return found if isinstance(found, str) else name

    return AfterValidator(validate)


Encoding = Annotated[str, _checked_by(codec_name, 'name an encoding such as "utf-8" or "cp1252"')]
TimeZone = Annotated[str, _checked_by(named_zone, 'name a zone like "Europe/Berlin" or "+09:00"')]
Rate = Annotated[float, Field(ge=1e-3, le=1e5)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=1e7)]
Cut = Literal["movements"] | float | None
Words = Annotated[list[str], BeforeValidator(_words)]
TimeUnit = Annotated[str, AfterValidator(_time_unit)]
Axes = Annotated[list[str], Field(min_length=2, max_length=3)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class EventPair(_Section):
    """The logged events that begin and end a subtask. Without `end`, each has its own."""

    start: str
    end: str | None = None


class SubtaskSettings(_Section):
    """`[subtasks]`: the table of subtasks. A key named after a column gives its header."""

    file: str | None = None
    from_trace: str | None = None
    from_events: EventPair | None = None
    cut: Annotated[Cut, BeforeValidator(_cut)] = None
    time_unit: TimeUnit | None = None
    participant: str | None = None
    session: str | None = None
    subtask: str | None = None
    start: str | None = None
    end: str | None = None
    micro_error: str | None = None
    task: str | None = None
    error_type: str | None = None
    error_values: Words = []
    raters: Words = []

    @property
    def come_from_traces(self) -> bool:
        """Whether no other file refers to the traces' clock, which may therefore be mended."""
        return bool(self.from_trace or self.cut)

    @property
    def is_automatic(self) -> bool:
        """Whether the segments are known only once the traces and events have been read."""
        return bool(self.cut or self.from_events)


class TraceSettings(_Section):
    """`[traces]`: the tracker logs."""

    files: str | None = None
    columns: Words = []
    time: str | None = None
    frame_rate: Rate | None = None
    trial: str | None = None
    point: Words | None = None
    tracked: Words | None = None
    time_unit: TimeUnit | None = None
    track: Words = []
    position: Axes | dict[str, Axes] | None = None
    zeros: Literal["auto", "lost", "position"] = "auto"
    jumps: Literal["lost", "movement"] = "lost"
    repeats: Literal["auto", "still"] = "auto"
    rounding: Literal["auto", "keep"] = "auto"


class CodingSettings(_Section):
    """`[codings]`: subtasks and error events from ELAN, BORIS or an event table."""

    files: Words = []
    time_unit: TimeUnit | None = None
    subtasks: Words = []
    errors: Words = []
    subject: Words = []
    raters: dict[str, Words] = {}
    consensus: str = "majority"
    offsets: float | str | dict[str, float] | None = None


class EventSettings(_Section):
    """`[events]`: the application's own log, in tables or in columns of the traces.

    `time`, `event`, `object` and `hand` give headers; the lists after them give events' names.
    """

    files: Words = []
    columns: Words = []
    time_unit: TimeUnit | None = None
    time: str | None = None
    event: str | None = None
    object: str | None = None
    hand: str | None = None
    touch: Words = []
    release: Words = []
    look: Words = []
    ignore: Words = []

    @property
    def is_named(self) -> bool:
        """Whether study.toml says anything about events."""
        return self != EventSettings()


class ObjectSettings(_Section):
    """`[objects]`: the table of where things stand."""

    file: str | None = None
    position: Axes | None = None


class SignalSettings(_Section):
    """`[signal]`: from raw positions to speed. Durations are seconds, and None is automatic."""

    smoothing: Seconds | None = None
    rate: Rate | None = None
    max_gap: Seconds | None = None
    missing_rows: Literal["auto", "still", "lost"] = "auto"
    min_tracked: Annotated[float, Field(ge=0, le=1)] = 0.5
    tolerance: Annotated[float, Field(gt=0)] | None = None
    sensors: Words = []


class SearchSettings(_Section):
    """`[search]`: which rules are looked for, and for how long."""

    min_segments: Annotated[int, Field(ge=1)] = 5
    min_participants: Annotated[int, Field(ge=1)] = 3
    max_rules: Annotated[int, Field(ge=1)] = 8
    max_steps: Annotated[int, Field(ge=0)] | None = None
    max_candidates: Annotated[int, Field(ge=1)] | None = None
    time_limit: Annotated[Seconds, Field(gt=0)] | None = None
    without: Words = []


class EvidenceSettings(_Section):
    """`[evidence]`: what the tests allow for. Without `adjust`, every further column."""

    adjust: Words | None = None


class StudySettings(_Section):
    """Everything that study.toml can say. Every key is optional."""

    name: str | None = None
    simulated: bool = False
    time_unit: TimeUnit | None = None
    length_unit: str | None = None
    encoding: Encoding | None = None
    time_zone: TimeZone | None = None
    decimal: Literal[".", ","] | None = None
    missing_values: Words = []
    leave_out: Words = []
    subtasks: SubtaskSettings = SubtaskSettings()
    traces: TraceSettings = TraceSettings()
    codings: CodingSettings = CodingSettings()
    events: EventSettings = EventSettings()
    objects: ObjectSettings = ObjectSettings()
    signal: SignalSettings = SignalSettings()
    search: SearchSettings = SearchSettings()
    evidence: EvidenceSettings = EvidenceSettings()

    @model_validator(mode="after")
    def _frames_have_a_rate(self) -> "StudySettings":
        units = [
            part.time_unit for part in (self, self.subtasks, self.traces, self.codings, self.events)
        ]
        if "frame" in units and not self.frame_rate:
            raise ValueError("times in frames need frame_rate under [traces]")
        return self

    @property
    def frame_rate(self) -> float | None:
        """Frames a second, where times are counted in frames."""
        return self.traces.frame_rate or self.signal.rate

    def spelling(self) -> Spelling:
        """Return what the table reader needs to know."""
        return Spelling(self.encoding, self.decimal, tuple(self.missing_values), self.time_zone)

    def roots(self, folder: Path) -> list[Path]:
        """Return the study's folder, and those elsewhere that it names by an absolute path."""
        named = [self.subtasks.file, self.traces.files, *self.codings.files]
        named += [*self.events.files, self.objects.file]
        fixed = [Path(re.sub(r"[{*].*", "_", pattern)) for pattern in named if pattern]
        return [folder, *(path.parent for path in fixed if path.is_absolute())]

    def unit_s(
        self, section: SubtaskSettings | TraceSettings | CodingSettings | EventSettings
    ) -> float | None:
        """Return the seconds in one unit of a section's times, if a unit is stated."""
        unit = section.time_unit or self.time_unit
        return (
            1 / self.frame_rate
            if unit == "frame" and self.frame_rate
            else SECONDS_IN.get(unit or "")
        )
