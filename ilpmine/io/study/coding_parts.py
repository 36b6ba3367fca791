"""Whose each coded event is: which session, which rater, and which of the people on the video."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.io.problems import Problems
from ilpmine.io.study.event_choice import is_named, named_in, selected
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.patterns import FoundFile
from ilpmine.io.study.settings import CodingSettings
from ilpmine.io.tables.files import bare_name


@dataclass
class RaterCoding:
    """One rater's work on one session, from one file. The path gives `participant`."""

    file: CodingFile
    session: str
    participant: str
    rater: str
    columns: dict[str, str]
    events: list[Event] = field(default_factory=list)


def by_session_and_rater(
    file: CodingFile, found: FoundFile, traced: Collection[str]
) -> list[RaterCoding]:
    """The path says whose a file is; failing that its cells do, and failing that its name."""
    parts: dict[tuple[str, str], RaterCoding] = {}
    # Logs with the same ids are told apart by their pattern's other fields, and so are codings.
    parted = "_".join([found.key(), *found.columns.values()])
    named = parted if parted in traced else found.key()
    observations = {event.session for event in file.events} - {""}
    if len(observations) > 1 and named in observations:
        named = ""  # The file is named after just one of its sessions.
    for event in file.events:
        written = event.session or (event.participant if file.is_plain else "")
        if event.session.isdigit() and event.participant and file.is_plain:
            written = f"{event.participant}_{event.session}"
        key = named or written or bare_name(file.path), found.rater or event.rater
        parts.setdefault(key, RaterCoding(file, key[0], found.participant, key[1], found.columns))
        parts[key].events.append(event)
    if parts or (file.is_plain and not named):
        return list(parts.values())
    session = named or bare_name(file.path)
    return [RaterCoding(file, session, found.participant, found.rater, found.columns)]


def without_bystanders(
    parts: list[RaterCoding],
    participants: Mapping[str, str],
    section: CodingSettings,
    problems: Problems,
) -> list[RaterCoding]:
    """Keep the tracked person's events. An observation of several such people becomes several.

    `participants` has every session with a trace. Events that name no subject are everyone's.
    """
    acting = [_subjects(part, section) for part in parts]
    problems.add(*_unknown_subjects(parts, section))
    homes = [
        {name: _home(name, part, len(names), participants, section) for name in names}
        for part, names in zip(parts, acting, strict=True)
    ]
    bystanders = {name for own in homes if any(own.values()) for name in own if not own[name]}
    kept = []
    for part, own in zip(parts, homes, strict=True):
        if not (section.subject or any(own.values())):
            own |= dict.fromkeys(_sole_subject(part, set(own) - bystanders, problems), part.session)
        for session in sorted(set(own.values()) - {""}) or [part.session]:
            events = [e for e in part.events if own.get(e.participant, session) == session]
            kept.append(replace(part, session=session, events=events))
        if others := [e for e in part.events if own.get(e.participant) == ""]:
            problems.leave_out("events", "they are another subject's", len(others))
    if left := sorted(bystanders) if not section.subject else []:
        problems.warn(
            f"The events of {listed(left)} are not the participant's, and are left out. To keep "
            "them, list every subject that counts under [codings] subject in study.toml."
        )
    return kept


def _subjects(part: RaterCoding, section: CodingSettings) -> list[str]:
    events = selected(part.events, named_in(section)) if part.file.has_subjects else []
    return sorted({event.participant for event in events} - {""})


def _unknown_subjects(parts: list[RaterCoding], section: CodingSettings) -> list[str]:
    known = sorted({e.participant for p in parts if p.file.has_subjects for e in p.events} - {""})
    return [
        f"study.toml: [codings] subject is {quoted(name)}, but the subjects in the codings are "
        f"{listed(known)}.{suggestion(name, known) or ' Correct it.'}"
        for name in section.subject
        if not any(is_named(each, [name]) for each in known)
    ]


def _home(
    subject: str,
    part: RaterCoding,
    n_subjects: int,
    participants: Mapping[str, str],
    section: CodingSettings,
) -> str:
    """Return the session that a subject's events belong to, or nothing if none is evident."""
    if section.subject and not is_named(subject, section.subject):
        return ""
    name = subject.casefold()
    is_traced = part.session.casefold() in map(
        str.casefold, [*participants, *participants.values()]
    )
    own = [s for s, person in participants.items() if name in (s.casefold(), person.casefold())]
    if len(own) == 1 and (n_subjects > 1 or not is_traced):
        return own[0]
    ids = f"{part.session} {part.participant} {participants.get(part.session, '')}".casefold()
    is_theirs = re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", ids)
    return part.session if is_theirs or section.subject else ""


def _sole_subject(part: RaterCoding, subjects: set[str], problems: Problems) -> set[str]:
    if len(subjects) > 1 and not problems.found:
        problems.add(
            f"{part.file.path}: {quoted(part.session)} has events of {listed(sorted(subjects))}. "
            f'Say who was tracked in study.toml: [codings] subject = "{min(subjects)}", or "*" '
            "for all of them."
        )
    return subjects
