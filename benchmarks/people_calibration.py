"""How often `compare` finds a rule in simulated cohorts, with the search done once for many.

A pool of people is simulated and its rules are listed. Each cohort is a fresh draw from the pool,
and gets its own covariates and test. Listing never sees the outcome, so this leaves the test as it
is; but cohorts of one pool overlap, so a count varies more than that of independent ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

import ilpmine
from benchmarks.headset import headset_cohort
from ilpmine.evidence.people.findings import PeopleSearch
from ilpmine.evidence.people.rates import PersonRates
from ilpmine.evidence.people.variables import Covariate
from ilpmine.evidence.permutation import ALPHA
from ilpmine.io.study.reading import study_from_frames
from ilpmine.learn.complete.search import RuleSpace
from ilpmine.mining.compare.question import as_covariate, read_outcome
from ilpmine.mining.compare.recording_terms import (
    recording_covariates,
    recording_table,
    with_context,
)
from ilpmine.mining.miner import open_miner
from ilpmine.mining.preparation import prepare

PERMUTATIONS = 199
KITCHEN_RATE_HZ = 40


@dataclass(frozen=True, eq=False)
class Pool:
    """`owner` gives each of `segments` its row of `people`."""

    people: pd.DataFrame
    segments: pd.DataFrame
    owner: np.ndarray
    recordings: pd.DataFrame
    space: RuleSpace
    of_context: np.ndarray

    @classmethod
    def simulated(cls, generator: str, differences: str, size: int, seed: int) -> Self:
        """Simulate with the "kitchen" or the "headset", and list the rules of a tenth or more."""
        if generator == "kitchen":
            made = ilpmine.simulate_study(
                None, size, seed, people=differences, rate_hz=KITCHEN_RATE_HZ
            )
            subtasks, traces, people = made.subtasks, made.traces, made.people
        else:
            subtasks, traces, people = headset_cohort(size, differences, seed)
        settings = {"search": {"min_participants": size // 10}}
        prepared = prepare(study_from_frames(subtasks, traces, settings, require_labels=False))
        rows = np.flatnonzero(prepared.study.tracked)
        with open_miner(prepared.measured, prepared.vocabulary) as miner:
            space = miner.fit(rows, prepared.study.settings)
            of_context = miner.context_only(space)
        segments = prepared.measured.segments.iloc[rows]
        owner = pd.Index(people["participant"]).get_indexer(segments["participant"])
        people = people.astype({"age": float, "moca": float})
        return cls(people, segments, owner, recording_table(prepared), space, of_context)

    def shuffled(self, seed: int) -> Self:
        """The same people with each other's groups and scores."""
        return replace(
            self, people=self.people.sample(frac=1, random_state=seed, ignore_index=True)
        )

    def draws(self, size: int, count: int, seed: int) -> Iterator[np.ndarray]:
        """Cohorts with the pool's share of each group, as rows of `people`."""
        rng = np.random.default_rng([seed, size])
        for _ in range(count):
            groups = self.people.groupby("group")
            yield np.sort(groups.sample(frac=size / len(self.people), random_state=rng).index)

    def rates(self, who: np.ndarray, wanted: np.ndarray) -> PersonRates:
        """Some rules' rates in some people."""
        person = pd.Index(who).get_indexer(self.owner)
        return PersonRates.of(self.space, person, wanted, self.space.lengths)

    def search(self, who: np.ndarray, outcome: str, adjust: list[str], seed: int) -> PeopleSearch:
        """The question that `compare` would ask of these people."""
        rates, people = self.rates(who, ~self.of_context), self.people.iloc[who]
        inside, asked = rates.person >= 0, read_outcome(people[outcome])
        covariates: list[Covariate] = [as_covariate(people[name]) for name in adjust]
        covariates += recording_covariates(
            self.recordings, self.segments[inside], rates.person[inside]
        )
        covariates = with_context(covariates, self.rates(who, self.of_context), asked)
        return PeopleSearch(rates, asked, covariates, permutations=PERMUTATIONS, seed=seed)


def is_supported(search: PeopleSearch, adjusted: bool = True) -> bool:
    """Whether the first rule is supported; no later one can be unless it is."""
    test = search.test(adjusted)
    best = test.strongest()
    return best is not None and test.p_value(best) <= ALPHA
