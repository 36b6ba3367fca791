"""From codings of video to subtasks and each rater's labels, on the tracker's clock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.problems import Problems, counted, listed, quoted, suggestion
from ilpmine.io.study.answers import answers_in
from ilpmine.io.study.events import Answer, CodingFile, Event
from ilpmine.io.study.formats import coding_suffixes, read_coding_file
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.settings import CodingSettings, StudySettings
from ilpmine.io.study.subtasks import PLACE, WorkingColumn
from ilpmine.io.tables.files import bare_name, same_name_problem

UNKNOWN_PARTICIPANTS = (
    "The files do not say who the participants are, so each session counts as one. If anyone has "
    "several sessions, this overstates the evidence: put {participant} in the patterns in "
    "study.toml."
)
_ONLY_RATER = "rater"
# An error that was coded in a rest belongs to the nearest piece within this time.
_NEAREST_PIECE_S = 1.0


@dataclass
class RaterCoding:
    """One rater's work on one session, from one file."""

    file: CodingFile
    session: str
    participant: str
    rater: str
    events: list[Event] = field(default_factory=list)


@dataclass
class Codings:
    """All of a study's codings, and what study.toml says they mean."""

    parts: list[RaterCoding]
    settings: CodingSettings

    def subtasks(self, participants: dict[str, str], problems: Problems) -> pd.DataFrame:
        """Return the subtasks on the video's clock, each session's from the first rater with any.

        `participants` has every session that has a trace, with its participant if that is known.
        """
        known = pd.DataFrame({"session": list(participants)}, dtype="str")
        known["participant"] = [name or session for session, name in participants.items()]
        sessions = match_sessions(known, {part.session for part in self.parts})
        rows, taken = [], {}
        for part in sorted(self.parts, key=lambda part: part.rater != self.settings.consensus):
            session = sessions.get(part.session, part.session)
            events = _timed(selected(part.events, self.settings.subtasks))
            times = [(event.start, event.end) for event in events]
            if events and session not in taken:
                taken[session] = times
                participant = participants.get(session) or part.participant
                if not participant:
                    problems.warn(UNKNOWN_PARTICIPANTS)
                rows += [(participant or session, session, *_subtask(event)) for event in events]
            elif events and times != taken[session]:
                problems.warn(
                    "The raters' subtasks differ. Each session takes those of its first rater, "
                    "or of the one named as consensus, and every rater's errors are placed in them."
                )
        if not rows:
            raise InputError("The codings have no subtask. Correct subtasks under [codings].")
        return pd.DataFrame(
            rows, columns=["participant", "session", "subtask", "start", "end", PLACE]
        )

    def on_tracker_clock(self, segments: pd.DataFrame, offsets: dict[str, float]) -> pd.DataFrame:
        """Return the segments shifted by their offsets, if they come from these codings."""
        segments = segments.reset_index(drop=True)
        shift = segments["session"].map(offsets).fillna(0.0)
        if self.settings.subtasks:
            for column in ("start", "end"):
                segments[column] = (segments[column] - shift).round(9)
        return segments

    def labelled(
        self, segments: pd.DataFrame, offsets: dict[str, float], are_cut: bool, problems: Problems
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the segments with a column of labels for each rater, and the errors' times."""
        sessions = match_sessions(segments, {part.session for part in self.parts})
        if strangers := sorted({part.session for part in self.parts} - set(sessions)):
            problems.leave_out("codings", "the session has no subtasks", len(strangers))
            problems.warn(
                f"The codings of {listed(strangers)} match no session with subtasks, so they are "
                f"not used. The sessions are {listed(segments['session'].unique())}."
            )
        marks = _Marks(segments, are_cut)
        for part in self.parts:
            if session := sessions.get(part.session):
                for rater, events in self._errors(part).items():
                    errors = [event for event in events if not event.denies_error]
                    marks.add(rater, session, part.file.path, errors, offsets.get(session, 0.0))
        section, kinds = self.settings, sorted(set().union(*marks.kinds) - {""})
        if len(kinds) > 1 and not (section.errors or section.raters):
            problems.warn(
                f"Every event counts as an error: {listed(kinds)}. To choose among them, set "
                "errors under [codings] in study.toml."
            )
        timed = pd.DataFrame(marks.times, columns=["session", "start", "end", "rater", "label"])
        return marks.as_columns(problems), timed

    def error_labels(self) -> set[str]:
        """Return what the errors are called."""
        errors = (events for part in self.parts for events in self._errors(part).values())
        return {event.label for events in errors for event in events}

    def places_in(self, path: Path) -> set[str]:
        """Return the rows of a file that are codings, and so no events of the application's."""
        parts = [part for part in self.parts if part.file.path.samefile(path)]
        if parts and not (self.settings.errors or self.settings.raters or self.settings.subtasks):
            raise InputError(
                f"{path}: this file is named for both [events] and [codings]. Say which of its "
                'events are errors: [codings] errors = ["..."].'
            )
        coded = [selected(part.events, self.settings.subtasks) for part in parts]
        coded += [events for part in parts for events in self._errors(part).values()]
        return {event.place for events in coded for event in events}

    def _errors(self, part: RaterCoding) -> dict[str, list[Event]]:
        """Return the error events of each rater who coded errors in this part."""
        section = self.settings
        if not (section.raters or section.errors):
            return {} if section.subtasks else {part.rater or _ONLY_RATER: _timed(part.events)}
        coded = {}
        for rater, names in (section.raters or {part.rater or _ONLY_RATER: section.errors}).items():
            events = selected(part.events, names)
            has_tier = any(_is_named(tier, names) for tier in part.file.tiers or [])
            are_tiers = any(_is_named(tier, names) for tier in self._tiers)
            # With no list of tiers, silence says "no errors" only if the file is this rater's own.
            is_own = not section.raters and (part.file.tiers is None or not are_tiers)
            if events or has_tier or is_own:
                coded[rater] = _timed(events)
        return coded

    @cached_property
    def _tiers(self) -> set[str]:
        return {tier for part in self.parts for tier in part.file.tiers or []}


class _Marks:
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
            self.times.append((session, *times, rater, event.label))
            homes = (_pieces if self.are_cut else _home)(self.start[rows], self.end[rows], *times)
            if not homes:
                self.homeless.append(event)
            for home in rows[homes]:
                labels[home] = 1.0
                self.kinds[home].add(event.label)

    def as_columns(self, problems: Problems) -> pd.DataFrame:
        self._note_homeless(problems)
        segments = self.segments.copy()
        kinds = ["; ".join(sorted(filter(None, found))) for found in self.kinds]
        if any(kinds) and "error_type" not in segments:
            segments["error_type"] = kinds
        for rater in sorted(self.labels):
            segments[WorkingColumn(rater)] = self.labels[rater]
            if uncoded := [s for s in self.rows if (rater, s) not in self.sources]:
                who = "" if rater == _ONLY_RATER else f" by {quoted(rater)}"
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


def _subtask(event: Event) -> tuple[str, float, float, str]:
    return event.label or event.tier, event.start, event.end, event.place


def _timed(events: list[Event]) -> list[Event]:
    return [event for event in events if not np.isnan(event.start)]


def _is_named(name: str, names: Sequence[str]) -> bool:
    wanted = (each.strip().casefold().replace("[", "[[]") for each in names)
    return any(fnmatchcase(name.casefold(), pattern) for pattern in wanted)


def _spellings(tier: str, label: str) -> tuple[str, ...]:
    return tier, label, f"{tier}/{label}"


def selected(events: list[Event], names: Sequence[str]) -> list[Event]:
    """Return the events named by tier, by label or as `tier/label`, with `*` for any text."""
    kinds = {(event.tier, event.label) for event in events}
    wanted = {kind for kind in kinds if any(_is_named(s, names) for s in _spellings(*kind) if s)}
    return [event for event in events if (event.tier, event.label) in wanted]


def read_codings(
    folder: Path, settings: StudySettings, problems: Problems, answers: list[Answer]
) -> Codings | None:
    """Read the files that `[codings]` names. Return None if none, or if any is unreadable.

    What reviews there are go into `answers`.
    """
    section, own = settings.codings, Problems()
    if not section.files and (section.subtasks or section.errors or section.raters):
        own.add('study.toml: [codings] lacks files, such as "codings/{session}.eaf". Add it.')
    parts: list[RaterCoding] = []
    for found in _coding_files(folder, section.files, own):
        with own.gather():
            file = read_coding_file(found.path, settings)
            own.warnings += file.warnings
            answers += answers_in(file, found)
            if file.answers is None or _has_named(file, section):
                parts += _by_session_and_rater(file, found)
    if answers and not (parts or own.found or section.subtasks):
        problems.include(own)
        return None
    if section.files and not own.found:
        own.add(*_selection_problems(parts, section))
    problems.include(own)
    return Codings(parts, section) if section.files and not own.found else None


def _has_named(file: CodingFile, section: CodingSettings) -> bool:
    """Whether a file of answers also holds a coding that study.toml asks for."""
    names = [*section.subtasks, *section.errors, *chain(*section.raters.values())]
    return any(_is_named(t, names) for t in file.tiers or []) or bool(selected(file.events, names))


def _coding_files(folder: Path, patterns: Collection[str], problems: Problems) -> list[FoundFile]:
    files: dict[Path, FoundFile] = {}
    for pattern in patterns:
        with problems.gather():
            found = find_files(folder, pattern, coding_suffixes())
            if not found:
                problems.add(f"{folder / pattern}: there are no such codings. Check study.toml.")
            files |= {each.path: each for each in found}
    return list(files.values())


def _by_session_and_rater(file: CodingFile, found: FoundFile) -> list[RaterCoding]:
    """The path says whose a file is; failing that its cells do, and failing that its name."""
    parts: dict[tuple[str, str], RaterCoding] = {}
    for event in file.events:
        written = event.session or (event.participant if file.is_plain else "")
        if event.session.isdigit() and event.participant and file.is_plain:
            written = f"{event.participant}_{event.session}"
        session = found.key() or written or bare_name(file.path)
        rater = found.rater or event.rater
        part = parts.setdefault(
            (session, rater), RaterCoding(file, session, found.participant, rater)
        )
        part.participant = part.participant or event.participant
        part.events.append(event)
    if parts or (file.is_plain and not found.key()):
        return list(parts.values())
    return [RaterCoding(file, found.key() or bare_name(file.path), found.participant, found.rater)]


def _selection_problems(parts: list[RaterCoding], section: CodingSettings) -> list[str]:
    kinds = {(event.tier, event.label) for part in parts for event in part.events}
    kinds |= {(tier, "") for part in parts for tier in part.file.tiers or []}
    names = {name for kind in kinds for name in _spellings(*kind) if name}
    offered = sorted({tier or label for tier, label in kinds} - {""})
    wanted = [
        *section.subtasks,
        *section.errors,
        *(n for ns in section.raters.values() for n in ns),
    ]
    is_plain = all(part.file.is_plain for part in parts)
    if not wanted and not (is_plain and not any(tier for tier, _ in kinds)):
        return [
            f"study.toml: say which of {listed(offered)} in the codings are errors: "
            '[codings] errors = ["..."].'
        ]
    return [
        f"study.toml: [codings] names {quoted(name)}, but the codings have only {listed(offered)}."
        f"{suggestion(name, offered) or ' Correct the name.'}"
        for name in wanted
        if not any(_is_named(each, [name]) for each in names)
    ]
