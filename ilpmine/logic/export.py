"""A loaded problem as files that Aleph and plain SWI-Prolog read."""

from collections.abc import Mapping, Sequence

from ilpmine.logic.problem import Problem, example_texts
from ilpmine.logic.terms import Term, quote, term_text

_ENCODING = ":- encoding(utf8).\n"


def program_text(problem: Problem) -> str:
    """The current facts and every derived predicate, without modes or bias."""
    return _ENCODING + ":- style_check(-singleton).\n" + problem.listing("program")


def aleph_text(problem: Problem, settings: Mapping[str, Term], program: str = "facts") -> str:
    """The `.b` file: settings, modes, determinations, the bias, and a line that loads `program`."""
    head = problem.head
    target = f"{quote(head.name)}/{head.arity}"
    used = dict.fromkeys(f"{quote(m.name)}/{m.arity}" for m in problem.body_modes)
    sections = [
        [f"set({name}, {term_text(value)})" for name, value in settings.items()],
        [mode.text for mode in problem.modes],
        [f"determination({target}, {predicate})" for predicate in used],
        [f"[{quote(program)}]"],
    ]
    directives = "".join("\n" + "".join(f":- {line}.\n" for line in lines) for lines in sections)
    return _ENCODING + directives + problem.listing("bias")


def examples_text(problem: Problem, examples: Sequence[Term]) -> str:
    """The `.f` or `.n` file that holds these examples."""
    return "".join(f"{text}.\n" for text in example_texts(problem.head.template, examples))
