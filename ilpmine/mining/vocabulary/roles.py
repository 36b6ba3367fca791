"""What a researcher's own predicates are about: as declared, or as the facts that they reach."""

from collections.abc import Iterator, Mapping
from typing import cast, get_args

from ilpmine.core.errors import InputError
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Compound, Term, quote, string_text, subterms, term_text
from ilpmine.mining.vocabulary.family import Role

DECLARATION = "predicate_role"
# Facts that Python supplies, and so no family's file defines.
_FACTS: dict[str, Role] = {
    **dict.fromkeys(("segment", "current_subtask", "task", "next_segment"), "context"),
    **dict.fromkeys(("point", "speed", "diff_span", "measure", "grade"), "movement"),
    **dict.fromkeys(("moment", "visit", "contacts", "carry", "holding"), "scene"),
    **dict.fromkeys(("heading", "logged", "need", "need_unknown", "corner"), "scene"),
}


def own_roles(
    problem: Problem, texts: Mapping[str, str], own_file: str, by_file: Mapping[str, Role]
) -> dict[str, Role]:
    """Return the role of each predicate of `own_file`. `by_file` has the built-in files' roles.

    One that reaches no fact about movement or the scene is context, whatever else it does.
    """
    modes = [mode for mode in problem.modes if mode.file != own_file and not mode.is_head]
    built_in = {mode.name: by_file.get(mode.file, "movement") for mode in modes}
    for file, role in by_file.items():
        built_in |= {head.name: role for _, head, _ in clauses_of(problem, file, texts[file])}
    built_in |= _FACTS
    clauses = list(clauses_of(problem, own_file, texts[own_file]))
    calls: dict[str, set[str]] = {head.name: set() for _, head, _ in clauses}
    for _, head, body in clauses:
        for part in subterms(body):
            if isinstance(part, Compound) or (isinstance(part, str) and part in calls):
                calls[head.name].add(part.name if isinstance(part, Compound) else part)
    roles = {name: _role_reached(name, calls, built_in) for name in calls}
    declared = (each for each in clauses if each[1].name == DECLARATION)
    return (
        built_in
        | roles
        | dict(_declared(own_file, line, head, roles) for line, head, _ in declared)
    )


def _role_reached(name: str, calls: dict[str, set[str]], built_in: dict[str, Role]) -> Role:
    reached: set[str] = set()
    pending = {name}
    while pending:
        fresh = calls.get(pending.pop(), set()) - reached
        reached, pending = reached | fresh, pending | fresh
    found = {built_in.get(each) for each in reached}
    return "scene" if "scene" in found else "movement" if "movement" in found else "context"


def _declared(file: str, line: int, fact: Compound, known: Mapping[str, Role]) -> tuple[str, Role]:
    name, role = fact.args[0], fact.args[-1]
    if isinstance(name, Compound):
        name = name.args[0] if name.name == "/" else name.name
    if len(fact.args) != 2 or name not in known or role not in get_args(Role):
        raise InputError(
            f"{file}, line {line}: {term_text(fact)} gives no predicate of this file a role. Write "
            f"{DECLARATION}(name, role), where the role is one of {', '.join(get_args(Role))}."
        )
    return str(name), cast(Role, role)


def clauses_of(problem: Problem, file: str, text: str) -> Iterator[tuple[int, Compound, Term]]:
    """Yield the line and the head of each clause, with the whole clause if it has a body."""
    for pair in problem.value("read_terms", string_text(text), quote(file)):
        line, clause = pair.args
        head = clause
        while isinstance(head, Compound) and head.name in (":-", "=>", ",") and len(head.args) == 2:
            head = head.args[0]
        if isinstance(head, Compound) and head.name != ":-":
            yield line, head, () if head is clause else clause
