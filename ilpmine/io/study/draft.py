"""A first study.toml, drafted from the files that a folder holds, and then tried on them."""

import os
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed
from ilpmine.io.study.draft_logs import draft_logs, draft_runs
from ilpmine.io.study.drafting import Draft, draft_cut, offer_labels, sound_like_errors
from ilpmine.io.study.event_log import OBJECT_NAMES
from ilpmine.io.study.events import CodingFile
from ilpmine.io.study.formats import (
    CodingFormat,
    LayoutFormat,
    coding_suffixes,
    find_layout,
    formats,
)
from ilpmine.io.study.inventory import Inventory, guess_columns, take_inventory
from ilpmine.io.study.pattern_guess import guess_pattern
from ilpmine.io.study.patterns import find_files
from ilpmine.io.study.reading import survey_folder
from ilpmine.io.study.subtasks import NAMES, open_subtasks
from ilpmine.io.tables.files import TABLE_SUFFIXES, bare_name
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.intervals import is_duration, span_headers
from ilpmine.io.tables.table import Table, read_table

_CODED_NAME = re.compile(r"(?i)error|slip|mistake|cod(e|ing)|annot|rater|fehler")
_LOGGED_LABEL = re.compile(r"(?i)start|begin|stop|end(ed)?$|releas|enter|exit|spawn|load|click")
_PROBLEMS_SHOWN = 3


def draft_settings(folder: Path) -> str:
    """Return the text of a study.toml for a folder. Guesses and open choices are commented."""
    layout, recorded = find_layout(folder)
    own = {path.parent / name for path in recorded if layout for name in (".", *layout.subfolders)}
    found = take_inventory(folder, {*recorded, *(folder / os.path.relpath(p, folder) for p in own)})
    if not (layout or found.logs):
        layouts = " or ".join(each.name for each in formats(LayoutFormat))
        raise InputError(
            f"{folder}: found no tracker logs: no table with a time and x and y columns, and no "
            f"{layouts} folders. Give the folder that holds them.",
            *found.unread[:_PROBLEMS_SHOWN],
        )
    logged = [file for _, file in found.codings if _is_application_log(file, folder)]
    found.codings = [(kind, file) for kind, file in found.codings if file not in logged]
    draft = Draft(folder, bool(found.subtasks and not layout), bool(found.codings))
    if layout:
        layout.draft(recorded, draft)
        _draft_codings(found, draft)
    else:
        _draft_plain(found, draft)
    _offer_scene(logged, found, draft)
    draft.signal.ask("smoothing", "0.25s", "Width of the moving average.")
    draft.signal.ask("sensors", ["grip_force"], "Further columns of the logs to use.")
    return draft.text([*_trial(draft), *(f"Not read: {p}" for p in found.unread[:_PROBLEMS_SHOWN])])


def _trial(draft: Draft) -> list[str]:
    """Read the study as the draft describes it, and say how that went."""
    study, problems = survey_folder(draft.folder, draft.settings())
    if problems.found:
        more = problems.found[_PROBLEMS_SHOWN:]
        return [
            "Tried, and not yet complete. Answer the questions below, and see to this:",
            *(f"- {problem}" for problem in problems.found[:_PROBLEMS_SHOWN]),
            *([f"- {counted(len(more), 'more problem')}."] if more else []),
        ]
    segments, labels = study.segments, study.segments["micro_error"].dropna()
    coded = f"{int(labels.sum()):,} with an error" if len(labels) else "none coded for errors"
    return [
        f"Tried: it reads {counted(len(study.traces), 'session')} of "
        f"{counted(segments['participant'].nunique(), 'participant')}, with "
        f"{counted(len(segments), 'segment')}, {coded}."
    ]


def _draft_plain(found: Inventory, draft: Draft) -> None:
    if found.subtasks:
        _draft_subtasks(found, draft)
    log = draft_logs(found, draft)
    _draft_codings(found, draft)
    if draft.has_subtasks or draft.settings().codings.subtasks or (log and draft_runs(log, draft)):
        return
    draft_cut(draft, "Nothing says when subtasks begin and end.", sure=not draft.has_codings)


def _draft_subtasks(found: Inventory, draft: Draft) -> None:
    section, folder = draft.subtasks, draft.folder
    path = min(found.subtasks, key=lambda each: bare_name(each).casefold() != "subtasks")
    table = open_subtasks(path, draft.settings())
    guessed = guess_columns(table)
    alike = [
        p for p in found.subtasks if open_subtasks(p, draft.settings()).columns == table.columns
    ]
    is_of_one = "participant" not in guessed or len(set(table.text(guessed["participant"]))) == 1
    pattern = None
    if len(alike) > 1 and is_of_one:
        pattern = guess_pattern(folder, alike, TABLE_SUFFIXES, (), "{participant}")
    section.set("file", pattern or draft.relative(path))
    if pattern:
        draft.sessions = {each.key() for each in find_files(folder, pattern, TABLE_SUFFIXES)}
    if others := [p for p in found.subtasks if p not in (alike if pattern else [path])]:
        section.note(f"Or {listed(map(draft.relative, others), 3)}.")
    draft.has_labels = "micro_error" in guessed
    if draft.has_labels:
        found.codings = [(kind, file) for kind, file in found.codings if not file.is_plain]
    _draft_columns(table, guessed, draft, needs_participant=not pattern)
    ids = [table.text(guessed[c]) for c in ("participant", "session") if c in guessed]
    draft.sessions |= {name for column in ids for name in column}
    draft.only_participants = set(ids[0]) - set(ids[-1]) if ids else set()
    draft.sessions |= {"_".join(pair) for pair in zip(*ids, strict=True)}
    with suppress(InputError, KeyError):
        start, end = (table.times(guessed[column]).seconds() for column in ("start", "end"))
        lengths = end if is_duration(guessed["end"]) else end - start
        draft.longest_subtask = float(np.fmax.reduce(lengths))


def _draft_columns(
    table: Table, guessed: dict[str, str], draft: Draft, needs_participant: bool
) -> None:
    section, evident = draft.subtasks, span_headers(table) or ()
    named = [header for header in table.columns if re.search("rater|coder", key_of(header))]
    raters = [header for header in named if _is_flag(table, header)]
    if len(raters) > 1:
        section.set("raters", raters, "Guessed: one column of labels for each rater.")
    for column, header in guessed.items():
        if column == "micro_error" and not _is_flag(table, header):
            values = listed(sorted(set(table.text(header)) - {""}))
            section.ask(column, header, f"Does this column mark errors? It holds {values}.")
            section.ask("error_values", ["?"], "Which of those mean an error?")
        elif header not in (table.find(*NAMES[column]), *evident, *raters * (len(raters) > 1)):
            section.set(column, header, "Guessed from the header.")
    for column in (*["participant"] * needs_participant, "subtask", "start", "end"):
        if column not in guessed:
            section.ask(column, "?", f"Which is the {column}? There are {listed(table.columns)}.")
    if "micro_error" not in guessed and len(raters) < 2 and not draft.has_codings:
        offer_labels(table, draft)


def _is_flag(table: Table, header: str) -> bool:
    with suppress(InputError):
        return not np.isnan(table.flags(header)).all()
    return False


def _draft_codings(found: Inventory, draft: Draft) -> None:
    """Reviews come on top of whichever other kind ranks first."""
    reviews = [file for _, file in found.codings if file.answers is not None and not file.events]
    coded = [(kind, file) for kind, file in found.codings if file not in reviews]
    patterns, section = [draft.relative(file.path) for file in reviews], draft.codings
    if not coded:
        if patterns:
            note = "A review codes only the segments that were answered, in place of micro_error."
            section.set("files", patterns, note, sure=not draft.has_labels)
        return
    kind = min((kind for kind, _ in coded), key=lambda kind: kind.rank)
    files = [file for own, file in coded if own is kind]
    patterns = [*_coding_patterns(files, draft), *patterns]
    section.set("files", patterns[0] if len(patterns) == 1 else patterns, f"Read as: {kind.name}.")
    _draft_meaning(kind, files, found, draft)


def _draft_meaning(
    kind: CodingFormat, files: list[CodingFile], found: Inventory, draft: Draft
) -> None:
    section = draft.codings
    kind.draft(files, draft)
    subjects = [{e.participant for e in file.events} - {""} for file in files if file.has_subjects]
    if strangers := sorted(set().union(*(s for s in subjects if len(s) > 1)) - draft.sessions):
        section.ask("subject", "?", f"Who was tracked? The subjects include {listed(strangers)}.")
    note = "Video time minus tracker time, in seconds: a table of session and offset."
    table = draft.relative(found.offsets[0]) if found.offsets else "offsets.csv"
    section.set("offsets", table, note, sure=bool(found.offsets))
    section.ask("consensus", "majority", 'Or "any", "all", or a rater\'s name.')


def _coding_patterns(files: list[CodingFile], draft: Draft) -> list[str]:
    """Where the cells name the sessions, the file's name is not one."""
    paths = [file.path for file in files]
    named = [{event.session for event in file.events} - {""} for file in files]
    pattern = guess_pattern(draft.folder, paths, coding_suffixes(), draft.sessions, "{rater}")
    if pattern is None or (len(files) == 1 and named[0]):
        return [*map(draft.relative, paths)]
    if not any(len(sessions) > 1 or sessions & draft.sessions for sessions in named):
        return [pattern]
    repeated = sum(map(len, named)) > len(set().union(*named))
    is_raters = repeated and "{rater}" not in pattern
    return [pattern.replace("{session}", "{rater}" if is_raters else "*")]


def _is_application_log(file: CodingFile, folder: Path) -> bool:
    """A plain table of events may be what the program logged, and no coding of errors."""
    labels = {event.label for event in file.events} - {""}
    is_coded = _CODED_NAME.search(str(file.path.relative_to(folder))) or sound_like_errors(labels)
    if not file.is_plain or is_coded or any(event.rater or event.tier for event in file.events):
        return False
    has_objects = read_table(file.path, ["time", *OBJECT_NAMES]).find(*OBJECT_NAMES)
    return bool(has_objects or "event" not in file.path.name.casefold()) or any(
        map(_LOGGED_LABEL.search, labels)
    )


def _offer_scene(logged: list[CodingFile], found: Inventory, draft: Draft) -> None:
    """Events and objects are never used unasked, since a log may hold the outcome."""
    if logged:
        pattern = _coding_patterns(logged, draft)[0].replace("{rater}", "*")
        names = listed(sorted({event.label for file in logged for event in file.events} - {""}))
        question = f"Is this the application's own log? It has {names}. If they are errors, put it"
        draft.events.ask("files", pattern, f"{question} under [codings] instead.")
    for path in found.objects[:1]:
        draft.objects.ask("file", draft.relative(path), "Is this where the objects stand?")
