"""A recursive theory as Prolog holds it: the tabled definition of the target."""

from collections.abc import Sequence

import numpy as np

from ilpmine.logic.clauses import Clause
from ilpmine.logic.modes import Mode
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import list_text, term_text

FAILED, PROVED, ENDLESS = range(3)  # ENDLESS also stands for a proof that meets an error.


class RecursiveProgram:
    """Proves examples from clauses and the background alone.

    `given` holds the background's own clauses for the target, which every theory starts from.
    """

    def __init__(
        self, problem: Problem, target: str, recursive: Sequence[Mode], examples: Sequence[str]
    ) -> None:
        self._problem = problem
        goals = list_text([mode.goal for mode in recursive])
        given = problem.value("open_theory", target, goals, list_text(examples))
        self.given = [Clause.of_term(term) for term in given]
        self._calling = {(mode.name, mode.arity) for mode in recursive}
        self.load([])

    def recursive_positions(self, clause: Clause) -> list[int]:
        """Return the positions of the body literals that call the target."""
        return [
            k for k, each in enumerate(clause.body) if (each.name, len(each.args)) in self._calling
        ]

    def tabled(self, clauses: Sequence[Clause]) -> str | None:
        """Return the target as `Name/Arity` if a theory of these clauses calls it."""
        if not any(map(self.recursive_positions, [*self.given, *clauses])):
            return None
        head = [*self.given, *clauses][0].head
        return f"{term_text(head.name)}/{len(head.args)}"

    def load(self, clauses: Sequence[Clause], facts: Sequence[str] = ()) -> None:
        """Define the target by the given clauses, these clauses and these facts."""
        self._problem.ask("set_theory", _pairs([*self.given, *clauses]), list_text(facts))

    def outcomes(self, examples: Sequence[str]) -> np.ndarray:
        """Return `FAILED`, `PROVED` or `ENDLESS` for each example."""
        return self._codes("theory_outcomes", list_text(examples), "none")

    def counts(
        self, positives: Sequence[str], negatives: Sequence[str], noise: float
    ) -> tuple[int, int] | None:
        """Count the proved examples of each class, unless one never ends or `noise` is exceeded."""
        limit = f"{len(negatives)}-{int(min(noise, len(negatives)))}"
        codes = self._codes("theory_outcomes", list_text([*negatives, *positives]), limit)
        of, against = codes[len(negatives) :].sum(), codes[: len(negatives)].sum()
        return None if ENDLESS in codes or against > noise else (int(of), int(against))

    def covers_each(self, clauses: Sequence[Clause], examples: Sequence[str]) -> np.ndarray:
        """Mark the examples whose proof by the loaded theory can start with each clause."""
        codes = self._codes("rule_outcomes", _pairs(clauses), list_text(examples))
        return codes.reshape(len(clauses), len(examples)) == PROVED

    def _codes(self, predicate: str, *arguments: str) -> np.ndarray:
        return np.frombuffer(self._problem.ask(predicate, *arguments).encode(), np.uint8) - ord("0")


def _pairs(clauses: Sequence[Clause]) -> str:
    return term_text(tuple((clause.head, clause.body) for clause in clauses))
