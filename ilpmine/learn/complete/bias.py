"""The complete search's bias: its limits from `background/bias.pl`, and each mode's part."""

from dataclasses import dataclass
from typing import Any

from ilpmine.core.errors import InputError
from ilpmine.core.resources import resource_dir
from ilpmine.logic.modes import CONSTANT, INPUT, OUTPUT, Mode
from ilpmine.logic.problem import Problem, Source
from ilpmine.logic.terms import Term, term_text

_FILE = "bias.pl"
_LIMITS = ("max_steps", "max_conditions_with_chain", "max_conditions_alone", "without_chain")


@dataclass(frozen=True)
class Move:
    """A use of a mode: from the point in slot `source` (or the example) to those in `targets`."""

    mode: Mode
    source: int | None
    targets: tuple[int, ...]

    @property
    def literal(self) -> tuple[str, tuple[str, ...]]:
        """What two uses of the same literal share, whichever points they are given."""
        slots = self.mode.slots
        return self.mode.goal, tuple(CONSTANT if s.kind == CONSTANT else s.type for s in slots)


@dataclass(frozen=True)
class Bias:
    """The limits on a rule, and the literals that can play each part in it."""

    max_steps: int
    max_conditions_with_chain: int
    max_conditions_alone: int
    without_chain: tuple[str, ...]
    conditions: list[Move]
    starts: list[Move]
    properties: list[Move]
    steps: list[Move]


def bias_source(max_steps: int | None = None) -> Source:
    """Return the bundled bias, with another limit on steps if one is given."""
    text = (resource_dir("background") / _FILE).read_text(encoding="utf-8")
    if max_steps is not None:
        text += f"\n:- discontiguous(max_steps/1), abolish(max_steps/1).\nmax_steps({max_steps}).\n"
    return Source(_FILE, text, trusted=True)


def read_bias(problem: Problem) -> Bias:
    """Read the limits of a problem whose sources include the bias, and sort its modes."""
    _refuse_covering_features(problem)
    example_type = _example_type(problem.head)
    limits = _read_limits(problem)
    moves: dict[object, Move] = {}
    for mode in sorted(problem.body_modes, key=lambda mode: mode.name):
        for move in _moves(mode, example_type):
            moves.setdefault((move.literal, move.source, move.targets), move)

    def select(from_point: bool, to_point: bool) -> list[Move]:
        wanted = (from_point, to_point)
        return [m for m in moves.values() if (m.source is not None, bool(m.targets)) == wanted]

    parts = select(False, False), select(False, True), select(True, False), select(True, True)
    return Bias(*limits, *parts)  # type: ignore[call-arg]


def aleph_settings(problem: Problem) -> dict[str, Term]:
    """Return the values of `i` and `clauselength` that let Aleph reach the same rules."""
    bias = read_bias(problem)
    points = bias.max_steps + 1
    extra_start = len({move.mode.name for move in bias.properties}) > 1
    chain = bias.max_steps + points * bool(bias.properties) + extra_start
    longest = max(chain + bias.max_conditions_with_chain, bias.max_conditions_alone)
    return {"i": points, "clauselength": longest + 1}


def _refuse_covering_features(problem: Problem) -> None:
    for declaration in problem.declarations:
        if declaration.term.name not in ("modeh", "modeb", "mode", "determination"):
            raise InputError(
                f"{declaration.place}: {term_text(declaration.term)} is only for `ilpmine learn`. "
                "Remove it; this search takes its settings from `[search]` in study.toml."
            )
    if problem.ask("literal_kind", "violated_constraint") != "undefined":
        raise InputError("Constraints (`false :- ...`) are only for `ilpmine learn`. Remove them.")


def _read_limits(problem: Problem) -> list[Any]:
    names = (*_LIMITS, "prune")
    found = problem.value("clause_arguments", term_text(names))
    for name, values in zip(names, found, strict=True):
        if len(values) != 1:
            raise InputError(
                f"{name}/1 belongs to {_FILE} and cannot be extended. Remove it from your "
                "background; `[search] max_steps` and `without` narrow the search."
            )
    return [values[0] for values in found[: len(_LIMITS)]]


def _example_type(head: Mode) -> str:
    if head.arity != 1 or [slot.kind for slot in head.slots] != [INPUT]:
        raise InputError(f"{head.place}: the head must have one argument, as in name(+segment).")
    return head.slots[0].type


def _moves(mode: Mode, example_type: str) -> list[Move]:
    inputs = [k for k in mode.positions(INPUT) if mode.slots[k].type != example_type]
    outputs = mode.positions(OUTPUT)
    if (
        len(inputs) > 1
        or len(inputs) + len(outputs) > 2
        or any(mode.slots[k].type == example_type for k in outputs)
    ):
        raise InputError(
            f"{mode.place}: {mode.text} does not fit a rule. Besides +{example_type} and "
            "#constants, a mode may have +point, -point, +point and -point, or two -point."
        )
    if inputs:
        return [Move(mode, inputs[0], outputs)]
    # As in Aleph, an output may also be a point that the rule has already.
    given_a_point = [Move(mode, outputs[0], outputs[1:])] if outputs else []
    return [Move(mode, None, outputs), *given_a_point]
