"""A result prepared for showing: each segment's outcome, the video's clock, and its signals."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from rich.console import RenderableType

from ilpmine.core.types import Floats
from ilpmine.evidence.performance import Performance
from ilpmine.io.study.records import Exclusion
from ilpmine.io.study.review_table import ERROR, NO_ERROR
from ilpmine.mining.examples import other_errors
from ilpmine.mining.result import Result, Rule
from ilpmine.report.kit.chart import Chart
from ilpmine.report.kit.numbers import clock_text
from ilpmine.report.kit.table import TextTable
from ilpmine.report.mining import wording
from ilpmine.report.mining.scene_charts import timing_facts

NOT_CODED, LEFT_OUT = "not coded", "left out"

# A clock that starts this late tells the time of day or the date, and no video shares it.
_LATEST_OWN_START_S = 6 * 3600

# A start and end on the trace's clock, and a text.
Span = tuple[float, float, str]


class Presentation(ABC):
    """What the views of one result share. Methods take times on the trace's clock.

    Each kind of result has a subclass that gives its page, its moments and its evidence.
    """

    template: ClassVar[str]
    sample_is: ClassVar[str]

    def __init__(self, result: Result) -> None:
        self.result, self.recipe = result, result.settings.recipe

    @cached_property
    def segments(self) -> pd.DataFrame:
        """The result's segments with their `outcome`, which agrees with the rules' counts."""
        table = self.result.segments
        label = table["micro_error"].to_numpy()
        set_aside = ~table["used"].to_numpy() | other_errors(table, self.result.settings.error_type)
        outcome = np.select(
            [np.isnan(label), set_aside, label == 1], [NOT_CODED, LEFT_OUT, ERROR], NO_ERROR
        )
        shown = table[["participant", "session", "subtask", "start", "end", "score", "used"]]
        return shown.assign(outcome=outcome)

    @cached_property
    def matches(self) -> pd.DataFrame:
        """The result's matches with the `outcome` of their segments."""
        table = self.result.matches
        return table.assign(outcome=self.segments["outcome"].to_numpy()[table["segment"]])

    @cached_property
    def sessions(self) -> list[str]:
        """The sessions that have segments."""
        return self.segments["session"].unique().tolist()

    def of_session(self, table: str, session: str, *columns: str) -> list[np.ndarray]:
        """Columns of a session's "segments" or "matches", without a pass over the whole table."""
        rows, values = self._by_session[table]
        return [values[column][rows.get(session, [])] for column in columns]

    @cached_property
    def _by_session(self) -> dict[str, tuple[dict[Any, Any], dict[Any, np.ndarray]]]:
        return {
            name: (table.groupby("session").indices, {c: v.to_numpy() for c, v in table.items()})
            for name, table in (("segments", self.segments), ("matches", self.matches))
        }

    def matches_of(self, rule: Rule) -> pd.DataFrame:
        """A rule's matches, in order of session and time."""
        return self.matches[self.matches["rule"] == rule.id]

    def excerpt(self, session: str, signal: str, start: float, end: float) -> tuple[float, Floats]:
        """The samples from `start` to `end`, and the time of the first."""
        recording = self.result.recordings[session]
        origin, rate = recording.start_s, recording.rate_hz
        first, last = (max(0, round((time - origin) * rate)) for time in (start, end))
        return origin + first / rate, recording.channels[signal].values[first : last + 1]

    def shift(self, session: str) -> float:
        """What to add to a session's times to get the times that are shown."""
        return self.result.study.video_offsets.get(session, -self.trace_origin(session))

    def trace_origin(self, session: str) -> float:
        """The time on a trace's own clock that is shown as 0:00."""
        start = self.result.recordings[session].start_s
        return start if start > _LATEST_OWN_START_S else 0.0

    def clock_name(self, session: str) -> str:
        """The clock on which a session's times are shown."""
        if session in self.result.study.video_offsets:
            return "Video time"
        return "Time since the trace began" if self.shift(session) else "Trace time"

    def clock_note(self) -> str:
        """Say which clock the shown times are on."""
        names = {self.clock_name(session) for session in self.sessions}
        if names == {"Video time"}:
            return "Times are minutes:seconds on the video's clock."
        own = "on the trace's clock" if "Trace time" in names else "from the start of the trace"
        if "Video time" in names:
            return f"Times are on the video's clock; those marked (trace) are {own}."
        return f"Times are minutes:seconds {own}; the study gives no video offsets."

    def clock_mark(self, session: str) -> str:
        """What follows a time that stands among video times and is not one."""
        offsets = self.result.study.video_offsets
        return " (trace)" if offsets and session not in offsets else ""

    def interval_text(self, session: str, start: float, end: float) -> str:
        """An interval as it is found on video."""
        shift = self.shift(session)
        text = "–".join(clock_text(time + shift) for time in sorted({start, end}))
        return text + self.clock_mark(session)

    @cached_property
    def passed_rules(self) -> list[Rule]:
        """Those whose matches say where to look. Where a chance rule matches says nothing."""
        return [rule for rule in self.result.rules if rule.verdict in wording.PASSED]

    @cached_property
    def passed_matches(self) -> pd.DataFrame:
        """The matches of `passed_rules`."""
        return self.matches[self.matches["rule"].isin([rule.id for rule in self.passed_rules])]

    def by_score(self, chosen: Any) -> pd.DataFrame:
        """The segments that a mask chooses, highest score first."""
        return self.segments[chosen].sort_values("score", ascending=False, kind="stable")

    def moments_note(self) -> str:
        """What the list of moments holds."""
        meaning = "A score above 0.5 means more than the training study's average risk."
        return f"{self.moments_are()} {meaning} {self.clock_note()}"

    def cohort(self) -> dict[str, int]:
        """The study's size, as numbers by what they count."""
        used = self.result.used
        sizes = {name: used[name].nunique() for name in ("participant", "session")}
        coded = {"coded error": self.result.n_errors} if used["micro_error"].notna().any() else {}
        return sizes | {"segment": len(used)} | coded

    def notices(self) -> list[str]:
        """What a reader must know before any number."""
        return wording.study_notices(self.result.study, self.result.settings.error_type)

    def rule_facts(self, rule: Rule) -> list[str]:
        """A rule's counts, how well it is timed, and then its evidence, a sentence each."""
        counts = [self.coverage(rule), *timing_facts(self.result, rule)]
        return [*counts, *self.evidence(rule)]

    def coverage(self, rule: Rule) -> str:
        """What a rule matches in this result's own segments."""
        return wording.coverage(rule)

    def evidence(self, rule: Rule) -> list[str]:
        """The tests that a rule has had."""
        return wording.rule_evidence(self.result, rule)

    def exclusions(self) -> list[Exclusion]:
        """What played no part in the result."""
        return self.result.study.left_out

    def further_tiers(self, segments: pd.DataFrame) -> dict[str, list[Span]]:
        """ELAN tiers beside the rules', for one session's segments."""
        return {}

    def further_texts(self) -> dict[str, str]:
        """Texts for a manuscript beside the methods, by the names of their files."""
        return {}

    def opening_parts(self) -> list[RenderableType | None]:
        """What the terminal shows above the rules."""
        return []

    @cached_property
    @abstractmethod
    def moments(self) -> pd.DataFrame:
        """The rows of `segments` that are worth a look on video, highest score first."""

    @abstractmethod
    def moments_are(self) -> str:
        """Which those are and how many, in the headline's numbers."""

    @abstractmethod
    def sessions_to_keep(self, most: int) -> list[str]:
        """The sessions that a page with room for `most` should hold, in order of preference."""

    @abstractmethod
    def moments_to_keep(self, sessions: list[str], most: int) -> pd.DataFrame:
        """At most `most` moments for a page that holds `sessions`."""

    @abstractmethod
    def performances(self) -> dict[str, Performance]:
        """The models that were measured on this result's own segments, by name."""

    @abstractmethod
    def performance_table(self) -> TextTable | None:
        """`performances` as a table."""

    @abstractmethod
    def study_charts(self) -> dict[str, list[Chart]]:
        """The panels of each figure about the whole study."""

    @abstractmethod
    def evidence_parts(self) -> list[RenderableType | None]:
        """What the terminal shows below the rules."""

    @abstractmethod
    def limits(self) -> list[str]:
        """What the result cannot say."""

    @abstractmethod
    def methods(self) -> str:
        """The analysis in one paragraph, ready for a manuscript."""


def evenly(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most `most` rows, spread over the whole table so that none is picked for its looks."""
    if len(table) <= most:
        return table
    return table.iloc[(2 * np.arange(most) + 1) * len(table) // (2 * most)]
