"""The result of a complete search: every distinct coverage, and a rule for each."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from ilpmine.learn.complete.bias import Move
from ilpmine.logic.clauses import Clause
from ilpmine.logic.modes import CONSTANT
from ilpmine.logic.terms import Compound, Term, Var, read_term

NO_LITERAL = -1
_EXAMPLE = Var("Example")


@dataclass(frozen=True)
class _Family:
    move: Move
    points: tuple[int, ...]
    constants: list[tuple[str, ...]]


@dataclass
class Catalogue:
    """Numbers the literals of a search. Those that differ only in constants are consecutive."""

    families: list[_Family] = field(default_factory=list)
    firsts: list[int] = field(default_factory=lambda: [0])
    _known: dict[tuple[Move, tuple[int, ...]], int] = field(default_factory=dict)

    def first(self, move: Move, points: tuple[int, ...], constants: list[tuple[str, ...]]) -> int:
        """Return the number of the move's first literal on these points of a chain."""
        if (move, points) not in self._known:
            self._known[move, points] = self.firsts[-1]
            self.families.append(_Family(move, points, constants))
            self.firsts.append(self.firsts[-1] + len(constants))
        return self._known[move, points]

    def literal(self, number: int) -> Compound:
        """Build one literal."""
        position = bisect_right(self.firsts, number) - 1
        family = self.families[position]
        move, mode = family.move, family.move.mode
        values: list[Term] = [_EXAMPLE] * len(mode.slots)
        slots = move.targets if move.source is None else (move.source, *move.targets)
        for slot, point in zip(slots, family.points, strict=True):
            values[slot] = Var(f"P{point}")
        texts = family.constants[number - self.firsts[position]]
        for slot, text in zip(mode.positions(CONSTANT), texts, strict=True):
            values[slot] = read_term(text)
        return mode.fill(values)

    def text_ranks(self) -> np.ndarray:
        """Return each literal's place in order of text. The last entry serves `NO_LITERAL`."""
        keys = [(family.move.mode.name, family.points) for family in self.families]
        places = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        order = np.argsort(np.repeat(places, np.diff(self.firsts)), kind="stable")
        return np.append(np.argsort(order), -1).astype(np.int32)

    def among(self, predicates: Collection[str]) -> np.ndarray:
        """Mark the literals of these predicates. The last entry serves `NO_LITERAL`."""
        wanted = np.array([f.move.mode.name in predicates for f in self.families], dtype=bool)
        return np.append(np.repeat(wanted, np.diff(self.firsts)), True)


@dataclass(frozen=True)
class RuleSpace:
    """Rules with distinct coverages, shortest first, as a sparse rule-by-example matrix.

    Rule r covers the examples `indices[indptr[r]:indptr[r + 1]]`. `lengths` counts
    its body literals.
    """

    indptr: np.ndarray
    indices: np.ndarray
    n_examples: int
    lengths: np.ndarray
    _head: str
    _catalogue: Catalogue
    _stems: np.ndarray  # The literals that rules begin with, one row for many rules.
    _stem: np.ndarray
    _ending: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def covered(self, rule: int) -> np.ndarray:
        """Return the positions of the examples that a rule covers, in rising order."""
        return np.sort(self.indices[self.indptr[rule] : self.indptr[rule + 1]])

    def clause(self, rule: int) -> Clause:
        """Build a rule's clause."""
        numbers = [*self._stems[self._stem[rule]].tolist(), int(self._ending[rule])]
        body = tuple(self._catalogue.literal(n) for n in numbers if n != NO_LITERAL)
        return Clause.of(Compound(self._head, (_EXAMPLE,)), body)

    def uses_only(self, predicates: Collection[str]) -> np.ndarray:
        """Mark the rules whose bodies use no predicate but these."""
        allowed = self._catalogue.among(predicates)
        return allowed[self._stems].all(axis=1).take(self._stem) & allowed.take(self._ending)
