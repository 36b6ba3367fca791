"""Lazy evaluation: literals whose constants come from all the examples that a clause covers."""

from dataclasses import replace
from itertools import islice

import numpy as np

from ilpmine.core.progress import warn
from ilpmine.learn.covering.contest import Contest
from ilpmine.learn.covering.coverage import ClauseCounter, Clauses, Parents, Round, from_bits
from ilpmine.learn.covering.language import Language, declared_predicates
from ilpmine.learn.covering.refinement import EFFORT_PER_NODE
from ilpmine.learn.covering.saturation import Bottom
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.modes import CONSTANT, INPUT, Mode, slot_list
from ilpmine.logic.terms import list_text, term_text

_ANY_RECALL = 100  # Rows of constants from one call, where the mode says `*`.


class LazyLiterals:
    """Adds lazy literals to clauses. In the bottom clause they only show where one can stand."""

    def __init__(self, tables: LiteralTables, language: Language, counter: ClauseCounter) -> None:
        self._tables, self._counter, problem = tables, counter, tables.problem
        declared = declared_predicates(problem, "lazy_evaluate")
        positive_only = declared_predicates(problem, "positive_only")
        is_lazy = [
            (m.name, m.arity) in declared and bool(m.positions(CONSTANT)) for m in language.bodies
        ]
        self._is_lazy = np.array(is_lazy, dtype=bool)
        self.is_used = any(is_lazy)
        listed = [
            _described(mode, (mode.name, mode.arity) in positive_only)
            for mode, lazy in zip(language.bodies, is_lazy, strict=True)
            if lazy
        ]
        if listed:
            problem.ask("set_lazy_modes", list_text(listed))
        for (name, arity), place in declared.items():
            if not any((mode.name, mode.arity) == (name, arity) for mode in problem.body_modes):
                warn(f"{place}: {name}/{arity} has no modeb, so lazy_evaluate has no effect.")

    def set_apart(self, bottom: Bottom) -> tuple[Bottom, list[list[int]]]:
        """Return a bottom clause without its lazy literals, and those without their constants."""
        if not self.is_used:
            return bottom, []
        is_lazy = self._is_lazy[bottom.literals[:, 0]]
        blanks = dict.fromkeys(map(tuple, np.maximum(bottom.literals[is_lazy], -1).tolist()))
        return replace(bottom, literals=bottom.literals[~is_lazy]), list(map(list, blanks))

    def extend(
        self,
        bottom: Bottom,
        blanks: list[list[int]],
        parents: Parents,
        contest: Contest,
        round_: Round,
    ) -> tuple[Bottom, list[Clauses], int]:
        """Return the bottom clause with new literals, the children with them, and the effort."""
        bodies, covers = parents
        pairs = (
            (k, blank)
            for k in range(len(bodies))
            for blank in _placeable(bottom, blanks, bodies[k])
        )
        wanted: dict[tuple[int, ...], list[int]] = {}
        effort = 0
        for parent, blank in islice(pairs, -(-round_.max_effort // EFFORT_PER_NODE)):
            effort += EFFORT_PER_NODE
            for literal in self._filled(bottom, blank, (bodies[parent], covers[parent]), contest):
                wanted.setdefault(literal, []).append(parent)
        rows = np.array(list(wanted), dtype=np.int32).reshape(-1, bottom.literals.shape[1])
        first = len(bottom.literals)
        bottom = replace(bottom, literals=np.vstack([bottom.literals, rows]))
        children = []
        for position, chosen in enumerate(wanted.values(), first):
            one = replace(round_, literals=range(position, position + 1), is_decisive=False)
            children.append(self._counter.refine(bottom, bodies[chosen], covers[chosen], one)[0])
        return bottom, children, effort

    def _filled(
        self, bottom: Bottom, blank: list[int], parent: Parents, contest: Contest
    ) -> list[tuple[int, ...]]:
        """Return the literal once for each row of constants that Prolog computes after `parent`."""
        mode = bottom.body_modes[blank[0]]
        slots = mode.positions(CONSTANT)
        unknown = list(blank)
        for variable, slot in enumerate(slots, bottom.n_variables):
            unknown[1 + slot] = variable
        earlier = bottom.literals[parent[0]].tolist()
        clause = bottom.clause_of([*earlier, unknown])
        if clause.text not in contest.lazy_constants:
            terms = term_text(clause.head), term_text(clause.body[:-1]), term_text(clause.body[-1])
            examples = contest.listed(from_bits(parent[1], len(contest.positives)))
            _, cells = self._tables.ask_rows("lazy_constants", *terms, *examples)
            contest.lazy_constants[clause.text] = cells.reshape(-1, len(slots)).tolist()
        literals = []
        for constants in contest.lazy_constants[clause.text]:
            for slot, term in zip(slots, constants, strict=True):
                unknown[1 + slot] = ~term
            if unknown not in earlier:
                literals.append(tuple(unknown))
        return literals


def _described(mode: Mode, is_positive_only: bool) -> str:
    constants = mode.positions(CONSTANT)
    others = [k for k in range(len(mode.slots)) if k not in constants]
    classes = "positives" if is_positive_only else "both"
    slots = f"{slot_list(others)},{slot_list(constants)}"
    return f"[{mode.goal},{slots},{mode.recall or _ANY_RECALL},{classes}]"


def _placeable(bottom: Bottom, blanks: list[list[int]], body: np.ndarray) -> list[list[int]]:
    """Return the lazy literals whose inputs a body supplies."""
    known = set(np.flatnonzero(bottom.head_roles > 0).tolist())
    for mode, *arguments in bottom.literals[body].tolist():
        known.update(arguments[: len(bottom.body_modes[mode].slots)])
    return [
        blank
        for blank in blanks
        if all(blank[1 + slot] in known for slot in bottom.body_modes[blank[0]].positions(INPUT))
    ]
