"""What a result says about the study that it came from."""

import platform
from importlib.metadata import version

import pandas as pd

import ilpmine
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.agreement import rater_agreement
from ilpmine.io.store.output import plain
from ilpmine.io.study.reading import Exclusion, Study
from ilpmine.logic.problem import Problem
from ilpmine.mining.preparation import Prepared
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording
from ilpmine.mining.result import StudyFacts
from ilpmine.mining.tables import with_names_freed

LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "pyswip")
_OWN_COLUMNS = ("duration", "used", "score", "flagged", "unseen_subtask")


def study_facts(
    study: Study,
    recipe: Recipe,
    recordings: dict[str, Recording],
    left_out: list[Exclusion],
    seed: int,
) -> StudyFacts:
    """Gather what reading and preparing the study found."""
    agreement = None
    if study.ratings is not None:
        agreement = plain(
            rater_agreement(study.ratings, study.segments["participant"], seed).to_json()
        )
    return StudyFacts(
        name=study.name,
        simulated=study.settings.simulated,
        time_unit_s=study.time_unit_s,
        is_datetime=study.is_datetime,
        still_s=sum(recording.still_s for recording in recordings.values()),
        lost_s=sum(recording.lost_s for recording in recordings.values()),
        left_out=[*study.exclusions, *left_out],
        warnings=[*study.warnings, *study.smoothing_warnings(recipe.smoothing_s)],
        video_offsets=dict(study.video_offsets),
        agreement=agreement,
    )


def segment_table(study: Study, prepared: Prepared, used: Bools, scores: Floats) -> pd.DataFrame:
    """The input's columns and the measures. An input column with one of our names gets a prefix."""
    ours = {*_OWN_COLUMNS, *prepared.measures.columns}
    given = with_names_freed(study.segments.reset_index(drop=True), ours)
    timed = given.assign(duration=given["end"] - given["start"])
    return timed.join(prepared.measures).assign(used=used, score=scores)


def versions(problem: Problem) -> dict[str, str]:
    """The versions that a methods section names."""
    number = int(str(problem.query("current_prolog_flag(version, V)")[0]["V"]))
    return {
        "ilpmine": ilpmine.__version__,
        "Python": platform.python_version(),
        "SWI-Prolog": f"{number // 10000}.{number // 100 % 100}.{number % 100}",
    } | {name: version(name) for name in LIBRARIES}
