"""Name the terms of the null that cost a rule its significance."""

from collections.abc import Sequence
from functools import cached_property

from ilpmine.core.prose import in_a_row
from ilpmine.core.types import Bools
from ilpmine.evidence.design import ListedCoverage
from ilpmine.evidence.null import HABITS, Null
from ilpmine.evidence.people.variables import MIX, NOISE, RATE
from ilpmine.evidence.terms import CONTEXT, DRIFT, LENGTH, PLACE, RUNS, SESSION, SUBTASK, TRACKING

# A term is named if it matters this much, as a share of the one that matters most.
MAIN_SHARE = 0.6

_WORDS = {
    SESSION: "the session",
    HABITS: "personal habit",
    LENGTH: "segment length",
    SUBTASK: "the subtask",
    CONTEXT: "the segment's context",
    PLACE: "the place in the session",
    TRACKING: "lost tracking",
    RUNS: "the clustering of errors in time",
    DRIFT: "slow drift in movement",
    RATE: "the sample rate",
    NOISE: "sensor noise",
    MIX: "the mix of subtasks",
}


def in_words(names: Sequence[str], joint: str = "and") -> str:
    """List terms as a sentence would. Any that is not built in is a column of the study."""
    return in_a_row([_WORDS.get(name, f"the column “{name}”") for name in names], joint)


def but_explained(names: Sequence[str], what: str = "it") -> str:
    """End a sentence that began "This goes with errors, "."""
    if not names:
        return "but not strongly enough once everything else is allowed for"
    return f"but {in_words(names, 'or')} explains {what}"


class Explainer:
    """Refits the null with each term missing, or alone, once for all the rules."""

    def __init__(self, null: Null) -> None:
        self._null = null

    @cached_property
    def _each_missing(self) -> dict[str, Null]:
        return {name: self._null.without(name) for name in self._null.names}

    @cached_property
    def _each_alone(self) -> dict[str, Null]:
        return {name: self._null.only(name) for name in self._null.names}

    def explain(self, covered: Bools, bar: float) -> list[str]:
        """Return the terms without which the rule would score above `bar`, the weightiest first.

        Where several could stand in for each other there is none, and those that take most from
        the rule by themselves are named instead.
        """
        rule = ListedCoverage.from_masks(covered[None])

        def score(null: Null) -> float:
            return null.test(rule, 0, (0,)).statistic(0)

        scores = {name: score(null) for name, null in self._each_missing.items()}
        full, plain = score(self._null), score(self._null.only())
        weight = {name: value - full for name, value in scores.items() if value > max(bar, full)}
        if max(weight.values(), default=0) < (plain - full) / 4:
            weight = {name: plain - score(null) for name, null in self._each_alone.items()}
        ranked = sorted(weight, key=lambda name: -weight[name])
        return [name for name in ranked if weight[name] >= MAIN_SHARE * weight[ranked[0]] > 0]
