"""The wording that messages and reports share: counts, lists and users' values."""

import difflib
import re
from collections.abc import Iterable, Sequence


def readable(text: str) -> str:
    """Make text with a file's name in it fit to store, whatever bytes the name is made of."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def quoted(value: object) -> str:
    """Return a user's value in quotes, short and without control characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(values: Iterable[object], limit: int = 12) -> str:
    """Return the first few values in quotes, and how many more there are."""
    items = list(values)
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return (", ".join(quoted(item) for item in items[:limit]) or "none") + more


def in_a_row(names: Sequence[str], joint: str = "and") -> str:
    """Join names as "a, b and c"."""
    return f" {joint} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 row" or "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def capitalised(text: str) -> str:
    """Raise the first letter and, unlike `str.capitalize`, leave the others."""
    return text[:1].upper() + text[1:]


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return ' Did you mean ...?' for the nearest choice, or nothing if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[near[0]])}?" if near else ""


def natural_key(name: str) -> str:
    """A key that sorts S2 before S10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
