"""Gathering every problem of an input, and the wording that the readers' messages share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ilpmine.core.errors import InputError

NAMED_OF_A_KIND = 20


class Problems:
    """Collects problems, so that a user can fix them all after one run."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, *problems: str) -> None:
        """Note problems and carry on."""
        self.found.extend(problems)

    def add_rows(self, problems: Iterable[str]) -> None:
        """Note problems of one kind: the first few in full, and the number of the rest."""
        found = list(problems)
        self.add(*found[:NAMED_OF_A_KIND])
        if len(found) > NAMED_OF_A_KIND:
            self.found[-1] += f" There are {len(found) - NAMED_OF_A_KIND:,} more like this."

    @contextmanager
    def gather(self) -> Iterator[None]:
        """Note the problems of an `InputError` raised in the block, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.add(*error.problems)

    def raise_any(self) -> None:
        """Raise one `InputError` with everything noted, if there is anything."""
        if self.found:
            raise InputError(*dict.fromkeys(self.found))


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


def counted(count: int, noun: str) -> str:
    """Return '1 row' or '2 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return ' Did you mean ...?' for the nearest choice, or nothing if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[near[0]])}?" if near else ""
