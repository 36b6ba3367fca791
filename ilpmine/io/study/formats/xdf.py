"""Lab Streaming Layer's recordings: streams of positions as a log, and markers as codings."""

import io
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.extras import optional_library
from ilpmine.core.prose import quoted
from ilpmine.io.limits import require_cells
from ilpmine.io.study.event_choice import named_in, selected
from ilpmine.io.study.events import CodingFile, Event
from ilpmine.io.study.formats import CodingFormat, CodingSource, LogFormat
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.streams import (
    DeviceStream,
    axis_header,
    followed_samples,
)
from ilpmine.io.tables.cells import plain_text
from ilpmine.io.tables.files import format_suffix, read_bytes
from ilpmine.io.tables.table import Table, read_table

_Loaded = dict[str, Any]

_NO_MOVEMENT = {"eeg", "meg", "ecg", "emg", "nirs", "audio", "videoraw", "videocompressed"}
_MOVEMENT = re.compile(r"(?i)mocap|position|motion|pose")
_POSITION_TYPE = re.compile(r"(?i)position_?([xyz])")


def _is_markers(kind: str | None, channel_format: str) -> bool:
    return channel_format == "string" or "marker" in (kind or "").casefold()


def _load(path: Path, is_wanted: Callable[[_Loaded], bool]) -> list[_Loaded]:
    """Return streams on the recorder's clock. Stamps are not evened out: frames do drop."""
    pyxdf, content = optional_library("pyxdf", "XDF files need pyxdf", "lab"), read_bytes(path)
    logging.getLogger("pyxdf").setLevel(logging.CRITICAL)  # What it skips shows as a gap.
    try:
        wanted = [each for each in pyxdf.resolve_streams(io.BytesIO(content)) if is_wanted(each)]
        for each in wanted:
            require_cells(path, 0, each["channel_count"])
        ids = [each["stream_id"] for each in wanted]
        loaded = ids and pyxdf.load_xdf(io.BytesIO(content), ids, dejitter_timestamps=False)[0]
    except InputError:
        raise
    except Exception as error:  # pyxdf lets through whatever a damaged file causes.
        cause = error if content.startswith(b"XDF:") else "it does not start like one"
        raise InputError(f"{path}: cannot be read as XDF ({cause}). Copy it again.") from None
    return [stream for stream in loaded if len(stream["time_stamps"])]


def _field(element: Any, *names: str) -> Any:
    """Return what pyxdf made of a nested XML element, or nothing."""
    for name in names:
        element = (element.get(name) or [""])[0] if isinstance(element, dict) else ""
    return element or ""


def _holds_markers(stream: _Loaded) -> bool:
    return _is_markers(*(_field(stream["info"], key) for key in ("type", "channel_format")))


def _channels(info: _Loaded, count: int) -> list[str]:
    """Name the channels by their descriptions or, in a stream of positions, by their order."""
    about = _field(info, "desc", "channels")
    described = about.get("channel", []) if isinstance(about, dict) else []
    if len(described) != count or not all(_field(channel, "label") for channel in described):
        is_pose = _MOVEMENT.search(_field(info, "type")) and count in (2, 3, 7)
        numbered = [f"{_field(info, 'name')} {number + 1}" for number in range(count)]
        return [*"xyz"[:count], *numbered[3:]] if is_pose else numbered
    names = []
    for channel in described:
        label, unit = _field(channel, "label"), _field(channel, "unit")
        axis = _POSITION_TYPE.fullmatch(_field(channel, "type"))
        owner = _field(channel, "marker") or _field(channel, "object")
        if axis and owner:
            label = axis_header(owner, axis[1].lower(), unit)
        elif axis or label[-1] in "xyzXYZ":
            label = axis_header(label, "", unit)
        names.append(label)
    return names


def _stream(path: Path, loaded: _Loaded) -> DeviceStream:
    values = loaded["time_series"]
    require_cells(path, *values.shape)
    channels = _channels(loaded["info"], values.shape[1])
    name = _field(loaded["info"], "name")
    return DeviceStream(name, channels, lambda: np.column_stack([loaded["time_stamps"], values]))


def _markers(path: Path, loaded: _Loaded) -> list[Event]:
    name, events = plain_text(_field(loaded["info"], "name")), []
    samples = zip(loaded["time_stamps"].tolist(), loaded["time_series"], strict=True)
    for number, (time, values) in enumerate(samples, start=1):
        label = plain_text(values[0]) if isinstance(values[0], str) else f"{values[0]:.10g}"
        events.append(Event(name, label, time, time, f"{path}, marker {number} of {quoted(name)}"))
    return events


def _read_log(path: Path, settings: StudySettings) -> Table:
    """Each stream of markers becomes a column that holds the latest one, errors apart."""
    loaded = _load(path, lambda about: (about["type"] or "").casefold() not in _NO_MOVEMENT)
    streams = [_stream(path, each) for each in loaded if not _holds_markers(each)]
    samples = followed_samples(streams, settings, str(path)).reset_index(drop=True)
    for each in filter(_holds_markers, loaded):
        events = _markers(path, each)
        name, errors = events[0].tier, set(selected(events, named_in(settings.codings)))
        events = sorted((e for e in events if e not in errors), key=lambda event: event.start)
        latest = np.searchsorted([e.start for e in events], samples["time (s)"], side="right")
        labels = np.array(["", *(event.label for event in events)], dtype=object)
        samples = pd.concat([samples, pd.Series(labels[latest], name=name)], axis=1)
    return read_table(samples, name=str(path), spelling=settings.spelling())


def _read_markers(source: CodingSource) -> CodingFile:
    loaded = _load(source.path, lambda about: _is_markers(about["type"], about["channel_format"]))
    return CodingFile(source.path, [e for each in loaded for e in _markers(source.path, each)])


XDF = LogFormat("XDF", lambda path: format_suffix(path) == ".xdf", _read_log, [".xdf"])
XDF_MARKERS = CodingFormat("XDF markers", lambda source: True, _read_markers, suffixes=[".xdf"])
