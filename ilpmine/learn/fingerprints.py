"""The index from a literal call to its answers: an open hash table that compiled code can read.

A call is known by a 64-bit fingerprint. A collision is far rarer than a hardware fault, and
Prolog's proof of the final rules would still catch it.
"""

from functools import partial
from typing import Any

import numpy as np

from ilpmine.core.compiling import njit

KEY, START, COUNT = 0, 1, 2

# For functions that allocate nothing. Counting references to their arrays would cost the most.
njit_bare: Any = partial(njit, _nrt=False)


@njit
def mix(fingerprint: Any, value: Any) -> int:
    """Fold one more number into a fingerprint, which is never 0."""
    mixed = (np.uint64(fingerprint) + np.uint64(value) + np.uint64(1)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64((mixed ^ (mixed >> np.uint64(29))) | np.uint64(1 << 63))  # type: ignore


@njit_bare
def probe(entries: np.ndarray, fingerprint: int) -> int:
    """Return the row that holds a fingerprint, or the empty row where it belongs."""
    last = len(entries) - 1
    row = fingerprint & last
    while entries[row, KEY] != fingerprint and entries[row, KEY] != 0:
        row = (row + 1) & last
    return row


@njit(cache=True)
def _fingerprint_rows(table: int, keys: np.ndarray, fingerprints: np.ndarray) -> None:
    for row in range(len(keys)):
        fingerprint = mix(0, table)
        for column in range(keys.shape[1]):
            fingerprint = mix(fingerprint, keys[row, column])
        fingerprints[row] = fingerprint


@njit(cache=True)
def _rows(entries: np.ndarray, fingerprints: np.ndarray, claim: bool) -> np.ndarray:
    rows = np.empty(len(fingerprints), dtype=np.int64)
    for number in range(len(fingerprints)):
        rows[number] = probe(entries, fingerprints[number])
        if claim:
            entries[rows[number], KEY] = fingerprints[number]
    return rows


@njit(cache=True)
def _number(
    fingerprints: np.ndarray, slots: np.ndarray, codes: np.ndarray, firsts: np.ndarray
) -> int:
    last, size = len(slots) - 1, 0
    for position in range(len(fingerprints)):
        row = fingerprints[position] & last
        while slots[row] and fingerprints[slots[row] - 1] != fingerprints[position]:
            row = (row + 1) & last
        if slots[row]:
            codes[position] = codes[slots[row] - 1]
        else:
            slots[row], codes[position], firsts[size] = position + 1, size, position
            size += 1
    return size


def numbered(fingerprints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct fingerprints as they appear. Also return where each first does."""
    codes, firsts = np.empty(len(fingerprints), np.int32), np.empty(len(fingerprints), np.int64)
    slots = np.zeros(1 << (2 * len(fingerprints)).bit_length(), dtype=np.uint32)
    return codes, firsts[: _number(fingerprints, slots, codes, firsts)]


def first_of_each(fingerprints: np.ndarray) -> np.ndarray:
    """Return the position of each distinct fingerprint's first occurrence, in rising order."""
    return numbered(fingerprints)[1]


def fingerprints_of(table: int, keys: np.ndarray) -> np.ndarray:
    """Return the fingerprint of each row of keys in one table."""
    fingerprints = np.empty(len(keys), dtype=np.int64)
    _fingerprint_rows(table, np.ascontiguousarray(keys, dtype=np.int32), fingerprints)
    return fingerprints


class FingerprintIndex:
    """Maps fingerprints to a start and a count. An unknown one gives a row of zeros."""

    def __init__(self) -> None:
        self.entries = np.zeros((1024, 3), dtype=np.int64)
        self._size = 0

    def find(self, fingerprints: np.ndarray) -> np.ndarray:
        """Return the entry of each fingerprint."""
        return self.entries.take(_rows(self.entries, fingerprints, False), axis=0)

    def add(self, fingerprints: np.ndarray, starts: np.ndarray, counts: np.ndarray | int) -> None:
        """Add fingerprints that are distinct and new."""
        self._size += len(fingerprints)
        if 2 * self._size > len(self.entries):
            known = self.entries.compress(self.entries[:, KEY] != 0, axis=0)
            self.entries = np.zeros((1 << (3 * self._size).bit_length(), 3), dtype=np.int64)
            self.entries[_rows(self.entries, known[:, KEY].copy(), True)] = known
        rows = _rows(self.entries, fingerprints, True)
        self.entries[rows, START] = starts
        self.entries[rows, COUNT] = counts
