"""A review's answers as raters' labels. They code the segments that were asked about, and no other.

Which segments are asked about depends on movement but not on errors, so a test of rules on the
answers is sound. Labels for which that fails are marked `SELECTED` in the column `REVIEW`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ilpmine.core.prose import counted, quoted
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study.events import Answer, CodingFile
from ilpmine.io.study.patterns import FoundFile
from ilpmine.io.study.records import Study
from ilpmine.io.study.review_table import ERROR, NO_ERROR
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.subtasks import WorkingColumn
from ilpmine.io.tables.files import bare_name
from ilpmine.io.tables.own_names import with_names_freed

REVIEW, BLIND, SELECTED = "review", "blind", "selected"

_LEAST_OVERLAP = 0.8


def answers_in(file: CodingFile, found: FoundFile) -> list[Answer]:
    """Return a file's answers. Its path says whose they are, where the file itself does not."""
    session, rater = found.key() or bare_name(file.path), found.rater or "reviewer"
    return [
        replace(answer, session=answer.session or session, rater=answer.rater or rater)
        for answer in file.answers or []
    ]


def with_answers(
    segments: pd.DataFrame,
    answers: Sequence[Answer],
    offsets: dict[str, float],
    consensus: str,
    problems: Problems,
) -> tuple[pd.DataFrame, list[str]]:
    """Return the segments with a column of labels for each reviewer, and the reviewers' names."""
    begun = {answer.rater for answer in answers if answer.verdict}
    answers = [answer for answer in answers if answer.rater in begun]
    if not answers:
        return segments, []
    segments = with_names_freed(segments.reset_index(drop=True), [REVIEW])
    coders = {c.rater: c for c in segments if isinstance(c, WorkingColumn) and c.rater}
    placed = _placed(segments, answers, offsets, problems)
    placed["rater"] = [f"{name} (review)" if name in coders else name for name in placed["rater"]]
    labels = placed.groupby(["segment", "rater"])["label"].max().unstack().reindex(segments.index)
    is_decisive = labels.notna().any(axis=1) & segments[list(coders.values())].isna().all(axis=1)
    if consensus in {*labels, *coders}:
        is_decisive = labels.reindex(columns=[consensus])[consensus].notna()
    how = np.where(segments.index.isin(_selected(placed)), SELECTED, BLIND)
    segments[REVIEW] = np.where(is_decisive, how, "")
    kinds = placed[placed["label"] == 1].groupby("segment")["kind"].agg(_joined)
    if kinds.any() or "error_type" in segments:
        given = segments.get("error_type", pd.Series("", segments.index))
        segments["error_type"] = given.mask(is_decisive, kinds.reindex(segments.index).fillna(""))
    for rater in labels:
        segments[WorkingColumn(rater)] = labels[rater]
    return segments, list(labels)


def without_selected(study: Study) -> Study:
    """Return a study in which the labels that could confirm a rule unfairly are not coded."""
    if REVIEW not in study.segments:
        return study
    labels = study.segments["micro_error"].mask(study.segments[REVIEW] == SELECTED)
    return replace(study, segments=study.segments.assign(micro_error=labels))


def _joined(kinds: pd.Series) -> str:
    return "; ".join(sorted(set(kinds) - {""}))


def _selected(placed: pd.DataFrame) -> pd.Index:
    """Segments whose label owes something to a rule, or was given only because it is an error.

    So is one that only some of its session's reviewers were asked about, for more eyes find more.
    """
    is_error = (placed["label"] == 1) & placed["is_fair"]
    confirmed = is_error.groupby([placed["segment"], placed["rater"]]).transform("any")
    unfair = ~placed["is_fair"] & placed["label"].notna() & ~confirmed
    asked = placed[placed["fits"]]
    eyes = [
        asked.groupby(column)["rater"].transform("nunique") for column in ("segment", "session")
    ]
    return pd.Index([*placed["segment"][unfair], *asked["segment"][eyes[0] < eyes[1]]])


def _placed(
    segments: pd.DataFrame, answers: Sequence[Answer], offsets: dict[str, float], problems: Problems
) -> pd.DataFrame:
    """The answers that have a segment. An error needs only to lie in it; the others must fit it."""
    sessions = match_sessions(segments, {answer.session for answer in answers})
    rows_of = segments.groupby("session").indices
    bounds, placed, strays = segments[["start", "end"]].to_numpy(), [], []
    for answer in answers:
        session = sessions.get(answer.session, "")
        rows, shift = rows_of.get(session, []), offsets.get(session, 0.0) * answer.is_on_video
        home, fits = _home(bounds[rows], answer.start - shift, answer.end - shift)
        label = {ERROR: 1.0, NO_ERROR: 0.0}.get(answer.verdict, np.nan)
        if home is not None and (fits or label == 1):
            found = label, answer.kind, fits, fits and answer.is_blind
            placed.append((rows[home], session, answer.rater, *found))
        elif not np.isnan(label):
            strays.append(answer)
    columns = ["segment", "session", "rater", "label", "kind", "fits", "is_fair"]
    types = {"segment": int, "label": float, "fits": bool, "is_fair": bool}
    table = pd.DataFrame(placed, columns=columns).astype(types)
    if strays:
        problems.leave_out("answers", "it fits no segment", len(strays))
        are_most = sum(each.session in sessions for each in strays) >= table["label"].count()
        (problems.add if are_most else problems.warn)(
            f"{strays[0].place}: this answer fits no segment of {quoted(strays[0].session)} "
            f"({counted(len(strays), 'answer')} in all). Use the subtasks that were reviewed."
        )
    return table


def _home(bounds: Floats, start: float, end: float) -> tuple[int | None, bool]:
    """The segment that shares most with an interval or holds a point, and whether they coincide."""
    shared = np.minimum(bounds[:, 1], end) - np.maximum(bounds[:, 0], start)
    together = np.maximum(bounds[:, 1], end) - np.minimum(bounds[:, 0], start)
    holds = (bounds[:, 0] <= start) & (start < bounds[:, 1])
    overlap = np.nan_to_num(shared / together) if end > start else holds / 2
    if not (overlap > 0).any():
        return None, False
    return int(overlap.argmax()), bool(overlap.max() >= _LEAST_OVERLAP)
