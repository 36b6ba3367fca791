"""Saturation: the most specific clause of the modes that covers one example."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, filterfalse, islice, product

import numpy as np

from ilpmine.learn.covering.language import Language
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.clauses import Clause
from ilpmine.logic.modes import CONSTANT, INPUT, OUTPUT, Mode, slot_list
from ilpmine.logic.terms import Compound, Term, Var, Verbatim, list_text, read_term, term_text

MAX_BOTTOM_LITERALS = 20_000
_MAX_CALLS = 100_000  # Of one mode in one layer.

Row = tuple[int, ...]


@dataclass(frozen=True)
class Bottom:
    """A bottom clause. An argument is a variable's number, or `~term` for a constant.

    The head's variables come first, and are numbered by their column.
    """

    head: Mode
    columns: range
    head_arguments: Row
    head_roles: np.ndarray  # By column: 1 for an input, -1 for an output that the body must bind.
    body_modes: list[Mode]
    literals: np.ndarray  # The mode's number, then the arguments.
    n_variables: int
    is_cut_short: bool
    texts: list[str]

    def clause(self, positions: Row | range) -> Clause:
        """Return the clause whose body has the literals at these positions."""
        return self.clause_of(self.literals[list(positions)].tolist())

    def clause_of(self, rows: list[list[int]]) -> Clause:
        """Return the clause whose body has literals that are written like `literals`."""
        body = tuple(self._literal(self.body_modes[mode], arguments) for mode, *arguments in rows)
        return Clause.of(self._literal(self.head, self.head_arguments), body)

    @cached_property
    def prolog_text(self) -> tuple[str, str]:
        """The head and the list of all literals, for the user's hooks."""
        whole = [(self.head, self.head_arguments)]
        whole += [(self.body_modes[mode], arguments) for mode, *arguments in self.literals.tolist()]
        head, *body = (term_text(self._literal(*literal, Verbatim)) for literal in whole)
        return head, list_text(body)

    def _literal(
        self, mode: Mode, arguments: Sequence[int], read: Callable[[str], Term] = read_term
    ) -> Compound:
        used = arguments[: len(mode.slots)]
        return mode.fill([Var(f"V{a}") if a >= 0 else read(self.texts[~a]) for a in used])


class _Variables:
    """One variable for each type and value, and the values that later layers may take as input."""

    def __init__(self, n_head_columns: int) -> None:
        self.count = n_head_columns
        self.numbers: dict[str, dict[int, int]] = defaultdict(dict)
        self.usable: dict[str, dict[int, int]] = defaultdict(dict)

    def take_head(self, head: Mode, columns: range, values: list[int]) -> tuple[Row, np.ndarray]:
        """Name the head's values. Return its arguments, and the role of each column."""
        arguments, roles = [], np.zeros(len(values), dtype=np.int64)
        for slot, column in zip(head.slots, columns, strict=True):
            value = values[column]
            if slot.kind == CONSTANT:
                arguments.append(~value)
                continue
            arguments.append(variable := self.numbers[slot.type].setdefault(value, column))
            if slot.kind == INPUT:
                self.usable[slot.type][value] = variable
            roles[variable] = 1 if slot.kind == INPUT else roles[variable] or -1
        return tuple(arguments), roles

    def admit(self, type_: str, value: int) -> int:
        """Make a value usable, and return its variable."""
        number = self.usable[type_][value] = self.numbers[type_].setdefault(value, self.count)
        self.count += number == self.count
        return number

    def fresh(self) -> int:
        self.count += 1
        return self.count - 1


class Saturator:
    """Builds bottom clauses. Prolog answers each distinct call once, up to the mode's recall."""

    def __init__(self, tables: LiteralTables, language: Language, layers: int) -> None:
        self._tables, self._language, self._layers = tables, language, layers
        self._modes = language.bodies
        self._inputs = [mode.positions(INPUT) for mode in self._modes]
        self._input_types = [[m.slots[k].type for k in m.positions(INPUT)] for m in self._modes]
        self._types = [
            [None if s.kind == CONSTANT else s.type for s in m.slots] for m in self._modes
        ]
        # With a cut, p(X,X) need not answer as p(X,Y), X = Y does, and the tables hold the latter.
        self._kept_apart = [
            list(combinations(reversed(mode.positions(OUTPUT)), 2))
            if tables.kind(mode) == "procedure"
            else []
            for mode in self._modes
        ]
        self._recalled: list[dict[Row, list[Row]]] = [{} for _ in self._modes]

    def forget(self, modes: Sequence[Mode]) -> None:
        """Ask again for these modes, whose answers have changed."""
        for mode in modes:
            self._recalled[self._modes.index(mode)].clear()

    def saturate(self, head_number: int, values: np.ndarray) -> Bottom:
        """Return the bottom clause, under one head mode, of the example with these head values."""
        head, columns = self._language.heads[head_number], self._language.head_columns[head_number]
        variables = _Variables(len(values))
        head_arguments, roles = variables.take_head(head, columns, values.tolist())
        found = list(
            islice(self._literals(variables, (head.goal, head_arguments)), MAX_BOTTOM_LITERALS + 1)
        )
        rows = [row for row in found[:MAX_BOTTOM_LITERALS] if row]
        width = 1 + max(map(len, self._types), default=0)
        padded = np.array([row + (0,) * (width - len(row)) for row in rows], dtype=np.int32)
        return Bottom(
            head=head,
            columns=columns,
            head_arguments=head_arguments,
            head_roles=roles,
            body_modes=self._modes,
            literals=padded.reshape(-1, width),
            n_variables=variables.count,
            is_cut_short=len(rows) < len(found),
            texts=self._tables.terms.texts,
        )

    def _literals(self, variables: _Variables, head: tuple[str, Row]) -> Iterator[Row]:
        """Yield the literals layer by layer, and an empty row wherever calls were left out."""
        made: list[set[Row]] = [set() for _ in self._modes]
        needs: dict[tuple[str, Row], set[int]] = {head: set()}  # A seed is no reason for itself.
        sizes: dict[str, int] = {}
        for layer in range(self._layers):
            before, sizes = sizes, {type_: len(each) for type_, each in variables.usable.items()}
            grown = {type_ for type_, size in sizes.items() if size != before.get(type_, 0)}
            calls = {
                number: keys
                for number, types in enumerate(self._input_types)
                if layer == 0 or len(made[number]) >= _MAX_CALLS or not grown.isdisjoint(types)
                if (keys := self._new_calls(number, variables, made[number]))
            }
            if not calls:
                return
            self._ask(calls)
            for number, keys in calls.items():
                if len(keys) == _MAX_CALLS:
                    yield ()
                goal, positions = self._modes[number].goal, self._inputs[number]
                for values in chain.from_iterable(map(self._recalled[number].__getitem__, keys)):
                    arguments = self._arguments(number, values, variables)
                    # Two modes may give one literal; the later counts only if it needs less.
                    inputs = set(map(arguments.__getitem__, positions))
                    earlier = needs.get((goal, arguments))
                    if earlier is None or not earlier <= inputs:
                        needs[goal, arguments] = inputs
                        yield (number, *arguments)

    def _arguments(self, number: int, values: Row, variables: _Variables) -> Row:
        arguments = list(values)
        for slot, type_ in enumerate(self._types[number]):
            if type_ is None:
                arguments[slot] = ~values[slot]
            else:
                arguments[slot] = variables.usable[type_].get(values[slot], -1)
                if arguments[slot] < 0:
                    arguments[slot] = variables.admit(type_, values[slot])
        for later, earlier in self._kept_apart[number]:
            if arguments[later] == arguments[earlier]:
                arguments[later] = variables.fresh()
        return tuple(arguments)

    def _new_calls(self, number: int, variables: _Variables, made: set[Row]) -> list[Row]:
        options = list(map(variables.usable.__getitem__, self._input_types[number]))
        if math.prod(map(len, options)) == len(made):
            return []
        keys = list(islice(filterfalse(made.__contains__, product(*options)), _MAX_CALLS))
        made.update(keys)
        return keys

    def _ask(self, calls: dict[int, list[Row]]) -> None:
        requests, asked = [], []
        for number, keys in calls.items():
            if new := list(filterfalse(self._recalled[number].__contains__, keys)):
                mode = self._modes[number]
                slots = f"{slot_list(self._inputs[number])},{slot_list(range(len(mode.slots)))}"
                listed = self._tables.terms.rows_text(np.array(new))
                requests.append(f"calls({mode.goal},{mode.recall or 'all'},{slots},{listed})")
                asked += [(number, key) for key in new]
        if requests:
            counts, cells = self._tables.ask_rows("recalled", list_text(requests))
            stream = iter(cells.tolist())
            for (number, key), count in zip(asked, counts.tolist(), strict=True):
                width = len(self._types[number])
                self._recalled[number][key] = [tuple(islice(stream, width)) for _ in range(count)]
