"""What a family of predicates is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue

from ilpmine.core.types import Ints
from ilpmine.io.study.records import Study
from ilpmine.logic.problem import Source
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.recipe import Recipe
from ilpmine.rules.facts import Facts, bundled_source

Role = Literal["movement", "scene", "context"]


def _no_facts(*_: Any) -> Facts:
    return {}


@dataclass(frozen=True)
class Family:
    """Predicates that share a Prolog file, a role and their facts. None of it sees a label.

    Attributes:
        file: The name of its Prolog, which holds modes, definitions and wording.
        role: What its rules are about. One of context alone is never a finding about movement.
        topic: What the methods text says that rules could refer to.
        prolog: The Prolog itself, unless it is that file of background/.
        applies: Whether a study's run loads it.
        needs: A column of the segments without which its predicates never hold.
        derive: Runs once a study, and is kept in `MeasuredSegments.derived` under `file`. What it
            finds for one person must not depend on another, since it is not refitted in a fold.
        fit: Runs on each fold's training rows, and is stored in `FittedBins.families`.
        facts: The facts of some rows, which are whole sessions in order.
        wording_facts: What its wording needs to know of the fitted bins.
        place: Its order of loading, and in the methods text.
    """

    file: str
    role: Role
    topic: Callable[[Recipe], str] | str
    prolog: str | None = None
    applies: Callable[[Study, Recipe], bool] = lambda _, recipe: recipe.preset == "default"
    needs: str | None = None
    derive: Callable[[Study, MeasuredSegments], Any] | None = None
    fit: Callable[[MeasuredSegments, Ints], JsonValue] | None = None
    facts: Callable[[MeasuredSegments, FittedBins, Ints], Facts] = _no_facts
    wording_facts: Callable[[Recipe, FittedBins], Facts] = _no_facts
    place: int = 100

    @property
    def source(self) -> Source:
        """Its Prolog, ready to load."""
        if self.prolog is None:
            return bundled_source(self.file)
        return Source(self.file, self.prolog, trusted=True)
