"""The bounded search for the best clause within one bottom clause."""

from bisect import bisect_left
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from ilpmine.learn.covering.contest import Contest, Entry
from ilpmine.learn.covering.coverage import ClauseCounter, Clauses, Parents, Round
from ilpmine.learn.covering.hooks import Hooks
from ilpmine.learn.covering.language import Language
from ilpmine.learn.covering.lazy import LazyLiterals
from ilpmine.learn.covering.refinement import EFFORT_PER_NODE
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.covering.scores import Criteria, Merit, beats, score
from ilpmine.learn.covering.settings import MAX_CLAUSE_LENGTH, LearnSettings

_FREE_EQUALITIES = 3
_SHORTLISTED = 12  # Of one length from one bottom clause: recursive clauses, and as many others.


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
        if effort > 0 and (free := int(self._is_equality[bottom.literals[:, 0]].sum())):
            longest = min(longest + min(free, _FREE_EQUALITIES), MAX_CLAUSE_LENGTH - 1)
            self._descend(bottom, contest, longest, effort)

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
            rows = _promising(clauses, contest.criteria, contest.bar)
            if len(rows) == 0 or effort <= 0:
                return 0
            parents = clauses.bodies.take(rows, axis=0), clauses.covers.take(rows, axis=0)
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
        parents: Parents,
        contest: Contest,
        round_: Round,
    ) -> tuple[Bottom, Clauses, int]:
        found: list[Clauses] = []
        spent = 0
        if blanks:
            half = replace(round_, max_effort=-(-round_.max_effort // 2))
            bottom, found, spent = self._lazy.extend(bottom, blanks, parents, contest, half)
            round_ = replace(round_, max_effort=max(round_.max_effort - spent, 1))
        others, more = self._counter.refine(bottom, *parents, round_)
        return bottom, Clauses.joined([*found, others]) if found else others, spent + more

    def _head_alone(self, bottom: Bottom, contest: Contest) -> Clauses:
        classes, criteria, head = (
            contest.classes,
            contest.criteria,
            (bottom.columns, bottom.head_arguments),
        )
        if head not in contest.head_counts:
            covers = self._counter.head_cover(bottom) & (classes[0] | classes[1])
            counts = np.bitwise_count((covers & classes).view(np.uint64)).sum(axis=1)
            contest.head_counts[head] = covers, *counts.tolist()
        covers, positives, negatives = contest.head_counts[head]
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
        if not contest.is_final:  # Estimates favour clauses that do not recurse.
            recurses = self._is_recursive[bottom.literals[clauses.bodies[rows], 0]].any(axis=1)
            rows = np.concatenate([rows[recurses][:_SHORTLISTED], rows[~recurses][:_SHORTLISTED]])
        for row in rows[: 1 if contest.is_final else None].tolist():
            body = tuple(clauses.bodies[row].tolist())
            merit = float(clauses.scores[row]), int(gains[row])
            cover = partial(self._counter.of, bottom, body)
            contest.enter(Entry(partial(bottom.clause, body), merit, cover))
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
