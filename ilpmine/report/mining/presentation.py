"""A result prepared for showing: each segment's outcome, the video's clock, and its signals."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats
from ilpmine.logic.clauses import Clause
from ilpmine.mining.examples import other_errors
from ilpmine.mining.measures import measure_columns
from ilpmine.mining.result import Result, Rule
from ilpmine.report.kit.numbers import clock_text

ERROR, NO_ERROR, NOT_CODED, LEFT_OUT = "error", "no error", "not coded", "left out"

# A clock that starts this late tells the time of day or the date, and no video shares it.
_LATEST_OWN_START_S = 6 * 3600
_SESSIONS_KEPT = 160


class Presentation:
    """What the views of one result share. Methods take times on the trace's clock."""

    def __init__(self, result: Result) -> None:
        self.result, self.recipe = result, result.settings.recipe
        # Rules and sessions draw on the same few traces again and again.
        self.channel = lru_cache(_SESSIONS_KEPT)(result.channel)
        self.corners = lru_cache(_SESSIONS_KEPT)(result.corners)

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

    def signal_of(self, rule: Rule) -> str:
        """The signal on which to draw a rule."""
        columns = measure_columns(self.recipe)
        measured = [columns[threshold.measure][0] for threshold in rule.pattern.thresholds]
        words = [
            argument for literal in Clause.parse(rule.clause).body for argument in literal.args
        ]
        named = [signal for signal in self.recipe.signals if signal in words]
        return rule.pattern.signal or [*measured, *named, *self.recipe.signals][0]

    def signal_label(self, signal: str) -> str:
        """A signal as an axis label."""
        unit = self.recipe.signal_unit(signal)
        if signal in self.recipe.sensors:
            return signal
        return f"Speed ({unit})" if len(self.recipe.hands) == 1 else f"Speed, {signal} ({unit})"

    def excerpt(self, session: str, signal: str, start: float, end: float) -> tuple[float, Floats]:
        """The samples from `start` to `end`, and the time of the first."""
        origin, rate = self.result.recordings[session].start_s, self.recipe.rate_hz
        first, last = (max(0, round((time - origin) * rate)) for time in (start, end))
        return origin + first / rate, self.channel(session, signal).values[first : last + 1]

    def shift(self, session: str) -> float:
        """What to add to a session's times to get the times that are shown."""
        if session in self.result.study.video_offsets:
            return self.result.study.video_offsets[session]
        start = self.result.recordings[session].start_s
        return -start if start > _LATEST_OWN_START_S else 0.0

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
            return f"Times are on the video's clock where its offset is known, else {own}."
        return f"Times are minutes:seconds {own}; the study gives no video offsets."

    def interval_text(self, session: str, start: float, end: float) -> str:
        """An interval as it is found on video."""
        shift = self.shift(session)
        return "–".join(clock_text(time + shift) for time in sorted({start, end}))

    @cached_property
    def moments(self) -> pd.DataFrame:
        """The segments worth a look on video, with the best rule that matches and its times.

        After `apply` they are the flagged ones and those of supported rules. After `mine` they
        are the errors and every matched segment. The highest score comes first.
        """
        matches = self.matches
        if self.result.command == "apply":
            # Where a chance rule happens to match says nothing about where to look.
            passed = [r.id for r in self.result.rules if r.verdict in ("supported", "associated")]
            matches = matches[
                matches["rule"].isin(passed + [r.id for r in self.result.model_rules])
            ]
        first = matches.drop_duplicates("segment").set_index("segment")
        table = self.segments.assign(
            first_rule=first["rule"], match_start=first["start"], match_end=first["end"]
        ).fillna({"match_start": self.segments["start"], "match_end": self.segments["end"]})
        if self.result.command == "mine":
            chosen = table["first_rule"].notna() | (table["outcome"] == ERROR)
        else:
            supported = [rule.id for rule in self.result.rules if rule.verdict == "supported"]
            chosen = self.result.segments["flagged"] | table["first_rule"].isin(supported)
        return table[chosen].sort_values("score", ascending=False, kind="stable")


def evenly(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most `most` rows, spread over the whole table so that none is picked for its looks."""
    if len(table) <= most:
        return table
    return table.iloc[(2 * np.arange(most) + 1) * len(table) // (2 * most)]
