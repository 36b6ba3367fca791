"""What a study is once it has been read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ilpmine.core.resample import Resampled, resample
from ilpmine.core.types import Bools, Floats
from ilpmine.io.problems import Exclusion
from ilpmine.io.study.settings import SignalSettings, StudySettings
from ilpmine.io.tables.files import Decoding
from ilpmine.io.tables.timescale import Timescale, common_scale

TraceSource: TypeAlias = Path | pd.DataFrame | dict[str, list[Path]]
"""One table, or for each tracked point its files."""


@dataclass(frozen=True, eq=False)
class Trace:
    """One session's tracking.

    Attributes:
        time: Seconds, strictly increasing.
        positions: Rows by 2 or 3 axes for each tracked point, NaN where tracking was lost.
            A single point is called `hand`.
        sensors: The further columns that study.toml names.
    """

    time: Floats
    positions: dict[str, Floats]
    sensors: dict[str, Floats] = field(default_factory=dict)

    def resampled(
        self, values: Floats, settings: SignalSettings, rate: float | None = None
    ) -> Resampled:
        """Put one of this trace's signals on a regular clock, as the study's settings say."""
        rate = rate or settings.rate
        return resample(self.time, values, rate, settings.max_gap, settings.missing_rows)


@dataclass(frozen=True)
class SessionSummary:
    """How one session was tracked. Gaps are longer than `max_gap`, and are lost or still."""

    session: str
    source: str
    rows: int
    rate_hz: float
    duration_s: float
    gaps: int
    lost_s: float
    still_s: float
    columns: list[str]


@dataclass(frozen=True, eq=False)
class Scene:
    """A study's objects and logged events. No coding of an error is among them.

    Attributes:
        events: By session and time: `session`, `time`, `end`, `event`, `kind` (touch, maybe_touch,
            look or other), `object` and `hand`. The last two may be empty.
        objects: `object`, `session` (empty for all), `x`, `y`, `z` and `radius`, in the traces'
            unit. The last two may be NaN.
        needs: For each row of `Study.segments`, the objects that it is said to need.
    """

    events: pd.DataFrame
    objects: pd.DataFrame
    needs: list[list[str]]


@dataclass(frozen=True, eq=False)
class Study:
    """A study that has passed every check.

    Attributes:
        segments: One row a subtask, by session and start: `participant`, `session`, `subtask`,
            `start` and `end` in seconds on the trace's clock, `micro_error` (1, 0, or NaN if not
            coded or too little tracked), then the input's other columns as text.
        traces: By session.
        background: The text of the study's own background.pl.
        ratings: With several raters, one row a segment and one column a rater; NaN is not coded.
        video_offsets: By session, the seconds to add to a trace time to get the video time.
        time_unit_s: Seconds in the time unit that study.toml or an epoch gives for the traces.
        ignored_columns: Columns of the traces that nothing reads.
        is_datetime: Whether every trace gave date-times, which are now seconds since 1970.
        timescales: By session, how its times were written.
        decodings: The text files that hold more than ASCII.
        scene: If study.toml names events or objects.
        timed_errors: Where codings have times, each error on the trace's clock: `session`,
            `start`, `end`, `rater` and `label`.
    """

    name: str
    segments: pd.DataFrame
    traces: dict[str, Trace]
    settings: StudySettings = field(default_factory=StudySettings)
    background: str | None = None
    background_path: Path | None = None
    exclusions: list[Exclusion] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ratings: pd.DataFrame | None = None
    video_offsets: dict[str, float] = field(default_factory=dict)
    time_unit_s: float = 1.0
    sessions: list[SessionSummary] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    is_datetime: bool = False
    timescales: dict[str, Timescale] = field(default_factory=dict)
    decodings: list[Decoding] = field(default_factory=list)
    scene: Scene | None = None
    timed_errors: pd.DataFrame | None = None

    @property
    def timescale(self) -> Timescale | None:
        """How all sessions' times were written, if they are alike."""
        spans = [self.traces[session].time[[0, -1]] for session in self.timescales]
        return common_scale([*self.timescales.values()], spans)

    @property
    def tracked(self) -> Bools:
        """Mark the segments that have enough tracking to be judged."""
        return (self.segments.get("left_out", pd.Series("", self.segments.index)) == "").to_numpy()

    def smoothing_warnings(self, smoothing_s: float) -> list[str]:
        """Return a warning if any segment is shorter than the smoothing window."""
        n_short = int((self.segments["end"] - self.segments["start"] < smoothing_s).sum())
        warning = (
            f"Segments shorter than the smoothing window of {smoothing_s:g} s: {n_short}. They are "
            "kept, but blur into their neighbours. Set a shorter [signal] smoothing in study.toml."
        )
        return [warning] if n_short else []
