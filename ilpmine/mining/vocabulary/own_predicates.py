"""Slips in a study's background.pl that Prolog accepts, and that would change rules silently."""

from collections.abc import Mapping, Sequence

from ilpmine.core.errors import InputError
from ilpmine.logic.clauses import Clause
from ilpmine.logic.modes import CONSTANT, INPUT, Mode
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Compound, Var, term_text
from ilpmine.mining.vocabulary import USERS_FILE
from ilpmine.mining.vocabulary.roles import clauses_of

_OPEN_TO_USERS = {("wording", 2)}
_DECLARATIONS = ("modeb", "mode")


def check_own_predicates(problem: Problem, texts: Mapping[str, str]) -> list[str]:
    """Refuse clauses that join a built-in predicate, and modes of unknown types. Return doubts."""
    if USERS_FILE not in texts:
        return []
    problems = collisions(problem, texts, USERS_FILE) + [
        f"{mode.place}: {mode.text} does not fit a rule. It needs one +segment, and its other "
        "arguments may be +point, -point, +moment, -moment or a #constant."
        for mode in _own_modes(problem)
        if not _has_known_types(mode)
    ]
    if problems:
        raise InputError(*problems)
    if any(
        each.term.name in _DECLARATIONS and each.file == USERS_FILE for each in problem.declarations
    ):
        return []
    return [
        f"{USERS_FILE} declares no mode, so no rule can use it. Add a line such as "
        "`:- modeb(1, name(+segment)).` for each predicate."
    ]


def idle_predicates(problem: Problem, examples: Sequence[str], n_signals: int) -> list[str]:
    """Warn of each predicate that holds for none of the examples, as after a misspelt constant."""
    segment, point, moment, blank = Var("Segment"), Var("Point"), Var("Moment"), Var("_")
    any_moment = Compound("moment", (segment, moment, blank, blank, blank))
    any_point = Compound("speed", (segment, *[blank] * (n_signals > 1), point, blank))
    warnings = []
    for mode in _own_modes(problem):
        given = {(INPUT, "segment"): segment, (INPUT, "point"): point, (INPUT, "moment"): moment}
        values = [given.get((s.kind, s.type), Var(f"V{k}")) for k, s in enumerate(mode.slots)]
        inputs = [any_point] * (point in values) + [any_moment] * (moment in values)
        body = ", ".join(map(term_text, [*inputs, mode.fill(values)]))
        if not problem.covers(Clause.parse(f"micro_error(Segment) :- {body}."), examples).any():
            warnings.append(
                f"{mode.place}: {mode.name}/{mode.arity} holds for no segment, so it is in no "
                "rule. Check its names and thresholds against aleph/facts.pl in the result."
            )
    return warnings


def _own_modes(problem: Problem) -> list[Mode]:
    return [m for m in problem.modes if not m.is_head and m.file == USERS_FILE]


def _has_known_types(mode: Mode) -> bool:
    slots = [slot.kind + slot.type for slot in mode.slots if slot.kind != CONSTANT]
    return slots.count("+segment") == 1 and set(slots) <= {
        "+segment",
        "+point",
        "-point",
        "+moment",
        "-moment",
    }


def collisions(problem: Problem, texts: Mapping[str, str], own_file: str) -> list[str]:
    """Name each predicate of `own_file` that another of the texts defines too."""
    heads = {file: _heads(problem, file, text) for file, text in texts.items()}
    own = heads.pop(own_file)
    return [
        f"{own_file}, line {own[name, arity]}: {name}/{arity} is built in ({file}), and your "
        "clauses would change its meaning. Give your predicate another name."
        for file, built_in in heads.items()
        for name, arity in built_in
        if (name, arity) in own and (name, arity) not in _OPEN_TO_USERS
    ]


def _heads(problem: Problem, file: str, text: str) -> dict[tuple[str, int], int]:
    """The predicates that a text defines, each with its first line."""
    heads: dict[tuple[str, int], int] = {}
    for line, head, _ in clauses_of(problem, file, text):
        heads.setdefault((head.name, len(head.args)), line)
    return heads
