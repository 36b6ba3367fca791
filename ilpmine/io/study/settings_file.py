"""Reading study.toml, and saying what is wrong with it."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted, suggestion
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.tables.durations import parse_duration
from ilpmine.io.tables.files import find_file, read_text

SETTINGS_FILE = "study.toml"


def read_settings(folder: Path) -> StudySettings:
    """Read a folder's study.toml, or return the defaults if it has none."""
    path = find_file(folder, SETTINGS_FILE)
    if path is None:
        return StudySettings()
    try:
        # Text pasted from a web page or a mail brings non-breaking spaces.
        values = tomllib.loads(read_text(path).replace("\xa0", " "))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path}: this is not valid TOML: {error}. Put text in straight quotes ("ms"), '
            "write paths with /, numbers with a decimal point, and each key once."
        ) from None
    return _with_plain_durations(parse_settings(values, str(path)), values)


def _with_plain_durations(settings: StudySettings, values: dict[str, Any]) -> StudySettings:
    """Read a duration that the file gives as a plain number in the traces' time unit."""
    unit_s, written = settings.unit_s(settings.traces) or 1.0, values.get("signal", {})
    if isinstance(settings.subtasks.cut, float):
        cut_s = parse_duration(values["subtasks"]["cut"], unit_s=unit_s) * unit_s
        subtasks = settings.subtasks.model_copy(update={"cut": cut_s})
        settings = settings.model_copy(update={"subtasks": subtasks})
    seconds: dict[str, float] = {
        key: parse_duration(written[key], key, unit_s=unit_s, allow_zero=True) * unit_s
        for key in ("smoothing", "max_gap")
        if key in written
    }
    return settings.model_copy(update={"signal": settings.signal.model_copy(update=seconds)})


def parse_settings(values: Any, source: str = "settings") -> StudySettings:
    """Check settings given as a dictionary with the shape of study.toml."""
    try:
        return StudySettings.model_validate({} if values is None else values)
    except ValidationError as error:
        problems: dict[tuple[str, ...], str] = {}
        for fault in error.errors():
            place = _place(fault["loc"])
            problems.setdefault(place, f"{source}: {_describe(place, fault)}")
        raise InputError(*problems.values()) from None


def _sections() -> dict[str, list[str]]:
    fields = StudySettings.model_fields
    return {
        name: list(type(field.default).model_fields)
        for name, field in fields.items()
        if isinstance(field.default, BaseModel)
    }


def _place(location: tuple[int | str, ...]) -> tuple[str, ...]:
    depth = 2 if location and location[0] in _sections() else 1
    return tuple(str(part) for part in location[:depth])


def _label(place: tuple[str, ...]) -> str:
    return f"[{place[0]}] {place[1]}" if len(place) == 2 else "".join(place)


def _describe(place: tuple[str, ...], fault: Any) -> str:
    if place == ("subtasks", "from_events"):
        return 'write [subtasks] from_events = { start = "...", end = "..." }.'
    if fault["type"] == "model_type":
        return f"write [{_label(place)}] on a line of its own, with its keys below it."
    if fault["type"] != "extra_forbidden":
        demand = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        return f"{_label(place)} is {quoted(fault['input'])}; {demand}." if place else f"{demand}."
    sections, key = _sections(), place[-1]
    homes = [f"under [{name}]" for name, keys in sections.items() if key in keys]
    if key in StudySettings.model_fields and key not in sections:
        homes = ["at the top, above the first [section]"]
    if homes:
        return f"{_label(place)} is in the wrong place. It belongs {' or '.join(homes)}."
    known = sections[place[0]] if len(place) == 2 else list(StudySettings.model_fields)
    elsewhere = [name for keys in sections.values() for name in keys]
    hint = suggestion(key, known) or suggestion(key, [*elsewhere, *StudySettings.model_fields])
    return f"{_label(place)} is not a setting.{hint} The keys here are {', '.join(known)}."
