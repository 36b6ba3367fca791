"""A rule's structure, for drawing it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ilpmine.logic.clauses import Clause
from ilpmine.logic.terms import Compound, Var

_SCENE_STEPS = ("then_action", "speed_from")


@dataclass(frozen=True)
class Step:
    """One line of a chain, by the names of its bins."""

    change: str
    span: str


@dataclass(frozen=True)
class Threshold:
    """A condition that a measure is `at_least` or `at_most` a value."""

    measure: str
    direction: str
    value: float


@dataclass(frozen=True)
class Pattern:
    """A chain's steps, the level at each of its points where the rule gives one, and the rest.

    With no chain, `levels` is empty and `signal` is None. A lone point has one level and no steps.
    """

    signal: str | None
    steps: list[Step]
    levels: list[str | None]
    thresholds: list[Threshold]


def points_of(clause: Clause, literal: Compound) -> list[Var]:
    """The variables of a literal that the clause's head does not have."""
    return [each for each in literal.args if isinstance(each, Var) and each not in clause.head.args]


def chain_pattern(clause: Clause, signals: Sequence[str], thresholds: list[Threshold]) -> Pattern:
    """Read the built-in shape literals of a clause. A chain with a user's step has no drawing."""
    named = len(signals) > 1
    built_in = {("diff_span", 5 + named), ("speed", 3 + named)}
    shaped = [each for each in clause.body if (each.name, len(each.args)) in built_in]
    others = [each for each in clause.body if each not in shaped and each.name not in _SCENE_STEPS]
    if not shaped or any(len(points_of(clause, each)) > 1 for each in others):
        return Pattern(None, [], [], thresholds)
    signal = str(shaped[0].args[1]) if named else signals[0]
    steps = [each for each in shaped if each.name == "diff_span"]
    level_at = {each.args[-2]: str(each.args[-1]) for each in shaped if each.name == "speed"}
    points = [steps[0].args[-4], *(each.args[-3] for each in steps)] if steps else list(level_at)
    return Pattern(
        signal,
        [Step(str(each.args[-2]), str(each.args[-1])) for each in steps],
        [level_at.get(point) for point in points],
        thresholds,
    )
