"""Unity Experiment Framework folders: each session has a table of trials and a log for each."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, quoted
from ilpmine.io.problems import Problems
from ilpmine.io.study.drafting import Draft, draft_track, offer_labels
from ilpmine.io.study.formats import LayoutFormat, RecordedSession
from ilpmine.io.study.patterns import find_files
from ilpmine.io.study.positions import choose_points
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import open_subtasks, read_subtasks
from ilpmine.io.tables.files import TABLE_SUFFIXES, bare_name, table_files
from ilpmine.io.tables.table import Table

_DEEPEST = 4
_LOCATION = re.compile(r"(.+?)_(?:location_\d+|filename)")


def _detect(folder: Path) -> list[Path]:
    """Return each session's trial_results, from a session's folder or up to four above it."""
    patterns = ("*/" * depth + "trial_results" for depth in range(_DEEPEST + 1))
    return [f.path for pattern in patterns for f in find_files(folder, pattern, TABLE_SUFFIXES)]


def _tracked_objects(table: Table) -> dict[str, list[str]]:
    """Return the columns that name each tracked object's logs; movement, if there is any.

    Each data handler adds a column: one for the disk, say, and one for a database.
    """
    found: dict[str, list[str]] = {}
    for match in filter(None, map(_LOCATION.fullmatch, table.columns)):
        found.setdefault(match[1], []).append(match[0])
    moving = {k.removesuffix("_movement"): c for k, c in found.items() if k.endswith("_movement")}
    return moving or found


def _read(path: Path, settings: StudySettings, problems: Problems) -> RecordedSession:
    """Return a session's trials as segments, and each tracked point's logs."""
    table = open_subtasks(path, settings)
    named = settings.subtasks.subtask or table.find("subtask")
    section = settings.subtasks.model_copy(update={"subtask": named or "trial_num"})
    participant, session = _session_ids(table, settings)
    settings = settings.model_copy(update={"subtasks": section})
    segments = read_subtasks(table, settings, problems, {"session": session})
    if not named:
        segments["subtask"] = "trial " + segments["subtask"]
    objects = _tracked_objects(table)
    if not objects:
        raise InputError(
            f"{path}: no column names a tracker log, as hand_movement_location_0 would. "
            "Add the hand to the session's Tracked Objects in Unity."
        )
    points = choose_points(objects, settings.traces.track, str(path))
    logs = {point: _logs(path.parent, table, objects[name]) for point, name in points.items()}
    # These paths would carry the names of the recording computer's folders into results.
    segments = segments.drop(columns=[c for c in segments if _LOCATION.fullmatch(str(c))])
    return RecordedSession(participant, session, logs, segments)


def _session_ids(table: Table, settings: StudySettings) -> tuple[str, str]:
    """Return the participant, and the session's name, such as `P01_S001`."""
    participant = table.text(settings.subtasks.participant or "ppid", required=True)[0]
    number = table.text(settings.subtasks.session or "session_num", required=True)[0]
    folder_name = f"S{number.zfill(3)}" if number.isdigit() else number
    return participant, f"{participant}_{folder_name}"


def _logs(session_folder: Path, table: Table, columns: list[str]) -> list[Path]:
    """Find each trial's log by file name, since the paths are those of another computer."""
    here = table_files(session_folder)
    if (session_folder / "trackers").is_dir():
        here |= table_files(session_folder / "trackers")
    lacking, paths = Problems(), []
    for row, *written in zip(table.rows, *map(table.text, columns), strict=True):
        names = [PureWindowsPath(place).name for place in written if place]
        if found := [here[key] for name in names if (key := bare_name(Path(name))) in here]:
            paths.append(found[0])
        elif names:
            name = max(names, key=lambda name: name.endswith(".csv"))
            lacking.add(
                f"{table.name}, row {row}: the log {quoted(name)} is not in "
                f"{session_folder / 'trackers'}. Copy it there, or remove the row."
            )
    if not paths and not lacking.found:
        lacking.add(
            f"{table.name}: the column {quoted(columns[0])} names no log. Track another object."
        )
    lacking.raise_any()
    return list(dict.fromkeys(paths))


def _draft(paths: list[Path], draft: Draft) -> None:
    defaults = StudySettings()
    table = open_subtasks(paths[0], defaults)
    draft.traces.note(f"Found {counted(len(paths), 'session')} of the Unity Experiment Framework.")
    draft_track(list(_tracked_objects(table)), draft)
    for path in paths:
        with suppress(InputError):
            draft.sessions.update(_session_ids(open_subtasks(path, defaults), defaults))
    if not draft.has_codings:
        draft.subtasks.set("subtask", "trial_num", "The column that names each trial.", sure=False)
        offer_labels(table, draft)


UXF = LayoutFormat("UXF", _detect, _read, _draft, subfolders=["trackers"])
