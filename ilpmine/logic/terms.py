"""Prolog terms as Python values, and their text in both directions.

An atom is a `str`, a number an `int` or `float`, and a proper list a `tuple`.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias


@dataclass(frozen=True)
class Var:
    """A variable."""

    name: str


@dataclass(frozen=True)
class Compound:
    """A term with arguments, or a literal of a clause."""

    name: str
    args: tuple["Term", ...]


@dataclass(frozen=True)
class Verbatim:
    """A term with no Python counterpart, such as a string or a rational, kept as its text."""

    text: str


Term: TypeAlias = "str | int | float | Var | Compound | Verbatim | tuple[Term, ...]"

LIST_CELL = "[|]"
_PLAIN_ATOM = re.compile(r"[a-z][a-zA-Z0-9_]*")
_SYMBOL_ATOM = re.compile(r"[-+*^<>=\\]+")
_ESCAPE = r"\\(?:x[0-9a-fA-F]+\\|[0-7]+\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
_QUOTED = rf"""'(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*\""""
_TOKEN = re.compile(rf"{_QUOTED}|\[\]|\{{\}}|[()\[\]{{}},|]|[^()\[\]{{}},|'\" ]+", re.DOTALL)
_STRUCTURE = re.compile(rf"{_QUOTED}|[()\[\]{{}},]", re.DOTALL)
_NESTED_DEEPLY = re.compile(r"""['"({]|\[[^\]]*\[""")  # Anything but words and flat lists.
_SHALLOW_ITEM = re.compile(r"\[[^\]]*\]|[^,]+")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?", re.ASCII)
_SPECIAL_FLOATS = {"1.0Inf": math.inf, "-1.0Inf": -math.inf, "1.5NaN": math.nan}
_NAMED_ESCAPES = dict(zip("abfnrtves", "\a\b\f\n\r\t\v\x1b ", strict=True))


@lru_cache(maxsize=1 << 16)
def quote(text: str) -> str:
    """Write any text as one atom."""
    if _PLAIN_ATOM.fullmatch(text):
        return text
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    if not escaped.isprintable():
        escaped = "".join(c if c.isprintable() else f"\\x{ord(c):x}\\" for c in escaped)
    return f"'{escaped}'"


def string_text(text: str) -> str:
    """Write any text, however long, as one Prolog string."""
    for raw, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("\0", "\\x0\\")):
        text = text.replace(raw, escaped)
    return f'"{text}"'


def float_text(value: float) -> str:
    """Write a float so that Prolog reads the same number."""
    if not math.isfinite(value):
        return "1.5NaN" if math.isnan(value) else "1.0Inf" if value > 0 else "-1.0Inf"
    text = repr(float(value))
    return text if "." in text else text.replace("e", ".0e")


def term_text(term: Term) -> str:
    """Write a term in a form that needs no operator declarations."""
    match term:
        case str():
            return quote(term)
        case float():
            return float_text(term)
        case Var(name):
            return name
        case Verbatim(text):
            return text
        case Compound(name, (first, rest)) if name == LIST_CELL:
            tail = term_text(rest)
            is_cell = isinstance(rest, Compound) and rest.name == LIST_CELL
            return f"[{term_text(first)}" + (f",{tail[1:]}" if is_cell else f"|{tail}]")
        case Compound(name, ()):
            return quote(name)
        case Compound(name, args):
            functor = name if _SYMBOL_ATOM.fullmatch(name) else quote(name)
            return f"{functor}({','.join(map(term_text, args))})"
        case tuple():
            return f"[{','.join(map(term_text, term))}]"
    return str(int(term))


def subterms(term: Term) -> Iterator[Term]:
    """Yield a term and everything inside it, left to right."""
    yield term
    for part in term.args if isinstance(term, Compound) else term if type(term) is tuple else ():
        yield from subterms(part)


def substitute(term: Term, values: Mapping[Var, Term]) -> Term:
    """Replace the variables that `values` names."""
    match term:
        case Var():
            return values.get(term, term)
        case Compound(name, args):
            return Compound(name, tuple(substitute(arg, values) for arg in args))
        case tuple():
            return tuple(substitute(item, values) for item in term)
    return term


def list_text(items: Iterable[str]) -> str:
    """Join terms that are written already into a Prolog list."""
    return f"[{','.join(items)}]"


def split_list(text: str) -> list[str]:
    """Return the text of each item of a list that Prolog wrote without operators."""
    inner = text[1:-1]
    if not any(mark in inner for mark in "'\"([{"):
        return inner.split(",") if inner else []
    if not _NESTED_DEEPLY.search(inner):
        return _SHALLOW_ITEM.findall(inner)
    items, depth, start = [], 0, 0
    for found in _STRUCTURE.finditer(inner):
        mark = found[0]
        if mark in "([{":
            depth += 1
        elif mark in ")]}":
            depth -= 1
        elif mark == "," and depth == 0:
            items.append(inner[start : found.start()])
            start = found.end()
    return [*items, inner[start:]]


def read_term(text: str) -> Term:
    """Read a term that Prolog wrote without operators."""
    return _read(["", *reversed(_TOKEN.findall(text))])


def _read(tokens: list[str]) -> Term:
    token = tokens.pop()
    if token in ("(", "{"):
        inner = _read(tokens)
        tokens.pop()
        return inner if token == "(" else Compound("{}", (inner,))
    if token == "[":
        return _read_list(tokens)
    value = _read_atomic(token)
    if tokens[-1] != "(":
        return value
    tokens.pop()
    if tokens[-1] == ")":
        return Verbatim(f"{token}({tokens.pop()}")
    args = _read_items(tokens)
    tokens.pop()
    return Compound(value if isinstance(value, str) else token, args)


def _read_items(tokens: list[str]) -> tuple[Term, ...]:
    items = [_read(tokens)]
    while tokens[-1] == ",":
        tokens.pop()
        items.append(_read(tokens))
    return tuple(items)


def _read_list(tokens: list[str]) -> Term:
    items = _read_items(tokens)
    if tokens.pop() == "]":
        return items
    tail = _read(tokens)
    tokens.pop()
    for item in reversed(items):
        tail = Compound(LIST_CELL, (item, tail))
    return tail


@lru_cache(maxsize=1 << 12)
def _read_atomic(token: str) -> Term:
    if token[0] == "'":
        return re.sub(_ESCAPE, _unescape, token[1:-1], flags=re.DOTALL)
    if number := _NUMBER.fullmatch(token):
        return float(token) if number[1] or number[2] else int(token)
    if token in _SPECIAL_FLOATS:
        return _SPECIAL_FLOATS[token]
    if token == "[]":
        return ()
    if token[0] == "_":
        return Var(token)
    if re.match(r'"|-?[0-9]', token):
        return Verbatim(token)
    return token


def _unescape(found: re.Match[str]) -> str:
    code = found[0][1:]
    if len(code) == 1:
        return _NAMED_ESCAPES.get(code, code)
    if code[0] in "xuU":
        return chr(int(code[1:].rstrip("\\"), 16))
    return chr(int(code[:-1], 8))
