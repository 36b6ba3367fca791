"""The people that a planned study would recruit: a pilot's, or ones that are assumed."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.sparse import csc_array, csr_array

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import (
    Design,
    ListedCoverage,
    RuleCoverage,
    codes,
    covered_by,
    group_means,
)

PERSON_LOG_ODDS_SD = 0.5
MOST_SEGMENTS_EACH = 1000
_RULES_TO_CHOOSE_FROM = 32


class ErrorPattern(Protocol):
    """How errors and the rule in question fall together."""

    def draw(self, study: int, cohort: "Recruits", rng: np.random.Generator) -> tuple[Bools, Bools]:
        """Return the labels of these segments in a numbered study, and those of the rule."""


@dataclass(frozen=True, eq=False)
class PilotPattern:
    """A rule that stays with its segments, and equally likely truths, which studies take in turn.

    Each truth has a row of `chances` of an error, and two `strengths`: that of its own rule, which
    is there to be found, and that of the rule to be confirmed.
    """

    covered: Bools
    chances: Floats
    strengths: Floats

    def draw(self, study: int, cohort: "Recruits", rng: np.random.Generator) -> tuple[Bools, Bools]:
        chance = self.chances[study % len(self.chances)]
        return rng.random(len(cohort.rows)) < chance[cohort.rows], self.covered[cohort.rows]

    def middle(self) -> Floats:
        """The mean chances of the fifth of the truths in which the rule is of middling strength."""
        return self.chances[np.array_split(np.argsort(self.strengths[:, 1]), 5)[2]].mean(axis=0)


@dataclass(frozen=True)
class Assumptions:
    """A study with no pilot. The defaults are the size and error rate of the source paper's.

    Attributes:
        segments: Coded segments for each participant.
        error_rate: The share of them that hold an error.
        pattern_share: The share of the errors that the rule matches.
        false_alarm_rate: The share of the other segments that it matches.
    """

    segments: int = 16
    error_rate: float = 0.21
    pattern_share: float = 0.25
    false_alarm_rate: float = 0.03

    def __post_init__(self) -> None:
        if not 2 <= self.segments <= MOST_SEGMENTS_EACH:
            raise InputError(f"segments is {self.segments}. Give 2 to {MOST_SEGMENTS_EACH:,}.")
        for name in ("error_rate", "pattern_share", "false_alarm_rate"):
            share, may_be_whole = getattr(self, name), name != "error_rate"
            if not (0 < share < 1 or (may_be_whole and share in (0, 1))):
                raise InputError(f"{name} is {share}. Give a share, such as 0.25 for 25%.")

    def draw(self, study: int, cohort: "Recruits", rng: np.random.Generator) -> tuple[Bools, Bools]:
        person = cohort.design.person
        errors = rng.binomial(len(person), self.error_rate)
        matched = rng.binomial(errors, self.pattern_share)
        false_alarms = rng.binomial(len(person) - errors, self.false_alarm_rate)
        covered = cohort.some_pattern(matched + false_alarms, rng)
        latent = rng.normal(0, PERSON_LOG_ODDS_SD, person.max() + 1)[person]
        latent += rng.logistic(size=len(person))
        labels = np.empty(len(person), dtype=bool)
        for part, count in ((covered, matched), (~covered, errors - matched)):
            labels[part] = latent[part].argsort().argsort() < count
        return labels, covered


@dataclass(frozen=True, eq=False)
class Recruits:
    """One planned study's segments, as rows of the population, and its candidate rules."""

    rows: Ints
    design: Design
    coverage: ListedCoverage
    context_only: Bools

    def some_pattern(self, count: int, rng: np.random.Generator) -> Bools:
        """Mark so many segments that move alike, and are not just those of some circumstance.

        Random segments would be harder to find than a real pattern, which many overlapping rules
        describe. So they are a candidate's, with a few added or dropped to make up the count.
        """
        misfit = np.abs(np.diff(self.coverage.indptr) - count) + rng.random(len(self.context_only))
        nearest = np.argsort(np.where(self.context_only, np.inf, misfit))[:_RULES_TO_CHOOSE_FROM]
        luck = rng.random(len(self.rows))
        orders = [covered_by(self.coverage, rule) + luck for rule in nearest] or [luck]
        masks = np.array([(-order).argsort().argsort() < count for order in orders])
        return masks[np.argmax((self._unexplained(masks.T.astype(float)) ** 2).sum(axis=0))]

    def _unexplained(self, columns: Floats) -> Floats:
        """Take out what goes with the person, the subtask and the segment's length."""
        design = self.design
        both = np.c_[np.log(design.duration_s), columns]
        for group in (design.person, codes(design.subtask)):
            both = both - group_means(both, group)
        length, columns = both[:, :1], both[:, 1:]
        return columns - length @ np.linalg.lstsq(length, columns)[0]


@dataclass(frozen=True, eq=False)
class Population:
    """Segments with every rule that a search could list for them.

    `rules` is (rules, segments), and each of `people` holds one person's rows.
    """

    design: Design
    rules: csc_array
    context_only: Bools
    people: list[Ints]
    pattern: ErrorPattern
    fewest_segments: int

    @classmethod
    def of(
        cls,
        design: Design,
        space: RuleCoverage,
        context_only: Bools,
        pattern: ErrorPattern,
        fewest: int,
    ) -> "Population":
        """Take each participant of a design as one kind of person."""
        entries = np.ones(len(space.indices), dtype=bool), space.indices, space.indptr
        rules = csr_array(entries, shape=(len(space.indptr) - 1, len(design))).tocsc()
        people = [np.flatnonzero(design.person == k) for k in range(design.person.max() + 1)]
        return cls(design, rules, context_only, people, pattern, fewest)

    def with_segments_each(self, count: int) -> "Population":
        """Let each person do so many segments, going on through the next person's."""
        people = [(rows[0] + np.arange(count)) % len(self.design) for rows in self.people]
        session = np.zeros(len(self.design), dtype=str)
        return replace(self, people=people, design=replace(self.design, session=session))

    def recruit(self, size: int, rng: np.random.Generator) -> Recruits:
        """Draw people. Nobody comes once more than another, which a real cohort's spread needs."""
        order = np.resize(rng.permutation(len(self.people)), size)
        rows = np.concatenate([self.people[kind] for kind in order])
        person = np.repeat(np.arange(size), [len(self.people[kind]) for kind in order])
        design = self.design.take(rows)
        visits = codes(person, design.session).astype(str)
        design = replace(design, participant=person.astype(str), session=visits, start_s=None)
        matrix = self.rules[:, rows].tocsr()
        common = np.diff(matrix.indptr) >= self.fewest_segments
        matrix = matrix[np.flatnonzero(common)]
        indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        coverage = ListedCoverage(indptr, indices, len(rows))
        return Recruits(rows, design, coverage, self.context_only[common])
