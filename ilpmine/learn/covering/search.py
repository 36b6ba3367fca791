"""The bounded search for the best clause within one bottom clause."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ilpmine.learn.covering.coverage import ClauseCounter, Clauses, Round
from ilpmine.learn.covering.refinement import EFFORT_PER_NODE
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.covering.scores import Criteria, beats, score
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.logic.problem import Problem

Merit = tuple[float, int]  # The score, then positives less negatives.


@dataclass(frozen=True)
class Improvement:
    """An acceptable clause: positions in a bottom clause."""

    bottom: Bottom
    body: tuple[int, ...]
    merit: Merit


class Hooks:
    """The problem's `prune/1` and its constraints, `false :- hypothesis(Head, Body, _), ...`."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.present: tuple[str, ...] = problem.value("open_hooks")

    def allow(self, hook: str, bottom: Bottom, bodies: np.ndarray) -> np.ndarray:
        """Mark the bodies that a hook has no objection to."""
        if hook not in self.present or len(bodies) == 0:
            return np.ones(len(bodies), dtype=bool)
        flags = self._problem.ask("objections", hook, *bottom.prolog_text, str(bodies.tolist()))
        return np.fromstring(flags[1:-1], np.int64, sep=",") == 0


class Search:
    """Searches bottom clauses a length at a time, refining the most promising clauses first."""

    def __init__(self, coverage: ClauseCounter, hooks: Hooks, settings: LearnSettings) -> None:
        self._coverage, self._hooks, self._settings = coverage, hooks, settings

    def improvements(
        self, bottom: Bottom, classes: np.ndarray, criteria: Criteria, bar: Merit
    ) -> Iterator[Improvement]:
        """Yield ever better acceptable clauses, from the bar up. Of equals the shortest wins."""
        clauses = self._head_alone(bottom, classes, criteria, bar)
        effort = self._settings.nodes * EFFORT_PER_NODE
        longest = self._settings.clauselength - 1
        for length in range(longest + 1):
            if found := self._best_of(bottom, clauses):
                bar = found.merit
                yield found
            if length == longest or effort <= 0:
                return
            parents = _promising(clauses, criteria, bar)
            if len(parents) == 0:
                return
            is_last = length + 1 == longest
            # Longer clauses must get their turn, so a middle round has half of what is left.
            share = effort if is_last or length == 0 else -(-effort // 2)
            round_ = Round(classes, criteria, bar, share, is_last, not self._hooks.present)
            clauses, spent = self._coverage.refine(
                bottom, clauses.bodies[parents], clauses.covers[parents], round_
            )
            effort -= spent
            if "prune" in self._hooks.present:
                clauses = clauses.take(self._hooks.allow("prune", bottom, clauses.bodies))

    def _head_alone(
        self, bottom: Bottom, classes: np.ndarray, criteria: Criteria, bar: Merit
    ) -> Clauses:
        covers = self._coverage.head_cover(bottom) & (classes[0] | classes[1])
        counts = np.bitwise_count((covers & classes).view(np.uint64)).sum(axis=1)
        positives, negatives = counts.tolist()
        bodies = np.zeros((1, 0), dtype=np.int32)
        is_candidate = (
            beats(criteria, positives, negatives, 1, bar)
            and (bottom.head_roles >= 0).all()
            and self._hooks.allow("prune", bottom, bodies)[0]
        )
        columns = positives, negatives, score(criteria, positives, negatives, 1), is_candidate
        return Clauses(bodies, covers[None], *(np.array([value]) for value in columns))

    def _best_of(self, bottom: Bottom, clauses: Clauses) -> Improvement | None:
        if not clauses.is_candidate.any():
            return None
        rows = np.flatnonzero(clauses.is_candidate)
        rows = rows[self._hooks.allow("constraint", bottom, clauses.bodies[rows])]
        if len(rows) == 0:
            return None
        gains = clauses.positives[rows] - clauses.negatives[rows]
        first = np.lexsort((-gains, -clauses.scores[rows]))[0]
        merit = float(clauses.scores[rows[first]]), int(gains[first])
        return Improvement(bottom, tuple(clauses.bodies[rows[first]].tolist()), merit)


def _promising(clauses: Clauses, criteria: Criteria, bar: Merit) -> np.ndarray:
    """Return the clauses whose children could beat the bar, best first."""
    fewest = _fewest_positives(criteria, clauses.bodies.shape[1] + 2, bar)
    (rows,) = (clauses.positives >= fewest).nonzero()
    return rows[(-clauses.scores[rows]).argsort(kind="stable")]


@lru_cache(maxsize=256)
def _fewest_positives(criteria: Criteria, length: int, bar: Merit) -> int:
    counts = range(int(criteria.n_examples) + 1)
    return bisect_left(counts, True, key=lambda count: beats(criteria, count, 0, length, bar))
