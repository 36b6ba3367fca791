"""A user's own table of events: a time, or a start and an end, and perhaps a label."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ilpmine.core.prose import listed
from ilpmine.io.problems import Problems
from ilpmine.io.study.drafting import Draft, draft_names
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource
from ilpmine.io.study.subtasks import NAMES
from ilpmine.io.tables.intervals import (
    END_NAMES,
    START_NAMES,
    is_duration,
    read_spans,
    span_headers,
)
from ilpmine.io.tables.table import Table

_LABEL = (
    *("event", "label", "error_type", "behavior", "behaviour", "annotation", "code", "trial_type"),
    *("event type", "event name", "type", "description"),
)
_TIME = (*START_NAMES, "time", "timestamp", "video time", "event time")
_TEXT = {
    "tier": ("tier", "category"),
    "label": _LABEL,
    "session": NAMES["session"],
    "participant": NAMES["participant"],
    "rater": ("rater", "coder", "annotator", "observer"),
}


def _detect(source: CodingSource) -> bool:
    return span_headers(source.table, _TIME) is not None


def _read(source: CodingSource) -> CodingFile:
    table, unit_s = source.table, source.settings.unit_s(source.settings.codings)
    headers, problems = span_headers(table, _TIME), Problems()
    assert headers is not None
    spans = read_spans(table, headers, problems, "end", unit_s=unit_s)
    problems.raise_any()
    start, end = (times.seconds(unit_s) for times in spans)
    text = {}
    for column, names in _TEXT.items():
        found = table.find(*names)
        required = column in ("session", "rater")
        text[column] = table.text(found, required=required) if found else [""] * len(table)
    times = {"start": start, "end": end, "place": table.places()}
    events = [Event(**row) for row in pd.DataFrame(text | times).to_dict("records")]
    _require_times(table, headers[is_duration(headers[0])], events)
    if flag_header := table.find(*NAMES["micro_error"]):
        flags = table.flags(flag_header)
        events = [
            event if flag else replace(event, start=np.nan)
            for event, flag in zip(events, flags, strict=True)
            if not np.isnan(flag)
        ]
    return CodingFile(source.path, events, is_plain=True)


def _require_times(table: Table, header: str, events: list[Event]) -> None:
    """A row with no time says that a session had no errors, so it must be the only row."""
    timed = {(e.session, e.participant, e.rater) for e in events if not np.isnan(e.start)}
    lacking = [
        np.isnan(e.start)
        and not e.denies_error
        and (bool(e.label) or (e.session, e.participant, e.rater) in timed)
        for e in events
    ]
    table.refuse_missing(np.where(lacking, np.nan, 0.0), header)


def _draft(files: list[CodingFile], draft: Draft) -> None:
    events = [event for file in files for event in file.events]
    if any(event.tier for event in events):
        draft_names(files, draft)
    else:
        names = listed(sorted({event.label for event in events} - {""}))
        draft.codings.note(f"Every event counts as an error, unless errors names some of {names}.")


_HEADERS = (*_TIME, *END_NAMES, "duration", "session", "event", "rater")
EVENT_TABLE = CodingFormat("event table", _detect, _read, _draft, headers=_HEADERS, rank=90)
