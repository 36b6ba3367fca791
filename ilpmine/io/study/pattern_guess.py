"""Guessing the pattern that describes some files."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice, product
from pathlib import Path

from ilpmine.core.errors import InputError
from ilpmine.io.study.patterns import FoundFile, find_files
from ilpmine.io.tables.files import bare_name

_SEPARATORS = "_-. "
_MOST_CANDIDATES = 200
_PERSON_NAME = re.compile(
    r"(?i)(user|sub(j|ject)?|pa?t?|patient|participant|person|vp|id)[-_ ]?\d+$"
)
_SESSION_NAME = re.compile(r"(?i)ses|visit|day|week|run|block|pre$|post$|baseline|follow|t\d+$")
_GROUP_NAME = re.compile(r"(?i)control|healthy|patients$|group|young|^(hc|ctrl|mci|pd|older)$")


def guess_pattern(
    folder: Path,
    paths: Sequence[Path],
    suffixes: Collection[str],
    sessions: Collection[str],
    other_field: str,
) -> str | None:
    """Return the pattern that tells these files apart and names the most known sessions, if any.

    `other_field` is what a path may hold besides the session: `{participant}` or `{rater}`.
    """
    depths = Counter(len(path.relative_to(folder).parts) for path in paths)
    depth = max(depths, key=lambda each: (depths[each], each))
    parts = [(*path.relative_to(folder).parts[:-1], bare_name(path)) for path in paths]
    levels = [*zip(*(each for each in parts if len(each) == depth), strict=True)]
    endings = {"".join(path.suffixes[-2 if path.suffix == ".gz" else -1 :]) for path in paths}
    ending = endings.pop() if len(endings) == 1 else ""
    options = [
        _templates(sorted(set(names)), sessions, other_field, at < depth)
        for at, names in enumerate(levels, start=1)
    ]
    for level, own in zip(levels[:-1], options, strict=False):
        if other_field != "{rater}" and _are_groups(level):
            own[:] = ["{group}", *(each for each in own if "{session}" in each)]
    candidates = ["/".join(each) + ending for each in islice(product(*options), _MOST_CANDIDATES)]

    def merit(pattern: str) -> tuple[int, ...]:
        try:
            found = find_files(folder, pattern, suffixes)
        except InputError:
            return (0,)
        ours = [each for each in found if each.path in wanted and each.key()]
        distinct = len({(each.key(), each.rater, *each.columns.values()) for each in ours})
        named = sum(each.key() in sessions for each in ours)
        return distinct, named, len(ours) - len(found), _sense(ours), -pattern.count("{")

    wanted = set(paths)
    best = max(candidates, key=merit)
    return best if merit(best)[0] else None


def _sense(found: list[FoundFile]) -> int:
    """Count the files whose participant and session are not evidently the wrong way round."""
    return sum(
        not (_PERSON_NAME.match(each.session) and each.participant)
        or bool(_PERSON_NAME.match(each.participant))
        for each in found
    )


def _are_groups(folders: Sequence[str]) -> bool:
    """Whether a level of folders parts people, as `control` and `parkinson` do."""
    sizes = Counter(folders)
    return 1 < len(sizes) <= min(6, len(folders) / 2) and any(map(_GROUP_NAME.search, sizes))


def _templates(
    names: list[str], sessions: Collection[str], other_field: str, is_folder: bool
) -> list[str]:
    """Return the ways to write one level of a path, the likeliest first."""
    if len(names) == 1:
        inside = [session for session in sessions if session in names[0]]
        return [*(names[0].replace(s, "{session}", 1) for s in inside[:1]), names[0], "{session}"]
    start = _shared_words(names)
    end = _shared_words([name[len(start) :][::-1] for name in names])[::-1]
    middles = ["{session}", other_field]
    if other_field == "{participant}" and is_folder and not any(map(_SESSION_NAME.match, names)):
        middles.reverse()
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
