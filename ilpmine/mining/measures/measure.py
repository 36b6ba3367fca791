"""What a measure is, and what it is computed from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ilpmine.core.types import Floats

# Thresholds follow the session's own brisk speed, so they hold in any unit and for slow movers.
STILL_SHARE = 0.1
LEAST_RATE_HZ = 10.0


@dataclass(frozen=True, eq=False)
class Stretches:
    """The tracked stretches of one signal in one segment. Lost time lies between them.

    `values` are a hand's speeds or a sensor's readings, and `paths` the smoothed positions.
    `brisk` is the 95th percentile of the session's values. `other_paths` are a second hand's
    positions at the same times.
    """

    values: list[Floats]
    paths: list[Floats]
    velocities: list[Floats]
    brisk: float
    rate_hz: float
    other_paths: list[Floats] = field(default_factory=list)

    @cached_property
    def path(self) -> Floats:
        """Every tracked position, in order."""
        return np.vstack(self.paths)

    @property
    def still(self) -> float:
        """The speed up to which a hand counts as resting."""
        return STILL_SHARE * self.brisk

    @cached_property
    def longest(self) -> Floats:
        """The values of the longest stretch."""
        return max(self.values, key=len)

    @cached_property
    def moves(self) -> bool:
        """Whether the longest stretch has any movement beyond rounding."""
        return bool(self.longest.max() > 1e-9 * self.brisk)


@dataclass(frozen=True, eq=False)
class Measure:
    """One number for each segment, with all that rules and reports say of it.

    Attributes:
        name: Its column, and its constant in Prolog.
        compute: Its value, or NaN where it has none.
        unit: With {} for the unit of length. "count" marks whole numbers.
        words: What a sentence calls it.
        definition: For the key under a rule, and the methods text.
        higher: What a high value means, where the name does not say; likewise `lower`.
        of: The kind of signal that has it. That of a pair of hands is kept with the first.
        least_dimensions: How many axes the positions must have.
        is_relative: Whether rules only compare it with its subtask's, and set no threshold on it.
        least_rate_hz: The slowest clock on which a threshold from a faster one still holds.
        moments: For `at_least` and `at_most`, what scores each sample of a stretch, from its
            values, path and rate. A rule of measures alone is placed where the score is highest.
        place: Its order among the columns.
    """

    name: str
    compute: Callable[[Stretches], float]
    unit: str
    words: str
    definition: str = ""
    higher: str = ""
    lower: str = ""
    of: Literal["hand", "pair", "sensor"] = "hand"
    least_dimensions: int = 0
    is_relative: bool = False
    least_rate_hz: float = LEAST_RATE_HZ
    moments: Mapping[str, Callable[[Floats, Floats, float], Floats]] = field(default_factory=dict)
    place: int = 100
