"""Literal tables laid out for joins: every example's points, and what each move finds there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.learn.arrays import distinct, offsets
from ilpmine.learn.complete.bias import Bias, Move
from ilpmine.learn.fingerprints import fingerprints_of, first_of_each, numbered
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.modes import CONSTANT, INPUT
from ilpmine.logic.terms import Term, term_text

MAX_TEST_CALLS = 20_000_000
_TERM_BITS = 32


@dataclass(frozen=True)
class Edges:
    """One move's answers. Those at example or point k are rows `indptr[k]:indptr[k + 1]`."""

    indptr: np.ndarray
    choice: np.ndarray  # The row's position in `constants`.
    targets: list[np.ndarray]  # The points that the row leads to.
    constants: list[tuple[str, ...]]  # In order of their text.


class ExampleGraph:
    """The examples and the points within reach of a chain. A point is an example and a term."""

    def __init__(self, tables: LiteralTables, bias: Bias, examples: Sequence[Term]) -> None:
        self._tables = tables
        self._examples = tables.canonical(list(map(term_text, examples)))
        self._roots = np.arange(len(examples), dtype=np.int64) << _TERM_BITS
        self._points: dict[str, np.ndarray] = defaultdict(lambda: np.empty(0, dtype=np.int64))
        self._answered: dict[Move, tuple[int, tuple]] = {}
        for move in bias.conditions:
            tables.tabulate(move.mode)
        self._reach(bias.starts)
        for _ in range(bias.max_steps):
            if not self._reach(bias.steps):
                break

    def edges(self, move: Move) -> Edges:
        """Return a move's answers at every example or point."""
        owners, constants, reached = self._answers(move)
        targets, known = [], np.ones(len(owners), dtype=bool)
        for slot, found in zip(move.targets, reached, strict=True):
            points = self._points[move.mode.slots[slot].type]
            targets.append(np.searchsorted(points, found).astype(np.int32))
            known &= np.append(points, -1)[targets[-1]] == found  # Others lie beyond max_steps.
        choice, texts = self._number(constants[known])
        counts = np.bincount(owners[known], minlength=len(self._sources(move)))
        return Edges(offsets(counts), choice, [column[known] for column in targets], texts)

    def _reach(self, moves: Sequence[Move]) -> bool:
        before = sum(map(len, self._points.values()))
        reached = [self._answers(move)[2] for move in moves]
        for move, columns in zip(moves, reached, strict=True):
            for slot, points in zip(move.targets, columns, strict=True):
                type_ = move.mode.slots[slot].type
                self._points[type_] = distinct(np.concatenate([self._points[type_], points]))
        return sum(map(len, self._points.values())) > before

    def _sources(self, move: Move) -> np.ndarray:
        return (
            self._roots if move.source is None else self._points[move.mode.slots[move.source].type]
        )

    def _answers(self, move: Move) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """Return each answer's source, its constants, and the points that it leads to."""
        sources = self._sources(move)
        if self._answered.get(move, (-1,))[0] != len(sources):
            owners, constants, outputs = self._call(move, sources)
            example = sources[owners] >> _TERM_BITS << _TERM_BITS
            reached = [example | column for column in outputs.T]
            self._answered[move] = len(sources), (owners, constants, reached)
        return self._answered[move][1]

    def _call(self, move: Move, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mode, tables = move.mode, self._tables
        if tables.kind(mode) == "undefined":
            raise InputError(
                f"{mode.place}: {mode.name}/{mode.arity} has a mode but no definition. "
                "Define it, or correct the mode's name or arguments."
            )
        bound = [k for k, s in enumerate(mode.slots) if s.kind == INPUT or k == move.source]
        keys = np.empty((len(sources), len(bound)), dtype=np.int32)
        keys[:] = self._examples[sources >> _TERM_BITS, None]
        if move.source is not None:
            keys[:, bound.index(move.source)] = sources & ((1 << _TERM_BITS) - 1)
        table = tables.table(mode, bound)
        owners, rows = tables.answers(table, keys)
        constants = rows[:, [table.free.index(k) for k in mode.positions(CONSTANT)]]
        if tables.kind(mode) == "procedure" and constants.size:
            return self._test_constants(move, bound, keys, constants)
        return owners, constants, rows[:, [table.free.index(k) for k in move.targets]]

    def _test_constants(
        self, move: Move, bound: list[int], keys: np.ndarray, proposed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Try each constant that any call proposed in every call, as a threshold test needs."""
        mode = move.mode
        options = proposed[first_of_each(fingerprints_of(0, proposed))]
        if len(keys) * len(options) > MAX_TEST_CALLS:
            raise InputError(
                f"{mode.place}: {mode.name} proposes {len(options):,} different constants, too "
                "many to try everywhere. Round them or put them in a few bins."
            )
        table = self._tables.table(mode, [*bound, *mode.positions(CONSTANT)])
        calls = np.hstack([keys.repeat(len(options), axis=0), np.tile(options, (len(keys), 1))])
        owners, outputs = self._tables.answers(table, calls)
        return owners // len(options), options[owners % len(options)], outputs

    def _number(self, constants: np.ndarray) -> tuple[np.ndarray, list[tuple[str, ...]]]:
        codes, sample = numbered(fingerprints_of(0, constants))
        text_of = self._tables.terms.texts
        texts = [tuple(text_of[term] for term in row) for row in constants[sample].tolist()]
        order = sorted(range(len(texts)), key=texts.__getitem__)
        return np.argsort(order).astype(np.int32)[codes], [texts[k] for k in order]
