"""Reading a study, from a folder or from DataFrames, with every check."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, readable
from ilpmine.io.problems import Problems
from ilpmine.io.study.checks import check_alike, fit_segments
from ilpmine.io.study.copies import check_copies
from ilpmine.io.study.outline import Outline, outline_of_frames, read_outline
from ilpmine.io.study.people import join_people_file
from ilpmine.io.study.placing import place_segments
from ilpmine.io.study.records import Study
from ilpmine.io.study.segmenting import settle_segments
from ilpmine.io.study.sessions import read_sessions
from ilpmine.io.study.settings import Cut, StudySettings
from ilpmine.io.study.settings_file import parse_settings, read_settings
from ilpmine.io.study.subtasks import (
    FIRST_COLUMNS,
    check_intervals,
)
from ilpmine.io.tables.files import Decoding, find_file, noting_decodings, read_text

BACKGROUND_FILE = "background.pl"

StudySource: TypeAlias = Path | str | Study | pd.DataFrame
SettingsSource = StudySettings | Mapping[str, Any] | None


def read_study(
    source: StudySource, require_labels: bool = True, jobs: int | None = None, **frames: Any
) -> Study:
    """Read a study as `survey_study` does, and raise one `InputError` with all its problems."""
    study, problems = survey_study(source, require_labels, jobs, **frames)
    problems.raise_any()
    return study


def study_from_frames(
    subtasks: pd.DataFrame,
    traces: Mapping[str, pd.DataFrame],
    settings: SettingsSource = None,
    background: str | None = None,
    require_labels: bool = True,
) -> Study:
    """Make a study from DataFrames laid out like the files, with the same checks."""
    return read_study(
        subtasks, require_labels, traces=traces, settings=settings, background=background
    )


def survey_study(
    source: StudySource,
    require_labels: bool = True,
    jobs: int | None = None,
    traces: Mapping[str, pd.DataFrame] | None = None,
    settings: SettingsSource = None,
    background: str | None = None,
    usual_cut: Cut = None,
) -> tuple[Study, Problems]:
    """Return as much of a study as can be read, and every problem met on the way.

    Args:
        source: A folder, the subtasks as a DataFrame, or a study that has been read already.
        require_labels: Whether there must be segments both with and without an error.
        jobs: Processes that read sessions side by side.
        traces: With a DataFrame: each session's tracker log.
        settings: With a DataFrame: what study.toml would hold, as a dictionary.
        background: With a DataFrame: what background.pl would hold.
        usual_cut: With a folder: how to cut it, unless study.toml says.
    """
    problems = Problems()
    if isinstance(source, pd.DataFrame):
        chosen = parse_settings(settings)
        outline = outline_of_frames(source, traces, chosen, problems)
        study = _read(chosen.name or "study", outline, chosen, problems, require_labels, jobs)
        return replace(study, background=background), problems
    if any(given is not None for given in (traces, settings, background)):
        raise InputError(
            "traces, settings and background go with a subtasks DataFrame. A study folder has "
            "its own traces/, study.toml and background.pl."
        )
    if isinstance(source, Study):
        problems.add(*_label_problems(source.segments, source.name, require_labels))
        return source, problems
    folder = Path(source).expanduser()
    with problems.gather():
        settings = _folder_settings(folder, usual_cut)
        return _read_folder(folder, settings, problems, require_labels, jobs), problems
    return Study(folder.name, _no_segments(), {}), problems


def survey_folder(folder: Path, settings: StudySettings) -> tuple[Study, Problems]:
    """Survey a folder, coded or not, as if its study.toml held these settings."""
    problems = Problems()
    with problems.gather():
        return _read_folder(folder, settings, problems, False, None), problems
    return Study(folder.name, _no_segments(), {}), problems


def _folder_settings(folder: Path, usual_cut: Cut) -> StudySettings:
    if not folder.is_dir():
        found = "this is a file" if folder.exists() else "there is no such folder"
        raise InputError(f"{folder}: {found}. Give the folder that holds the study.")
    settings = read_settings(folder)
    cut = settings.subtasks.model_copy(update={"cut": settings.subtasks.cut or usual_cut})
    return settings.model_copy(update={"subtasks": cut})


def _read_folder(
    folder: Path,
    settings: StudySettings,
    problems: Problems,
    require_labels: bool,
    jobs: int | None,
) -> Study:
    seen: list[Decoding] = []
    with noting_decodings(seen):
        outline = read_outline(folder, settings, problems)
    background, path = None, None
    with problems.gather():
        path = find_file(folder, BACKGROUND_FILE)
        background = read_text(path) if path else None
    name = settings.name or readable(folder.resolve().name)
    study = _read(name, outline, settings, problems, require_labels, jobs)
    if len(study.segments):
        segments = join_people_file(study.segments, folder, settings.spelling(), problems)
        study = replace(study, segments=segments, warnings=problems.warnings)
    # Warnings go into reports, which must not show the folders of the user's computer.
    roots = "|".join(re.escape(readable(f"{root}{os.sep}")) for root in settings.roots(folder))
    warnings = [re.sub(rf"(?<!\S)(?:{roots})", "", warning) for warning in study.warnings]
    study = replace(study, warnings=warnings, decodings=list(dict.fromkeys(seen + study.decodings)))
    return replace(study, background=background, background_path=path)


def _read(
    name: str,
    outline: Outline,
    settings: StudySettings,
    problems: Problems,
    require_labels: bool,
    jobs: int | None,
) -> Study:
    segments = outline.segments
    labels_are_sound = not problems.found
    # With no trace at all, one problem has said so, and each session need not repeat it.
    wanted = segments if outline.traces or not problems.found else None
    readings = read_sessions(
        wanted, outline.traces, outline.trace_pattern, settings, problems, jobs
    )
    check_alike(readings, settings, problems)
    unit = next((r.length_unit for r in readings.values() if r.length_unit), settings.length_unit)
    settings = settings.model_copy(update={"length_unit": unit})
    if segments is not None:
        segments = check_intervals(place_segments(segments, readings, settings, problems), problems)
    segments, ratings, timed_errors, scene = settle_segments(
        segments, outline, readings, settings, problems
    )
    if segments is not None:
        fit_segments(segments, readings, settings, problems)
        check_copies(segments, {name: r.trace for name, r in readings.items() if r.trace}, problems)
        if labels_are_sound:
            problems.add(*_label_problems(segments, outline.table or name, require_labels))
    ignored = [column for reading in readings.values() for column in reading.ignored_columns]
    scales = {session: r.clock.scale for session, r in readings.items() if r.clock}
    units = {scale.unit_s for scale in scales.values()}
    ignored = [column for column in ignored if column not in settings.events.columns]
    return Study(
        name=name,
        segments=_no_segments() if segments is None else _tidy(segments),
        traces={session: r.trace for session, r in readings.items() if r.trace},
        settings=settings,
        exclusions=problems.exclusions(),
        warnings=problems.warnings,
        ratings=ratings,
        video_offsets=outline.video_offsets,
        time_unit_s=units.pop() if len(units) == 1 else settings.unit_s(settings.traces) or 1.0,
        sessions=[reading.summary for reading in readings.values() if reading.summary],
        ignored_columns=list(dict.fromkeys(ignored)),
        is_datetime={scale.is_datetime for scale in scales.values()} == {True},
        timescales=scales,
        decodings=[each for reading in readings.values() for each in reading.decodings],
        scene=scene,
        timed_errors=timed_errors,
    )


def _label_problems(segments: pd.DataFrame, source: str, required: bool) -> list[str]:
    labels = segments["micro_error"].dropna()
    if not required or labels.nunique() == 2:
        return []
    if labels.empty:
        return [
            f"{source}: no usable segment is coded. Add a micro_error column of 1 and 0, or name "
            "the column ([subtasks] micro_error) or the codings ([codings] errors) in study.toml."
        ]
    gone = segments["left_out"][segments["left_out"] != ""] if "left_out" in segments else []
    besides = f" Left out are {counted(len(gone), 'more segment')}: {'; '.join(sorted(set(gone)))}."
    found = "no errors" if labels.iloc[0] == 0 else "only errors"
    return [
        f"{source}: there are {found} among the {len(labels)} usable coded segments, and rules "
        "need segments with and without a micro-error. Check micro_error, or the codings."
        + besides
        * bool(len(gone))
    ]


def _tidy(segments: pd.DataFrame) -> pd.DataFrame:
    first = [*FIRST_COLUMNS, *(c for c in ("task", "error_type") if c in segments)]
    order = [*first, *(c for c in segments if isinstance(c, str) and c not in first)]
    return segments[order].set_axis(order, axis=1)


def _no_segments() -> pd.DataFrame:
    kinds = zip(FIRST_COLUMNS, ["str"] * 3 + [np.float64] * 3, strict=True)
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in kinds})
