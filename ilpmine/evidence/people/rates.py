"""The share of each person's segments that each rule covers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ilpmine.core.compiling import njit
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.evidence.design import RuleCoverage
from ilpmine.evidence.kernels import Singles

# Rules overlap, so their best is less lucky than that of independent ones.
LUCK_SHARE = 0.8

_CELLS_AT_ONCE = 1_000_000
_LOW_BITS = np.uint64(32)


@dataclass(frozen=True, eq=False)
class PersonRates:
    """The rates of some `rules` of a coverage. Positions count within `rules`.

    `person` numbers each example's owner from 0; an example of -1 is left out. `lengths` counts the
    conditions of each of `rules`, shortest first.
    """

    coverage: RuleCoverage
    person: Ints
    rules: Ints
    lengths: Ints

    @classmethod
    def of(cls, coverage: RuleCoverage, person: Ints, wanted: Bools, lengths: Ints) -> Self:
        """Take the rules that are `wanted`, given the lengths of all."""
        return cls(coverage, person, np.flatnonzero(wanted), lengths[wanted])

    def __len__(self) -> int:
        return len(self.rules)

    @cached_property
    def sizes(self) -> Ints:
        """Each person's number of segments."""
        return np.bincount(self.person + 1)[1:]

    @cached_property
    def as_short(self) -> Ints:
        """For each rule, the number of rules that are no longer."""
        return np.cumsum(np.bincount(self.lengths, minlength=1))[self.lengths]

    @cached_property
    def prices(self) -> Singles:
        """What luck adds to the best of so many rules, over the best of the shortest.

        Without it, the many long rules would set a bar that no short rule of a small study passes.
        """
        luck = np.sqrt(2 * np.log(self.as_short + 1))
        return (LUCK_SHARE * (luck - luck[:1])).astype(np.float32)

    def shares(self, positions: Ints | list[int] | slice) -> Singles:
        """Return rates as (rules, people)."""
        rules = self.rules[positions]
        counts = np.zeros((len(rules), len(self.sizes) + 1), dtype=np.float32)
        _count(self.coverage.indptr, self.coverage.indices, rules, self.person + 1, counts)
        return np.divide(counts[:, 1:], self.sizes, dtype=np.float32)

    def blocks(self) -> Iterator[slice]:
        """Divide the rules so that the rates of one block take little memory."""
        step = max(1, _CELLS_AT_ONCE // len(self.sizes))
        return (slice(first, first + step) for first in range(0, len(self), step))

    @cached_property
    def ranks(self) -> Singles:
        """Every rule's centred ranks of people, as (rules, people). Ties share their mean."""
        ranks = np.empty((len(self), len(self.sizes)), dtype=np.float32)
        owner = np.arange(len(self.sizes), dtype=np.uint64)
        for block in self.blocks():
            # Positive floats sort as their bits do, and a plain sort is far quicker than argsort.
            keys = self.shares(block).view(np.uint32).astype(np.uint64) << _LOW_BITS | owner
            keys.sort(axis=1)
            _mean_ranks(keys, ranks[block])
        return ranks


def shares_of(hits: Bools, person: Ints) -> Floats:
    """Turn (segments, rules) proofs into (people, rules) rates."""
    return pd.DataFrame(hits, dtype=float).groupby(person).mean().to_numpy()


@njit(cache=True, nogil=True)
def _count(indptr: Ints, indices: Ints, rules: Ints, person: Ints, out: Singles) -> None:
    for row in range(len(rules)):
        for k in range(indptr[rules[row]], indptr[rules[row] + 1]):
            out[row, person[indices[k]]] += 1


@njit(cache=True, nogil=True)
def _mean_ranks(keys: np.ndarray, out: Singles) -> None:
    """Each sorted key holds a value in its high bits and that value's owner in its low ones."""
    n_people = keys.shape[1]
    for row in range(len(keys)):
        first = 0
        for stop in range(1, n_people + 1):
            if stop == n_people or keys[row, stop] >> _LOW_BITS != keys[row, first] >> _LOW_BITS:
                for k in range(first, stop):
                    out[row, np.uint32(keys[row, k])] = (first + stop - n_people) / 2
                first = stop
