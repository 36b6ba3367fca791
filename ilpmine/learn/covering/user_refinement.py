"""The search under `refine/2`: the problem says which clauses follow from which.

Such clauses may call anything in any order, so Prolog counts what they cover.
"""

import heapq
from collections.abc import Sequence
from functools import partial
from itertools import count

import numpy as np

from ilpmine.learn.covering.contest import Contest, Entry
from ilpmine.learn.covering.hooks import Hooks
from ilpmine.learn.covering.refinement import EFFORT_PER_NODE
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.covering.search import fewest_positives
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import list_text, term_text


class UserSearch:
    """Refines the shortest open clause, and of those the best, until the nodes are spent."""

    def __init__(
        self,
        problem: Problem,
        texts: Sequence[str],
        hooks: Hooks,
        settings: LearnSettings,
        is_lazy: bool,
    ) -> None:
        self._problem, self._texts, self._hooks = problem, texts, hooks
        self._settings, self._is_lazy = settings, is_lazy
        self._covers: dict[str, np.ndarray] = {}

    def forget(self) -> None:
        """Drop the counts, after the background has changed."""
        self._covers.clear()

    def run(self, bottom: Bottom, contest: Contest) -> None:
        """Enter the acceptable clauses that `refine/2` leads to."""
        settings, serials = self._settings, count()
        within = "none" if settings.construct_bottom == "false" else list_text(bottom.prolog_text)
        examples = list_text(contest.all_listed) if self._is_lazy else "[]"
        effort, seen = settings.nodes * EFFORT_PER_NODE, set[str]()
        waiting = [(0, 0.0, next(serials), len(self._texts), "start")]
        while waiting and effort > 0:
            length, _, _, positives, parent = heapq.heappop(waiting)
            if length and positives < fewest_positives(contest.criteria, length, contest.bar):
                continue
            tried, pairs = self._problem.value("refinements", parent, within, str(effort), examples)
            clauses = {
                c.text: c for c in (Clause.of(*pair) for pair in pairs) if c.text not in seen
            }
            seen.update(clauses)
            new = list(clauses.values())[: -(-effort // EFFORT_PER_NODE)]
            effort -= tried + len(new) * (EFFORT_PER_NODE - 1)
            for clause, positives, value in self._judge(new, contest):
                text = term_text((clause.head, clause.body))
                heapq.heappush(
                    waiting, (len(clause.body) + 1, -value, next(serials), positives, text)
                )

    def _judge(self, clauses: list[Clause], contest: Contest) -> list[tuple[Clause, int, float]]:
        """Enter the candidates. Return all that cover positives, with how many and a score."""
        hooks, longest = self._hooks, self._settings.clauselength
        clauses = [
            clause
            for clause in clauses
            if sum(literal.name != "=" for literal in clause.body) < longest
            and not hooks.prunes_clause(clause)
        ]
        if unknown := [clause for clause in clauses if clause.text not in self._covers]:
            rows = self._problem.covers_each(unknown, self._texts)
            self._covers |= {clause.text: row for clause, row in zip(unknown, rows, strict=True)}
        judged = []
        for clause in clauses:
            cover = self._covers[clause.text]
            counts = [
                int((cover & among).sum()) for among in (contest.positives, contest.negatives)
            ]
            merit = hooks.merit(contest, clause, *counts)
            if merit is not None and merit > contest.bar:
                contest.enter(Entry(partial(Clause, clause.head, clause.body), merit, cover.copy))
            if counts[0]:
                judged.append((clause, counts[0], hooks.score(contest, clause, *counts)))
        return judged
