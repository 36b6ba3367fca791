"""A researcher's file of `micro_error/1` clauses, and the slips that Prolog would let through."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from ilpmine.core.errors import InputError
from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.logic.clauses import Clause, as_literal, conjuncts
from ilpmine.logic.modes import CONSTANT, Mode
from ilpmine.logic.problem import Source
from ilpmine.logic.terms import Compound, Term, Var, quote, string_text, subterms, term_text
from ilpmine.logic.tokens import tokens
from ilpmine.mining.measured import GRADES
from ilpmine.mining.miner import Miner
from ilpmine.rules.shapes import CHANGES, LEVELS, SPANS

MOST_RULES = 100
CONNECTIVES = (",", ";", "->", "\\+", "not")
_ABOUT_SUBTASKS = ("current_subtask", "previous_subtask", "next_subtask")
_MOST_LISTED = 40


def read_clauses(miner: Miner, source: Source) -> list[Clause]:
    """The rules of a source that the miner has loaded, in order."""
    rules, problems, names = [], [], _Names(miner)
    for pair in miner.problem.value("read_terms", string_text(source.text), quote(source.name)):
        line, term = pair.args
        is_rule = isinstance(term, Compound) and term.name == ":-" and len(term.args) == 2
        head, body = (term.args[0], conjuncts(term.args[1])) if is_rule else (term, ())
        slips = [slip for goal in goals(body) for slip in names.slips(goal)]
        if as_literal(head).name == "micro_error":
            rules.append(Clause.of(head, body))
            slips += _unbound(rules[-1])
        problems += [f"{source.name}, line {line}: {slip}" for slip in dict.fromkeys(slips)]
    problems += [f"{source.name}: {slip}" for slip in names.taken_for_variables(source.text)]
    if problems:
        raise InputError(*problems)
    if not 0 < len(rules) <= MOST_RULES:
        raise InputError(
            f"{source.name} states {len(rules) or 'no'} rules. Write from 1 to {MOST_RULES}, each "
            "like `micro_error(S) :- at_least(S, pauses, 2).`"
        )
    return rules


def goals(body: tuple[Term, ...]) -> Iterator[Compound]:
    """Every goal of a body, also those inside an "or" or a "not"."""
    for term in body:
        if isinstance(term, Compound) and term.name in CONNECTIVES:
            yield from goals(term.args)
        elif isinstance(term, Compound | str):
            yield as_literal(term)


def with_subtasks(term: Term, names: Mapping[str, str]) -> Term:
    """Give the subtasks that a term speaks of other names."""
    if not isinstance(term, Compound):
        return term
    if term.name in _ABOUT_SUBTASKS and isinstance(term.args[-1], str):
        return Compound(term.name, (*term.args[:-1], names.get(term.args[-1], term.args[-1])))
    return Compound(term.name, tuple(with_subtasks(each, names) for each in term.args))


def named_subtasks(clause: Clause) -> list[str]:
    """The subtasks that a clause speaks of."""
    last = [goal.args[-1] for goal in goals(clause.body) if goal.name in _ABOUT_SUBTASKS]
    return [name for name in last if isinstance(name, str)]


def _unbound(clause: Clause) -> list[str]:
    """A part that never mentions the head's segment holds for every segment or for none."""
    segment = clause.head.args[0] if len(clause.head.args) == 1 else None
    if not isinstance(segment, Var) or not clause.body:
        return ["a rule reads `micro_error(S) :- ...`, with a capital letter for the segment."]
    return [
        f"{part[0].name} is not about the rule's segment. Give it the same variable as micro_error."
        for part in clause.parts
        if segment not in subterms(part)
    ]


class _Names:
    """The predicates that a rule can use on a study, and the constants that each takes."""

    def __init__(self, miner: Miner) -> None:
        self._problem, recipe = miner.problem, miner.measured.recipe
        self._modes = {(mode.name, mode.arity): mode for mode in miner.problem.body_modes}
        tasks = miner.measured.segments.get("task", ())
        self._constants: dict[str, list[str]] = {
            "level": [*LEVELS],
            "change": [*CHANGES],
            "span": [*SPANS],
            "grade": [*GRADES] if miner.loaded.bins.measures else [],
            "measure": [*recipe.measure_columns],
            "signal": recipe.signals,
            "task": [task for task in dict.fromkeys(tasks) if isinstance(task, str) and task],
            "number": [],
        }
        self._relative = [n for n, c in recipe.measure_columns.items() if c.measure.is_relative]
        self._subtasks = miner.measured.segments["subtask"].unique().tolist()

    def slips(self, goal: Compound) -> Iterator[str]:
        """What is misspelt in a goal. Subtasks are checked once they have been mapped."""
        mode = self._modes.get((goal.name, len(goal.args)))
        blank = Compound(goal.name, (Var("_"),) * len(goal.args))
        if mode is None and self._problem.ask("literal_kind", term_text(blank)) == "undefined":
            yield self._unknown(goal)
        match goal.name, goal.args:
            case "at_least" | "at_most", (_, str(measure), str()) if measure in self._relative:
                yield f"{measure} has no grades. Give a number, or use for_subtask."
        for position in mode.positions(CONSTANT) if mode else ():
            kind, value = mode.slots[position].type, goal.args[position]  # type: ignore[union-attr]
            takes_number = kind in ("grade", "number") and isinstance(value, int | float)
            if isinstance(value, Var) or takes_number or kind == "subtask":
                continue
            known = self._constants[kind] if kind in self._constants else self._seen(goal, position)
            if value not in known and (known or kind in self._constants):
                number = ["a number"] * (kind in ("grade", "number"))
                choices = " or ".join(number + [listed(known, _MOST_LISTED)] * bool(known))
                yield (
                    f"{goal.name} has no {kind} {quoted(term_text(value))}."
                    f"{suggestion(str(value), known)} Use {choices or 'another predicate'}."
                )

    def taken_for_variables(self, text: str) -> list[str]:
        """A name with a capital letter is a variable, and would match anything."""
        known = [name for names in (*self._constants.values(), self._subtasks) for name in names]
        spelt = {name.casefold(): name for name in known if len(name) > 2}
        return [
            f"{word} begins with a capital letter, so it stands for anything. "
            f"Write {quote(spelt[word.casefold()])}, or _ if you do mean anything."
            for word, uses in Counter(tokens(text)).items()
            if uses == 1 and word[0].isupper() and word.casefold() in spelt
        ]

    def _seen(self, goal: Compound, position: int) -> list[str]:
        """The constants for which a predicate holds somewhere in the study."""
        arguments = [Var("Name" if k == position else "_") for k in range(len(goal.args))]
        asked = term_text(Compound(goal.name, tuple(arguments)))
        answers = self._problem.query(f"current_subtask(_S, _), {asked.replace('(_', '(_S', 1)}")
        return list(dict.fromkeys(each["Name"] for each in answers))  # type: ignore[misc]

    def _unknown(self, goal: Compound) -> str:
        forms = [_usage(mode) for mode in self._modes.values() if mode.name == goal.name]
        if forms:
            return f"{goal.name} does not take {len(goal.args)} arguments. Write {forms[-1]}."
        names = sorted({name for name, _ in self._modes})
        return (
            f"there is no predicate {goal.name}.{suggestion(goal.name, names)} "
            f"Use {', '.join(names)}."
        )


def _usage(mode: Mode) -> str:
    """A mode as a user would write it: variables in capitals, constants by their kind."""
    words = [s.type if s.kind == CONSTANT else s.type.capitalize() for s in mode.slots]
    return re.sub(r"'", "", term_text(mode.fill(words))).replace(",", ", ")
