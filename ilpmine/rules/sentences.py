"""Clauses as English sentences, from the wording in the background and the bins' real ranges."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.errors import InputError
from ilpmine.core.prose import capitalised
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem
from ilpmine.logic.terms import Compound, Var, term_text
from ilpmine.rules.facts import Facts, columns
from ilpmine.rules.patterns import points_of
from ilpmine.rules.shapes import ShapeBins


@dataclass(frozen=True)
class SignalWords:
    """How a sentence speaks of a signal: its subject, and the units of its values and time."""

    subject: str
    unit: str = ""
    time_unit: str = "s"
    per_time_unit: float = 1.0


def amount(value: float, unit: str = "") -> str:
    """A number to three significant digits, with its unit."""
    digits = np.format_float_positional(value, precision=3, fractional=False, trim="-")
    return f"{digits.replace('-', '−')} {unit}".strip()


def wording_facts(bins: Mapping[str, ShapeBins], words: Mapping[str, SignalWords]) -> Facts:
    """The facts from which background/wording.pl words levels and steps."""
    ranges = []
    for signal, fitted in bins.items():
        unit = words[signal].unit
        for name in fitted.level.names:
            ranges.append((signal, "level", name, _range(fitted.level, name, unit)))
        for sizes in (fitted.rise, fitted.fall):
            ranges += [(signal, "change", n, f"by {_range(sizes, n, unit)}") for n in sizes.names]
        for name in fitted.span.names:
            ranges.append((signal, "span", name, _span(fitted.span, name, words[signal])))
    subjects = [(signal, words[signal].subject) for signal in bins]
    return {"signal_words": columns(subjects, 2), "range_words": columns(ranges, 4)}


def _range(bins: Bins, name: str, unit: str) -> str:
    low, high = bins.bounds(name)
    if low is None:
        return "any amount" if high is None else f"less than {amount(high, unit)}"
    if high is None:
        return f"{amount(low, unit)} or more"
    return f"{amount(low)} to {amount(high, unit)}"


def _span(bins: Bins, name: str, words: SignalWords) -> str:
    low, high = (edge and edge / words.per_time_unit for edge in bins.bounds(name))
    if low is None:
        return "over any time" if high is None else f"within {amount(high, words.time_unit)}"
    if high is None:
        return f"over {amount(low, words.time_unit)} or longer"
    return f"over {amount(low)} to {amount(high, words.time_unit)}"


def sentence(problem: Problem, clause: Clause) -> str:
    """What the body of a clause says, in the order in which it happens."""
    text, subject = "", None
    signals = {answer["Subject"] for answer in problem.query("signal_words(_, Subject)")}
    for literal in clause.body:
        parts, n_points = _phrase(problem, literal), len(points_of(clause, literal))
        if not "".join(parts):  # It only links a moment to the speed there.
            continue
        repeats = len(parts) > 1 and parts[0] == subject and n_points > 0
        if n_points == 1:
            joint = " until it " if repeats else ", where "
        else:
            joint = ", then " if n_points else ", and "
        text += joint * bool(text) + "".join(parts[repeats:]).strip()
        subject = parts[0] if parts[0] in signals else None
    return f"{capitalised(text)}."


def _phrase(problem: Problem, literal: Compound) -> list[str]:
    arguments = tuple(Var("_") if isinstance(each, Var) else each for each in literal.args)
    shown = term_text(Compound(literal.name, arguments))
    try:
        answers = problem.query(f"phrase_parts({shown}, P)")
    except InputError as error:
        raise InputError(
            f"The wording of {shown} cannot be read ({error}). Its parts must be text, numbers "
            "or the #constants, and not the segment or a point."
        ) from None
    for answer in answers:
        if isinstance(answer["P"], tuple) and answer["P"]:
            return [str(part) for part in answer["P"]]
    constants = ", ".join(str(each) for each in arguments if not isinstance(each, Var))
    name = literal.name.replace("_", " ")
    return [f"“{name}” holds" + (f" ({constants})" if constants else "")]
