"""Mode declarations: which literals a clause may use, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ilpmine.core.errors import InputError
from ilpmine.logic.clauses import as_literal
from ilpmine.logic.terms import Compound, Term, Var, Verbatim, list_text, substitute, term_text

INPUT, OUTPUT, CONSTANT = "+", "-", "#"


@dataclass(frozen=True)
class Declaration:
    """A directive such as `modeb(...)` or `set(...)`, and where it stands."""

    term: Compound
    file: str
    line: int

    @property
    def place(self) -> str:
        """Where it stands, for a message."""
        return f"{self.file}, line {self.line}"


@dataclass(frozen=True)
class Slot:
    """One `+type`, `-type` or `#type` of a mode."""

    kind: str
    type: str


@dataclass(frozen=True)
class Mode:
    """A literal with slots. `template` holds the variable `S<k>` in place of slot k."""

    template: Compound
    slots: tuple[Slot, ...]
    recall: int | None
    is_head: bool
    file: str
    place: str

    def __hash__(self) -> int:
        return hash(self.goal)  # The searches look modes up too often to walk the template.

    @property
    def name(self) -> str:
        """The predicate's name."""
        return self.template.name

    @property
    def arity(self) -> int:
        """The predicate's number of arguments."""
        return len(self.template.args)

    @cached_property
    def goal(self) -> str:
        """The template as Prolog text."""
        return term_text(self.template)

    @cached_property
    def text(self) -> str:
        """The declaration, without `:-` and the full stop."""
        shown = term_text(self.fill([Verbatim(slot.kind + slot.type) for slot in self.slots]))
        return f"mode{'h' if self.is_head else 'b'}({self.recall or '*'}, {shown})"

    def positions(self, kind: str) -> tuple[int, ...]:
        """The numbers of the slots of one kind."""
        return tuple(k for k, slot in enumerate(self.slots) if slot.kind == kind)

    def fill(self, values: Sequence[Term]) -> Compound:
        """The literal with one value in each slot."""
        filled = substitute(self.template, {Var(f"S{k}"): v for k, v in enumerate(values)})
        return as_literal(filled)


def slot_list(positions: Sequence[int]) -> str:
    """The template variables of some slots, as a Prolog list."""
    return list_text(f"S{k}" for k in positions)


def read_modes(declarations: Sequence[Declaration]) -> list[Mode]:
    """Return the declared modes in order, without repeats."""
    roles = {"modeh": [True], "modeb": [False], "mode": [True, False]}
    modes: dict[str, Mode] = {}
    for declaration in declarations:
        for is_head in roles.get(declaration.term.name, []):
            mode = _read_mode(declaration, is_head)
            modes.setdefault(mode.text, mode)
    return list(modes.values())


def _read_mode(declaration: Declaration, is_head: bool) -> Mode:
    recall, literal = declaration.term.args
    if recall != "*" and not (isinstance(recall, int) and recall > 0):
        raise InputError(
            f"{declaration.place}: the recall is {term_text(recall)}. "
            "Write * or a positive whole number."
        )
    slots: list[Slot] = []
    template = _take_slots(literal, slots, declaration.place)
    if not isinstance(template, Compound | str):
        raise InputError(f"{declaration.place}: a mode needs a literal, as in name(+type, -type).")
    limit = recall if isinstance(recall, int) else None
    where = declaration.file, declaration.place
    return Mode(as_literal(template), tuple(slots), limit, is_head, *where)


def _take_slots(term: Term, slots: list[Slot], place: str) -> Term:
    match term:
        case Compound(kind, (type_,)) if kind in (INPUT, OUTPUT, CONSTANT):
            slots.append(Slot(kind, "any" if isinstance(type_, Var) else term_text(type_)))
            return Var(f"S{len(slots) - 1}")
        case Compound(name, args):
            return Compound(name, tuple(_take_slots(arg, slots, place) for arg in args))
        case tuple():
            return tuple(_take_slots(item, slots, place) for item in term)
        case Var():
            raise InputError(f"{place}: a mode holds a variable. Write +type, -type or #type.")
    return term
