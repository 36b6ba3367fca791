"""Read a stated rule back as a sentence, so that its author can see what it says."""

from collections import Counter
from dataclasses import replace

from ilpmine.core.prose import capitalised
from ilpmine.logic.clauses import Clause, as_literal, conjuncts, literal_text
from ilpmine.logic.modes import CONSTANT
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Compound, Term, Var, subterms
from ilpmine.mining.recipe import Recipe
from ilpmine.rules.facts import Facts, columns
from ilpmine.rules.patterns import points_of
from ilpmine.rules.sentences import sentence

_COMPARISONS = {">": "above", ">=": "at least", "<": "below", "=<": "at most", "=:=": "exactly"}
_MIRRORED = {">": "<", ">=": "=<", "<": ">", "=<": ">=", "=:=": "=:="}


def stated_facts(recipe: Recipe, main_signal: str) -> Facts:
    """The facts that background/stated.pl needs."""
    measures = [
        (name, column.subject, "" if column.unit == "count" else f" {column.unit}".rstrip())
        for name, column in recipe.measure_columns.items()
    ]
    units = [(signal, f" {recipe.signal_unit(signal)}".rstrip()) for signal in recipe.signals]
    return {
        "measure_words": columns(measures, 3),
        "signal_unit": columns(units, 2),
        "main_signal": [[main_signal]],
    }


def read_back(problem: Problem, clause: Clause, main_signal: str) -> str:
    """What a clause says. Only steps that share a point are said to follow each other."""
    text = _Reader(problem, clause, main_signal).words(clause.body)
    return f"{capitalised(text)}."


class _Reader:
    def __init__(self, problem: Problem, clause: Clause, main_signal: str) -> None:
        self._problem, self._clause, self._main_signal = problem, clause, main_signal
        self._uses = Counter(part for part in subterms(clause.body) if isinstance(part, Var))
        self._constants = {(m.name, m.arity): m.positions(CONSTANT) for m in problem.body_modes}

    def words(self, body: tuple[Term, ...]) -> str:
        whole = replace(self._clause, body=tuple(map(as_literal, body)))
        phrases = []
        for part in whole.parts:
            said = replace(whole, body=tuple(map(self._sayable, self._folded(part))))
            text = sentence(self._problem, said)[:-1]
            lone_point = len(said.body) == 1 and len(points_of(said, said.body[0])) == 1
            phrases.append(text[:1].lower() + text[1:] + " at some point" * lone_point)
        return ", and ".join(phrases)

    def _folded(self, part: tuple[Compound, ...]) -> list[Compound]:
        """Join each comparison with a number to the literal that fetched its value."""
        fetched = {each.args[-1]: each for each in part if each.name in ("measure", "point")}
        folded, used = [], []
        for literal in part:
            value, how, bound = _comparison(literal)
            if value is None or (source := fetched.get(value)) is None:
                folded.append(literal)
                continue
            used.append(source)
            if source.name == "measure":
                folded.append(Compound("measure_compared", (source.args[1], how, bound)))
            else:
                signal = source.args[1] if len(source.args) == 5 else self._main_signal
                folded.append(Compound("point_compared", (source.args[-3], signal, how, bound)))
        return [literal for literal in folded if literal not in used]

    def _sayable(self, literal: Compound) -> Compound:
        if literal.name in ("\\+", "not"):
            return _worded(f"it is not so that ({self.words(conjuncts(literal.args[0]))})")
        if literal.name == ";":
            first, second = (self.words(conjuncts(each)) for each in literal.args)
            return _worded(f"either {first}, or {second.removeprefix('either ')}")
        if not literal.name.isidentifier() or literal.name == "is":
            return _worded(f"“{literal_text(literal)}” holds")
        constants = self._constants.get((literal.name, len(literal.args)), ())
        arguments = [
            "any" if position in constants and self._uses[value] == 1 else value  # type: ignore[index]
            for position, value in enumerate(literal.args)
        ]
        return Compound(literal.name, tuple(arguments))


def _comparison(literal: Compound) -> tuple[Var | None, str, Term]:
    """A variable, how it is compared, and the number; None for any other literal."""
    match literal.args:
        case (Var() as value, int() | float() as bound) if literal.name in _COMPARISONS:
            return value, _COMPARISONS[literal.name], bound
        case (int() | float() as bound, Var() as value) if literal.name in _COMPARISONS:
            return value, _COMPARISONS[_MIRRORED[literal.name]], bound
    return None, "", 0


def _worded(text: str) -> Compound:
    return Compound("worded", (text,))
