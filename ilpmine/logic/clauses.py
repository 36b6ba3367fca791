"""Clauses and their text."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ilpmine.core.errors import InputError
from ilpmine.logic import gateway
from ilpmine.logic.terms import (
    Compound,
    Term,
    Var,
    read_term,
    string_text,
    substitute,
    subterms,
    term_text,
)

_INFIX = frozenset({"=", "\\=", "==", "\\==", "<", ">", "=<", ">=", "=:=", "=\\=", "is"})


def variable(number: int) -> Var:
    """Return A, B, ... Z, A1, B1, ... by number."""
    round_, letter = divmod(number, 26)
    return Var(chr(ord("A") + letter) + (str(round_) if round_ else ""))


def literal_text(literal: Compound) -> str:
    """Write a literal, with comparisons between their arguments."""
    if literal.name in _INFIX and len(literal.args) == 2:
        left, right = map(term_text, literal.args)
        return f"{left} {literal.name} {right}"
    return term_text(literal)


def as_literal(term: Term) -> Compound:
    """Return a callable term as a literal."""
    if isinstance(term, Compound):
        return term
    if isinstance(term, str):
        return Compound(term, ())
    raise InputError(f"Expected a literal such as name(A), found {term_text(term)}.")


def conjuncts(body: Term) -> tuple[Term, ...]:
    """Return the goals that commas join."""
    goals = []
    while isinstance(body, Compound) and body.name == "," and len(body.args) == 2:
        goal, body = body.args
        goals.append(goal)
    return (*goals, body)


@dataclass(frozen=True)
class Clause:
    """A definite clause whose variables are named A, B, C ... in order of appearance."""

    head: Compound
    body: tuple[Compound, ...]

    @classmethod
    def of(cls, head: Term, body: tuple[Term, ...]) -> "Clause":
        """Build a clause, giving its variables their standard names."""
        used = dict.fromkeys(part for part in subterms((head, *body)) if isinstance(part, Var))
        names = {old: variable(number) for number, old in enumerate(used)}
        first, *rest = (as_literal(substitute(term, names)) for term in (head, *body))
        return cls(first, tuple(rest))

    @classmethod
    def parse(cls, text: str) -> "Clause":
        """Read a clause from its text."""
        try:
            term = read_term(gateway.ask(f"parse({string_text(text)})"))
        except InputError as error:
            gateway.start().started.result()  # A missing Prolog is not the text's fault.
            raise InputError(f"Cannot read the clause {text!r}. {error}") from None
        return cls.of_term(term)

    @classmethod
    def of_term(cls, term: Term) -> "Clause":
        """Build a clause from a fact, or from `Head :- Body`."""
        if not (isinstance(term, Compound) and term.name == ":-" and len(term.args) == 2):
            return cls.of(term, ())
        head, rest = term.args
        return cls.of(head, conjuncts(rest))

    @cached_property
    def _uses(self) -> Counter[Var]:
        return Counter(part for part in subterms((self.head, *self.body)) if isinstance(part, Var))

    @property
    def variables(self) -> tuple[Var, ...]:
        """The variables, in order of appearance."""
        return tuple(self._uses)

    @property
    def parts(self) -> tuple[tuple[Compound, ...], ...]:
        """The body in groups that share no variables but the head's, so each is proved alone."""
        in_head = set(subterms(self.head))
        groups: list[tuple[set[Var], list[int]]] = []
        for position, literal in enumerate(self.body):
            own = {v for v in subterms(literal) if isinstance(v, Var)} - in_head
            linked = [group for group in groups if group[0] & own]
            groups = [group for group in groups if not group[0] & own]
            members = [member for _, positions in linked for member in positions]
            groups.append((own.union(*(used for used, _ in linked)), sorted([*members, position])))
        return tuple(tuple(self.body[k] for k in part) for part in sorted(g[1] for g in groups))

    @property
    def literal_texts(self) -> list[str]:
        """The head, then the body. A variable that is used once is `_`, so it loads silently."""
        blanks = {name: Var("_") for name, uses in self._uses.items() if uses == 1}
        literals = (substitute(literal, blanks) for literal in (self.head, *self.body))
        return [literal_text(as_literal(literal)) for literal in literals]

    @cached_property
    def text(self) -> str:
        """The clause on one line."""
        head, *body = self.literal_texts
        return f"{head} :- {', '.join(body)}." if body else f"{head}."

    def __str__(self) -> str:
        return self.text
