"""Guessing the pattern that a set of files follows, for a draft of study.toml."""

from collections.abc import Collection, Sequence
from itertools import islice, product
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.tables.files import bare_name

_SEPARATORS = "_-. "
_MOST_CANDIDATES = 200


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
        return distinct, _named(ours, sessions), len(ours) - len(found), -pattern.count("{")

    wanted = set(paths)
    return max(candidates, key=merit)


def _named(found: list[FoundFile], sessions: Collection[str]) -> int:
    return sum(each.key() in sessions for each in found)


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
