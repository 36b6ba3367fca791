"""The bounded search for the best clause within one bottom clause."""

from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ilpmine.learn.covering.contest import Contest, Entry
from ilpmine.learn.covering.coverage import ClauseCounter, Clauses, Round
from ilpmine.learn.covering.hooks import Hooks
from ilpmine.learn.covering.language import Language
from ilpmine.learn.covering.lazy import LazyLiterals
from ilpmine.learn.covering.refinement import EFFORT_PER_NODE
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.covering.scores import Criteria, Merit, beats, score
from ilpmine.learn.covering.settings import MAX_CLAUSE_LENGTH, LearnSettings

_FREE_EQUALITIES = 3


class BottomSearch:
    """Searches bottom clauses a length at a time, refining the most promising clauses first."""

    def __init__(
        self,
        counter: ClauseCounter,
        hooks: Hooks,
        lazy: LazyLiterals,
        language: Language,
        settings: LearnSettings,
    ) -> None:
        self._counter, self._hooks, self._lazy, self._settings = counter, hooks, lazy, settings
        self._is_equality = np.array([mode.name == "=" for mode in language.bodies], dtype=bool)
        self._is_recursive = np.array(
            [m in language.recursive for m in language.bodies], dtype=bool
        )

    def run(self, bottom: Bottom, contest: Contest) -> None:
        """Enter a bottom clause's best acceptable clauses, the shorter ones first."""
        longest = self._settings.clauselength - 1
        effort = self._descend(bottom, contest, longest, self._settings.nodes * EFFORT_PER_NODE)
        # Aleph does not count `=` towards clauselength. Such clauses get the nodes that are left.
        free = min(int(self._is_equality[bottom.literals[:, 0]].sum()), _FREE_EQUALITIES)
        if effort > 0 and free:
            self._descend(bottom, contest, min(longest + free, MAX_CLAUSE_LENGTH - 1), effort)

    def _descend(self, bottom: Bottom, contest: Contest, longest: int, effort: int) -> int:
        """Search to a body length. Return the effort left, or 0 if no longer clause could win."""
        bottom, blanks = self._lazy.set_apart(bottom)
        fixed = range(len(bottom.literals))
        is_extended = longest >= self._settings.clauselength
        is_decisive = contest.is_final and not (self._hooks.can_object or is_extended)
        head = self._head_alone(bottom, contest)
        self._judge(bottom, self._hooks.unpruned(bottom, head), contest)
        clauses = head
        for length in range(1, longest + 1):
            parents = clauses.take(_promising(clauses, contest.criteria, contest.bar))
            if len(parents) == 0 or effort <= 0:
                return 0
            is_last = length == longest
            # Longer clauses must get their turn, so a middle round has half of what is left.
            share = effort if is_last or length == 1 else -(-effort // 2)
            goal = contest.classes, contest.criteria, contest.bar
            round_ = Round(*goal, share, fixed, is_last, is_decisive)
            bottom, clauses, spent = self._children(bottom, blanks, parents, contest, round_)
            effort -= spent
            if is_extended:
                counted = ~self._is_equality[bottom.literals[clauses.bodies, 0]]
                clauses = clauses.take(counted.sum(axis=1) < self._settings.clauselength)
            clauses = self._judge(bottom, self._hooks.unpruned(bottom, clauses), contest)
        return effort

    def _children(
        self,
        bottom: Bottom,
        blanks: list[list[int]],
        parents: Clauses,
        contest: Contest,
        round_: Round,
    ) -> tuple[Bottom, Clauses, int]:
        found: list[Clauses] = []
        spent = 0
        if blanks:
            half = replace(round_, max_effort=-(-round_.max_effort // 2))
            bottom, found, spent = self._lazy.extend(bottom, blanks, parents, contest, half)
            round_ = replace(round_, max_effort=max(round_.max_effort - spent, 1))
        others, more = self._counter.refine(bottom, parents.bodies, parents.covers, round_)
        return bottom, Clauses.joined([*found, others]) if found else others, spent + more

    def _head_alone(self, bottom: Bottom, contest: Contest) -> Clauses:
        classes, criteria = contest.classes, contest.criteria
        covers = self._counter.head_cover(bottom) & (classes[0] | classes[1])
        counts = np.bitwise_count((covers & classes).view(np.uint64)).sum(axis=1)
        positives, negatives = counts.tolist()
        is_candidate = (
            beats(criteria, positives, negatives, 1, contest.bar) and (bottom.head_roles >= 0).all()
        )
        value = score(criteria, positives, negatives, 1) if positives else 0.0
        columns = (np.array([each]) for each in (positives, negatives, value, is_candidate))
        return Clauses(np.zeros((1, 0), dtype=np.int32), covers[None], *columns)

    def _judge(self, bottom: Bottom, clauses: Clauses, contest: Contest) -> Clauses:
        """Enter the best candidates, and return all the clauses with their final scores."""
        if contest.is_final:
            clauses = self._hooks.judged(bottom, clauses)
        (rows,) = clauses.is_candidate.nonzero()
        if len(rows) == 0:
            return clauses
        gains = clauses.positives - clauses.negatives
        rows = rows[np.lexsort((-gains[rows], -clauses.scores[rows]))]
        # Estimates favour clauses that do not recurse, so each kind has places of its own.
        recurses = self._is_recursive[bottom.literals[clauses.bodies[rows], 0]].any(axis=1)
        for row in (*rows[~recurses][: contest.places], *rows[recurses][: contest.places]):
            body, merit = (
                tuple(clauses.bodies[row].tolist()),
                (float(clauses.scores[row]), int(gains[row])),
            )
            contest.enter(
                Entry(bottom.clause(body), merit, partial(self._counter.of, bottom, body))
            )
        return clauses


def _promising(clauses: Clauses, criteria: Criteria, bar: Merit) -> np.ndarray:
    """Return the clauses whose children could beat the bar, best first."""
    fewest = fewest_positives(criteria, clauses.bodies.shape[1] + 2, bar)
    (rows,) = (clauses.positives >= fewest).nonzero()
    return rows[(-clauses.scores[rows]).argsort(kind="stable")]


@lru_cache(maxsize=256)
def fewest_positives(criteria: Criteria, length: int, bar: Merit) -> int:
    """Return how many positives a clause of this length needs to beat the bar, at best."""
    counts = range(int(criteria.n_examples) + 1)
    return bisect_left(counts, True, key=lambda count: beats(criteria, count, 0, length, bar))
