"""Literal tables: Prolog's answers as integers, each distinct call asked once."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from ilpmine.learn.arrays import offsets, run_starts, spread
from ilpmine.learn.fingerprints import (
    COUNT,
    KEY,
    START,
    FingerprintIndex,
    fingerprints_of,
    first_of_each,
    numbered,
)
from ilpmine.logic.facts import Coded, Column, column_texts
from ilpmine.logic.modes import INPUT, Mode, slot_list
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Var, quote, split_list

_PLAIN_LIST = re.compile(r"[a-zA-Z0-9_,]*")  # Words and counts, which have but one spelling.
_BATCH_CALLS = 5_000


class TermIds:
    """Numbers ground terms by their canonical text."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Return the number of each term."""
        numbers = np.fromiter(map(self._numbers.__getitem__, texts), np.int32, len(texts))
        newest = islice(reversed(self._numbers), len(self._numbers) - len(self.texts))
        self.texts += reversed(list(newest))
        return numbers

    def rows_text(self, rows: np.ndarray) -> str:
        """Write one or more rows of terms as a Prolog list of lists."""
        columns = (map(self.texts.__getitem__, column) for column in rows.T.tolist())
        return f"[[{'],['.join(map(','.join, zip(*columns, strict=True)))}]]"


@dataclass(frozen=True)
class CallTable:
    """One way to call a literal: values for the `bound` slots give rows of the `free` ones."""

    number: int
    mode: Mode
    bound: tuple[int, ...]
    free: tuple[int, ...]
    is_complete: bool  # It holds every answer, so a call that it lacks fails.


class LiteralTables:
    """Every answer that Prolog has given for one problem's present facts."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.terms = TermIds()
        self.index = FingerprintIndex()
        self.cells = np.zeros(64, dtype=np.int32)  # With spare room at its end.
        self._n_cells = 0
        self._by_call: dict[tuple[str, tuple[int, ...]], CallTable] = {}
        self._serials = count()
        self._kinds: dict[str, str] = {}
        self._facts: dict[str, np.ndarray] = {}
        self._names: dict[int, tuple[Sequence[str], np.ndarray]] = {}
        self._counting = np.zeros(0, dtype=np.int32)  # The numbers of the terms 0, 1, 2 and so on.

    def kind(self, mode: Mode) -> str:
        """Return `undefined`, `facts`, `relation` or `procedure`; see `prolog/answers.pl`."""
        if mode.goal not in self._kinds:
            self._kinds[mode.goal] = self.problem.ask("literal_kind", mode.goal)
        return self._kinds[mode.goal]

    def table(self, mode: Mode, bound: Sequence[int]) -> CallTable:
        """Return the table for calls of a mode's literal with these slots bound."""
        call = (mode.goal, tuple(bound))
        if call not in self._by_call:
            free = tuple(k for k in range(len(mode.slots)) if k not in bound)
            is_complete = self.kind(mode) == "facts" and bool(mode.slots)
            table = CallTable(next(self._serials), mode, tuple(bound), free, is_complete)
            if is_complete:
                self._index_facts(table)
            self._by_call[call] = table
        return self._by_call[call]

    def forget(self, modes: Sequence[Mode]) -> None:
        """Start new tables for these modes, whose answers have changed."""
        goals = {mode.goal for mode in modes}
        self._by_call = {call: t for call, t in self._by_call.items() if call[0] not in goals}

    def answers(self, table: CallTable, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the answers to these calls: which key each belongs to, and its free values."""
        self.fill(table, keys)
        found = self.index.find(fingerprints_of(table.number, keys))
        owners, firsts = spread(found[:, START], found[:, COUNT], len(table.free))
        values = np.empty((len(table.free), len(owners)), dtype=np.int32)
        for position, column in enumerate(values):
            self.cells[position:].take(firsts, out=column, mode="clip")
        return owners, values.T

    def fill(self, table: CallTable, keys: np.ndarray) -> None:
        """Ask Prolog those of these calls that it has not answered yet."""
        if table.is_complete:
            return
        fingerprints = fingerprints_of(table.number, keys)
        new = np.flatnonzero(self.index.find(fingerprints)[:, KEY] == 0)
        new = new[first_of_each(fingerprints[new])]
        for start in range(0, len(new), _BATCH_CALLS):
            batch = new[start : start + _BATCH_CALLS]
            asked = (
                slot_list(table.bound),
                slot_list(table.free),
                self.terms.rows_text(keys.take(batch, axis=0)),
            )
            answered = self.ask_rows("answers", table.mode.goal, *asked, running=table.mode.goal)
            self._store(table, fingerprints[batch], *answered)

    def ask_rows(
        self, predicate: str, *arguments: str, running: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Make a request that replies with the number of rows of each call, and all their cells."""
        counts, cells = self.problem.ask(predicate, *arguments, running=running).split("\n", 1)
        return np.fromstring(counts[1:-1], np.int64, sep=","), self.terms.encode(split_list(cells))

    def canonical(self, texts: Sequence[str]) -> np.ndarray:
        """Return the number of each term, from any spelling of it."""
        listed = ",".join(texts)
        if not _PLAIN_LIST.fullmatch(listed):
            texts = split_list(self.problem.ask("canonical", f"[{listed}]"))
        return self.terms.encode(texts)

    def tabulate(self, mode: Mode) -> None:
        """Turn a relation into facts, if it tests one kind of fact about its first argument.

        Prolog then answers each distinct case once, as for the few grades of a few measures, and
        not once for every example.
        """
        if self.kind(mode) != "relation" or mode.positions(INPUT) != (0,):
            return
        found = self.problem.value("leading_fact", mode.goal, "S0")
        columns = None if found == "none" else self.problem.columns(*found[:2])
        if columns is None or not len(columns[0]):
            return
        numbers = [self._term_numbers(column) for column in columns]
        examples, cases = numbers.pop(found[2]), np.column_stack(numbers)
        case, firsts = numbered(fingerprints_of(0, cases))
        free = range(1, len(mode.slots))
        asked = "S0", slot_list(free), self.terms.rows_text(cases[firsts])
        counts, cells = self.ask_rows("answers_after_fact", mode.goal, *asked, running=found[3])
        owners, rows = spread(offsets(counts)[case], counts[case])
        answers = cells.reshape(counts.sum(), len(free)).take(rows, axis=0)
        self._kinds[mode.goal], self._facts[mode.goal] = "facts", np.c_[examples[owners], answers]

    def _term_numbers(self, column: Column) -> np.ndarray:
        """Columns mostly share their names or count points, and those are numbered only once."""
        if isinstance(column, Coded):
            if id(column.names) not in self._names:
                numbers = self.canonical(list(map(quote, column.names)))
                self._names[id(column.names)] = column.names, numbers
            return self._names[id(column.names)][1].take(column.codes)
        if isinstance(column, np.ndarray) and column.dtype.kind == "i" and len(column):
            known, most = len(self._counting), column.max()
            if column.min() >= 0 and most < known + 2 * len(column):
                further = self.terms.encode(column_texts(np.arange(known, most + 1)))
                self._counting = np.r_[self._counting, further]
                return self._counting.take(column)
        return self.canonical(column_texts(column))

    def _all_facts(self, mode: Mode) -> np.ndarray:
        columns, slots = self.problem.columns(mode.name, mode.arity), range(len(mode.slots))
        if columns is not None and all(isinstance(each, Var) for each in mode.template.args):
            return np.column_stack([self._term_numbers(column) for column in columns])
        cells = self.problem.ask("sweep", mode.goal, slot_list(slots), running=mode.goal)
        return self.terms.encode(split_list(cells)).reshape(-1, len(slots))

    def _index_facts(self, table: CallTable) -> None:
        mode = table.mode
        if mode.goal not in self._facts:
            self._facts[mode.goal] = self._all_facts(mode)
        facts = self._facts[mode.goal]
        fingerprints = fingerprints_of(table.number, facts[:, table.bound])
        starts = np.flatnonzero(run_starts(fingerprints))
        if len(first_of_each(fingerprints[starts])) < len(starts):  # A call's facts lie apart.
            order = np.argsort(fingerprints)
            facts, fingerprints = facts.take(order, axis=0), fingerprints[order]
            starts = np.flatnonzero(run_starts(fingerprints))
        counts = np.diff(starts, append=len(facts))
        self._store(table, fingerprints[starts], counts, facts[:, table.free])

    def _store(
        self, table: CallTable, fingerprints: np.ndarray, counts: np.ndarray, cells: np.ndarray
    ) -> None:
        first, self._n_cells = self._n_cells, self._n_cells + cells.size
        if self._n_cells > len(self.cells):
            self.cells = np.pad(self.cells[:first], (0, 2 * self._n_cells - first))
        self.cells[first : self._n_cells] = cells.ravel()
        self.index.add(fingerprints, first + len(table.free) * offsets(counts)[:-1], counts)
