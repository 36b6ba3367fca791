"""The table of subtasks: who did what when, and whether it held a micro-error."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.timing import TRIAL_NAMES, trial_key
from ilpmine.io.tables.cells import MISSING
from ilpmine.io.tables.headers import key_of
from ilpmine.io.tables.intervals import END_NAMES, START_NAMES, read_spans, span_headers
from ilpmine.io.tables.own_names import free_name
from ilpmine.io.tables.table import Table, read_table

NAMES = {
    "participant": ("participant", "participant id", "subject", "subject id", "ppid", "参加者"),
    "session": ("session", "session id", "recording", "セッション"),
    "subtask": ("subtask", "subtask name"),
    "start": START_NAMES,
    "end": END_NAMES,
    "micro_error": ("micro_error", "micro_errors"),
    "task": ("task",),
    "error_type": ("error_type",),
}
FIRST_COLUMNS = ["participant", "session", "subtask", "start", "end", "micro_error"]


@dataclass(frozen=True)
class WorkingColumn:
    """Heads a column that is gone once the study is read. It equals no header of a user's."""

    rater: str | None = None
    """Whose labels the column holds."""
    role: str = "labels"


PLACE = WorkingColumn(role="place")
"""The column that says where each segment was read, for messages."""

WRITTEN = WorkingColumn(role="timescale")
"""The column that says how a table wrote each segment's times; `UNTIMED` if it gave none."""

UNTIMED = "untimed"

LABEL_WORDS = WorkingColumn(role="words")
"""Where `error_values` are listed, the column with every label that each segment's file has."""


def open_subtasks(source: Path | pd.DataFrame, settings: StudySettings) -> Table:
    """Open the table of subtasks."""
    stated = [getattr(settings.subtasks, column) for column in NAMES]
    expected = [*filter(None, stated), *(name for names in NAMES.values() for name in names)]
    table = read_table(source, expected, name="the subtasks", spelling=settings.spelling())
    if not len(table):
        raise InputError(f"{table.name}: there are no rows under the header. Add the subtasks.")
    return table


def read_subtasks(
    table: Table, settings: StudySettings, problems: Problems, given: dict[str, str] | None = None
) -> pd.DataFrame:
    """Return one row a segment, with times in seconds. Bad cells are noted and left empty.

    `given` holds the value of columns that the file's place tells, such as its participant.
    """
    columns: dict[Hashable, object] = dict((given or {}).items())
    headers = _headers(table, settings, columns)
    columns |= {"start": np.nan, "end": np.nan, WRITTEN: UNTIMED}
    if "start" in headers and "end" in headers:
        pair, unit_s = (headers["start"], headers["end"]), settings.unit_s(settings.subtasks)
        start, end = read_spans(table, pair, problems, allow_reversed=True, unit_s=unit_s)
        written = [replace(start.scale, unit_s=1.0)] * len(table)
        columns |= {"start": start.seconds(unit_s), "end": end.seconds(unit_s), WRITTEN: written}
    for column, header in headers.items():
        with problems.gather():
            if column == "micro_error" or isinstance(column, WorkingColumn):
                columns[column] = np.nan
                columns[column] = read_labels(table, header, settings.subtasks.error_values)
            elif column not in columns:
                columns[column] = table.text(header)
                table.text(header, required=column in FIRST_COLUMNS)
    if settings.subtasks.error_values:
        labels = [h for c, h in headers.items() if c == "micro_error" or not isinstance(c, str)]
        columns[LABEL_WORDS] = [_words_in(table, labels)] * len(table)
    if "subtask" not in columns:
        columns["subtask"] = "trial"
        problems.warn(
            "No column names the subtasks, so each is called trial. If one does, name it in "
            'study.toml: [subtasks] subtask = "...".'
        )
    columns.setdefault("session", columns["participant"])
    columns.update(_other_columns(table, set(headers.values()), given or {}).items())
    return pd.DataFrame({**columns, PLACE: table.places()})


def _headers(
    table: Table, settings: StudySettings, given: Collection[Hashable]
) -> dict[Hashable, str]:
    """Return the header of each column that the table has, and refuse it if it lacks any."""
    missing, headers = Problems(), dict[Hashable, str]()
    required = {"participant", "start", "end"}
    if get_close_matches("subtask", [*map(key_of, table.columns)], cutoff=0.8):
        required.add("subtask")
    names_trials = table.find(settings.traces.trial or "", *TRIAL_NAMES)
    if names_trials and not table.find(*START_NAMES, *END_NAMES, "duration"):
        required -= {"start", "end"}
    start_names = [settings.subtasks.start] if settings.subtasks.start else START_NAMES
    spans = span_headers(table, start_names) or ("", "")
    accepted = NAMES | {"start": (*START_NAMES, spans[0]), "end": (*END_NAMES, spans[1])}
    accepted = accepted if spans[0] != spans[1] else NAMES
    for column in (column for column in NAMES if column not in given):
        stated = getattr(settings.subtasks, column)
        names = (stated,) if stated else accepted[column]
        remedy = f'Add it, or name it in study.toml: [subtasks] {column} = "...".'
        with missing.gather():
            if stated or column in required or table.find(*names):
                headers[column] = table.require(*names, remedy=remedy)
    for rater in settings.subtasks.raters:
        with missing.gather():
            headers[WorkingColumn(rater)] = table.require(
                rater, remedy="Correct raters in study.toml."
            )
    missing.raise_any()
    return headers


def _other_columns(table: Table, used: set[str], given: Collection[str]) -> dict[str, object]:
    others: dict[str, object] = {}
    for index, header in enumerate(table.columns):
        if header and header not in used:
            others[free_name(header, {*NAMES, *given, "left_out", *others})] = table.text(index)
    return others


def read_labels(table: Table, header: str, error_values: list[str]) -> Floats:
    """Return 1, 0 or NaN from a yes/no column, or from one whose error values are listed."""
    if not error_values:
        return table.flags(header)
    codes, written = pd.factorize(table.text(header))
    words = np.array([trial_key(word) for word in written], dtype=object)[codes]
    is_error = np.isin(words, [*map(trial_key, error_values)])
    is_uncoded = np.isin(words, list(MISSING - {"none"})) | table.is_missing(header)
    return np.where(is_uncoded & ~is_error, np.nan, is_error)


def _words_in(table: Table, headers: list[str]) -> frozenset[str]:
    return frozenset(word for header in headers for word in pd.unique(table.text(header)) if word)


def check_error_values(segments: pd.DataFrame, values: list[str], problems: Problems) -> None:
    """Note each of `error_values` that no file has, and drop the column that tells."""
    files = segments.pop(LABEL_WORDS).unique() if LABEL_WORDS in segments else []
    words = sorted({word for each in files for word in each})
    known = {*map(trial_key, words)}
    problems.add_rows(
        f"study.toml: [subtasks] error_values has {quoted(value)}, but the labels are only "
        f"{listed(words)}.{suggestion(value, words)} Correct it, or remove it."
        for value in values
        if words and trial_key(value) not in known
    )


def subtasks_from_trace(
    table: Table, time: Floats, ids: dict[str, str], settings: StudySettings
) -> pd.DataFrame:
    """Return one segment for each run of rows with the same value in a column of a tracker log."""
    section = settings.subtasks
    remedy = "Correct it under [subtasks] in study.toml."
    timed = ~np.isnan(time)
    names = table.text(table.require(section.from_trace or "", remedy=remedy))[timed]
    time = time[timed]
    if len(np.unique(time)) < 2:
        raise InputError(f"{table.name}: there are not two samples with a time. Export it again.")
    starts = np.flatnonzero(np.r_[True, names[1:] != names[:-1]])
    step = np.median(np.diff(np.unique(time)))
    ends = np.minimum(np.maximum.reduceat(time, starts) + step, np.r_[time[starts[1:]], np.inf])
    segments = pd.DataFrame({**ids, "subtask": names[starts], "start": time[starts], "end": ends})
    if section.micro_error or table.find(*NAMES["micro_error"]):
        header = table.require(section.micro_error or NAMES["micro_error"][0], remedy=remedy)
        labels = read_labels(table, header, section.error_values)[timed]
        segments["micro_error"] = np.fmax.reduceat(labels, starts)
        if section.error_values:
            segments[LABEL_WORDS] = [_words_in(table, [header])] * len(segments)
    segments[PLACE] = [*map(table.place, np.flatnonzero(timed)[starts])]
    return segments[segments["subtask"] != ""]


def check_intervals(segments: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """Sort by session and start, and note intervals that are empty, repeated or overlapping."""
    segments = segments.sort_values(["session", "start", "end"], kind="stable", ignore_index=True)
    start, end, place = (segments[column].to_numpy() for column in ("start", "end", PLACE))
    problems.add_rows(
        f"{place[row]}: {quoted(segments['subtask'][row])} ends at {end[row]:.10g} s, which is not "
        f"after its start at {start[row]:.10g} s. Correct the times."
        for row in np.flatnonzero(end <= start)
    )
    session = segments["session"].to_numpy()
    follows = session[1:] == session[:-1]
    repeated = follows & (start[1:] == start[:-1]) & (end[1:] == end[:-1])
    problems.add_rows(
        f"{place[row + 1]}: the same session and times as {place[row]}. "
        "Remove one of them; several raters go in columns of their own."
        for row in np.flatnonzero(repeated)
    )
    overlaps = place[1:][follows & (start[1:] < end[:-1] - 0.05) & ~repeated]
    if len(overlaps):
        problems.warn(
            f"{overlaps[0]}: this subtask starts before the last one ends "
            f"({len(overlaps)} in all). Movement in an overlap counts for both."
        )
    _warn_of_spellings(segments, problems)
    return segments


def _warn_of_spellings(segments: pd.DataFrame, problems: Problems) -> None:
    for column in ("participant", "subtask"):
        spellings: dict[str, list[str]] = {}
        for name in segments[column].unique():
            spellings.setdefault("".join(name.casefold().split()), []).append(name)
        for alike in (names for names in spellings.values() if len(names) > 1):
            problems.warn(
                f"The {column}s {listed(alike)} differ only in letter case or spacing, and are "
                "kept apart. If they are the same, spell them alike."
            )
