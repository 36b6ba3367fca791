"""Patterns such as `codings/{rater}/{session}.eaf`: finding their files, and guessing one."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice, product
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.io.problems import quoted, readable
from ilpmine.io.tables.files import bare_name, entries, format_suffix

_FIELDS = ("participant", "session", "rater")
_NOT_FIELDS = ("start", "end", "micro_error", "left_out")
_SEPARATORS = "_-. "
_MOST_CANDIDATES = 200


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
    """
    pattern = re.sub(rf"(?i)\{{({'|'.join(_FIELDS)})\}}", lambda name: name[0].lower(), pattern)
    written = Path(unicodedata.normalize("NFC", pattern).replace("\\", "/"))
    parts = written.relative_to(written.anchor).parts
    ending = "|".join(re.escape(suffix) for suffix in suffixes)
    ending = r"(?:\.gz)?" if format_suffix(written) in suffixes else rf"(?:{ending})(?:\.gz)?"
    found: list[tuple[Path, dict[str, str]]] = [(folder / written.anchor, {})]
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


def guess_pattern(
    folder: Path,
    paths: Sequence[Path],
    suffixes: Collection[str],
    sessions: Collection[str],
    other_field: str,
) -> str:
    """Return the pattern that tells these files apart and names the most known sessions.

    `other_field` is what a path may hold besides the session: `{participant}` or `{rater}`.
    """
    depth = max(len(path.relative_to(folder).parts) for path in paths)
    parts = [(*path.relative_to(folder).parts[:-1], bare_name(path)) for path in paths]
    levels = zip(*(each for each in parts if len(each) == depth), strict=True)
    endings = {"".join(path.suffixes[-2 if path.suffix == ".gz" else -1 :]) for path in paths}
    ending = endings.pop() if len(endings) == 1 else ""
    options = [_templates(sorted(set(names)), sessions, other_field) for names in levels]
    candidates = ["/".join(each) + ending for each in islice(product(*options), _MOST_CANDIDATES)]

    def merit(pattern: str) -> tuple[int, ...]:
        try:
            found = find_files(folder, pattern, suffixes)
        except InputError:
            return (-1,)
        ours = [each for each in found if each.path in wanted and each.key()]
        distinct = len({(each.key(), each.rater) for each in ours})
        named = sum(each.key() in sessions for each in ours)
        return distinct, named, len(ours) - len(found), -pattern.count("{")

    wanted = set(paths)
    return max(candidates, key=merit)


def _templates(names: list[str], sessions: Collection[str], other_field: str) -> list[str]:
    """Return the ways to write one level of a path, the likeliest first."""
    if len(names) == 1:
        inside = [session for session in sessions if session in names[0]]
        return [*(names[0].replace(s, "{session}", 1) for s in inside[:1]), names[0], "{session}"]
    start = _shared_words(names)
    end = _shared_words([name[len(start) :][::-1] for name in names])[::-1]
    middles = ["{session}", other_field]
    for mark in (mark for mark in "_- " if all(mark in name for name in names)):
        middles += [f"{{session}}{mark}{other_field}", f"{other_field}{mark}{{session}}"]
        middles.append(f"{{session}}{mark}*")
    frames = dict.fromkeys([(start, end), ("", end), ("", "")])
    whole = [other_field] if other_field == "{rater}" else []
    return [*whole, *(before + middle + after for middle in middles for before, after in frames)]


def _shared_words(names: list[str]) -> str:
    """Return the longest start that all names share and that ends in a separator."""
    starts = (names[0][: at + 1] for at, letter in enumerate(names[0]) if letter in _SEPARATORS)
    return max((s for s in starts if all(name.startswith(s) for name in names)), default="")
