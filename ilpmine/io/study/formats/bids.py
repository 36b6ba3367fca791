"""Motion-BIDS folders. A recording is a session, and its events that last are the subtasks."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study import bids_files
from ilpmine.io.study.bids_files import ends_with, entities, recording_name
from ilpmine.io.study.drafting import Draft, draft_cut, draft_track, offer_labels, sound_like_errors
from ilpmine.io.study.event_choice import named_in, selected
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import (
    CodingFormat,
    CodingSource,
    LayoutFormat,
    LogFormat,
    RecordedSession,
)
from ilpmine.io.study.patterns import find_files
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.streams import DeviceStream, axis_header, followed_samples, stream_points
from ilpmine.io.study.subtasks import read_subtasks
from ilpmine.io.tables.durations import SECONDS_IN
from ilpmine.io.tables.files import entries
from ilpmine.io.tables.table import Table, read_table

_LABELS = ("trial_type", "value", "event_type", "type")
_DEEPEST = 2


def _detect(folder: Path) -> list[Path]:
    """Return one motion file of each recording, from the data set's folder or up to two above."""
    for depth in range(_DEEPEST + 1):
        levels = ("sub-*", "sub-*/ses-*")
        patterns = [f"{'*/' * depth}{level}/motion/sub-*_motion.tsv" for level in levels]
        found = [each.path for p in patterns for each in find_files(folder, p, [".tsv"])]
        if found:
            return sorted({(p.parent, recording_name(p)): p for p in found[::-1]}.values())
    return []


def _is_motion(path: Path) -> bool:
    return ends_with(path, "motion.tsv") and "sub" in entities(path)


def _read_log(path: Path, settings: StudySettings) -> Table:
    """Read the tracking systems of a recording, unless study.toml has chosen one's files."""
    systems = [] if settings.traces.files else bids_files.systems_of(path)
    streams = [_stream(each, settings) for each in systems or [path]]
    return read_table(followed_samples(streams, settings, str(path)), name=str(path))


def _stream(path: Path, settings: StudySettings) -> DeviceStream:
    if not (described := bids_files.sidecars(path, "channels.tsv")):
        raise InputError(f"{path}: no channels.tsv beside it names its columns. Add that file.")
    channels = read_table(described[-1], ["name", "type", "tracked_point", "units"])
    keys = ("name", "type", "tracked_point", "component", "units")
    headers = [_header(*row) for row in zip(*map(channels.text, keys), strict=True)]
    name = entities(path).get("tracksys", path.name)
    return DeviceStream(name, headers, partial(_samples, path, channels, settings))


def _header(name: str, kind: str, point: str, axis: str, unit: str) -> str:
    """Only positions may end in an axis, or a gyroscope would pass for a point."""
    if kind.upper() == "POS":
        return axis_header(point, axis.lower(), unit)
    return f"{name} {kind}" if axis[-1:].lower() in ("x", "y", "z") else name


def _samples(path: Path, channels: Table, settings: StudySettings) -> Floats:
    about = bids_files.metadata(path)
    marker = str(about.get("MissingValues", "n/a"))
    spelling = settings.spelling()
    spelling = replace(spelling, missing=(*spelling.missing, *{marker} - {"0"}))
    table = read_table(path, spelling=spelling, has_header=False)
    if len(table.columns) != len(channels):
        raise InputError(
            f"{path}: there are {len(table.columns)} columns, but {channels.name} lists "
            f"{len(channels)} channels. Give it one row for each column."
        )
    has_header = bool(len(table)) and table.head(1).text(0)[0] == channels.text("name")[0]
    table.keep(table.rows > has_header)
    kinds = np.array([kind.upper() for kind in channels.text("type")])
    values = np.full((len(table), len(channels)), np.nan)
    for index in range(len(channels)):
        if kinds[index] in ("POS", "LATENCY") or table.is_numeric(index):
            values[:, index] = table.numbers(index)
    points = channels.text("tracked_point")
    for point in set(points[kinds == "POS"]) if marker == "0" else ():
        axes = (points == point) & (kinds == "POS")
        values[np.ix_((values[:, axes] == 0).all(axis=1), axes)] = np.nan
    if "LATENCY" in kinds:
        index = list(kinds).index("LATENCY")
        time = values[:, index] * SECONDS_IN.get(channels.text("units")[index].casefold(), 1.0)
    else:
        time = (table.rows - 1 - has_header) / _rate(path, about, settings)
    return np.column_stack([time + (bids_files.start_s(path) or 0.0), values])


def _rate(path: Path, about: dict[str, object], settings: StudySettings) -> float:
    stated = (about.get(key) for key in ("SamplingFrequencyEffective", "SamplingFrequency"))
    for rate in (settings.traces.frame_rate, *stated):
        with suppress(ValueError):
            if 0 < float(str(rate)) < np.inf:
                return float(str(rate))
    raise InputError(f"{path}: its motion.json gives no SamplingFrequency. Add it.")


def _events_file(path: Path) -> Path | None:
    """Return a recording's events: those beside the motion, or else those of its EEG, say."""
    others = [each for each in entries(path.parent.parent) if each.is_dir()]
    files = (each for folder in [path.parent, *others] for each in entries(folder))
    own = (f for f in files if ends_with(f, "events.tsv"))
    return next((f for f in own if recording_name(f) == recording_name(path)), None)


def _label_column(table: Table) -> str | None:
    found = filter(None, map(table.find, _LABELS))
    return next((column for column in found if set(table.text(column)) - {"", "n/a"}), None)


def _open_events(path: Path, settings: StudySettings) -> tuple[Table, list[Event]]:
    """Return the rows that have an onset, and their events on the motion's clock."""
    shift = bids_files.start_s(path)
    if shift is None:
        raise InputError(
            f"{path}: these onsets count from the start of another recording than the motion. Give "
            "both an acq_time in scans.tsv, or put the events in the motion folder."
        )
    table = read_table(path, ["onset", "duration", *_LABELS], spelling=settings.spelling())
    table.keep(~np.isnan(table.times("onset").values))
    start = table.times("onset").seconds() + shift
    end = start + (
        np.nan_to_num(table.times("duration").seconds()) if table.find("duration") else 0
    )
    labels = table.text(found) if (found := _label_column(table)) else [""] * len(table)
    rows = zip(labels, start.round(9), end.round(9), table.places(), strict=True)
    whose = recording_name(path), f"sub-{entities(path)['sub']}"
    return table, [Event("", *row, *whose) for row in rows]


def _read(path: Path, settings: StudySettings, problems: Problems) -> RecordedSession:
    named = entities(path)
    ids = {"participant": f"sub-{named['sub']}", "session": recording_name(path)}
    section, segments = settings.subtasks, None
    is_needed = not (section.file or section.from_trace or settings.codings.subtasks)
    if is_needed and (source := _events_file(path)):
        table, events = _open_events(source, settings)
        errors = set(selected(events, named_in(settings.codings)))
        rows = [at for at, e in enumerate(events) if e.end > e.start and e not in errors]
        if rows:
            names = {"subtask": section.subtask or _label_column(table), "time_unit": "s"}
            own = settings.model_copy(update={"subtasks": section.model_copy(update=names)})
            given = ids | {key: named[key] for key in ("task", "ses") if key in named}
            segments = read_subtasks(table.part(np.array(rows)), own, problems, given)
            segments[["start", "end"]] = [(events[at].start, events[at].end) for at in rows]
    return RecordedSession(ids["participant"], ids["session"], path, segments)


def _draft(paths: list[Path], draft: Draft) -> None:
    defaults = StudySettings()
    draft.traces.note(f"Found {counted(len(paths), 'recording')} in Motion-BIDS.")
    draft.sessions |= {recording_name(path) for path in paths}
    with suppress(InputError):
        systems = [_stream(each, defaults) for each in bids_files.systems_of(paths[0])]
        draft_track(stream_points(systems), draft)
    opened = []
    for source in filter(None, map(_events_file, paths)):
        with suppress(InputError):
            opened.append((source, *_open_events(source, defaults)))
    events = [event for *_, own in opened for event in own]
    errors = sound_like_errors({event.label for event in events})
    if not any(event.end > event.start and event.label not in errors for event in events):
        draft_cut(draft, "No events last, so none can be subtasks.")
    elif not (errors or draft.has_codings):
        offer_labels(opened[0][1], draft)
    if opened and not draft.has_codings:
        *above, modality, _ = opened[0][0].relative_to(draft.folder).parts
        levels = [f"{p[:4]}*" if p.startswith(("sub-", "ses-")) else p for p in above]
        draft.codings.note(f"The events are {listed(sorted({e.label for e in events}))}.")
        draft.codings.set("files", "/".join([*levels, modality, "*_events.tsv"]), sure=bool(errors))
        draft.codings.set("errors", errors or ["?"], sure=bool(errors))
        draft.codings.set("offsets", 0, sure=bool(errors))


def _is_events(source: CodingSource) -> bool:
    is_named = ends_with(source.path, "events.tsv") and "sub" in entities(source.path)
    return is_named and bool(bids_files.systems_of(source.path))


def _read_events(source: CodingSource) -> CodingFile:
    _, events = _open_events(source.path, source.settings)
    coded = Event("", "", np.nan, np.nan, str(source.path), recording_name(source.path))
    return CodingFile(source.path, events or [coded])


BIDS = LayoutFormat("Motion-BIDS", _detect, _read, _draft, subfolders=[".."])
BIDS_MOTION = LogFormat("Motion-BIDS", _is_motion, _read_log)
BIDS_EVENTS = CodingFormat("BIDS events", _is_events, _read_events, rank=20)
