"""Check the search against Prolog's own proof."""

from collections.abc import Iterable, Sequence

import numpy as np

from ilpmine.core.errors import InternalError
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem, example_texts
from ilpmine.logic.terms import Term


def prove(
    problem: Problem, clause: Clause, examples: Sequence[Term], expected: np.ndarray
) -> np.ndarray:
    """Return a mask of the examples that Prolog proves, which must be those at `expected`."""
    return prove_each(problem, [clause], example_texts(clause.head, examples), [expected])[0]


def prove_each(
    problem: Problem,
    clauses: Sequence[Clause],
    heads: Sequence[str],
    expected: Iterable[np.ndarray],
) -> np.ndarray:
    """Like `prove`, with a row for each clause, for examples that are given as Prolog text."""
    proved = problem.covers_each(clauses, heads)
    for clause, row, found in zip(clauses, proved, expected, strict=True):
        if not np.array_equal(np.flatnonzero(row), found):
            raise InternalError(
                f"Prolog proves `{clause}` for {row.sum()} examples, but the search found "
                f"{len(found)} or other ones. A background predicate that draws random numbers "
                "or keeps state between calls can cause this."
            )
    return proved
