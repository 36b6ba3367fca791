"""A rule's structure, for drawing it."""

from dataclasses import dataclass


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
