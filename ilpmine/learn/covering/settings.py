"""The covering strategy's settings, under Aleph's names."""

import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import wraps
from numbers import Real
from pathlib import PurePath
from typing import Any, TypeVar

from ilpmine.core.errors import InputError
from ilpmine.core.progress import warn
from ilpmine.core.prose import suggestion
from ilpmine.learn.covering.aleph_features import ONLY_AS, REFUSED, WITHOUT_EFFECT
from ilpmine.logic.gateway import EndlessRecursion
from ilpmine.logic.modes import Declaration
from ilpmine.logic.terms import Compound, Term, term_text

EVALUATION_FUNCTIONS = (
    *("coverage", "compression", "accuracy", "laplace", "mestimate", "wracc"),
    *("posonly", "user"),
)
STRATEGIES = ("induce", "induce_cover", "induce_max")
FILE_SETTINGS = ("train_pos", "train_neg", "test_pos", "test_neg")
ALEPH_DEPTH = 10
MAX_CLAUSE_LENGTH = 60
MAX_NODES = 2_000_000

Result = TypeVar("Result")
FileNames = str | tuple[str, ...] | None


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
    prior: float | None = None
    samplesize: int = 4
    gsamplesize: int = 100
    condition: bool = False
    language: int | None = None
    newvars: int | None = None
    splitvars: bool = False
    searchtime: float | None = None
    refine: str = "false"
    construct_bottom: str = "saturation"
    train_pos: FileNames = None
    train_neg: FileNames = None
    test_pos: FileNames = None
    test_neg: FileNames = None

    def as_terms(self) -> dict[str, Term]:
        """The values that `setting/2` gives the problem's own predicates."""
        values = {"depth": ALEPH_DEPTH} | dict.fromkeys(_UNLIMITED[1:], math.inf)
        values |= {name: value for name, value in vars(self).items() if value is not None}
        values.pop("prior", None)  # The file's own list stays.
        return {name: _word(v) if isinstance(v, bool) else v for name, v in values.items()}


_WHOLE = {
    "i": (0, 1000),
    "clauselength": (1, MAX_CLAUSE_LENGTH),
    "nodes": (1, MAX_NODES),
    "minpos": (0, math.inf),
    "depth": (1, 10**9),
    "samplesize": (0, math.inf),
    "gsamplesize": (1, 100_000),
    "language": (1, math.inf),
    "newvars": (0, math.inf),
}
_REAL = {
    "noise": (0, math.inf),
    "minacc": (0, 1),
    "minposfrac": (0, 1),
    "minscore": (-math.inf, math.inf),
    "m": (0, 10**9),
    "prior": (0, 1),
    "searchtime": (0, math.inf),
}
_UNLIMITED = ("depth", "language", "newvars", "searchtime")  # Where `inf` means no limit.
_AT_MOST = ("i", "clauselength", "nodes")  # Where it means ours.
_SWITCHES = ("condition", "splitvars")
_CHOICES = {
    "strategy": STRATEGIES,
    "evalfn": (*EVALUATION_FUNCTIONS, "auto_m"),
    "refine": ("false", "auto", "user"),
    "construct_bottom": ("saturation", "reduction", "false"),
    **dict.fromkeys(_SWITCHES, ("false", "true")),
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def declared_settings(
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
        elif name in REFUSED:
            problems.append(f"{declaration.place}: {_refusal(name, REFUSED[name])} Remove it.")
    given |= {name: (value, None) for name, value in overrides if value is not None}
    settings = LearnSettings()
    for name, (value, place) in given.items():
        try:
            settings = _apply(settings, name, value, place)
        except InputError as error:
            problems.append(f"{place}: {error}" if place else str(error))
    if problems:
        raise InputError(*problems)
    if settings.evalfn == "auto_m":
        return replace(settings, evalfn="mestimate", m=None)
    return settings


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


def _refusal(what: str, feature: str) -> str:
    return f"{what} is not supported: it asks for {feature}."


def _apply(settings: LearnSettings, name: str, value: Term, place: str | None) -> LearnSettings:
    names = [field.name for field in fields(LearnSettings)]
    if name in names:
        return replace(settings, **{name: _checked(name, value)})
    if (name, value) == ("search", "posonly"):
        return replace(settings, evalfn="posonly")
    if name in ONLY_AS:
        feature, off = ONLY_AS[name]
        if _word(value) not in off:
            remedy = f", or set it to {' or '.join(off[:3])}" if off[0] else ""
            refusal = _refusal(f"{name} = {term_text(value)}", feature)
            raise InputError(f"{refusal} Remove it{remedy}.")
    elif name not in WITHOUT_EFFECT:
        guess = suggestion(name, names)
        if place is None:
            hint = guess or f" The settings are {', '.join(names)}."
            raise InputError(f"There is no setting called {name}.{hint}")
        warn(f"{place}: there is no setting called {name}, so only setting/2 sees it.{guess}")
    return settings


def _word(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "inf" if _number(value) == math.inf else str(value)


def _checked(name: str, value: Term) -> Any:
    if name in FILE_SETTINGS:
        return _file_names(name, value)
    if name in _CHOICES:
        return _choice(name, value)
    if value == "" and name in ("m", "prior"):  # How Aleph writes "not set".
        return None
    low, high = (_WHOLE | _REAL)[name]
    number = _positive_share(value) if name == "prior" else _number(value)
    if number == math.inf and name in (*_UNLIMITED, *_AT_MOST):
        return high if name in _AT_MOST else None
    if low <= number <= high and (name in _REAL or number.is_integer()):
        return int(number) if number.is_integer() else number
    kind = "number" if name in _REAL else "whole number"
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    other = ", or a list such as [0.1-pos, 0.9-neg]" * (name == "prior")
    raise InputError(f"{name} is {term_text(value)}. It must be a {kind} {span}{other}.")


def _file_names(name: str, value: object) -> FileNames:
    if isinstance(value, str | PurePath):
        return str(value) or None
    if isinstance(value, list | tuple) and all(isinstance(v, str | PurePath) for v in value):
        return tuple(map(str, value))
    raise InputError(f"{name} must be a file name in single quotes, or a list of them.")


def _choice(name: str, value: Term) -> str | bool:
    word = _word(value)
    if word in _CHOICES[name]:
        return word == "true" if name in _SWITCHES else word
    what = f"{name} = {term_text(value)}"
    refusal = _refusal(what, REFUSED[word]) if word in REFUSED else f"{what} is not supported."
    raise InputError(f"{refusal} Use {', '.join(_CHOICES[name])}.")


def _positive_share(value: Term) -> float:
    """Read a prior such as `[0.1-pos, 0.9-neg]`, or the share alone."""
    if not isinstance(value, tuple):
        return _number(value)
    pairs = [item.args for item in value if isinstance(item, Compound) and len(item.args) == 2]
    weights = {label: _number(weight) for weight, label in pairs}
    total = sum(weights.values())
    return weights["pos"] / total if total and set(weights) == {"pos", "neg"} else math.nan


def _number(value: object) -> float:
    try:
        match value:
            case Compound("+" | "-" as sign, (inner,)):
                return _ARITHMETIC[sign](0, _number(inner))
            case Compound(name, (left, right)) if name in _ARITHMETIC:
                return _ARITHMETIC[name](_number(left), _number(right))
            case str() | Real():  # Also numpy's numbers.
                return float(value)
    except (ValueError, ArithmeticError):
        pass
    return math.nan
