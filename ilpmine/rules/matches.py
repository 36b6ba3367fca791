"""Where in time a rule fires, from Prolog's proofs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Var
from ilpmine.rules.facts import Moments, ShapeTable

# A touch takes no time. Its match shows the hand coming and going.
BEFORE_MOMENT_S, AFTER_MOMENT_S = 0.4, 0.2


class Match(NamedTuple):
    """One firing in one example. A rule with no points has no signal and NaN for its times."""

    example: int
    signal: str | None
    start: float
    end: float


def find_matches(
    problem: Problem,
    clause: Clause,
    examples: Sequence[str],
    shapes: ShapeTable,
    moments: Moments | None = None,
) -> list[Match]:
    """Every distinct firing, from the first point or moment that the proof binds to the last."""
    at_points, at_moments = (_variables(problem, clause, kind) for kind in ("point", "moment"))
    found = set()
    for example, binding in problem.bindings(clause, examples):
        spans = [
            (shapes.signals[shapes.signal[point]], shapes.time[point], shapes.time[point])
            for point in _rows([binding.get(name) for name in at_points], len(shapes.time))
        ]
        if moments is not None:
            spans += [
                (
                    moments.signal[k],
                    moments.start[k] - BEFORE_MOMENT_S,
                    moments.end[k] + AFTER_MOMENT_S,
                )
                for k in _rows([binding.get(name) for name in at_moments], len(moments.start))
            ]
        signals, starts, ends = zip(*spans, strict=True) if spans else ([None], [np.nan], [np.nan])
        found.add(Match(example, signals[0], min(starts), max(ends)))
    return sorted(
        found, key=lambda match: (match.example, match.start, match.end, match.signal or "")
    )


def _rows(values: list[object], size: int) -> list[int]:
    return [each for each in values if isinstance(each, int) and 0 <= each < size]


def _variables(problem: Problem, clause: Clause, kind: str) -> list[str]:
    """A user's predicate may bind other whole numbers, so the modes say which are of a type."""
    places = {
        (mode.name, mode.arity, position)
        for mode in problem.modes
        for position, slot in enumerate(mode.slots)
        if slot.type == kind
    }
    return sorted(
        {
            argument.name
            for literal in clause.body
            for position, argument in enumerate(literal.args)
            if isinstance(argument, Var) and (literal.name, len(literal.args), position) in places
        }
    )
