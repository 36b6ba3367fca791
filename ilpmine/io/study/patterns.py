"""Patterns such as `codings/{rater}/{session}.eaf`, and finding their files."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.core.prose import quoted, readable
from ilpmine.io.tables.files import entries, format_suffix

_FIELDS = ("participant", "session", "rater")
_NOT_FIELDS = ("start", "end", "micro_error", "left_out")


@dataclass(frozen=True)
class FoundFile:
    """A file, and what its path says of it."""

    path: Path
    participant: str = ""
    session: str = ""
    rater: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """The values of any other `{name}`."""

    def key(self) -> str:
        """Return the session's name: the participant's, the session's, or both joined."""
        is_joined = re.match(rf"{re.escape(self.participant)}\D", self.session)
        if self.participant and self.session and not is_joined:
            return f"{self.participant}_{self.session}"
        return self.session or self.participant


def find_files(folder: Path, pattern: str, suffixes: Collection[str]) -> list[FoundFile]:
    """Return the files under `folder` that fit a pattern, in any letter case.

    `*` stands for any part of one name. A pattern with no suffix takes all of `suffixes`.
    Only if that finds nothing are files with another suffix taken, or with none.
    """
    pattern = re.sub(rf"(?i)\{{({'|'.join(_FIELDS)})\}}", lambda name: name[0].lower(), pattern)
    written = Path(unicodedata.normalize("NFC", pattern).replace("\\", "/"))
    parts = written.relative_to(written.anchor).parts
    ending = "|".join(re.escape(suffix) for suffix in suffixes)
    ending = r"(?:\.gz)?" if format_suffix(written) in suffixes else rf"(?:{ending})(?:\.gz)?"
    if found := _matching(folder / written.anchor, parts, ending, pattern):
        return found
    others = _matching(folder / written.anchor, parts, r"(?:\.gz)?", pattern)
    suffix = format_suffix(written) if re.fullmatch(r"\.\w+", format_suffix(written)) else ""
    return [each for each in others if format_suffix(each.path) == suffix]


def _matching(root: Path, parts: tuple[str, ...], ending: str, pattern: str) -> list[FoundFile]:
    found: list[tuple[Path, dict[str, str]]] = [(root, {})]
    for depth, part in enumerate(parts, start=1):
        if part == "..":
            found = [(path / part, fields) for path, fields in found]
            continue
        expression = _expression(part.removesuffix(".*"), pattern)
        expression += ending if depth == len(parts) else ""
        found = [
            (child, fields | match.groupdict())
            for parent, fields in found
            if parent.is_dir()
            for child in entries(parent)
            if (match := re.fullmatch(_bound(expression, fields), _name(child), re.IGNORECASE))
        ]
    return [_found(path, **fields) for path, fields in found if path.is_file()]


def _found(
    path: Path, /, participant: str = "", session: str = "", rater: str = "", **columns: str
) -> FoundFile:
    return FoundFile(path, participant, session, rater, columns)


def _name(path: Path) -> str:
    return unicodedata.normalize("NFC", readable(path.name))


def _expression(part: str, pattern: str) -> str:
    pieces = re.split(r"(\{[^{}]*\}|\*+)", part)
    names = [piece[1:-1] for piece in pieces[1::2] if piece.startswith("{")]
    misspelt = any(get_close_matches(n, _FIELDS, cutoff=0.9) for n in set(names) - set(_FIELDS))
    is_sound = all(name.isidentifier() and name not in _NOT_FIELDS for name in names)
    if misspelt or not is_sound or len(set(names)) < len(names):
        raise InputError(
            f"study.toml: the pattern {quoted(pattern)} cannot be read. Use {{participant}}, "
            "{session}, {rater}, * and one-word names of new columns, each at most once in a name."
        )
    wild = [".*" if piece.startswith("*") else f"(?P<{piece[1:-1]}>.+?)" for piece in pieces[1::2]]
    fixed = [re.escape(piece) for piece in pieces[::2]]
    return "".join(text + after for text, after in zip(fixed, [*wild, ""], strict=True))


def _bound(expression: str, fields: dict[str, str]) -> str:
    """Hold a field that a folder's name has already given to that value."""
    for name, value in fields.items():
        expression = expression.replace(f"(?P<{name}>.+?)", re.escape(value))
    return expression
