"""A loaded problem: background, modes and facts in a Prolog module of their own."""

import itertools
import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.logic import gateway
from ilpmine.logic.clauses import Clause, as_literal
from ilpmine.logic.facts import Coded, Column, fact_batches
from ilpmine.logic.modes import Declaration, Mode, read_modes
from ilpmine.logic.terms import Compound, Term, list_text, quote, read_term, string_text, term_text

__all__ = ["Coded", "Problem", "Source", "load_problem"]

GUARDED_TIME_LIMIT_S = 120.0
_RUNS_NOTHING = ("canonical", "clause_arguments", "leading_fact", "literal_kind", "read_terms")
_serials = itertools.count()


@dataclass(frozen=True)
class Source:
    """Prolog text, the name that messages give it, and whether it may run unchecked.

    `find` returns the source that a `consult` in this one names, or None if it is loaded already.
    """

    name: str
    text: str
    trusted: bool = False
    find: Callable[[str], "Source | None"] | None = None


class Problem:
    """Background knowledge that Prolog holds. Make one with `load_problem`."""

    def __init__(self, names: Sequence[str], time_limit_s: float | None) -> None:
        self.module = f"ilpmine_problem_{next(_serials)}"
        self.declarations: list[Declaration] = []
        self.modes: list[Mode] = []
        self._names = ", ".join(names) or "The background"
        self._time_limit_s = time_limit_s or math.inf
        self._columns: dict[tuple[str, int], Sequence[Column]] = {}  # While they hold for sure.
        self._unsent: set[tuple[str, int]] = set()
        self.deadline = math.inf  # On the monotonic clock. For callers that have a fallback.

    def ask(self, predicate: str, *arguments: str, running: str | None = None) -> str:
        """Call a predicate of `prolog/` on this problem, with arguments given as text.

        `running` is the only goal of the background that the request runs, if that is known.
        Facts that it cannot reach are then not sent to Prolog.
        """
        if self._columns and predicate not in _RUNS_NOTHING:
            self._send_facts(running)
        return self._request(predicate, *arguments)

    def _request(self, predicate: str, *arguments: str) -> str:
        goal = f"{predicate}({','.join((self.module, *arguments))})"
        self.check_deadline()
        try:
            return gateway.ask(goal, min(self._time_limit_s, self.deadline - time.monotonic()))
        except InputError as error:
            raise type(error)(str(error).replace(f"{self.module}:", "")) from None
        except TimeoutError:
            self.check_deadline()
            raise InputError(
                f"{self._names}: Prolog was stopped after {self._time_limit_s:g} s. Look for a "
                "loop; or pass --trust if it really needs longer."
            ) from None

    @contextmanager
    def until(self, deadline: float | None) -> Iterator[None]:
        """Set `deadline`, or lift it, for the length of the block."""
        before, self.deadline = self.deadline, math.inf if deadline is None else deadline
        try:
            yield
        finally:
            self.deadline = before

    def check_deadline(self) -> None:
        """Raise `TimeoutError` once `deadline` has passed."""
        if time.monotonic() >= self.deadline:
            raise TimeoutError

    def value(self, predicate: str, *arguments: str) -> Any:
        """Like `ask`, with the reply as Python values."""
        return read_term(self.ask(predicate, *arguments))

    @property
    def body_modes(self) -> list[Mode]:
        """The modes that a rule's body may use, in order of declaration."""
        return [mode for mode in self.modes if not mode.is_head]

    @property
    def head(self) -> Mode:
        """The one head mode."""
        heads = [mode for mode in self.modes if mode.is_head]
        if not heads:
            raise InputError(f"{self._names}: there is no modeh. Declare the target with one.")
        if len(heads) > 1:
            raise InputError(f"{heads[1].place}: this is a second modeh. Remove it.")
        return heads[0]

    def set_facts(self, facts: Mapping[str, Sequence[Column]]) -> None:
        """Replace the facts of the named predicates. Each has one column an argument.

        Prolog gets them when a goal first needs them, so the columns must not be changed.
        """
        for name, columns in facts.items():
            if len(set(map(len, columns))) > 1:
                raise ValueError(f"The columns of {name} differ in length.")
        given = {(name, len(columns)): columns for name, columns in facts.items()}
        self._request("clear_facts", term_text(tuple(given)))
        self._columns |= given
        self._unsent |= set(given)

    def columns(self, name: str, arity: int) -> Sequence[Column] | None:
        """Return a predicate's facts as `set_facts` took them, unless they may have changed."""
        return self._columns.get((name, arity))

    def listing(self, part: Literal["program", "bias"]) -> str:
        """Write out the bias, or all else. Facts that are still held here skip Prolog."""
        held = {key: each for key, each in self._columns.items() if len(each[0])}
        text = self._request("program_listing", part, term_text(tuple(held)))
        if part == "bias":
            return text
        return text + "".join(
            "\n" + "".join(f"{batch}.\n" for batch in fact_batches(name, columns, ".\n"))
            for (name, _), columns in held.items()
        )

    def _send_facts(self, goal: str | None) -> None:
        reached: Any = (
            "any" if goal is None else read_term(self._request("callees", string_text(goal)))
        )
        for key in [key for key in self._columns if key in self._unsent]:
            if reached == "any" or key in reached:
                self._request("clear_facts", term_text((key,)))  # Of a send that was interrupted.
                for batch in fact_batches(key[0], self._columns[key]):
                    self._request("add_facts", f"[{batch}]")
                self._unsent.remove(key)
        if reached == "any":
            self._columns = {}

    def set_depth(self, depth: int | None) -> None:
        """Make the proof of a body literal fail beyond this depth, if one is given."""
        if depth is not None:
            self.ask("set_depth", str(depth))

    def query(self, goal: str) -> list[dict[str, Term]]:
        """Return every solution of a goal. Variables that start with `_` are left out."""
        solutions: Any = read_term(self.ask("solutions", string_text(goal), running=goal))
        return [dict(pairs) for pairs in solutions]

    def covers(self, clause: Clause, examples: Sequence[Term]) -> np.ndarray:
        """Prove a clause for each example, which is the argument of its unary head."""
        return self.covers_each([clause], example_texts(clause.head, examples))[0]

    def covers_each(self, clauses: Sequence[Clause], heads: Sequence[str]) -> np.ndarray:
        """Prove each clause (a row) for each example, which is given as its Prolog text."""
        listed = term_text(tuple((clause.head, clause.parts) for clause in clauses))
        running = _bodies(clauses)
        flags = self.ask("covered", listed, list_text(heads), running=running).encode()
        return np.frombuffer(flags, dtype=np.uint8).reshape(len(clauses), len(heads)) == ord("1")

    def bindings(
        self, clause: Clause, examples: Sequence[Term]
    ) -> list[tuple[int, dict[str, Term]]]:
        """Return each distinct proof: the example's position, and the variables' values."""
        names = [variable.name for variable in clause.variables]
        terms = term_text(clause.head), term_text(clause.body), term_text(clause.variables)
        heads = list_text(example_texts(clause.head, examples))
        proofs: Any = read_term(self.ask("proofs", *terms, heads, running=_bodies([clause])))
        return [(index, dict(zip(names, values, strict=True))) for index, *values in proofs]

    def _load(self, source: Source) -> None:
        stream = f"ilpmine_source_{next(_serials)}"
        gateway.ask(f"open_source({string_text(source.text)},{stream})")
        try:
            arguments = stream, quote(source.name), str(source.trusted).lower()
            while (status := self.value("load", *arguments)) != "done":
                files, line = status.args
                for file in files:
                    self._consult(file, source, f"{source.name}, line {line}")
        finally:
            gateway.tidy(f"close_source({stream})")

    def _consult(self, file: Term, parent: Source, place: str) -> None:
        try:
            if isinstance(file, Compound):
                self.ask("use_library", term_text(file.args[0]))
                return
            if parent.find is None:
                raise InputError(f"{file} cannot be loaded from here. Paste its clauses in.")
            nested = parent.find(str(file))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if nested is not None:
            self._load(nested)


@contextmanager
def load_problem(
    sources: Sequence[Source], *, without: Collection[str] = (), time_limit_s: float | None = None
) -> Iterator[Problem]:
    """Load sources, in order, into a fresh module that lasts for the block.

    Args:
        sources: Ordinary Prolog, with mode declarations as directives.
        without: Predicates whose body modes are dropped.
        time_limit_s: The longest that one request to Prolog may take. By default there is a limit
            only if some source is not trusted.
    """
    untrusted = [source.name for source in sources if not source.trusted]
    if untrusted and time_limit_s is None:
        time_limit_s = GUARDED_TIME_LIMIT_S
    problem = Problem(untrusted or [source.name for source in sources], time_limit_s)
    try:
        problem.ask("open_problem", "true" if untrusted else "false")
        for source in sources:
            problem._load(source)
        problem.declarations = [
            Declaration(as_literal(term), file, line)
            for term, file, line in problem.value("declarations")
        ]
        problem.modes = _drop_modes(read_modes(problem.declarations), without)
        yield problem
    finally:
        gateway.tidy(f"close_problem({problem.module})")


def _bodies(clauses: Sequence[Clause]) -> str:
    return ",".join(["true", *(term_text(literal) for each in clauses for literal in each.body)])


def _drop_modes(modes: list[Mode], without: Collection[str]) -> list[Mode]:
    names = sorted({mode.name for mode in modes if not mode.is_head})
    if unknown := [name for name in without if name not in names]:
        raise InputError(
            f"`without` names {', '.join(unknown)}, which no mode has. "
            f"The predicates in use are {', '.join(names)}."
        )
    return [mode for mode in modes if mode.is_head or mode.name not in without]


def example_texts(head: Compound, examples: Sequence[Term]) -> list[str]:
    """Write each example, the argument of a unary head, as a whole head."""
    name = quote(head.name)
    return [f"{name}({quote(x) if isinstance(x, str) else term_text(x)})" for x in examples]
