"""A prepared study seen person by person. Nothing here comes from a rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats, Ints
from ilpmine.evidence.people.variables import Covariate
from ilpmine.mining.compare.question import Question
from ilpmine.mining.compare.recording_terms import recording_covariates, recording_table
from ilpmine.mining.compare.scores import UsualScore, Visits, usual_scores
from ilpmine.mining.preparation import PreparedStudy


@dataclass(frozen=True, eq=False)
class ComparedCohort:
    """`recordings` is a `recording_table`; `ignored` names the parts of it not to allow for."""

    prepared: PreparedStudy
    question: Question
    visits: Visits
    recordings: pd.DataFrame
    scores: list[UsualScore]
    ignored: Sequence[str]

    @classmethod
    def of(cls, prepared: PreparedStudy, question: Question, ignored: Sequence[str] = ()) -> Self:
        """Find each segment's person, and measure the recordings and the usual scores."""
        segments, is_cut = prepared.study.segments, bool(prepared.study.settings.subtasks.cut)
        person = question.people.index.get_indexer(segments["participant"]).astype(np.int64)
        visits = Visits(segments, person, prepared.study.tracked, not is_cut)
        scores = usual_scores(prepared, is_cut)
        return cls(prepared, question, visits, recording_table(prepared), scores, ignored)

    @property
    def rows(self) -> Ints:
        """The segments that count."""
        return self.visits.rows

    @property
    def person(self) -> Ints:
        """The owner of each of `rows`, as a row of the question's people."""
        return self.visits.person[self.rows]

    def recording_covariates(self, among: Ints | slice = slice(None)) -> list[Covariate]:
        """All that differs between the recordings of some people, ignored or not."""
        segments = self.prepared.measured.segments.iloc[self.rows]
        return recording_covariates(self.recordings, segments, self.person, among)

    def covariates(self, among: Ints | slice = slice(None)) -> list[Covariate]:
        """What the user named, and what is allowed for by default."""
        recorded = [
            each for each in self.recording_covariates(among) if each.name not in self.ignored
        ]
        return [*self.question.covariates, *recorded]

    @cached_property
    def score_table(self) -> pd.DataFrame:
        """Each person's usual scores."""
        by_person = self.visits.by_person
        return pd.DataFrame({s.column: by_person(s.values, s.is_total) for s in self.scores})

    @cached_property
    def measure_table(self) -> Floats:
        """Each person's mean and spread of every measure, and of segment length."""
        measures = self.prepared.measured.measures.assign(duration=self.prepared.design.duration_s)
        grouped = measures.iloc[self.rows].groupby(self.person)
        return np.c_[grouped.mean(), grouped.std()]


def filled(table: pd.DataFrame, among: Ints | slice = slice(None)) -> pd.DataFrame:
    """Give a missing value the median of some people, and drop columns that none of them has."""
    return table.fillna(table.iloc[among].median()).loc[:, table.iloc[among].notna().any()]
