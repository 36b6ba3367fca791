"""What turns a result that an earlier release stored into today's."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

import pandas as pd

from ilpmine.io.store.records import Fields, rebuild
from ilpmine.mining.measured import FittedBins
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording, with_lines
from ilpmine.rules.patterns import Pattern
from ilpmine.rules.signals import WindowedSignal

_MEASURES_OF_VERSION_1 = [
    *("path_length", "path_ratio", "peak_speed", "mean_speed", "submovements", "sparc"),
    *("log_jerk", "pauses", "longest_pause", "direction_changes"),
    *("mean_value", "peak_value", "spread"),
]


def result_from_version_1(stored: Fields) -> Fields:
    """Name the measures and each rule's signal, and add warnings without folders."""
    kept = stored["settings"]["recipe"]
    kept |= {"measures": _MEASURES_OF_VERSION_1, "logged_hz": kept["rate_hz"]}
    recipe = rebuild(Recipe, kept)
    for rule in stored["rules"] + stored["subtask_rules"] + stored["model_rules"]:
        constants = re.split(r"'?[(),]'?", rule["clause"])
        rule["signal"] = recipe.signal_of(rebuild(Pattern, rule["pattern"]), constants)
    _name_the_first_test(stored["assessment"])
    study = stored["study"]
    study["shareable_warnings"] = [_without_folders(text) for text in study["warnings"]]
    return stored


def _name_the_first_test(assessment: Fields) -> None:
    """It knew nothing of sessions, tracking or further columns, and kept no expected counts."""
    habits = ["personal habits"] * (assessment["swapped_within"] != "participant")
    assessment["allowed_for"] = [*habits, "segment length", "subtask"]
    assessment |= {"test_version": 1, "columns_left_out": {}, "unanswerable": None}
    for finding in assessment["findings"] + assessment["subtask_findings"]:
        finding |= {"new_expected": None, "explained_by": []}


def _without_folders(warning: str) -> str:
    """A warning could open with "FILE: ", and where that file lies must not reach a report."""
    place, colon, rest = warning.partition(": ")
    return f"{PureWindowsPath(place).name}: {rest}" if colon else warning  # takes / and \ alike


def traces_from_version_1(arrays: Fields) -> Fields:
    """It held the raw samples alone; `draw_version_1` adds the rest."""
    return {f"{key}_raw": samples for key, samples in arrays.items()}


def draw_version_1(
    recordings: dict[str, Recording], segments: pd.DataFrame, bins: FittedBins
) -> dict[str, Recording]:
    """Work out the lines that version 1 did not store. A test holds them to its stored matches."""
    cuts = [
        recordings[session].cut(rows[["start", "end"]].to_numpy(float))
        for session, rows in segments.groupby("session", sort=False)
    ]
    signals = {name: WindowedSignal.join([cut[name] for cut in cuts]) for name in bins.shapes}
    drawn = with_lines(recordings, segments["session"], signals, bins.shapes)
    return {
        session: replace(each, channels={n: c.for_drawing() for n, c in each.channels.items()})
        for session, each in drawn.items()
    }
