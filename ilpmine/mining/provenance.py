"""What a result says about the study and the software that it came from."""

import platform
from importlib.metadata import version

import pandas as pd

import ilpmine
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.agreement import rater_agreement
from ilpmine.io.store.records import plain_values
from ilpmine.io.study.records import Exclusion
from ilpmine.io.tables.own_names import with_names_freed
from ilpmine.logic.problem import Problem
from ilpmine.mining.preparation import PreparedStudy
from ilpmine.mining.result import StudyOverview

LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "pyswip")
_OWN_COLUMNS = ("duration", "used", "score", "flagged", "unseen_subtask")


def study_overview(
    prepared: PreparedStudy, left_out: list[Exclusion], doubts: list[str], seed: int
) -> StudyOverview:
    """Gather what reading and preparing the study found."""
    study, agreement = prepared.study, None
    if study.ratings is not None:
        agreement = plain_values(
            rater_agreement(study.ratings, study.segments["participant"], seed).to_json()
        )
    short = study.smoothing_warnings(prepared.measured.recipe.smoothing_s)
    return StudyOverview(
        name=study.name,
        simulated=study.settings.simulated,
        time_unit_s=study.time_unit_s,
        is_datetime=study.is_datetime,
        timescale=study.timescale,
        still_s=sum(session.still_s for session in study.sessions),
        lost_s=sum(session.lost_s for session in study.sessions),
        left_out=[*study.exclusions, *left_out],
        warnings=[*study.warnings, *doubts, *short],
        video_offsets=dict(study.video_offsets),
        agreement=agreement,
    )


def segment_table(prepared: PreparedStudy, used: Bools, scores: Floats) -> pd.DataFrame:
    """The input's columns and the measures. An input column with one of our names gets a prefix."""
    ours = {*_OWN_COLUMNS, *prepared.measured.measures.columns}
    given = with_names_freed(prepared.study.segments.reset_index(drop=True), ours)
    timed = given.assign(duration=given["end"] - given["start"])
    return timed.join(prepared.measured.measures).assign(used=used, score=scores)


def versions(problem: Problem) -> dict[str, str]:
    """The versions that a methods section names."""
    number = int(str(problem.query("current_prolog_flag(version, V)")[0]["V"]))
    return {
        "ilpmine": ilpmine.__version__,
        "Python": platform.python_version(),
        "SWI-Prolog": f"{number // 10000}.{number // 100 % 100}.{number % 100}",
    } | {name: version(name) for name in LIBRARIES}
