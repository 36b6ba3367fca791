"""Who did which subtask for how long, and which segments each candidate rule covers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ilpmine.core.prose import natural_key
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.learn.arrays import example_type

# Fewer repeats within one session would leave too little to swap.
MANY_REPEATS = 3
MOST_LEVELS = 200
# Segments. Whatever changes more slowly than this cannot make a rule.
LONGEST_STRETCH = 24
FEWEST_IN_A_SESSION = 2

Column = NDArray[np.float64 | np.str_]


class RuleCoverage(Protocol):
    """Rule `r` covers the examples `indices[indptr[r]:indptr[r + 1]]`."""

    @property
    def indptr(self) -> Ints: ...
    @property
    def indices(self) -> NDArray[np.integer]: ...
    @property
    def n_examples(self) -> int: ...


@dataclass(frozen=True)
class ListedCoverage:
    """A coverage that comes from no search."""

    indptr: Ints
    indices: NDArray[np.integer]
    n_examples: int

    @classmethod
    def from_masks(cls, masks: Bools) -> "ListedCoverage":
        """Build it from one row a rule and one column an example."""
        indptr = np.r_[0, np.cumsum(masks.sum(axis=1))].astype(np.int64)
        return cls(
            indptr, np.nonzero(masks)[1].astype(example_type(masks.shape[1])), masks.shape[1]
        )


def unsigned(coverage: RuleCoverage) -> NDArray[np.unsignedinteger]:
    """Return the indices as compiled loops take them."""
    return coverage.indices.astype(example_type(coverage.n_examples), copy=False)


def covered_by(coverage: RuleCoverage, rule: int) -> Bools:
    """Mark the examples that one rule covers."""
    mask = np.zeros(coverage.n_examples, dtype=bool)
    mask[coverage.indices[coverage.indptr[rule] : coverage.indptr[rule + 1]]] = True
    return mask


@dataclass(frozen=True)
class Design:
    """What the tests know of each segment besides its rules and its label.

    Attributes:
        start_s: When it began. Without it, a session's segments are taken to be in order.
        tracking: Columns that say how badly it was tracked; all are 0 where nothing went wrong.
        measures: Its kinematic measures, of which only the slow drift is used.
        recording: Columns that describe its session, where a session may be a single trial.
        columns: The study's further columns, as numbers or as text.
        columns_left_out: Why each of its other columns is not allowed for.
    """

    participant: NDArray[np.str_]
    session: NDArray[np.str_]
    subtask: NDArray[np.str_]
    duration_s: Floats
    start_s: Floats | None = None
    tracking: Floats | None = None
    measures: Floats | None = None
    recording: Floats | None = None
    columns: Mapping[str, Column] = field(default_factory=dict)
    columns_left_out: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_segments(cls, segments: pd.DataFrame, **further: Any) -> "Design":
        """Read the columns participant, session, subtask, start and end."""
        names = [segments[name].to_numpy(dtype=str) for name in ("participant", "session")]
        start_s = segments["start"].to_numpy(dtype=float)
        # Rounded, so that equal durations stay tied wherever the clock starts.
        duration_s = np.maximum(np.round(segments["end"].to_numpy(dtype=float) - start_s, 5), 1e-5)
        subtask = segments["subtask"].to_numpy(dtype=str)
        return cls(names[0], names[1], subtask, duration_s, start_s, **further)

    def __len__(self) -> int:
        return len(self.duration_s)

    def take(self, rows: Ints | Bools) -> "Design":
        """Keep some segments."""
        kept: dict[str, Any] = {
            each.name: values[rows]
            for each in fields(self)
            if isinstance(values := getattr(self, each.name), np.ndarray)
        }
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, **kept, columns=columns)

    @cached_property
    def person(self) -> Ints:
        """Each segment's participant as a number."""
        return codes(self.participant)

    @cached_property
    def visit(self) -> Ints:
        """Each segment's session as a number. Where every trial is a session, they count as one."""
        session = codes(self.person, self.session)
        single = np.bincount(session)[session] < FEWEST_IN_A_SESSION
        return codes(
            self.person, np.where(group_means(single.astype(float), self.person) > 0.5, -1, session)
        )

    @cached_property
    def in_order(self) -> Ints:
        """The rows session by session, each in order of time."""
        start_s = np.zeros(len(self)) if self.start_s is None else self.start_s
        names, session = np.unique(self.session, return_inverse=True)
        padded = list(map(natural_key, names))
        return np.lexsort((start_s, np.argsort(np.argsort(padded))[session], self.visit)).astype(
            np.int64
        )

    @cached_property
    def place(self) -> Ints:
        """How many segments of its session come before each."""
        visits, place = self.visit[self.in_order], np.empty(len(self), dtype=np.int64)
        place[self.in_order] = np.arange(len(self)) - np.searchsorted(visits, visits)
        return place

    @cached_property
    def stretch(self) -> Ints:
        """Number the sessions, with long ones cut evenly into stretches."""
        size = np.bincount(self.visit)[self.visit]
        return codes(self.visit, self.place * -(-size // LONGEST_STRETCH) // size)

    @cached_property
    def previous(self) -> Ints:
        """The row before each in its stretch, or else the number of rows."""
        order, previous = self.in_order, np.full(len(self), len(self))
        follows = np.diff(self.stretch[order]) == 0
        previous[order[1:][follows]] = order[:-1][follows]
        return previous

    def earlier(self, values: Floats, lags: range) -> Floats:
        """The mean of the values so many segments back, counting 0 before the session's start."""
        order, mean = self.in_order, np.zeros(len(values))
        for lag in lags:
            mean[order] += np.roll(values[order], lag) * (self.place[order] >= lag) / len(lags)
        return mean

    @cached_property
    def common_subtasks(self) -> NDArray[np.str_]:
        """The subtasks that get a weight of their own; the rarest of very many share one."""
        return commonest(self.subtask, MOST_LEVELS)

    @cached_property
    def repeating(self) -> Bools:
        """Mark the segments of participants who go through the task several times.

        That is, most of their segments are of subtasks that they do in more than one session, or
        many times in one. Such people's habits in particular subtasks can be told from errors.
        """
        person, cell = self.person, codes(self.person, self.subtask)
        _, visits = np.unique(codes(cell, self.session), return_index=True)
        repeated = (np.bincount(cell[visits]) > 1) | (np.bincount(cell) > MANY_REPEATS)
        varied = np.bincount(cell)[cell] < np.bincount(person)[person]
        return (2 * np.bincount(person, repeated[cell] & varied) >= np.bincount(person))[person]


def commonest(values: NDArray[Any], most: int, fewest_rows: int = 1) -> NDArray[Any]:
    """Return at most so many of the distinct values, the commonest, in sorted order."""
    names, counts = np.unique(values, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    return names[kept[counts[kept] >= fewest_rows]]


def group_means(values: Floats, group: Ints) -> Floats:
    """Give each row the mean of its group, for one column or several."""
    size = np.maximum(np.bincount(group), 1)
    means = [np.bincount(group, column) / size for column in np.atleast_2d(values.T)]
    return np.reshape(means, (len(means), len(size))).T[group].reshape(values.shape)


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
