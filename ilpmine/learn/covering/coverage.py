"""Run the compiled refinement, and fetch from Prolog whatever it finds missing."""

import math
from dataclasses import dataclass

import numpy as np

from ilpmine.learn.arrays import offsets
from ilpmine.learn.covering import backtracking
from ilpmine.learn.covering.backtracking import N_COSTLY, N_MISSES, N_PARTS, Scratch, Store
from ilpmine.learn.covering.language import NO_VALUE, Language
from ilpmine.learn.covering.refinement import (
    EFFORT,
    EFFORT_PER_NODE,
    IS_CANDIDATE,
    LITERAL,
    N_CHILDREN,
    NEGATIVES,
    PARENT,
    POSITIVES,
    Level,
    refine,
)
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.covering.scores import Criteria, criteria_for
from ilpmine.learn.covering.settings import MAX_CLAUSE_LENGTH, LearnSettings
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.modes import CONSTANT, INPUT, OUTPUT

MAX_PROOF_STEPS = 1_000_000  # For one clause on one example.
_BITSET_BYTES = 200_000_000  # For remembered parts, and again for one level's clauses.
_MAX_PARTS = 1 << 17
_MAX_MISSES = 100_000

Parents = tuple[np.ndarray, np.ndarray]  # The bodies and covers of clauses to refine.


def to_bits(mask: np.ndarray) -> np.ndarray:
    """Pack a mask of examples into 64-bit words."""
    padded = np.zeros(-(-len(mask) // 64) * 64, dtype=bool)
    padded[: len(mask)] = mask
    return np.packbits(padded, bitorder="little").view(np.int64)


def from_bits(words: np.ndarray, n_examples: int) -> np.ndarray:
    """Unpack 64-bit words into a mask of examples."""
    return np.unpackbits(words.view(np.uint8), count=n_examples, bitorder="little").view(bool)


@dataclass(frozen=True)
class Clauses:
    """Clauses of one length from one bottom clause, with what they cover."""

    bodies: np.ndarray
    covers: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray
    scores: np.ndarray
    is_candidate: np.ndarray

    def __len__(self) -> int:
        return len(self.bodies)

    def take(self, rows: np.ndarray) -> "Clauses":
        """Return some of the clauses."""
        return Clauses(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(parts: list["Clauses"]) -> "Clauses":
        """Put clauses of one length end to end."""
        return Clauses(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


@dataclass(frozen=True)
class Round:
    """What one round of refinement looks for, and how hard."""

    classes: np.ndarray
    criteria: Criteria
    best: tuple[float, int]
    max_effort: int
    literals: range  # The positions in the bottom clause that may be added.
    is_last: bool = False
    is_decisive: bool = False
    max_steps: int | None = None  # For one example, if not the usual.


class ClauseCounter:
    """Counts what clauses cover among fixed examples. It never sees which are held out."""

    def __init__(self, tables: LiteralTables, language: Language, head_values: np.ndarray) -> None:
        self._tables, self._modes = tables, language.bodies
        self._head_values = head_values
        self._scratch: Scratch | None = None
        self._head_covers: dict[object, np.ndarray] = {}
        self._n_words = -(-len(head_values) // 64)
        self._store = _new_store(tables, language, head_values, self._n_words)

    @property
    def n_costly(self) -> int:
        """How often a clause was dropped because one example took too many steps."""
        return int(self._store.counters[N_COSTLY])

    def forget(self) -> None:
        """Drop all counts, after some tables were started afresh."""
        self._store.part_index[:] = self._store.counters[N_PARTS] = 0
        self._store.table_of[:], self._store.is_complete[:] = -1, False

    def head_cover(self, bottom: Bottom) -> np.ndarray:
        """Return the examples that match a bottom clause's head, as a bitset."""
        head = bottom.columns, bottom.head_arguments
        if head not in self._head_covers:
            values = self._head_values
            matches = np.ones(len(values), dtype=bool)
            for column, argument in zip(*head, strict=True):
                expected = values[:, argument] if argument >= 0 else ~argument
                matches &= (values[:, column] == expected) & (values[:, column] != NO_VALUE)
            self._head_covers[head] = to_bits(matches)
        return self._head_covers[head]

    def compile(self, bottom: Bottom) -> None:
        """Refine no clauses at all, so that no time limit is spent on compiling the search."""
        nothing = np.zeros((2, self._n_words), dtype=np.int64)
        round_ = Round(nothing, criteria_for(LearnSettings(), 1, 0), (0.0, 0), 1, range(0))
        self.refine(bottom, np.zeros((0, 0), dtype=np.int32), nothing, round_)

    def of(self, bottom: Bottom, body: tuple[int, ...]) -> np.ndarray:
        """Mark all the examples that one clause covers."""
        covers = self.head_cover(bottom)[None]
        classes = np.vstack([covers, np.zeros_like(covers)])
        anything = criteria_for(LearnSettings(), 1, 0), (-math.inf, 0)
        for depth, literal in enumerate(body):
            round_ = Round(classes, *anything, 1, range(literal, literal + 1), max_steps=1 << 62)
            parent = np.array([body[:depth]], np.int32)
            covers = self.refine(bottom, parent, covers, round_)[0].covers
        return from_bits(covers[0], len(self._head_values))

    def refine(
        self, bottom: Bottom, bodies: np.ndarray, covers: np.ndarray, round_: Round
    ) -> tuple[Clauses, int]:
        """Return the promising children of these clauses, and the effort that they took."""
        if self._store.counters[N_PARTS] == len(self._store.part_bits) - 1:
            self._store.part_index[:] = self._store.counters[N_PARTS] = 0
        if self._scratch is None or self._scratch.literals is not bottom.literals:
            self._scratch = _new_scratch(bottom)
        while True:
            entries, cells = self._tables.index.entries, self._tables.cells
            if self._store.entries is not entries or self._store.cells is not cells:  # They grew.
                self._store = self._store._replace(entries=entries, cells=cells)
            level = self._new_level(bottom, bodies, covers, round_)
            is_done = False
            while not is_done:
                self._tables.problem.check_deadline()
                is_done = refine(self._store, self._scratch, level, round_.criteria)
            # Starting afresh makes the result independent of which answers were already known.
            if not self._fetch_misses():
                return _children(level), int(level.progress[EFFORT])

    def _new_level(
        self, bottom: Bottom, bodies: np.ndarray, covers: np.ndarray, round_: Round
    ) -> Level:
        first, last = round_.literals.start, round_.literals.stop
        most = min(round_.max_effort, len(bodies) * (last - first))
        room = min(most, _BITSET_BYTES // (8 * self._n_words + 32)) + 1
        n_seen = min(most, round_.max_effort // EFFORT_PER_NODE) if round_.is_last else most
        return Level(
            bodies=bodies,
            covers=covers,
            classes=round_.classes,
            head_roles=bottom.head_roles,
            first_literal=first,
            last_literal=last,
            is_last=round_.is_last,
            is_decisive=round_.is_decisive,
            max_effort=round_.max_effort,
            max_steps=round_.max_steps or MAX_PROOF_STEPS,
            seen=np.zeros((4 << (n_seen + 1).bit_length(), 1), dtype=np.int64),
            links=np.zeros(bottom.n_variables, dtype=np.int64),
            parts=np.zeros((bodies.shape[1], 2), dtype=np.int64),
            progress=np.zeros(4, dtype=np.int64),
            bar=np.array(round_.best, dtype=np.float64),
            children=np.empty((room, 5), dtype=np.int32),
            child_covers=np.empty((room, self._n_words), dtype=np.int64),
            child_scores=np.empty(room),
        )

    def _fetch_misses(self) -> bool:
        store, tables = self._store, self._tables
        misses = store.misses[: store.counters[N_MISSES]]
        if len(misses) == 0:
            return False
        store.counters[N_MISSES] = store.recent_misses[:] = 0
        calls = misses[:, 0].copy()
        for call in np.flatnonzero(np.bincount(calls)).tolist():
            number = int(np.searchsorted(store.first_call, call, side="right")) - 1
            mode, bound_outputs = self._modes[number], call - int(store.first_call[number])
            free = [
                k for bit, k in enumerate(mode.positions(OUTPUT)) if not bound_outputs >> bit & 1
            ]
            table = tables.table(mode, [k for k in range(len(mode.slots)) if k not in free])
            store.table_of[call], store.is_complete[call] = table.number, table.is_complete
            tables.fill(table, misses.compress(calls == call, axis=0)[:, 1 : 1 + len(table.bound)])
        return True


def _children(level: Level) -> Clauses:
    size = level.progress[N_CHILDREN]
    found = level.children[:size]
    parents = level.bodies.take(found[:, PARENT], axis=0)
    bodies = np.concatenate((parents, found[:, LITERAL, None]), axis=1)
    counts = found[:, POSITIVES], found[:, NEGATIVES]
    is_candidate = found[:, IS_CANDIDATE] > 0
    return Clauses(
        bodies, level.child_covers[:size], *counts, level.child_scores[:size], is_candidate
    )


def _new_scratch(bottom: Bottom) -> Scratch:
    n_literals, width = bottom.literals.shape
    lengths = n_literals, MAX_CLAUSE_LENGTH, bottom.n_variables, bottom.n_variables
    lone_keys, body, values, marks = (np.zeros(length, dtype=np.int64) for length in lengths)
    program = np.empty((MAX_CLAUSE_LENGTH, backtracking.OPERANDS + width), dtype=np.int64)
    return Scratch(bottom.literals, lone_keys, body, program, values, marks)


def _new_store(
    tables: LiteralTables, language: Language, head_values: np.ndarray, n_words: int
) -> Store:
    modes = language.bodies
    n_slots = np.array([len(mode.slots) for mode in modes], dtype=np.int64)
    slot_kinds = np.zeros((len(modes), n_slots.max(initial=0)), dtype=np.int8)
    for kinds, mode in zip(slot_kinds, modes, strict=True):
        kinds[: len(mode.slots)] = [(INPUT, OUTPUT, CONSTANT).index(s.kind) for s in mode.slots]
    first_call = offsets(np.array([1 << len(mode.positions(OUTPUT)) for mode in modes]))
    twins = np.empty_like(head_values)
    for column, values in enumerate(head_values.T):
        _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
        twins[:, column] = firsts[inverse]
    n_parts = min(_MAX_PARTS, _BITSET_BYTES // (16 * n_words))
    return Store(
        entries=tables.index.entries,
        cells=tables.cells,
        slot_kinds=slot_kinds,
        n_slots=n_slots,
        first_call=first_call,
        table_of=np.full(first_call[-1], -1, dtype=np.int64),
        is_complete=np.zeros(first_call[-1], dtype=bool),
        head_values=head_values,
        twins=twins,
        part_index=np.zeros((2 * _MAX_PARTS, 2), dtype=np.int64),
        part_bits=np.empty((n_parts + 1, n_words, 2), dtype=np.int64),
        misses=np.empty((_MAX_MISSES, 1 + n_slots.max(initial=0)), dtype=np.int32),
        recent_misses=np.zeros(1 << 13, dtype=np.int64),
        counters=np.zeros(4, dtype=np.int64),
    )
