"""Check a study's files, and draft its study.toml."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.evidence.agreement import rater_agreement
from ilpmine.evidence.answerable import between_people, segments_unanswerable
from ilpmine.evidence.columns import further_columns
from ilpmine.io.store.output import edited_file
from ilpmine.io.study.draft import draft_settings
from ilpmine.io.study.reading import StudySource, survey_study
from ilpmine.io.study.records import Study
from ilpmine.io.study.settings_file import SETTINGS_FILE
from ilpmine.io.tables.files import find_file
from ilpmine.mining.recipe import Recipe, smoothing_of
from ilpmine.report.study.view import StudyCheck


def check(
    study: StudySource,
    *,
    traces: Mapping[str, pd.DataFrame] | None = None,
    settings: Mapping[str, Any] | None = None,
    background: str | None = None,
    require_labels: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    trust: bool = False,
) -> StudyCheck:
    """List every problem in a study, and what will be used. `mine` runs the same checks.

    Args:
        study: A study folder, or the subtasks table as a DataFrame.
        traces: With a DataFrame: each session's trace by name.
        settings: With a DataFrame: what study.toml would hold, as nested dicts.
        background: With a DataFrame: the text of background.pl.
        require_labels: Whether errors must be coded. Sessions for `apply` need not be.
        seed: Seed of the interval of the raters' kappa.
        jobs: Processes that read sessions side by side.
        trust: Load background.pl without the sandbox or time bounds.

    Returns:
        The findings. Problems are listed in `problems`, not raised.
    """
    found, problems = survey_study(study, require_labels, jobs, traces, settings, background)
    is_sound = not problems.found
    if found.background is not None or found.settings.search.without:
        with problems.gather():
            doubts = _check_prolog(found, trust, run=is_sound)
            found = replace(found, warnings=[*found.warnings, *doubts])
    if found.traces and is_sound:
        short = found.smoothing_warnings(smoothing_of(found, "default"))
        found = replace(found, warnings=[*found.warnings, *short])
    if is_sound:
        with problems.gather():
            further_columns(found.segments, found.settings.evidence.adjust)
    if is_sound and require_labels:
        if refusal := between_people(found.segments):
            problems.add(refusal)
        elif why := segments_unanswerable(found.segments):
            found = replace(found, warnings=[*found.warnings, f"No rule can be tested: {why}"])
    agreement = None
    if found.ratings is not None:
        agreement = rater_agreement(found.ratings, found.segments["participant"], seed)
    return StudyCheck(found, problems.found, agreement)


def _check_prolog(study: Study, trust: bool, run: bool) -> list[str]:
    """Load background.pl, and try its predicates too if the study is fit to `run` them on."""
    from ilpmine.mining.mine import try_background
    from ilpmine.mining.vocabulary import Vocabulary

    if run:
        return try_background(study, trust)
    if study.traces:
        with Vocabulary.for_study(study, Recipe.for_study(study, "default"), trust).load():
            pass
    return []


def draft_study(folder: str | Path) -> str:
    """Return the text of a study.toml for the files in a folder, and write nothing."""
    return draft_settings(Path(folder).expanduser())


def init_study(folder: str | Path) -> Path:
    """Draft a study.toml from the files in a folder, and return its path.

    An existing study.toml is never replaced.
    """
    path = Path(folder).expanduser() / SETTINGS_FILE
    if find_file(path.parent, SETTINGS_FILE):
        raise InputError(f"{path} exists already. Edit it; --print shows a new draft.")
    text = draft_study(folder)
    with edited_file(path) as staging:
        staging.write_text(text, encoding="utf-8", errors="replace")
    return path
