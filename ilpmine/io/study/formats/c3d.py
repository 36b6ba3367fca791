"""C3D files from motion capture: the markers as a log, and the labelled events as codings."""

import pickle
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.extras import optional_library
from ilpmine.core.prose import readable
from ilpmine.io.limits import require_cells
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource, LogFormat
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.streams import axis_header
from ilpmine.io.tables.cells import plain_text
from ilpmine.io.tables.files import format_suffix, read_bytes
from ilpmine.io.tables.table import Table, read_table

_BLOCK = 512
# By processor (Intel, DEC, MIPS): the byte order, and which byte has the sign of the scale.
_PROCESSORS = {84: ("<", 15), 85: ("<", 13), 86: (">", 12)}
# Models store their outputs as if they were points.
_NOT_MARKERS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_MOST_SECONDS = 120
_LOADER = """
import pickle, sys, ezc3d
file = ezc3d.c3d(sys.argv[1])
found = {group: dict(file["parameters"].get(group, {})) for group in ("POINT", "EVENT")}
found |= {"about": dict(file["header"]["points"]), "points": file["data"]["points"][:3]}
pickle.dump(found, sys.stdout.buffer)
"""


def _require_whole(path: Path) -> None:
    """ezc3d trusts the header, and makes up the frames that a cut file lacks."""
    content = read_bytes(path)
    is_c3d = len(content) > _BLOCK and content[1] == 0x50 and path.suffix.lower() == ".c3d"
    processor = content[(content[0] - 1) * _BLOCK + 3 :][:1] if is_c3d else b""
    if not processor or processor[0] not in _PROCESSORS:
        raise InputError(f"{path}: this is not a plain C3D file. Unpack it, or export it again.")
    order, sign = _PROCESSORS[processor[0]]
    points, analogs, first, last, start = struct.unpack_from(f"{order}4H6xH", content, 2)
    frames, width = last - first + 1, 4 * points + analogs
    require_cells(path, frames, 3 * points)
    if (start - 1) * _BLOCK + frames * width * (4 if content[sign] & 0x80 else 2) > len(content):
        raise InputError(f"{path}: the file ends before its last frame. Copy or export it again.")


def _load(path: Path) -> dict[str, Any]:
    """Run ezc3d in a process of its own, since a damaged file can crash it."""
    optional_library("ezc3d", "C3D files need ezc3d", "lab")
    _require_whole(path)
    command = [sys.executable, "-P", "-c", _LOADER, str(path)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=_MOST_SECONDS, check=True)
    except subprocess.SubprocessError:
        raise InputError(f"{path}: this C3D file is damaged. Copy or export it again.") from None
    return dict(pickle.loads(done.stdout))


def _values(recording: dict[str, Any], group: str, name: str) -> list[Any]:
    """Return a parameter, with the `LABELS2` and so on that go on from it."""
    found = recording[group]
    keys = [name, *(f"{name}{number}" for number in range(2, 30))]
    values = (value for key in keys if key in found for value in found[key]["value"])
    return [plain_text(readable(value)) if isinstance(value, str) else value for value in values]


def _read_log(path: Path, settings: StudySettings) -> Table:
    """The capture's first frame is at zero, so a cropped trial keeps its times, as events do."""
    recording = _load(path)
    about, points = recording["about"], recording["points"]
    if not about["frame_rate"] > 0:
        raise InputError(f"{path}: it states no frame rate. Export it again.")
    unit = [*_values(recording, "POINT", "UNITS"), ""][0]
    outputs = {name for key in _NOT_MARKERS for name in _values(recording, "POINT", key)}
    labels = _values(recording, "POINT", "LABELS")[: points.shape[1]]
    kept = [at for at, label in enumerate(labels) if label not in outputs]
    headers = [axis_header(labels[at], axis, unit) for at in kept for axis in "xyz"]
    time = (about["first_frame"] + np.arange(points.shape[2])) / about["frame_rate"]
    samples = np.column_stack([time, points[:, kept].T.reshape(len(time), len(headers))])
    frame = pd.DataFrame(samples, columns=["time (s)", *headers])
    return read_table(frame, name=str(path), spelling=settings.spelling())


def _read_events(source: CodingSource) -> CodingFile:
    """An event's context, such as Left or General, is its tier."""
    recording, events = _load(source.path), []
    labels, contexts = (_values(recording, "EVENT", key) for key in ("LABELS", "CONTEXTS"))
    minutes, seconds = np.reshape(_values(recording, "EVENT", "TIMES"), (2, -1))
    for at, (label, time) in enumerate(zip(labels, 60 * minutes + seconds, strict=False)):
        tier, place = "".join(contexts[at : at + 1]), f"{source.path}, event {at + 1}"
        events.append(Event(tier, label, round(time, 4), round(time, 4), place))
    return CodingFile(source.path, events)


C3D = LogFormat("C3D", lambda path: format_suffix(path) == ".c3d", _read_log, [".c3d"])
C3D_EVENTS = CodingFormat("C3D events", lambda source: True, _read_events, suffixes=[".c3d"])
