"""The covering strategy: search a few seeds, keep the best clause, and repeat on what is left."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ilpmine.core.progress import Advance
from ilpmine.learn.covering.contest import Contest, Entry
from ilpmine.learn.covering.learner import Learner
from ilpmine.logic.clauses import Clause


@dataclass(frozen=True)
class Induced:
    """Clauses, and whether time ran out. `covers` has the search's row of examples for each."""

    clauses: list[Clause]
    covers: np.ndarray | None  # None for a recursive theory, which only Prolog can count.
    timed_out: bool


def induce(
    learner: Learner, positives: np.ndarray, negatives: np.ndarray, advance: Advance
) -> Induced:
    """Learn a theory from the marked examples. `advance` is told of each settled seed."""
    settings = learner.settings
    seeds, in_play, against = positives.copy(), positives.copy(), negatives.copy()
    learned: list[tuple[Entry, np.ndarray]] = []
    timed_out = False
    while seeds.any() and not timed_out:
        n_seeds = np.count_nonzero(seeds)
        contest = Contest(settings, learner.texts, in_play.copy(), against.copy())
        try:
            _hold(contest, learner, seeds)
        except TimeoutError:
            timed_out = True
        if contest.best is not None:
            with learner.problem.until(None):
                covered = contest.best.cover()
            is_idle = not (_removes_covered(learner) or (covered & seeds).any())
            if settings.strategy == "induce_max" or not is_idle:
                learned.append((contest.best, covered))
            if settings.strategy != "induce_max":
                # A threshold that fails on the very seed that proposed it must not win for ever.
                seeds[list(spread(seeds, settings.samplesize)) if is_idle else covered] = False
            if _removes_covered(learner):
                in_play &= ~covered
                against &= ~(covered & (settings.evalfn == "posonly"))
        advance(n_seeds - np.count_nonzero(seeds))
    if settings.strategy == "induce_max":
        learned = _distinct_best_first(learned, positives | negatives)
    covers = np.array([covered for _, covered in learned], dtype=bool)
    clauses = [entry.clause for entry, _ in learned]
    return Induced(clauses, covers.reshape(len(clauses), len(positives)), timed_out)


def spread(seeds: np.ndarray, wanted: int) -> Iterator[int]:
    """Yield up to `wanted` of the marked seeds, evenly spaced from the first."""
    left = np.flatnonzero(seeds)
    size = min(max(wanted, 1), len(left))
    yield from left[np.arange(size) * len(left) // max(size, 1)].tolist()


def _removes_covered(learner: Learner) -> bool:
    # A clause that need not cover its seed would otherwise win again and again.
    strategy = learner.settings.strategy
    return strategy == "induce" or (strategy == "induce_cover" and not learner.keeps_to_seeds)


def _hold(contest: Contest, learner: Learner, seeds: np.ndarray) -> None:
    """Search a few seeds against one rising bar, and strike off those that are settled."""
    is_max = learner.settings.strategy == "induce_max"
    for seed in spread(seeds, 1 if is_max else learner.settings.samplesize):
        learner.search(seed, contest)
        # A seed that lost to a raised bar keeps its chance.
        if contest.best is None or is_max:
            seeds[seed] = False


def _distinct_best_first(
    learned: list[tuple[Entry, np.ndarray]], training: np.ndarray
) -> list[tuple[Entry, np.ndarray]]:
    by_coverage: dict[bytes, tuple[Entry, np.ndarray]] = {}
    for item in sorted(
        learned, key=lambda x: (-x[0].merit[0], len(x[0].clause.body), x[0].clause.text)
    ):
        by_coverage.setdefault(item[1][training].tobytes(), item)
    return list(by_coverage.values())
