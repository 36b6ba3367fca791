"""The clauses that compete for the next place in a theory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ilpmine.learn.covering.coverage import to_bits
from ilpmine.learn.covering.scores import Merit, criteria_for, score
from ilpmine.learn.covering.settings import LearnSettings
from ilpmine.logic.clauses import Clause
from ilpmine.logic.terms import list_text

NO_BAR: Merit = (-math.inf, 0)


@dataclass(frozen=True)
class Entry:
    """An acceptable clause. Most are soon beaten, so its text and examples are made on demand."""

    build: Callable[[], Clause]
    merit: Merit
    cover: Callable[[], np.ndarray]  # Marks all the examples that it covers.

    @cached_property
    def clause(self) -> Clause:
        """The clause itself."""
        return self.build()


class Contest:
    """Keeps the best clause among the examples in play. Of equals, the first stays.

    A search may drop any clause that cannot beat `bar` by its counts.
    """

    is_final = True  # Its counts are true ones, so constraints and costs apply to them.

    def __init__(
        self,
        settings: LearnSettings,
        texts: Sequence[str],
        positives: np.ndarray,
        negatives: np.ndarray,
    ) -> None:
        self.positives, self.negatives, self._texts = positives, negatives, texts
        self.classes = np.array([to_bits(positives), to_bits(negatives)])
        self.criteria = criteria_for(settings, int(positives.sum()), int(negatives.sum()))
        self._has_bar = settings.evalfn != "user"  # Counts put no bound on a user's cost.
        # A clause must say more than its seed would as a fact.
        self.bar = (score(self.criteria, 1, 0, 2), 1) if self._has_bar else NO_BAR
        self.best: Entry | None = None
        self.head_counts: dict[object, tuple[np.ndarray, int, int]] = {}
        self.lazy_constants: dict[str, list[list[int]]] = {}  # They depend on who is in play.

    def enter(self, entry: Entry) -> None:
        """Take a clause that beats the bar."""
        if self.best is None or entry.merit > self.best.merit:
            self.best = entry
            self.bar = entry.merit if self._has_bar else self.bar

    def listed(self, among: np.ndarray) -> tuple[str, str]:
        """Return the marked positives and negatives in play, as Prolog lists."""
        classes = self.positives, self.negatives
        first, second = (list_text(compress(self._texts, among & c)) for c in classes)
        return first, second

    @cached_property
    def all_listed(self) -> tuple[str, str]:
        """All the positives and negatives in play, as Prolog lists."""
        return self.listed(self.positives | self.negatives)


class Shortlist(Contest):
    """Keeps many clauses, whose counts are only estimates until Prolog has proved them."""

    is_final = False

    def __init__(
        self,
        settings: LearnSettings,
        texts: Sequence[str],
        positives: np.ndarray,
        negatives: np.ndarray,
    ) -> None:
        lenient = replace(settings, minpos=1, minposfrac=0, minacc=0, minscore=-math.inf)
        super().__init__(lenient, texts, positives, negatives)
        self.bar = NO_BAR
        self.entries: dict[str, Entry] = {}

    def enter(self, entry: Entry) -> None:
        """Take any clause."""
        self.entries.setdefault(entry.clause.text, entry)
