"""Read a study for comparing people, cutting its sessions where it has too few segments."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ilpmine.io.study.outline import CUT_ADVICE
from ilpmine.io.study.reading import StudySource, read_study, survey_study
from ilpmine.io.study.records import Study
from ilpmine.mining.stated.hypotheses import Hypotheses

# Windows suit any recording, also one without rests, and are equally long for everyone.
WINDOW_S = 2.0
# Fewer segments give a person no rate to speak of; shorter ones are not worth cutting.
FEWEST_SEGMENTS = 6
SHORTEST_TO_CUT_S = 4 * WINDOW_S


def read_for_comparison(
    source: StudySource, stated: Hypotheses | None, jobs: int | None = None, **frames: Any
) -> Study:
    """Cut as mined rules were cut; else sessions without subtasks, or a few long uncoded ones."""
    usual_cut = stated.rule_set.settings.recipe.cut if stated and stated.rule_set else None
    study, problems = survey_study(source, False, jobs, usual_cut=usual_cut, **frames)
    if any(CUT_ADVICE in problem for problem in problems.found):
        return _cut(source, jobs, "The study has no subtasks, so its sessions")
    problems.raise_any()
    if stated is None and isinstance(source, str | Path) and _has_few_long_segments(study):
        return _cut(source, jobs, "Each person has only a few long subtasks, so these")
    return study


def _has_few_long_segments(study: Study) -> bool:
    segments = study.segments
    return bool(
        not study.settings.subtasks.cut
        and segments["micro_error"].isna().all()
        and segments["participant"].value_counts().median() < FEWEST_SEGMENTS
        and (segments["end"] - segments["start"]).median() >= SHORTEST_TO_CUT_S
    )


def _cut(source: StudySource, jobs: int | None, subject: str) -> Study:
    study = read_study(source, False, jobs, usual_cut=WINDOW_S)
    note = (
        f"{subject} were cut into windows of {WINDOW_S:g} s. To choose otherwise, set cut under "
        "[subtasks] in study.toml."
    )
    return replace(study, warnings=[note, *study.warnings])
