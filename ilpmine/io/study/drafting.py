"""A study.toml in the making, and the guesses that several formats add to it."""

import json
import os
import re
import textwrap
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ilpmine.core.prose import listed, readable
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.positions import likely_points
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.settings_file import parse_settings
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.table import Table

HAND_WORDS = re.compile("index|finger|hand|palm|wrist|controller|cursor|mouse|^pen|stylus")

_ERROR_NAME = re.compile(r"(?i)^(?!.*\b(no|not|without)\b).*(error|mistake|slip|fehler|エラー)")
_SUBTASK_NAME = re.compile(r"(?i)subtask|sub-task|step|phase|^tasks?$|action|作業")


@dataclass
class DraftSection:
    """The lines of one section, each a setting or a comment."""

    lines: list[str] = field(default_factory=list)

    def set(self, key: str, value: object, note: str = "", *, sure: bool = True) -> None:
        """Add a setting; one that is not sure is commented out, for the user to decide."""
        self.note(note)
        self.lines.append(f"{'' if sure else '# '}{key} = {json.dumps(value, ensure_ascii=False)}")

    def ask(self, key: str, value: object, question: str) -> None:
        """Add a question, and below it the line that would answer it."""
        self.set(key, value, question, sure=False)

    def note(self, text: str) -> None:
        """Add a comment."""
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        self.lines += [f"# {line}" for line in textwrap.wrap(printable, 98, break_long_words=False)]


@dataclass
class Draft:
    """The sections so far, and the names of sessions and participants that the files show.

    `only_participants` name no session, and `longest_subtask` is in the unit of its table.
    """

    folder: Path
    has_subtasks: bool
    has_codings: bool
    has_labels: bool = False
    sessions: set[str] = field(default_factory=set)
    only_participants: set[str] = field(default_factory=set)
    longest_subtask: float = 0.0
    subtasks: DraftSection = field(default_factory=DraftSection)
    traces: DraftSection = field(default_factory=DraftSection)
    codings: DraftSection = field(default_factory=DraftSection)
    events: DraftSection = field(default_factory=DraftSection)
    objects: DraftSection = field(default_factory=DraftSection)
    signal: DraftSection = field(default_factory=DraftSection)

    def relative(self, path: Path) -> str:
        """Return a path as study.toml has it."""
        return readable(path.relative_to(self.folder).as_posix())

    def settings(self) -> StudySettings:
        """Return what the draft says so far."""
        return parse_settings(tomllib.loads(self.text()), "the draft")

    def text(self, remarks: Sequence[str] = ()) -> str:
        """Return the file, with some remarks at its top."""
        sections = {k: v.lines for k, v in vars(self).items() if isinstance(v, DraftSection)}
        blocks = ["\n".join([f"[{name}]", *lines]) for name, lines in sections.items() if lines]
        head = DraftSection()
        head.note("A draft from the files in this folder. Read it, then run `ilpmine check`.")
        for remark in remarks:
            head.note(
                re.sub(rf"(?<!\S){re.escape(readable(f'{self.folder}{os.sep}'))}", "", remark)
            )
        return "\n\n".join(["\n".join(head.lines), *blocks]) + "\n"


def draft_track(points: list[str], draft: Draft) -> None:
    """Choose among the points that the logs have, or ask if none sounds like a hand."""
    likely, named = (
        likely_points(points),
        [point for point in points if point and likely_points([point])],
    )
    if likely == [""] or not named:
        return
    hands = [point for point in named if HAND_WORDS.search(key_of(point))]
    tips = [point for point in hands if "index" in key_of(point)]
    chosen = likely or likely_points(hands) or likely_points(tips)
    if chosen:
        draft.traces.set("track", chosen, f"The logs have {listed(named)}.")
    else:
        question = f"Which point, or left and right pair? The logs have {listed(named, 60)}."
        draft.traces.ask("track", (tips or hands or named)[:1], question)


def draft_cut(draft: Draft, reason: str, sure: bool = True) -> None:
    """Do without subtasks."""
    note = f'{reason} This cuts at the rests between movements; "2s" would cut into windows.'
    draft.subtasks.set("cut", "movements", note, sure=sure)


def sound_like_errors(names: Collection[str]) -> list[str]:
    """Return the tiers or labels whose names speak of errors."""
    return sorted(name for name in names if _ERROR_NAME.search(name))


def offer_labels(table: Table, draft: Draft) -> None:
    """Ask which of a table's columns marks errors."""
    if not table.find(*NAMES["micro_error"]):
        question = f"Does a column mark errors? There are {listed(table.columns, 30)}."
        draft.subtasks.ask("micro_error", "?", question)


def draft_names(files: list[CodingFile], draft: Draft) -> None:
    """Guess which tiers or labels of the codings are subtasks, and which errors."""
    names = {event.tier or event.label for file in files for event in file.events}
    names = (names | {tier for file in files for tier in file.tiers or []}) - {""}
    section = draft.codings
    section.note(f"The codings have {listed(sorted(names), 30)}.")
    errors = sound_like_errors(names)
    steps = sorted(name for name in names - set(errors) if _SUBTASK_NAME.search(name))
    is_sure = bool(steps) and not draft.has_subtasks
    section.set(
        "subtasks", steps[:1] or ["?"], "Which are the subtasks?" * (not steps), sure=is_sure
    )
    section.set("errors", errors or ["?"], "Which are errors?" * (not errors), sure=bool(errors))
    if len(errors) > 1 and all(event.tier for file in files for event in file.events):
        section.note("If each of those tiers is one rater's, write instead:")
        section.note('raters = { first = "TIER", second = "TIER" }')
