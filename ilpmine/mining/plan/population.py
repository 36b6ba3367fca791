"""The people that a planned study would recruit: a pilot's, or ones that are assumed."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.sparse import csc_array, csr_array

from ilpmine.core.errors import InputError
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import Design, ListedCoverage, RuleCoverage, codes

PERSON_LOG_ODDS_SD = 0.5
MOST_SEGMENTS_EACH = 1000


class ErrorPattern(Protocol):
    """How errors and the rule in question fall together."""

    def draw(self, rows: Ints, person: Ints, rng: np.random.Generator) -> tuple[Bools, Bools]:
        """Return the labels of these segments, and which of them the rule covers."""


@dataclass(frozen=True, eq=False)
class PilotPattern:
    """A rule that stays with its segments. Errors fall by one row of `chances`, drawn by weight."""

    covered: Bools
    chances: Floats
    weights: Floats

    def draw(self, rows: Ints, person: Ints, rng: np.random.Generator) -> tuple[Bools, Bools]:
        chance = self.chances[rng.choice(len(self.weights), p=self.weights)]
        return rng.random(len(rows)) < chance[rows], self.covered[rows]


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

    def draw(self, rows: Ints, person: Ints, rng: np.random.Generator) -> tuple[Bools, Bools]:
        latent = rng.normal(0, PERSON_LOG_ODDS_SD, person.max() + 1)[person]
        latent += rng.logistic(size=len(rows))
        labels = latent.argsort().argsort() < rng.binomial(len(rows), self.error_rate)
        chance = np.where(labels, self.pattern_share, self.false_alarm_rate)
        return labels, rng.random(len(rows)) < chance


@dataclass(frozen=True, eq=False)
class Recruits:
    """One planned study's segments, as rows of the population, and its candidate rules."""

    rows: Ints
    design: Design
    coverage: ListedCoverage
    context_only: Bools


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
