"""The clauses that a problem's modes and determinations allow, and the examples as integers."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.learn.tables import LiteralTables
from ilpmine.logic.clauses import as_literal
from ilpmine.logic.modes import OUTPUT, Mode, slot_list
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Compound, Term, list_text, read_term, term_text

MAX_OUTPUTS = 16
NO_VALUE = -1
_MOST_NAMED = 8

Predicate = tuple[Term, Term]  # A name and an arity.


@dataclass(frozen=True)
class Language:
    """The head modes of the target, and the body modes that its determinations admit."""

    heads: list[Mode]
    bodies: list[Mode]
    recursive: list[Mode]  # Those that call the target, directly or through the background.

    @property
    def target(self) -> str:
        """The target as `Name/Arity`, for Prolog."""
        return indicator(self.heads[0].name, self.heads[0].arity)

    @property
    def head_columns(self) -> list[range]:
        """Where each head mode's slots stand among those of all the head modes."""
        stops = np.cumsum([len(head.slots) for head in self.heads]).tolist()
        return [range(stop - len(h.slots), stop) for h, stop in zip(self.heads, stops, strict=True)]


def indicator(name: str, arity: int) -> str:
    """Write `Name/Arity` so that Prolog reads it even if the name is an operator."""
    return term_text(Compound("/", (name, arity)))


def head_modes(problem: Problem, example: str, name: str) -> list[Mode]:
    """Return the head modes for the predicate of an example. `name` is the problem's."""
    literal = as_literal(read_term(example))
    target = (literal.name, len(literal.args))
    if heads := [m for m in problem.modes if m.is_head and (m.name, m.arity) == target]:
        return heads
    raise InputError(
        f"{name}: no modeh declares {_shown(target)}, which the examples use. Add one."
    )


def read_language(problem: Problem, example: str, name: str) -> Language:
    """Choose the modes for the predicate of an example, and name those that go unused."""
    heads = head_modes(problem, example, name)
    target = heads[0].name, heads[0].arity
    determined = _determined(problem, target)
    bodies = [m for m in problem.body_modes if (m.name, m.arity) in determined]
    _warn_of_mismatches(problem, target, determined)
    goals = list_text(mode.goal for mode in bodies)
    uses = problem.value("target_uses", indicator(*target), goals)
    for mode, use in zip(bodies, uses, strict=True):
        _require_supported(mode, use)
    recursive = [mode for mode, use in zip(bodies, uses, strict=True) if use == "plain"]
    return Language(heads, bodies, recursive)


def without_undefined(language: Language, tables: LiteralTables) -> Language:
    """Drop the body modes whose predicates the background lacks, with a warning."""
    missing = [mode for mode in language.bodies if tables.kind(mode) == "undefined"]
    for mode in {mode.name: mode for mode in missing}.values():
        warn(f"{mode.place}: {mode.name}/{mode.arity} is not defined, so no rule uses it.")
    return replace(language, bodies=[mode for mode in language.bodies if mode not in missing])


def declared_predicates(problem: Problem, directive: str) -> dict[Predicate, str]:
    """Return each predicate that a directive such as `lazy_evaluate` names, and where."""
    return {
        _predicate(each.term.args[0], each.place, f"{directive}(Name/Arity)"): each.place
        for each in problem.declarations
        if each.term.name == directive
    }


def _predicate(term: Term, place: str, form: str) -> Predicate:
    match term:
        case Compound("/", (str() as name, int() as arity)):
            return name, arity
    raise InputError(f"{place}: write a {form.partition('(')[0]} as {form}.")


def _shown(predicate: Predicate) -> str:
    return f"{term_text(predicate[0])}/{predicate[1]}"


def _determined(problem: Problem, target: Predicate) -> dict[Predicate, str]:
    """Return the predicates that the target's determinations name, and where."""
    found: dict[Predicate, dict[Predicate, str]] = {}
    form = "determination(Target/Arity, Name/Arity)"
    for each in problem.declarations:
        if each.term.name == "determination":
            head, body = (_predicate(part, each.place, form) for part in each.term.args)
            found.setdefault(head, {}).setdefault(body, each.place)
    declared = {(mode.name, mode.arity) for mode in problem.modes if mode.is_head}
    for head, places in found.items():
        if head not in declared:
            warn(
                f"{next(iter(places.values()))}: a determination for {_shown(head)} has no effect, "
                f"as the examples are of {_shown(target)}. Did you mean that?"
            )
    return found.get(target, {})


def _warn_of_mismatches(
    problem: Problem, target: Predicate, determined: dict[Predicate, str]
) -> None:
    modes: dict[Predicate, Mode] = {(m.name, m.arity): m for m in reversed(problem.body_modes)}
    # `mode/2` gives the target a body mode too, which need not be meant for recursion.
    idle = [each for each in reversed(modes) if each not in determined and each != target]
    for body, place in determined.items():
        if body in modes:
            continue
        opening = f"{place}: the determination names {_shown(body)}, which has no modeb."
        if meant := _likely_meant(body, idle, modes):
            idle.remove(meant)
            warn(f"{opening} {_shown(meant)} has one: did you mean that?")
        else:
            warn(f"{opening} Add one, such as `:- modeb(*, {_sample_mode(body)}).`, or remove it.")
    if idle:
        more = f" and {len(idle) - _MOST_NAMED} more" * (len(idle) > _MOST_NAMED)
        warn(
            f"{modes[idle[0]].place}: no rule can use {', '.join(map(_shown, idle[:_MOST_NAMED]))}"
            f"{more}, for lack of a determination. Add a line such as "
            f"`:- determination({_shown(target)}, {_shown(idle[0])}).`"
        )


def _likely_meant(
    body: Predicate, idle: list[Predicate], modes: dict[Predicate, Mode]
) -> Predicate | None:
    """Find the undetermined mode that differs only in arity or spelling, or negates `body`."""
    for each in idle:
        inner = modes[each].template.args[:1]
        negates = each[0] in ("not", "\\+") and getattr(inner[0], "name", None) == body[0]
        if each[0] == body[0] or negates:
            return each
    alike = {str(name): (name, arity) for name, arity in idle if arity == body[1]}
    close = difflib.get_close_matches(str(body[0]), alike, n=1, cutoff=0.75)
    return alike[close[0]] if close else None


def _sample_mode(predicate: Predicate) -> str:
    name, arity = term_text(predicate[0]), int(str(predicate[1]))
    return f"{name}({', '.join(['+type', *['-type'] * min(arity - 1, 8)])})" if arity else name


def _require_supported(mode: Mode, use: str) -> None:
    if use == "negated":
        raise InputError(
            f"{mode.place}: {mode.text} calls the target under negation or findall, so a new rule "
            "could undo an earlier one. Remove this mode or its determination."
        )
    if use == "labels":
        raise InputError(
            f"{mode.place}: {mode.text} calls example/3, so rules would read the labels that they "
            "are to predict. Remove this mode or its determination."
        )
    if len(mode.positions(OUTPUT)) > MAX_OUTPUTS:
        raise InputError(
            f"{mode.place}: {term_text(mode.name)} has more than {MAX_OUTPUTS} outputs. "
            "Split it into predicates with fewer."
        )


def head_values(tables: LiteralTables, language: Language, examples: Sequence[str]) -> np.ndarray:
    """Return each example's term in each head column, or `NO_VALUE` if it does not fit the mode."""
    values = np.full((len(examples), language.head_columns[-1].stop), NO_VALUE, dtype=np.int32)
    listed = list_text(examples)
    for head, columns in zip(language.heads, language.head_columns, strict=True):
        slots = slot_list(range(len(columns)))
        fits, cells = tables.ask_rows("head_values", head.goal, slots, listed)
        values[fits > 0, columns.start : columns.stop] = cells.reshape(fits.sum(), len(columns))
    return values
