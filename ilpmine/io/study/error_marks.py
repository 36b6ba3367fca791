"""Which segment each coded error falls in."""

from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed, quoted
from ilpmine.io.problems import Problems
from ilpmine.io.study.events import Event
from ilpmine.io.study.subtasks import WorkingColumn
from ilpmine.io.tables.files import same_name_problem

ONLY_RATER = "rater"
# An error that was coded in a rest belongs to the nearest piece within this time.
_NEAREST_PIECE_S = 1.0


class ErrorMarks:
    """Places error events in segments, and keeps track of who coded which session."""

    def __init__(self, segments: pd.DataFrame, are_cut: bool) -> None:
        self.segments, self.are_cut = segments, are_cut
        self.times: list[tuple[str, float, float, str, str]] = []
        self.rows = segments.groupby("session").indices
        self.start, self.end = segments["start"].to_numpy(), segments["end"].to_numpy()
        self.labels: dict[str, np.ndarray] = {}
        self.kinds: list[set[str]] = [set() for _ in range(len(segments))]
        self.sources: dict[tuple[str, str], Path] = {}
        self.homeless: list[Event] = []
        self.n_events = 0

    def add(self, rater: str, session: str, path: Path, events: list[Event], offset: float) -> None:
        """Take one rater's errors in one session, which thereby counts as coded."""
        first = self.sources.setdefault((rater, session), path)
        if first != path:
            raise InputError(
                f"{same_name_problem(first, path)} If they are two raters' codings of "
                f"{quoted(session)}, put {{rater}} in files under [codings] in study.toml."
            )
        rows = np.asarray(self.rows[session])
        labels = self.labels.setdefault(rater, np.full(len(self.start), np.nan))
        labels[rows] = np.nan_to_num(labels[rows])
        self.n_events += len(events)
        for event in events:
            times = round(event.start - offset, 9), round(event.end - offset, 9)
            self.times.append((session, *times, rater, event.name))
            homes = (_pieces if self.are_cut else _home)(self.start[rows], self.end[rows], *times)
            if not homes:
                self.homeless.append(event)
            for home in rows[homes]:
                labels[home] = 1.0
                self.kinds[home].add(event.name)

    def as_columns(self, problems: Problems) -> pd.DataFrame:
        """Return the segments with `error_type`, and a column of labels for each rater."""
        self._note_homeless(problems)
        segments = self.segments.copy()
        kinds = ["; ".join(sorted(filter(None, found))) for found in self.kinds]
        if any(kinds) and "error_type" not in segments:
            segments["error_type"] = kinds
        for rater in sorted(self.labels):
            segments[WorkingColumn(rater)] = self.labels[rater]
            if uncoded := [s for s in self.rows if (rater, s) not in self.sources]:
                who = "" if rater == ONLY_RATER else f" by {quoted(rater)}"
                problems.warn(
                    f"Not coded{who}, and so not taken as free of errors: {listed(uncoded)}."
                )
        return segments

    def _note_homeless(self, problems: Problems) -> None:
        if not self.homeless:
            return
        problems.leave_out("events", "the error falls in no subtask", len(self.homeless))
        text = (
            f"{self.homeless[0].place}: this error falls in no subtask ({len(self.homeless)} of "
            f"{counted(self.n_events, 'error event')} do). Check the session's offset and the time "
            "unit under [codings] in study.toml."
        )
        if len(self.homeless) > max(self.n_events / 2, 2):
            problems.add(text)
        else:
            problems.warn(text)


def _home(starts: np.ndarray, ends: np.ndarray, start: float, end: float) -> list[int]:
    """Return the segment that holds a point event, or most of a longer one."""
    if end > start:
        fit = np.minimum(ends, end) - np.maximum(starts, start)
    else:
        fit = ((starts <= start) & (start < ends)).astype(float)
    fit = np.round(np.nan_to_num(fit), 6)
    return [int(np.argmax(fit))] if fit.max() > 0 else []


def _pieces(starts: np.ndarray, ends: np.ndarray, start: float, end: float) -> list[int]:
    """Return an event's home among pieces that nobody chose, and those that it mostly fills."""
    overlap = np.minimum(ends, end) - np.maximum(starts, start)
    nearest = [int(overlap.argmax())] if overlap.max() > -_NEAREST_PIECE_S else []
    filled = np.flatnonzero(overlap > (ends - starts) / 2).tolist()
    return sorted({*(_home(starts, ends, start, end) or nearest), *filled})
