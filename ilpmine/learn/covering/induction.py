"""The covering strategy: saturate a seed, search its bottom clause, keep the best, repeat."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.core.progress import Advance, warn
from ilpmine.learn.covering.coverage import MAX_PROOF_STEPS, ClauseCounter, to_bits
from ilpmine.learn.covering.language import NO_VALUE, head_values, read_language
from ilpmine.learn.covering.saturation import MAX_BOTTOM_LITERALS, Bottom, Saturator
from ilpmine.learn.covering.scores import criteria_for, score
from ilpmine.learn.covering.search import Hooks, Improvement, Search
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem

_KEPT_BOTTOM_CELLS = 20_000_000


@dataclass(frozen=True)
class Induced:
    """Clauses, which of all the examples each covers, and whether time ran out."""

    clauses: list[Clause]
    covers: np.ndarray
    timed_out: bool


class Learner:
    """Learns from any subset of fixed examples. Runs share all that does not depend on labels."""

    def __init__(
        self, problem: Problem, examples: Sequence[str], settings: LearnSettings, name: str
    ) -> None:
        self._problem, self._settings = problem, settings
        problem.set_depth(settings.depth)
        tables = LiteralTables(problem)
        language = read_language(tables, examples[0], name)
        self._values = head_values(tables, language, examples)
        self._fits = np.column_stack(
            [
                (self._values[:, columns] != NO_VALUE).all(axis=1)
                for columns in language.head_columns
            ]
        )
        self._saturator = Saturator(tables, language, settings.i)
        self._bottoms: dict[int, list[Bottom]] = {}
        self._bottom_cells = 0
        self._was_cut_short = False
        self.coverage = ClauseCounter(tables, language, self._values)
        self.coverage.compile(Saturator(tables, language, 0).saturate(0, self._values[0]))
        self._search = Search(self.coverage, Hooks(problem), settings)

    def bottoms(self, example: int) -> list[Bottom]:
        """Return an example's bottom clause under each head mode that it fits."""
        if example in self._bottoms:
            return self._bottoms[example]
        heads = np.flatnonzero(self._fits[example]).tolist()
        bottoms = [self._saturator.saturate(head, self._values[example]) for head in heads]
        self._was_cut_short |= any(bottom.is_cut_short for bottom in bottoms)
        self._bottom_cells += sum(bottom.literals.size for bottom in bottoms)
        if self._bottom_cells < _KEPT_BOTTOM_CELLS:
            self._bottoms[example] = bottoms
        return bottoms

    def induce(
        self, positives: np.ndarray, negatives: np.ndarray, deadline: float, advance: Advance
    ) -> Induced:
        """Learn a theory from the marked examples. `advance` is told of each settled seed."""
        strategy = self._settings.strategy
        seeds, in_play = positives.copy(), positives.copy()
        learned: list[tuple[Improvement, Clause, np.ndarray]] = []
        timed_out = False
        while seeds.any() and not timed_out:
            n_seeds = np.count_nonzero(seeds)
            best, timed_out = self._best_before(deadline, seeds, in_play, negatives)
            if best is not None:
                covered = self.coverage.of(best.bottom, best.body)
                learned.append((best, best.bottom.clause(best.body), covered))
                if strategy != "induce_max":
                    seeds &= ~covered
                if strategy == "induce":
                    in_play &= ~covered
            advance(n_seeds - np.count_nonzero(seeds))
        if strategy == "induce_max":
            learned = _distinct_best_first(learned, positives | negatives)
        covers = np.array([covered for _, _, covered in learned], dtype=bool)
        clauses = [clause for _, clause, _ in learned]
        return Induced(clauses, covers.reshape(len(clauses), len(positives)), timed_out)

    def warn_of_limits(self) -> None:
        """Tell the user what the search could not reach."""
        if n_unfit := int((~self._fits.any(axis=1)).sum()):
            warn(f"{n_unfit} examples fit no modeh, so no rule can cover them.")
        if self._was_cut_short:
            warn(
                f"A bottom clause was cut short (the limit is {MAX_BOTTOM_LITERALS:,} literals). "
                "Lower i or the modes' recall to choose what is left out."
            )
        if self.coverage.n_costly:
            warn(
                f"Clauses that need more than {MAX_PROOF_STEPS:,} steps for one example were "
                "passed over."
            )

    def _best_before(
        self, deadline: float, seeds: np.ndarray, positives: np.ndarray, negatives: np.ndarray
    ) -> tuple[Improvement | None, bool]:
        best = None
        self._problem.deadline = deadline
        try:
            for found in self._improvements(seeds, positives, negatives):
                best = found
        except TimeoutError:
            return best, True
        finally:
            self._problem.deadline = math.inf
        return best, False

    def _improvements(
        self, seeds: np.ndarray, positives: np.ndarray, negatives: np.ndarray
    ) -> Iterator[Improvement]:
        """Search a few seeds against one rising bar, and strike off those that are settled."""
        counts = int(np.count_nonzero(positives)), int(np.count_nonzero(negatives))
        criteria = criteria_for(self._settings, *counts)
        classes = np.array([to_bits(positives), to_bits(negatives)])
        # A clause must say more than its seed would as a fact.
        bar = score(criteria, 1, 0, 2), 1
        left = np.flatnonzero(seeds)
        wanted = 1 if self._settings.strategy == "induce_max" else self._settings.samplesize
        size = min(max(wanted, 1), len(left))
        winner = None
        for seed in left[np.arange(size) * len(left) // size].tolist():
            for bottom in self.bottoms(seed):
                for found in self._search.improvements(bottom, classes, criteria, bar):
                    bar, winner = found.merit, seed
                    yield found
            if winner is None:
                seeds[seed] = False
        if winner is not None:
            seeds[winner] = False  # The others lost to a raised bar, and keep their chance.


def _distinct_best_first(
    learned: list[tuple[Improvement, Clause, np.ndarray]], training: np.ndarray
) -> list[tuple[Improvement, Clause, np.ndarray]]:
    by_coverage: dict[bytes, tuple[Improvement, Clause, np.ndarray]] = {}
    for item in sorted(learned, key=lambda x: (-x[0].merit[0], len(x[0].body), x[1].text)):
        by_coverage.setdefault(item[2][training].tobytes(), item)
    return list(by_coverage.values())
