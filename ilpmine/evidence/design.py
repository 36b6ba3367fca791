"""Who did which subtask for how long, and which segments each candidate rule covers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ilpmine.core.types import Bools, Floats, Ints

# Fewer repeats within one session would leave too little to swap.
MANY_REPEATS = 3
MOST_SUBTASKS = 200


class RuleCoverage(Protocol):
    """Rule `r` covers the examples `indices[indptr[r]:indptr[r + 1]]`."""

    @property
    def indptr(self) -> Ints: ...
    @property
    def indices(self) -> NDArray[np.int32]: ...
    @property
    def n_examples(self) -> int: ...


@dataclass(frozen=True)
class ListedCoverage:
    """A coverage that comes from no search."""

    indptr: Ints
    indices: NDArray[np.int32]
    n_examples: int

    @classmethod
    def from_masks(cls, masks: Bools) -> "ListedCoverage":
        """Build it from one row a rule and one column an example."""
        indptr = np.r_[0, np.cumsum(masks.sum(axis=1))].astype(np.int64)
        return cls(indptr, np.nonzero(masks)[1].astype(np.int32), masks.shape[1])


def covered_by(coverage: RuleCoverage, rule: int) -> Bools:
    """Mark the examples that one rule covers."""
    mask = np.zeros(coverage.n_examples, dtype=bool)
    mask[coverage.indices[coverage.indptr[rule] : coverage.indptr[rule + 1]]] = True
    return mask


@dataclass(frozen=True)
class Design:
    """What is known of each segment without its movement or its label."""

    participant: NDArray[np.str_]
    session: NDArray[np.str_]
    subtask: NDArray[np.str_]
    duration_s: Floats

    @classmethod
    def from_segments(cls, segments: pd.DataFrame) -> "Design":
        """Read the columns participant, session, subtask, start and end."""
        names = [segments[name].to_numpy(dtype=str) for name in ("participant", "session")]
        # Rounded, so that equal durations stay tied wherever the clock starts.
        duration_s = np.round((segments["end"] - segments["start"]).to_numpy(dtype=float), 5)
        subtask = segments["subtask"].to_numpy(dtype=str)
        return cls(names[0], names[1], subtask, np.maximum(duration_s, 1e-5))

    def __len__(self) -> int:
        return len(self.duration_s)

    def take(self, rows: Ints | Bools) -> "Design":
        """Keep some segments."""
        return Design(
            self.participant[rows], self.session[rows], self.subtask[rows], self.duration_s[rows]
        )

    @cached_property
    def person(self) -> Ints:
        """Each segment's participant as a number."""
        return codes(self.participant)

    @cached_property
    def common_subtasks(self) -> NDArray[np.str_]:
        """The subtasks that get a weight of their own; the rarest of very many share one."""
        names, counts = np.unique(self.subtask, return_counts=True)
        return names[np.sort(np.argsort(-counts, kind="stable")[:MOST_SUBTASKS])]

    @cached_property
    def repeating(self) -> Bools:
        """Mark the segments of participants who go through the task several times.

        That is, most of their segments are of subtasks that they do in more than one session, or
        many times in one. Such people can have habits in particular subtasks.
        """
        person, cell = self.person, codes(self.person, self.subtask)
        _, visits = np.unique(codes(cell, self.session), return_index=True)
        repeated = (np.bincount(cell[visits]) > 1) | (np.bincount(cell) > MANY_REPEATS)
        return (2 * np.bincount(person, repeated[cell]) >= np.bincount(person))[person]

    @cached_property
    def swap_groups(self) -> Ints:
        """Number the groups within which the conditional test swaps labels."""
        return codes(self.person, np.where(self.repeating, codes(self.subtask), -1))


def curve(standardised: Floats) -> Floats:
    """Return the two columns through which a number bends the odds: itself and its square."""
    return np.c_[standardised, standardised**2]


def codes(*columns: NDArray[np.generic]) -> Ints:
    """Number the distinct combinations of values from 0, in order of appearance."""
    combined = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        numbers, values = pd.factorize(column)
        combined = pd.factorize(combined * len(values) + numbers)[0].astype(np.int64)
    return combined
