"""Gathering an input's problems and warnings, and counting what is left out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ilpmine.core.errors import InputError
from ilpmine.core.progress import Collector
from ilpmine.core.prose import readable

NAMED_OF_A_KIND = 20


@dataclass(frozen=True)
class Exclusion:
    """Something left out: `count` of `what` (rows, samples, segments or events), and why."""

    what: str
    why: str
    count: int
    seconds: float = 0.0


class Problems(Collector):
    """What reading turns up, gathered so that a user can deal with all of it after one run.

    Problems stop the work, warnings do not, and what is left out is counted. As a listener it
    also takes the warnings of the code that it calls.
    """

    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []
        self._left_out: dict[tuple[str, str], tuple[int, float]] = {}

    def add(self, *problems: str) -> None:
        """Note problems and carry on."""
        self.found = list(dict.fromkeys([*self.found, *problems]))

    def add_rows(self, problems: Iterable[str]) -> None:
        """Note problems of one kind: the first few in full, and the number of the rest."""
        found = list(problems)
        self.add(*found[:NAMED_OF_A_KIND])
        if len(found) > NAMED_OF_A_KIND:
            self.found[-1] += f" There are {len(found) - NAMED_OF_A_KIND:,} more like this."

    def warn(self, text: str) -> None:
        """Note something that the user should know."""
        if readable(text) not in self.warnings:
            self.warnings.append(readable(text))

    def leave_out(self, what: str, why: str, count: int, seconds: float = 0.0) -> None:
        """Add to the count of things left out for one reason."""
        if count:
            before = self._left_out.get((what, why), (0, 0.0))
            self._left_out[what, why] = (before[0] + int(count), before[1] + float(seconds))

    def exclusions(self) -> list[Exclusion]:
        """Return the totals."""
        return [Exclusion(*key, n, round(s, 3)) for key, (n, s) in self._left_out.items()]

    def include(self, other: "Problems") -> None:
        """Take over what another part of the reading found."""
        self.add(*other.found)
        for text in other.warnings:
            self.warn(text)
        for key, amount in other._left_out.items():
            self.leave_out(*key, *amount)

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
            raise InputError(*self.found)
