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
from ilpmine.learn.arrays import offsets
from ilpmine.learn.complete.graph import Edges
from ilpmine.learn.fingerprints import fingerprints_of

_CHUNK_ROWS = 20_000_000  # Joined rows in one compiled call, so that Ctrl-C is prompt.
_EXAMPLES, _ROWS, _PRINT, _LAST, _GROUPS = range(5)


@dataclass(frozen=True)
class Support:
    """What a rule must cover, and a random number for each example to fingerprint coverages."""

    groups: np.ndarray
    min_examples: int
    min_groups: int

    @cached_property
    def prints(self) -> np.ndarray:
        """A coverage's fingerprint is the sum of these over its examples."""
        return fingerprints_of(0, np.arange(len(self.groups))[:, None])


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
        joined = offsets(edges.counts.take(node))
        self._work = offsets(joined[stops] - joined[starts])
        self.size = int(self._work[-1])
        cuts = [int(self._work.searchsorted(k)) for k in range(_CHUNK_ROWS, self.size, _CHUNK_ROWS)]
        self._chunks = list(pairwise([0, *cuts, len(starts)]))

    def tally(self, support: Support, check_size: Callable[[int], None]) -> Tally:
        """Return the extensions that have enough support. `check_size` sees their number grow."""
        state = np.zeros((self._n_choices, _GROUPS + 1 + support.min_groups), dtype=np.int64)
        examples = self._example, support.groups, support.prints
        parts = []
        for chunk in self._chunks:
            work = self._work[chunk[1]] - self._work[chunk[0]]
            room = min((chunk[1] - chunk[0]) * self._n_choices, work // support.min_examples)
            found = np.empty((room, 3), np.int32), np.empty(room, np.int64)
            size = _tally(self._operands, chunk, examples, support.min_examples, state, *found)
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
        rows, edges = np.empty(size, np.int32), np.empty(size * with_edges, np.int32)
        cursors = np.full(self._n_choices, -1, dtype=np.int64)
        for bounds in self._chunks:
            part = slice(*chosen.parent.searchsorted(np.array(bounds, dtype=np.int32)))
            picks = chosen.parent[part], chosen.choice[part], places[part]
            _gather(self._operands, values, picks, cursors, rows, edges)
        return rows, edges


@njit(cache=True, nogil=True)
def _tally(
    operands: _Operands,
    chunk: tuple[int, int],
    about_examples: tuple[np.ndarray, np.ndarray, np.ndarray],
    min_examples: int,
    state: np.ndarray,
    found: np.ndarray,
    fingerprints: np.ndarray,
) -> int:
    starts, stops, node, indptr, choices = operands
    examples, groups, prints = about_examples
    min_groups = state.shape[1] - _GROUPS - 1
    size = 0
    for parent in range(*chunk):
        for row in range(starts[parent], stops[parent]):
            example = examples[row]
            group, example_print = groups[example], prints[example]
            for edge in range(indptr[node[row]], indptr[node[row] + 1]):
                choice = np.uint32(choices[edge])
                state[choice, _ROWS] += 1
                if state[choice, _LAST] == example + 1:
                    continue
                state[choice, _LAST] = example + 1
                state[choice, _EXAMPLES] += 1
                state[choice, _PRINT] += example_print
                n_groups = state[choice, _GROUPS]
                if n_groups < min_groups:  # Groups are remembered only until there are enough.
                    state[choice, _GROUPS + 1 + n_groups] = group
                    seen = 0
                    while state[choice, _GROUPS + 1 + seen] != group:
                        seen += 1
                    state[choice, _GROUPS] += seen == n_groups
        for option in range(len(state)):
            if state[option, _EXAMPLES] >= min_examples and state[option, _GROUPS] >= min_groups:
                found[size, 0] = parent
                found[size, 1] = option
                found[size, 2] = state[option, _ROWS]
                fingerprints[size] = state[option, _PRINT]
                size += 1
            for field in range(_GROUPS + 1):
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
    first = 0
    while first < len(parents):
        parent, last = parents[first], first
        while last < len(parents) and parents[last] == parent:
            cursors[chosen[last]] = places[last]
            last += 1
        for row in range(starts[parent], stops[parent]):
            for edge in range(indptr[node[row]], indptr[node[row] + 1]):
                choice = np.uint32(choices[edge])
                cursor = cursors[choice]
                if cursor >= 0:
                    rows[cursor] = values[row]
                    if len(edges):
                        edges[cursor] = edge
                    cursors[choice] = cursor + 1
        for pick in range(first, last):
            cursors[chosen[pick]] = -1
        first = last
