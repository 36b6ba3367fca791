"""BIDS's rules for files: entities in names, inherited sidecars, and when each recording began."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.io.tables.files import entries, read_text
from ilpmine.io.tables.table import read_table


def entities(path: Path) -> dict[str, str]:
    """Return what a name says: `sub-01_task-tea_motion.tsv` has a sub and a task."""
    pairs = (part.partition("-") for part in path.name.split(".")[0].split("_"))
    return {key: value for key, dash, value in pairs if dash}


def recording_name(path: Path) -> str:
    """Return the name that a recording's files share, whichever system they come from."""
    return "_".join(f"{k}-{v}" for k, v in entities(path).items() if k != "tracksys")


def ends_with(path: Path, ending: str) -> bool:
    """Tell whether a file is of a kind such as `motion.tsv`, gzipped or not."""
    return f"_{path.name}".removesuffix(".gz").endswith(f"_{ending}")


def applies_to(sidecar: Path, path: Path) -> bool:
    """A sidecar holds for every file that has all of its entities."""
    return entities(sidecar).items() <= entities(path).items()


def sidecars(path: Path, ending: str) -> list[Path]:
    """Return the files of a kind that hold for this one, the most general first."""
    folders = path.absolute().parents[: 4 if "ses" in entities(path) else 3]
    found = [each for folder in folders[::-1] for each in _of_kind(folder, ending)]
    return [each for each in found if applies_to(each, path)]


def _of_kind(folder: Path, ending: str) -> list[Path]:
    found = (path for path in entries(folder) if ends_with(path, ending))
    return sorted(found, key=lambda path: len(entities(path)))


def metadata(path: Path) -> dict[str, Any]:
    """Return what the JSON sidecars say of a motion file."""
    merged: dict[str, Any] = {}
    for sidecar in sidecars(path, "motion.json"):
        try:
            merged |= json.loads(read_text(sidecar))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{sidecar}: this is not valid JSON ({error}). Correct it.") from None
    return merged


def systems_of(path: Path) -> list[Path]:
    """Return the motion file of each tracking system in the same recording as this file."""
    folder = path.absolute().parent.parent / "motion"
    found = _of_kind(folder, "motion.tsv") if folder.is_dir() else []
    return [each for each in found if recording_name(each) == recording_name(path)]


def start_s(path: Path) -> float | None:
    """Return when a file's times begin, after the recording's first motion file's.

    None means that it lies in another modality's folder, and scans.tsv does not say.
    """
    systems, starts = systems_of(path), _acquisitions(path)
    own, first = starts.get(_scan(path)), starts.get(_scan(systems[0])) if systems else None
    if own is not None and first is not None:
        return round(own - first, 6)
    return 0.0 if path.absolute().parent.name == "motion" else None


def _scan(path: Path) -> tuple[str, frozenset[tuple[str, str]]]:
    return path.absolute().parent.name, frozenset(entities(path).items())


def _acquisitions(path: Path) -> dict[object, float]:
    starts: dict[object, float] = {}
    for scans in _of_kind(path.absolute().parent.parent, "scans.tsv"):
        table = read_table(scans, ["filename", "acq_time"])
        if table.find("acq_time"):
            rows = zip(table.text("filename"), table.times("acq_time").values, strict=True)
            starts |= {_scan(Path(name)): time for name, time in rows if not np.isnan(time)}
    return starts
