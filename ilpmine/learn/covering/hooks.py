"""A problem's own say in the search: `prune/1`, constraints, `cost/3`, and limits on variables."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.learn.covering.contest import NO_BAR, Contest
from ilpmine.learn.covering.coverage import Clauses
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.covering.scores import Merit, beats, score
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import term_text

_ASKED_FOR_BY = {"cost": ("evalfn", "cost/3"), "refine": ("refine", "refine/2")}


class Hooks:
    """Asks Prolog what the problem makes of clauses."""

    def __init__(self, problem: Problem, settings: LearnSettings, target: str, name: str) -> None:
        self._problem, self._minscore = problem, settings.minscore
        asked = [
            k for k, (setting, _) in _ASKED_FOR_BY.items() if vars(settings)[setting] == "user"
        ]
        wanted = term_text(("prune", "constraint", *asked))
        self._found = set(problem.value("open_hooks", target, wanted))
        for setting, predicate in (_ASKED_FOR_BY[k] for k in asked if k not in self._found):
            raise InputError(f"{name}: {setting} = user needs {predicate}. Define it.")
        limits = [
            math.inf if most is None else most for most in (settings.language, settings.newvars)
        ]
        self._prune = f"prune({','.join(map(term_text, limits))})"
        self.prunes = "prune" in self._found or min(limits) < math.inf
        self.can_object = self.prunes or not self._found.isdisjoint({"constraint", "cost"})

    def tell_examples(self, contest: Contest) -> None:
        """Let `example/3` list the examples that a run learns from."""
        if "examples" in self._found:
            self._problem.ask("tell_examples", *contest.all_listed)

    def tell_seed(self, example: str, bottom: Bottom) -> None:
        """Let `example_saturated/1` and `bottom/1` describe the search that starts now."""
        if "seed" in self._found:
            self._problem.ask("tell_seed", example, *bottom.prolog_text)

    def unpruned(self, bottom: Bottom, clauses: Clauses) -> Clauses:
        """Drop the clauses that are outside the problem's limits."""
        if not self.prunes:
            return clauses
        return clauses.take(self._verdicts(self._prune, bottom, clauses) == 0)

    def judged(self, bottom: Bottom, clauses: Clauses) -> Clauses:
        """Score clauses by the user's cost, and strike the candidates that break a constraint."""
        if "cost" in self._found:
            scores = -self._verdicts("cost", bottom, clauses)
            is_good = (scores > -math.inf) & (scores >= self._minscore)
            clauses = replace(clauses, scores=scores, is_candidate=clauses.is_candidate & is_good)
        if "constraint" in self._found:
            rows = np.flatnonzero(clauses.is_candidate)
            clauses.is_candidate[rows] = (
                self._verdicts("constraint", bottom, clauses.take(rows)) == 0
            )
        return clauses

    def prunes_clause(self, clause: Clause) -> bool:
        """Like `unpruned`, for a clause from anywhere."""
        return self.prunes and self._verdict(self._prune, clause, 0, 0) > 0

    def objects(self, clause: Clause, positives: int, negatives: int) -> bool:
        """Does a clause from anywhere break a constraint?"""
        counts = positives, negatives
        return "constraint" in self._found and self._verdict("constraint", clause, *counts) > 0

    def score(self, contest: Contest, clause: Clause, positives: int, negatives: int) -> float:
        """Score a clause from anywhere that covers at least one positive."""
        if "cost" in self._found and contest.is_final:
            return -self._verdict("cost", clause, positives, negatives)
        return score(contest.criteria, positives, negatives, len(clause.body) + 1)

    def merit(
        self, contest: Contest, clause: Clause, positives: int, negatives: int
    ) -> Merit | None:
        """Return the merit of a clause from anywhere, if it is acceptable."""
        if not beats(contest.criteria, positives, negatives, len(clause.body) + 1, NO_BAR):
            return None
        value = self.score(contest, clause, positives, negatives)
        is_poor = value == -math.inf or value < self._minscore
        if contest.is_final and (is_poor or self.objects(clause, positives, negatives)):
            return None
        return value, positives - negatives

    def warn_if_violated(self, clauses: Sequence[Clause]) -> None:
        """Constraints that call the target judge one clause at a time. Try them on all at once."""
        if "target" in self._found and len(clauses) > 1:
            listed = term_text(tuple((clause.head, clause.body) for clause in clauses))
            if self._problem.value("theory_violation", listed):
                warn("Each rule meets the constraints alone, but the rules together break one.")

    def _verdicts(self, hook: str, bottom: Bottom, clauses: Clauses) -> np.ndarray:
        if len(clauses) == 0:
            return np.zeros(0)
        rows = np.column_stack([clauses.positives, clauses.negatives, clauses.bodies])
        return self._ask(hook, *bottom.prolog_text, rows.tolist())

    def _verdict(self, hook: str, clause: Clause, positives: int, negatives: int) -> float:
        row = [positives, negatives, *range(len(clause.body))]
        return float(self._ask(hook, term_text(clause.head), term_text(clause.body), [row])[0])

    def _ask(self, hook: str, head: str, literals: str, rows: list[list[int]]) -> np.ndarray:
        verdicts = self._problem.ask("verdicts", hook, head, literals, str(rows))
        return np.fromstring(verdicts[1:-1], sep=",")
