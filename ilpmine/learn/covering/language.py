"""The clauses that a problem's modes and determinations allow, and the examples as integers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.clauses import as_literal
from ilpmine.logic.modes import OUTPUT, Mode, slot_list
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Compound, read_term, subterms, term_text

MAX_OUTPUTS = 16
NO_VALUE = -1


@dataclass(frozen=True)
class Language:
    """The head modes of the target, and the body modes that its determinations admit."""

    heads: list[Mode]
    bodies: list[Mode]

    @property
    def head_columns(self) -> list[range]:
        """Where each head mode's slots stand among those of all the head modes."""
        stops = np.cumsum([len(head.slots) for head in self.heads]).tolist()
        return [range(stop - len(h.slots), stop) for h, stop in zip(self.heads, stops, strict=True)]


def read_language(tables: LiteralTables, example: str, name: str) -> Language:
    """Choose the modes for the predicate of an example. `name` is the problem's, for messages."""
    problem, literal = tables.problem, as_literal(read_term(example))
    target = (literal.name, len(literal.args))
    shown = f"{target[0]}/{target[1]}"
    heads = [m for m in problem.modes if m.is_head and (m.name, m.arity) == target]
    if not heads:
        raise InputError(f"{name}: no modeh declares {shown}, which the examples use. Add one.")
    determined = _determined(problem, target)
    bodies = [m for m in problem.body_modes if (m.name, m.arity) in determined]
    for mode in bodies:
        _require_supported(mode, target)
    for missing in {m.name: m for m in bodies if tables.kind(m) == "undefined"}.values():
        warn(f"{missing.place}: {missing.name}/{missing.arity} is not defined, so no rule uses it.")
    bodies = [mode for mode in bodies if tables.kind(mode) != "undefined"]
    if not bodies:
        raise InputError(
            f"{name}: no predicate can appear in a rule. Each needs a definition, a modeb and a "
            f"line such as `:- determination({shown}, name/2).`"
        )
    return Language(heads, bodies)


def _determined(problem: Problem, target: tuple[str, int]) -> set[tuple]:
    found = set()
    for declaration in problem.declarations:
        match declaration.term:
            case Compound("determination", (Compound("/", head), Compound("/", body))):
                if head == target:
                    found.add(body)
            case Compound("determination"):
                raise InputError(
                    f"{declaration.place}: write a determination as "
                    "determination(Target/Arity, Name/Arity)."
                )
    return found


def _require_supported(mode: Mode, target: tuple[str, int]) -> None:
    literals = (part for part in subterms(mode.template) if isinstance(part, Compound))
    if any((literal.name, len(literal.args)) == target for literal in literals):
        raise InputError(
            f"{mode.place}: {mode.text} makes {target[0]}/{target[1]} recursive, and recursive "
            "targets are not supported. Remove this mode or its determination, or define the "
            "recursion as a background predicate."
        )
    if len(mode.positions(OUTPUT)) > MAX_OUTPUTS:
        raise InputError(
            f"{mode.place}: {term_text(mode.name)} has more than {MAX_OUTPUTS} outputs. "
            "Split it into predicates with fewer."
        )


def head_values(tables: LiteralTables, language: Language, examples: Sequence[str]) -> np.ndarray:
    """Return each example's term in each head column, or `NO_VALUE` if it does not fit the mode."""
    values = np.full((len(examples), language.head_columns[-1].stop), NO_VALUE, dtype=np.int32)
    listed = f"[{','.join(examples)}]"
    for head, columns in zip(language.heads, language.head_columns, strict=True):
        slots = slot_list(range(len(columns)))
        fits, cells = tables.ask_rows("head_values", head.goal, slots, listed)
        values[fits > 0, columns.start : columns.stop] = cells.reshape(fits.sum(), len(columns))
    return values
