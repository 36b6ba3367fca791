"""Prolog source as tokens, for what must work without starting Prolog."""

import re

_TOKEN = re.compile(
    r"""(?P<comment>%[^\n]*|/\*.*?\*/)
    |0'(?:\\.|''|.)
    |'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"|`(?:[^`\\]|\\.)*`
    |\d+(?:\.\d+)?(?:e[-+]?\d+)?|\w+|\S""",
    re.VERBOSE | re.DOTALL,
)


def tokens(source: str) -> list[str]:
    """Names, variables, numbers, quoted texts and single symbols, without the comments."""
    return [found[0] for found in _TOKEN.finditer(source) if not found["comment"]]


def without_comments(source: str) -> str:
    """The same program on the same lines."""
    bare = _TOKEN.sub(lambda t: "\n" * t[0].count("\n") + " " if t["comment"] else t[0], source)
    return re.sub(r"(?m)^ $", "", bare)
