"""A study.toml in the making, and the guesses that several formats add to it."""

import json
import re
from dataclasses import dataclass, field

from ilpmine.io.problems import listed
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.positions import likely_points
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.table import Table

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

    def note(self, text: str) -> None:
        """Add a comment."""
        if text:
            self.lines.append(f"# {text}")


@dataclass
class Draft:
    """The sections so far, and the names of sessions and participants that the files show."""

    has_subtasks: bool
    has_codings: bool
    sessions: set[str] = field(default_factory=set)
    subtasks: DraftSection = field(default_factory=DraftSection)
    traces: DraftSection = field(default_factory=DraftSection)
    codings: DraftSection = field(default_factory=DraftSection)
    signal: DraftSection = field(default_factory=DraftSection)

    def text(self) -> str:
        """Return the file."""
        sections = {k: v.lines for k, v in vars(self).items() if isinstance(v, DraftSection)}
        blocks = ["\n".join([f"[{name}]", *lines]) for name, lines in sections.items() if lines]
        head = "# A draft from the files in this folder. Read it, then run `ilpmine check`."
        return "\n\n".join([head, *blocks]) + "\n"


def draft_track(points: list[str], draft: Draft) -> None:
    """Choose among the points that the logs have."""
    likely = likely_points(points)
    named = [point for point in points if point]
    if likely != [""]:
        fingers = [point for point in named if re.search("index|finger|hand", key_of(point))]
        note = f"The logs have {listed(named)}."
        draft.traces.set("track", likely or (fingers or named)[:1], note)


def offer_labels(table: Table, draft: Draft) -> None:
    """Ask which of a table's columns marks errors."""
    if not table.find(*NAMES["micro_error"]):
        note = f"If a column marks errors, name it. There are {listed(table.columns, 30)}."
        draft.subtasks.set("micro_error", "?", note, sure=False)


def draft_names(files: list[CodingFile], draft: Draft) -> None:
    """Guess which tiers or labels of the codings are subtasks, and which errors."""
    names = {event.tier or event.label for file in files for event in file.events}
    names = (names | {tier for file in files for tier in file.tiers or []}) - {""}
    section = draft.codings
    section.note(f"The codings have {listed(sorted(names), 30)}.")
    errors = sorted(name for name in names if _ERROR_NAME.search(name))
    steps = sorted(name for name in names - set(errors) if _SUBTASK_NAME.search(name))
    section.set("subtasks", steps[:1] or ["?"], sure=bool(steps) and not draft.has_subtasks)
    section.set("errors", errors or ["?"], sure=bool(errors))
    if len(errors) > 1 and all(event.tier for file in files for event in file.events):
        section.note("If each of those tiers is one rater's, write instead:")
        section.note('raters = { first = "TIER", second = "TIER" }')
