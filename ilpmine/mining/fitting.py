"""Fit tolerance and bins to some segments, list their candidate rules, and prove rules on others.

None of this sees a label, so a permutation test over the candidates covers the whole search.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.piecewise import SPREAD_SHARE, default_tolerance
from ilpmine.core.types import Bools, Ints
from ilpmine.io.study.reading import Study
from ilpmine.io.study.settings import SearchSettings, StudySettings
from ilpmine.learn.complete.search import RuleSpace, complete_search
from ilpmine.learn.proof import prove_each
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Problem, example_texts
from ilpmine.mining import facts
from ilpmine.mining.own_predicates import check_own_predicates
from ilpmine.mining.preparation import Prepared, prepare
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.vocabulary import USERS_FILE, Vocabulary
from ilpmine.rules.facts import Facts, ShapeTable
from ilpmine.rules.shapes import ShapeBins

# The paper's long average flattens brief movements, so its lines must follow more closely.
TOLERANCE_SHARE = {"default": SPREAD_SHARE, "paper": 0.25}


@dataclass(frozen=True)
class Coding:
    """What was fitted to turn numbers into symbols: shapes by signal, and measures by column."""

    shapes: dict[str, ShapeBins]
    measures: dict[str, Bins]

    @classmethod
    def fit(cls, prepared: Prepared, rows: Ints, tolerance: float | None) -> "Coding":
        """Fit to the segments `rows` alone. A given `tolerance` is for speeds, not sensors."""
        recipe = prepared.recipe
        shapes = {}
        for name, signal in prepared.signals.items():
            relative = default_tolerance(signal.scales[rows], TOLERANCE_SHARE[recipe.preset])
            given = tolerance if name in recipe.hands else None
            shapes[name] = ShapeBins.fit(signal, rows, given or relative)
        graded = prepared.measures.items() if recipe.preset == "default" else ()
        return cls(
            shapes,
            {name: Bins.fit(values.to_numpy()[rows], facts.GRADES) for name, values in graded},
        )


class Miner:
    """A study's background in Prolog, holding the facts of one set of sessions at a time."""

    shapes: ShapeTable

    def __init__(self, problem: Problem, prepared: Prepared, needs_raw_facts: bool) -> None:
        self.problem, self.prepared = problem, prepared
        self._needs_raw_facts = needs_raw_facts

    def encode(self, bins: Coding, rows: Ints) -> Facts:
        """The facts of every session that has a segment in `rows`."""
        prepared, sessions = self.prepared, self.prepared.segments["session"]
        self._loaded = np.flatnonzero(sessions.isin(sessions.iloc[rows].unique()))
        self.shapes = ShapeTable.encode(prepared.signals, bins.shapes, self._loaded)
        return (
            self.shapes.facts(prepared.names)
            | facts.context_facts(prepared, self._loaded)
            | facts.grade_facts(prepared, bins.measures, self._loaded)
            | facts.change_point_facts(prepared, self._loaded)
        )

    def load(self, bins: Coding, rows: Ints) -> None:
        """Replace the facts by those that `encode` gives."""
        self.problem.set_facts(self.encode(bins, rows))
        if self._needs_raw_facts:
            self.add_raw_facts()

    def add_raw_facts(self) -> None:
        """Add the raw times and values of the loaded sessions."""
        points = self.shapes.raw_facts(self.prepared.names)
        self.problem.set_facts(points | facts.raw_facts(self.prepared, self._loaded))

    def examples(self, rows: Ints) -> list[str]:
        """The atoms of the segments `rows`."""
        return [self.prepared.names[row] for row in rows]

    def fit(self, rows: Ints, settings: StudySettings) -> tuple[Coding, RuleSpace]:
        """Fit bins to `rows`, load their facts and list their candidate rules."""
        bins = Coding.fit(self.prepared, rows, settings.signal.tolerance)
        self.load(bins, rows)
        return bins, self.candidates(rows, settings.search)

    def candidates(self, rows: Ints, search: SearchSettings) -> RuleSpace:
        """Every rule with enough support among loaded segments; example `i` is `rows[i]`."""
        return complete_search(
            self.problem,
            self.examples(rows),
            self.prepared.segments["participant"].to_numpy()[rows],
            min_examples=search.min_segments,
            min_groups=search.min_participants,
            max_candidates=search.max_candidates,
        )

    def hits(self, clauses: Sequence[Clause], rows: Ints) -> Bools:
        """Prolog's proof of each clause on loaded segments, as (segments, clauses)."""
        return self.problem.covers_each(clauses, self._heads(rows)).T

    def prove(self, space: RuleSpace, chosen: Sequence[int], rows: Ints) -> Bools:
        """Like `hits` for rules of a search on `rows`. Prolog and the search must agree."""
        clauses = [space.clause(rule) for rule in chosen]
        return prove_each(self.problem, clauses, self._heads(rows), map(space.covered, chosen)).T

    def _heads(self, rows: Ints) -> list[str]:
        return example_texts(self.problem.head.template, self.examples(rows))


@contextmanager
def open_miner(prepared: Prepared, vocabulary: Vocabulary) -> Iterator[Miner]:
    """Load the background for the length of the block."""
    with vocabulary.load() as problem:
        yield Miner(problem, prepared, USERS_FILE in vocabulary.texts)


def check_background(study: Study, trust: bool = False) -> list[str]:
    """Load the study's background.pl, try its predicates on the first session, return doubts."""
    first = study.segments[study.segments["session"] == study.segments["session"].iloc[0]]
    recipe = Recipe.for_study(study, "default")
    prepared, _ = prepare(replace(study, segments=first), recipe)
    vocabulary = Vocabulary.for_study(study, recipe, trust)
    with open_miner(prepared, vocabulary) as miner:
        doubts = check_own_predicates(miner.problem, vocabulary.texts)
        miner.fit(np.arange(len(first)), study.settings)
    return doubts
