"""Where in time a rule fires, from Prolog's proofs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Var
from ilpmine.rules.facts import ShapeTable


class Match(NamedTuple):
    """One firing in one example. A rule with no points has no signal and NaN for its times."""

    example: int
    signal: str | None
    start: float
    end: float


def find_matches(
    problem: Problem, clause: Clause, examples: Sequence[str], shapes: ShapeTable
) -> list[Match]:
    """Every distinct firing, from the first point that the proof binds to the last."""
    variables = _point_variables(problem, clause)
    found = set()
    for example, binding in problem.bindings(clause, examples):
        bound = (binding.get(name) for name in variables)
        points = [each for each in bound if isinstance(each, int) and 0 <= each < len(shapes.time)]
        if points:
            times, signal = shapes.time[points], shapes.signals[shapes.signal[points[0]]]
            found.add(Match(example, signal, float(times.min()), float(times.max())))
        else:
            found.add(Match(example, None, np.nan, np.nan))
    return sorted(
        found, key=lambda match: (match.example, match.start, match.end, match.signal or "")
    )


def _point_variables(problem: Problem, clause: Clause) -> list[str]:
    """A user's predicate may bind other whole numbers, so the modes say which are points."""
    places = {
        (mode.name, mode.arity, position)
        for mode in problem.modes
        for position, slot in enumerate(mode.slots)
        if slot.type == "point"
    }
    return sorted(
        {
            argument.name
            for literal in clause.body
            for position, argument in enumerate(literal.args)
            if isinstance(argument, Var) and (literal.name, len(literal.args), position) in places
        }
    )
