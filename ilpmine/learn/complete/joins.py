"""Extend many rules by one literal at once, with every choice of its constants.

A rule's bindings are a run of rows, sorted by example. `tally` scores each extension without
building it, and `gather` builds the chosen ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.learn.complete.graph import Edges
from ilpmine.learn.fingerprints import fingerprints_of

_CHUNK_ROWS = 20_000_000  # Joined rows in one compiled call, so that Ctrl-C is prompt.
_COUNTS, _GROUPS, _PRINT, _LAST = range(4)
_ROW_BITS = 32  # `_COUNTS` holds the rows below these bits and the examples above.


@dataclass(frozen=True)
class Support:
    """What a rule must cover. `groups` has each example's, in rising order."""

    groups: np.ndarray
    min_examples: int
    min_groups: int

    @cached_property
    def prints(self) -> np.ndarray:
        """A coverage's fingerprint is the sum of these over its examples."""
        return fingerprints_of(0, np.arange(len(self.groups))[:, None])

    @cached_property
    def group_starts(self) -> np.ndarray:
        """The first example of each example's group."""
        return np.searchsorted(self.groups, self.groups)


@dataclass(frozen=True)
class Tally:
    """Extensions with enough support, in order of parent and then of choice."""

    parent: np.ndarray
    choice: np.ndarray
    n_rows: np.ndarray
    fingerprint: np.ndarray

    def __len__(self) -> int:
        return len(self.parent)

    def take(self, selection: np.ndarray) -> "Tally":
        """Return some of the extensions."""
        return Tally(*(column[selection] for column in vars(self).values()))


class _Operands(NamedTuple):
    """Rule r has the rows `starts[r]:stops[r]`, and each row the edges of its `node`."""

    starts: np.ndarray
    stops: np.ndarray
    node: np.ndarray
    indptr: np.ndarray
    choices: np.ndarray


class Join:
    """Rules (rows `starts[r]:stops[r]`) joined with edges at each row's `node`."""

    def __init__(
        self,
        starts: np.ndarray,
        stops: np.ndarray,
        example: np.ndarray,
        node: np.ndarray,
        edges: Edges,
    ) -> None:
        self._operands = _Operands(starts, stops, node, edges.indptr, edges.choice)
        self._example = example
        self._n_choices = len(edges.constants)
        self._work = np.zeros(len(starts) + 1, dtype=np.int64)
        _count_rows(self._operands, self._work)
        self.size = int(self._work[-1])
        cuts = [int(self._work.searchsorted(k)) for k in range(_CHUNK_ROWS, self.size, _CHUNK_ROWS)]
        self._chunks = list(pairwise([0, *cuts, len(starts)]))

    def tally(self, support: Support, check_size: Callable[[int], None]) -> Tally:
        """Return the extensions that have enough support. `check_size` sees their number grow."""
        state = np.zeros((self._n_choices, 4), dtype=np.int64)
        examples = self._example, support.group_starts, support.prints
        fewest = support.min_examples, support.min_groups
        parts = []
        for chunk in self._chunks:
            work = self._work[chunk[1]] - self._work[chunk[0]]
            room = min((chunk[1] - chunk[0]) * self._n_choices, work // support.min_examples)
            found = np.empty((room, 3), np.int32), np.empty(room, np.int64)
            size = _tally(self._operands, chunk, examples, fewest, state, *found)
            parts.append((*found[0][:size].T.copy(), found[1][:size].copy()))
            check_size(sum(len(part[0]) for part in parts))
        return Tally(*map(np.concatenate, zip(*parts, strict=True)))

    def gather(
        self, chosen: Tally, places: np.ndarray, values: np.ndarray, with_edges: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each new row's entry in `values` (one a parent row) and, if wanted, its edge.

        The rows of extension k start at `places[k]`.
        """
        size = int(chosen.n_rows.sum(dtype=np.int64))
        rows, edges = np.empty(size + 1, values.dtype), np.empty((size + 1) * with_edges, np.int32)
        cursors = np.full(self._n_choices, size, dtype=np.uint64)
        for bounds in self._chunks:
            part = slice(*chosen.parent.searchsorted(np.array(bounds, dtype=np.int32)))
            picks = chosen.parent[part], chosen.choice[part], places[part]
            _gather(self._operands, values, picks, cursors, rows, edges)
        return rows[:size], edges[:size]


@njit(cache=True, nogil=True)
def _count_rows(operands: _Operands, before: np.ndarray) -> None:
    """Fill how many rows the join gives before each rule, and lastly in all."""
    starts, stops, node, indptr, _ = operands
    total = 0
    for parent in range(len(starts)):
        for row in range(starts[parent], stops[parent]):
            total += indptr[node[row] + 1] - indptr[node[row]]
        before[parent + 1] = total


@njit(cache=True, nogil=True)
def _tally(
    operands: _Operands,
    chunk: tuple[int, int],
    about_examples: tuple[np.ndarray, np.ndarray, np.ndarray],
    fewest: tuple[int, int],
    state: np.ndarray,
    found: np.ndarray,
    fingerprints: np.ndarray,
) -> int:
    starts, stops, node, indptr, choices = operands
    examples, group_starts, prints = about_examples
    size = 0
    for parent in range(*chunk):
        for row in range(starts[parent], stops[parent]):
            example = np.int64(examples[row])
            group_start, example_print = group_starts[example], prints[example]
            for edge in range(np.uint64(indptr[node[row]]), np.uint64(indptr[node[row] + 1])):
                choice = np.uint32(choices[edge])
                last = state[choice, _LAST]  # Counted from 1.
                is_new = np.int64(last <= example)
                state[choice, _COUNTS] += 1 + (is_new << _ROW_BITS)
                state[choice, _GROUPS] += last <= group_start
                state[choice, _PRINT] += example_print & -is_new
                state[choice, _LAST] = example + 1
        for option in range(len(state)):
            counts = state[option, _COUNTS]
            if counts >> _ROW_BITS >= fewest[0] and state[option, _GROUPS] >= fewest[1]:
                found[size, 0] = parent
                found[size, 1] = option
                found[size, 2] = counts & ((1 << _ROW_BITS) - 1)
                fingerprints[size] = state[option, _PRINT]
                size += 1
            for field in range(4):
                state[option, field] = 0
    return size


@njit(cache=True, nogil=True)
def _gather(
    operands: _Operands,
    values: np.ndarray,
    picks: tuple[np.ndarray, np.ndarray, np.ndarray],
    cursors: np.ndarray,
    rows: np.ndarray,
    edges: np.ndarray,
) -> None:
    starts, stops, node, indptr, choices = operands
    parents, chosen, places = picks
    # Unwanted rows all go to the spare last place: that is cheaper than telling them apart.
    first, spare = 0, np.uint64(len(rows) - 1)
    while first < len(parents):
        parent, last = parents[first], first
        while last < len(parents) and parents[last] == parent:
            cursors[chosen[last]] = places[last]
            last += 1
        for row in range(starts[parent], stops[parent]):
            value = values[row]
            for edge in range(np.uint64(indptr[node[row]]), np.uint64(indptr[node[row] + 1])):
                choice = np.uint32(choices[edge])
                cursor = cursors[choice]
                rows[cursor] = value
                if len(edges):
                    edges[cursor] = edge
                cursors[choice] = cursor + np.uint64(cursor != spare)
        for pick in range(first, last):
            cursors[chosen[pick]] = spare
        first = last
