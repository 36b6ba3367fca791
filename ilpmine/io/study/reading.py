"""Reading a study, from a folder or from DataFrames, with every check."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.io.problems import Problems, readable
from ilpmine.io.study.layout import Layout, read_layout
from ilpmine.io.study.offsets import read_offsets
from ilpmine.io.study.raters import join_ratings
from ilpmine.io.study.records import Exclusion, SessionSummary, Study, Trace
from ilpmine.io.study.sessions import fit_segments, name_sessions, read_sessions
from ilpmine.io.study.settings import StudySettings, parse_settings, read_settings
from ilpmine.io.study.subtasks import (
    FIRST_COLUMNS,
    PLACE,
    check_intervals,
    open_subtasks,
    read_subtasks,
)
from ilpmine.io.tables.files import find_file, read_text

__all__ = [
    "Exclusion",
    "SessionSummary",
    "Study",
    "Survey",
    "Trace",
    "read_study",
    "study_from_frames",
    "survey_frames",
    "survey_study",
]

BACKGROUND_FILE = "background.pl"

Settings = StudySettings | Mapping[str, Any] | None


@dataclass(frozen=True)
class Survey:
    """As much of a study as could be read, and every problem met on the way."""

    study: Study
    problems: list[str] = field(default_factory=list)

    def usable(self) -> Study:
        """Return the study, or raise one `InputError` with all its problems."""
        if self.problems:
            raise InputError(*self.problems)
        return self.study


def read_study(
    source: Path | str | Study, require_labels: bool = True, jobs: int | None = None
) -> Study:
    """Read a study folder, raising one `InputError` with all its problems.

    Args:
        source: The folder, or a study that has been read already.
        require_labels: Whether there must be segments both with and without an error.
        jobs: Processes that read sessions side by side.
    """
    return survey_study(source, require_labels, jobs).usable()


def study_from_frames(
    subtasks: pd.DataFrame,
    traces: Mapping[str, pd.DataFrame],
    settings: Settings = None,
    background: str | None = None,
    require_labels: bool = True,
) -> Study:
    """Make a study from DataFrames laid out like the files, with the same checks.

    Args:
        subtasks: One row a segment.
        traces: Each session's tracker log.
        settings: What study.toml would hold, as a dictionary.
        background: What background.pl would hold.
        require_labels: Whether there must be segments both with and without an error.
    """
    return survey_frames(subtasks, traces, settings, background, require_labels).usable()


def survey_study(
    source: Path | str | Study, require_labels: bool = True, jobs: int | None = None
) -> Survey:
    """Read what can be read of a study folder, and list its problems."""
    if isinstance(source, Study):
        return Survey(source, _label_problems(source.segments, source.name, require_labels))
    folder = Path(source).expanduser()
    try:
        if not folder.is_dir():
            found = "this is a file" if folder.exists() else "there is no such folder"
            raise InputError(f"{folder}: {found}. Give the folder that holds the study.")
        settings = read_settings(folder)
    except InputError as error:
        return Survey(Study(folder.name, _no_segments(), {}), error.problems)
    problems = Problems()
    layout = read_layout(folder, settings, problems)
    background, path = None, None
    with problems.gather():
        path = find_file(folder, BACKGROUND_FILE)
        background = read_text(path) if path else None
    name = settings.name or readable(folder.resolve().name)
    survey = _survey(name, layout, settings, problems, require_labels, jobs)
    study = replace(survey.study, background=background, background_path=path)
    return replace(survey, study=study)


def survey_frames(
    subtasks: pd.DataFrame,
    traces: Mapping[str, pd.DataFrame],
    settings: Settings = None,
    background: str | None = None,
    require_labels: bool = True,
) -> Survey:
    """Read what can be read of a study held in DataFrames, and list its problems."""
    if not isinstance(traces, Mapping) or not all(
        isinstance(trace, pd.DataFrame) for trace in traces.values()
    ):
        raise InputError("Give the traces as a dictionary from each session to its DataFrame.")
    chosen, problems = parse_settings(settings), Problems()
    layout = Layout({str(name): frame for name, frame in traces.items()}, "traces['{session}']")
    if chosen.codings.files or chosen.subtasks.from_trace:
        problems.add("settings: [codings] files and from_trace need a folder, not DataFrames.")
    with problems.gather():
        layout.segments = read_subtasks(open_subtasks(subtasks, chosen), chosen, problems)
        name_sessions(layout.segments, layout.traces, problems)
        layout.video_offsets = read_offsets(Path(), chosen, layout.segments, coded=())
    survey = _survey(chosen.name or "study", layout, chosen, problems, require_labels, None)
    return replace(survey, study=replace(survey.study, background=background))


def _survey(
    name: str,
    layout: Layout,
    settings: StudySettings,
    problems: Problems,
    require_labels: bool,
    jobs: int | None,
) -> Survey:
    segments, ratings = layout.segments, None
    labels_are_sound = not problems.found
    if segments is not None:
        segments = check_intervals(segments, problems)
        segments, ratings = join_ratings(segments, settings.codings.consensus, problems)
    # With no trace at all, one problem has said so, and each session need not repeat it.
    wanted = segments if layout.traces or not problems.found else None
    readings = read_sessions(wanted, layout.traces, layout.trace_pattern, settings, problems, jobs)
    if segments is not None:
        fit_segments(segments, readings, settings, problems)
        if labels_are_sound:
            source = segments[PLACE].iloc[0].rpartition(", ")[0]
            problems.add(*_label_problems(segments, source, require_labels))
    unit = next((r.length_unit for r in readings.values() if r.length_unit), settings.length_unit)
    ignored = [column for reading in readings.values() for column in reading.ignored_columns]
    study = Study(
        name=name,
        segments=_no_segments() if segments is None else _tidy(segments),
        traces={session: r.trace for session, r in readings.items() if r.trace},
        settings=settings.model_copy(update={"length_unit": unit}),
        exclusions=problems.exclusions(),
        warnings=problems.warnings,
        ratings=ratings,
        video_offsets=layout.video_offsets,
        time_unit_s=settings.unit_s(settings.traces),
        sessions=[reading.summary for reading in readings.values() if reading.summary],
        ignored_columns=list(dict.fromkeys(ignored)),
        is_datetime={reading.is_datetime for reading in readings.values()} == {True},
    )
    return Survey(study, list(dict.fromkeys(problems.found)))


def _label_problems(segments: pd.DataFrame, source: str, required: bool) -> list[str]:
    labels = segments["micro_error"].dropna()
    if not required or labels.nunique() == 2:
        return []
    if labels.empty:
        return [
            f"{source}: no usable segment is coded. Add a micro_error column of 1 and 0, or name "
            "the column ([subtasks] micro_error) or the codings ([codings] errors) in study.toml."
        ]
    found = "no errors" if labels.iloc[0] == 0 else "only errors"
    return [
        f"{source}: there are {found} among the {len(labels)} usable coded segments, and rules "
        "need segments with and without a micro-error. Check micro_error, or the codings."
    ]


def _tidy(segments: pd.DataFrame) -> pd.DataFrame:
    first = [*FIRST_COLUMNS, *(c for c in ("task", "error_type") if c in segments)]
    return segments[[*first, *(c for c in segments if c not in (*first, PLACE))]]


def _no_segments() -> pd.DataFrame:
    kinds = zip(FIRST_COLUMNS, ["str"] * 3 + [np.float64] * 3, strict=True)
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in kinds})
