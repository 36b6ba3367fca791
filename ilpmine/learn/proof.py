"""Check the search against Prolog's own proof."""

from collections.abc import Sequence

import numpy as np

from ilpmine.core.errors import InternalError
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Term


def prove(
    problem: Problem, clause: Clause, examples: Sequence[Term], expected: np.ndarray
) -> np.ndarray:
    """Return a mask of the examples that Prolog proves, which must be those at `expected`."""
    covered = problem.covers(clause, examples)
    require_agreement(clause, np.flatnonzero(covered), expected)
    return covered


def require_agreement(clause: Clause, proved: np.ndarray, found: np.ndarray) -> None:
    """Stop unless Prolog proved a clause for just the examples that the search found."""
    if not np.array_equal(proved, found):
        raise InternalError(
            f"Prolog proves `{clause}` for {len(proved)} examples, but the search found "
            f"{len(found)} or other ones. A background predicate that draws random numbers or "
            "keeps state between calls can cause this."
        )
