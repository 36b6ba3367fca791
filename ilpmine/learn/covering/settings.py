"""The covering strategy's settings, under Aleph's names."""

import difflib
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import wraps
from numbers import Real
from pathlib import PurePath
from typing import Any, TypeVar

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.logic.gateway import EndlessRecursion
from ilpmine.logic.modes import Declaration
from ilpmine.logic.terms import Compound, Term, term_text

EVALUATION_FUNCTIONS = ("coverage", "compression", "accuracy", "laplace", "mestimate", "wracc")
STRATEGIES = ("induce", "induce_cover", "induce_max")
FILE_SETTINGS = ("train_pos", "train_neg", "test_pos", "test_neg")
ALEPH_DEPTH = 10
MAX_CLAUSE_LENGTH = 60
MAX_NODES = 2_000_000

Result = TypeVar("Result")


@dataclass(frozen=True)
class LearnSettings:
    """Limits on clauses and on the search; `docs/learn.md` describes each."""

    strategy: str = "induce"
    i: int = 2
    clauselength: int = 4
    nodes: int = 5000
    noise: float = 0
    minacc: float = 0.0
    minpos: int = 1
    minposfrac: float = 0.0
    minscore: float = -math.inf
    depth: int | None = None
    evalfn: str = "coverage"
    m: float | None = None
    samplesize: int = 4
    train_pos: str | None = None
    train_neg: str | None = None
    test_pos: str | None = None
    test_neg: str | None = None


_WHOLE = {
    "i": (0, 1000),
    "clauselength": (1, MAX_CLAUSE_LENGTH),
    "nodes": (1, MAX_NODES),
    "minpos": (0, math.inf),
    "depth": (1, 10**9),
    "samplesize": (0, math.inf),
}
_REAL = {
    "noise": (0, math.inf),
    "minacc": (0, 1),
    "minposfrac": (0, 1),
    "minscore": (-math.inf, math.inf),
    "m": (0, 10**9),
}
_CHOICES = {"strategy": STRATEGIES, "evalfn": (*EVALUATION_FUNCTIONS, "auto_m")}

# These govern Aleph's printing, caching or effort, and say nothing of which clauses are acceptable.
_WITHOUT_EFFECT = """
    cache_clauselength caching check_redundant good goodfile gsamplesize lazy_negs
    lazy_on_contradiction lazy_on_cost optimise_clauses portray_examples portray_hypothesis
    portray_literals portray_search print record recordfile rulefile skolemvars store_bottom
    threads verbose verbosity version
"""
# Features that are not offered, and the values that leave them switched off.
_SWITCHED_OFF = {
    "abduce check_useless condition explore interactive nreduce_bottom": ("false",),
    "permute_bottom refine splitvars subsample": ("false",),
    "language newvars openlist prooftime searchtime": ("inf",),
    "best classes clauses dependent max_abducibles max_features mingain moves rls_type": (),
    "tree_type tries typeoverlap walk": (),
    "construct_bottom": ("saturation", "reduction"),
    "proof_strategy": ("restricted_sld",),
    "lookahead resample": ("1",),
    "search": ("bf", "heuristic"),
    "updateback": ("true",),
}
_ONLY_AS = {name: values for names, values in _SWITCHED_OFF.items() for name in names.split()}
_UNSUPPORTED = ("lazy_evaluate", "positive_only", "abducible", "model", "symmetric")


def read_settings(
    declarations: Iterable[Declaration], overrides: Iterable[tuple[str, Term]] = ()
) -> LearnSettings:
    """Apply a problem's directives and then the user's overrides. Refuse what is not offered."""
    given: dict[str, tuple[Term, str | None]] = {}
    problems = []
    for declaration in declarations:
        name, arguments = declaration.term.name, declaration.term.args
        if name in ("set", "aleph_set"):
            given[term_text(arguments[0])] = arguments[1], declaration.place
        elif name == "noset":
            given.pop(term_text(arguments[0]), None)
        elif name in STRATEGIES:
            given["strategy"] = name, declaration.place
        elif name in _UNSUPPORTED:
            problems.append(f"{declaration.place}: {name}/1 is not supported. Remove it.")
    given |= {name: (value, None) for name, value in overrides if value is not None}
    settings = LearnSettings()
    for name, (value, place) in given.items():
        try:
            settings = _apply(settings, name, value, place)
        except InputError as error:
            problems.append(f"{place}: {error}" if place else str(error))
    if problems:
        raise InputError(*problems)
    return (
        replace(settings, evalfn="mestimate", m=None) if settings.evalfn == "auto_m" else settings
    )


def with_depth_if_needed(run: Callable[..., Result]) -> Callable[..., Result]:
    """Let a function of settings start again if the background relies on Aleph's depth."""

    @wraps(run)
    def run_again(settings: LearnSettings, *arguments: Any) -> Result:
        try:
            return run(settings, *arguments)
        except EndlessRecursion as error:
            warn(f"{error} So depth is set to {ALEPH_DEPTH}, as in Aleph.")
            return run(replace(settings, depth=ALEPH_DEPTH), *arguments)

    return run_again


def _apply(settings: LearnSettings, name: str, value: Term, place: str | None) -> LearnSettings:
    names = [field.name for field in fields(LearnSettings)]
    if name in names:
        return replace(settings, **{name: _checked(name, value)})
    if name in _ONLY_AS:
        shown = term_text(str(value).lower() if isinstance(value, bool) else value)
        if shown not in _ONLY_AS[name]:
            remedy = f", or set it to {' or '.join(_ONLY_AS[name])}" if _ONLY_AS[name] else ""
            raise InputError(f"{name} = {term_text(value)} is not supported. Remove it{remedy}.")
    elif name not in _WITHOUT_EFFECT.split():
        close = difflib.get_close_matches(name, names, n=1)
        guess = f" Did you mean {close[0]}?" if close else ""
        if place is None:
            hint = guess or f" The settings are {', '.join(names)}."
            raise InputError(f"There is no setting called {name}.{hint}")
        warn(f"{place}: there is no setting called {name}, so it has no effect.{guess}")
    return settings


def _checked(name: str, value: Term) -> Any:
    if name in FILE_SETTINGS:
        if isinstance(value, str | PurePath):
            return str(value)
        raise InputError(f"{name} is {term_text(value)}. Give one file name, in single quotes.")
    if name in _CHOICES:
        if value in _CHOICES[name]:
            return value
        raise InputError(
            f"{name} = {term_text(value)} is not supported. Use {', '.join(_CHOICES[name])}."
        )
    low, high = (_WHOLE | _REAL)[name]
    number = _number(value)
    if number == math.inf and name in ("nodes", "depth"):
        return {"nodes": MAX_NODES, "depth": None}[name]
    if low <= number <= high and (name in _REAL or number.is_integer()):
        return int(number) if number.is_integer() else number
    kind = "number" if name in _REAL else "whole number"
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    raise InputError(f"{name} is {term_text(value)}. It must be a {kind} {span}.")


def _number(value: object) -> float:
    match value:
        case Compound("-", (inner,)):
            return -_number(inner)
        case int() | float() | str():
            try:
                return float(value)
            except (ValueError, OverflowError):
                pass
        case Real():  # Such as numpy's numbers.
            return float(value)
    return math.nan
