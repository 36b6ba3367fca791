"""From codings of video to subtasks and each rater's labels, on the tracker's clock."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed
from ilpmine.io.problems import Problems
from ilpmine.io.study.answers import answers_in
from ilpmine.io.study.coding_parts import RaterCoding, by_session_and_rater, without_bystanders
from ilpmine.io.study.error_marks import ONLY_RATER, ErrorMarks
from ilpmine.io.study.event_choice import (
    affirmed,
    choice_problems,
    is_named,
    named_in,
    selected,
)
from ilpmine.io.study.events import Answer, CodingFile, Event
from ilpmine.io.study.formats import coding_suffixes, read_coding_file
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.settings import CodingSettings, StudySettings
from ilpmine.io.study.subtasks import PLACE
from ilpmine.io.tables.headers import key_of

UNKNOWN_PARTICIPANTS = (
    "The files do not say who the participants are, so each session counts as one. If anyone has "
    "several sessions, this overstates the evidence: put {participant} in the patterns in "
    "study.toml."
)
_ROLES = {"participant", "subject", "patient", "person", "user", "player", "actor", "adult"}
_ROLES |= {"child", "infant", "baby", "mother", "father", "parent", "lefthand", "righthand"}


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
                participant = participants.get(session) or part.participant or _actor(events)
                if not participant:
                    problems.warn(UNKNOWN_PARTICIPANTS)
                whose = part.columns | {"participant": participant or session, "session": session}
                rows += [whose | _subtask(event) for event in events]
            elif events and times != taken[session]:
                problems.warn(
                    "The raters' subtasks differ. Each session takes those of its first rater, "
                    "or of the one named as consensus, and every rater's errors are placed in them."
                )
        if not rows:
            raise InputError("The codings have no subtask. Correct subtasks under [codings].")
        return pd.DataFrame(rows).fillna("")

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
        marks = ErrorMarks(segments, are_cut)
        for part in self.parts:
            if session := sessions.get(part.session):
                for rater, events in self._errors(part).items():
                    errors = affirmed(events, named_in(self.settings), self._labels)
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
            return {} if section.subtasks else {part.rater or ONLY_RATER: _timed(part.events)}
        coded = {}
        for rater, names in (section.raters or {part.rater or ONLY_RATER: section.errors}).items():
            events = selected(part.events, names)
            has_tier = any(is_named(tier, names) for tier in part.file.tiers or [])
            are_tiers = any(is_named(tier, names) for tier in self._tiers)
            # With no list of tiers, silence says "no errors" only if the file is this rater's own.
            is_own = not section.raters and (part.file.tiers is None or not are_tiers)
            if events or has_tier or is_own:
                coded[rater] = _timed(events)
        return coded

    @cached_property
    def _labels(self) -> dict[str, set[str]]:
        labels: dict[str, set[str]] = {}
        for event in (event for part in self.parts for event in part.events if event.label):
            labels.setdefault(event.tier, set()).add(event.label.casefold())
        return labels

    @cached_property
    def _tiers(self) -> set[str]:
        return {tier for part in self.parts for tier in part.file.tiers or []}


def _subtask(event: Event) -> dict[Any, object]:
    name = event.name or event.tier
    return {"subtask": name, "start": event.start, "end": event.end, PLACE: event.place}


def _actor(subtasks: list[Event]) -> str:
    """Return who did the subtasks, if the coding gives one person's id and not a role."""
    actors = {event.participant for event in subtasks} - {""}
    return actors.pop() if len(actors) == 1 and key_of(min(actors)) not in _ROLES else ""


def _timed(events: list[Event]) -> list[Event]:
    return [event for event in events if not np.isnan(event.start)]


def read_codings(
    folder: Path,
    settings: StudySettings,
    participants: Mapping[str, str],
    problems: Problems,
    answers: list[Answer],
) -> Codings | None:
    """Read the files that `[codings]` names. Return None if none, or if any is unreadable.

    `participants` has every session with a trace. What reviews there are go into `answers`.
    """
    section, own = settings.codings, Problems()
    if not section.files and named_in(section):
        own.add('study.toml: [codings] lacks files, such as "codings/{session}.eaf". Add it.')
    parts: list[RaterCoding] = []
    for found in _coding_files(folder, section.files, own):
        with own.gather():
            file = read_coding_file(found.path, settings)
            own.warnings += file.warnings
            answers += answers_in(file, found)
            if file.answers is None or _has_named(file, section):
                parts += by_session_and_rater(file, found, participants)
    if answers and not (parts or own.found or section.subtasks):
        problems.include(own)
        return None
    if section.files and not own.found:
        own.add(*choice_problems([*{id(p.file): p.file for p in parts}.values()], section))
    if not own.found:
        parts = without_bystanders(parts, participants, section, own)
    problems.include(own)
    return Codings(parts, section) if section.files and not own.found else None


def _has_named(file: CodingFile, section: CodingSettings) -> bool:
    """Whether a file of answers also holds a coding that study.toml asks for."""
    names = named_in(section)
    return any(is_named(t, names) for t in file.tiers or []) or bool(selected(file.events, names))


def _coding_files(folder: Path, patterns: list[str], problems: Problems) -> list[FoundFile]:
    files: dict[Path, FoundFile] = {}
    for pattern in patterns:
        with problems.gather():
            found = find_files(folder, pattern, coding_suffixes())
            if not found:
                problems.add(f"{folder / pattern}: there are no such codings. Check study.toml.")
            files |= {each.path: each for each in found}
    return list(files.values())
