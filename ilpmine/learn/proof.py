"""Check the search against Prolog's own proof."""

from collections.abc import Iterable, Sequence

import numpy as np

from ilpmine.core.errors import InternalError
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem


def prove_each(
    problem: Problem,
    clauses: Sequence[Clause],
    heads: Sequence[str],
    expected: Iterable[np.ndarray],
) -> np.ndarray:
    """Mark the examples that Prolog proves with each clause: they must be those at `expected`."""
    proved = problem.covers_each(clauses, heads)
    for clause, row, found in zip(clauses, proved, expected, strict=True):
        if not np.array_equal(np.flatnonzero(row), found):
            raise InternalError(
                f"Prolog proves `{clause}` for {row.sum()} examples, but the search found "
                f"{len(found)} or other ones. A background predicate that draws random numbers "
                "or keeps state between calls can cause this."
            )
    return proved
