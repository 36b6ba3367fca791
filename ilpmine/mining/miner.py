"""Fit tolerance and bins to some segments, list their candidate rules, and prove rules on others.

None of this sees a label, so a permutation test over the candidates covers the whole search.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.piecewise import SPREAD_SHARE, default_tolerance
from ilpmine.core.types import Bools, Ints
from ilpmine.io.study.settings import SearchSettings, StudySettings
from ilpmine.learn.complete.search import RuleSpace, complete_search
from ilpmine.learn.fingerprints import first_of_each
from ilpmine.learn.proof import prove_each
from ilpmine.logic import gateway
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Coded, Problem, example_texts
from ilpmine.mining.measured import GRADES, FittedBins, MeasuredSegments
from ilpmine.mining.vocabulary import USERS_FILE, Vocabulary
from ilpmine.rules.facts import Facts, Moments, ShapeTable, coded
from ilpmine.rules.shapes import ShapeBins

# The paper's long average flattens brief movements, so its lines must follow more closely.
TOLERANCE_SHARE = {"default": SPREAD_SHARE, "paper": 0.25}


class Encoded(NamedTuple):
    """The facts of whole sessions under some bins, with the rows and corners that they tell of."""

    bins: FittedBins
    rows: Ints
    shapes: ShapeTable
    facts: Facts


class Miner:
    """A study's background in Prolog, holding the facts of one set of sessions at a time."""

    loaded: Encoded

    def __init__(self, problem: Problem, measured: MeasuredSegments, vocabulary: Vocabulary):
        self.problem, self.measured, self.vocabulary = problem, measured, vocabulary

    def fit_bins(self, rows: Ints, tolerance: float | None) -> FittedBins:
        """Fit to the segments `rows` alone. A given `tolerance` is for speeds, not sensors."""
        measured, recipe, shapes = self.measured, self.measured.recipe, {}
        for name, signal in measured.signals.items():
            relative = default_tolerance(signal.scales[rows], TOLERANCE_SHARE[recipe.preset])
            given = tolerance if name in recipe.hands else None
            shapes[name] = ShapeBins.fit(signal, rows, given or relative)
        absolute = [name for name, c in recipe.measure_columns.items() if not c.measure.is_relative]
        graded = measured.measures[absolute].items() if recipe.preset == "default" else ()
        return FittedBins(
            shapes,
            {name: Bins.fit(values.to_numpy()[rows], GRADES) for name, values in graded},
            {f.file: f.fit(measured, rows) for f in self.vocabulary.families if f.fit},
        )

    def encode(self, bins: FittedBins, rows: Ints) -> Encoded:
        """The facts of every session that has a segment in `rows`."""
        measured, sessions = self.measured, self.measured.segments["session"]
        whole = np.flatnonzero(sessions.isin(sessions.iloc[rows].unique()))
        shapes = ShapeTable.encode(measured.signals, bins.shapes, whole)
        facts = shapes.facts(measured.names)
        for family in self.vocabulary.families:
            facts |= family.facts(measured, bins, whole)
        if moments := Moments.among(facts):
            facts |= shapes.corner_facts(moments, measured.names)
        return Encoded(bins, whole, shapes, facts)

    def load(self, bins: FittedBins, rows: Ints) -> None:
        """Replace the facts by those that `encode` gives."""
        self.loaded = self.encode(bins, rows)
        self.problem.set_facts(self.loaded.facts)
        if USERS_FILE in self.vocabulary.texts:
            self.add_raw_facts()

    def add_raw_facts(self) -> None:
        """Add the loaded sessions' raw times and values, which only users' predicates need."""
        points = self.loaded.shapes.raw_facts(self.measured.names)
        self.problem.set_facts(points | _raw_facts(self.measured, self.loaded.rows))

    def examples(self, rows: Ints) -> list[str]:
        """The atoms of the segments `rows`."""
        return [self.measured.names[row] for row in rows]

    def fit(self, rows: Ints, settings: StudySettings) -> RuleSpace:
        """Fit bins to `rows`, load their facts and list their candidate rules."""
        self.load(self.fit_bins(rows, settings.signal.tolerance), rows)
        return self.candidates(rows, settings.search)

    def candidates(self, rows: Ints, search: SearchSettings) -> RuleSpace:
        """Every rule with enough support among loaded segments; example `i` is `rows[i]`."""
        return complete_search(
            self.problem,
            self.examples(rows),
            self.measured.segments["participant"].to_numpy()[rows],
            min_examples=search.min_segments,
            min_groups=search.min_participants,
            max_candidates=search.max_candidates,
        )

    def context_only(self, space: RuleSpace) -> Bools:
        """Mark the candidates that say nothing about movement or the scene."""
        roles = self.vocabulary.roles(self.problem)
        return space.uses_only([name for name, role in roles.items() if role == "context"])

    def timed(self, space: RuleSpace) -> Bools:
        """Mark the candidates in which all that is not context happens at some moment."""
        roles = self.vocabulary.roles(self.problem)
        names = [
            mode.name
            for mode in self.problem.body_modes
            if roles[mode.name] == "context"
            or any(slot.type in ("point", "moment") for slot in mode.slots)
        ]
        return space.uses_only(names) & ~self.context_only(space)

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
def open_miner(measured: MeasuredSegments, vocabulary: Vocabulary) -> Iterator[Miner]:
    """Load the background for the length of the block."""
    with vocabulary.load() as problem:
        yield Miner(problem, measured, vocabulary)


def warm_up() -> None:
    """Start Prolog and numba, which take half a second in a new process."""
    gateway.start()
    first_of_each(np.zeros(0, dtype=np.int64))


def _raw_facts(measured: MeasuredSegments, rows: Ints) -> Facts:
    segments, values = measured.segments.iloc[rows], measured.measures.to_numpy()[rows]
    row, measure = np.nonzero(np.isfinite(values))
    # In Prolog 0 does not match 0.0, so counts must be whole numbers.
    is_count = np.array([c.unit == "count" for c in measured.recipe.measure_columns.values()])
    found = zip(values[row, measure].tolist(), is_count[measure], strict=True)
    return {
        "segment": [
            Coded(rows, measured.names),
            *(coded(segments[name]) for name in ("participant", "session")),
            *(segments[name].to_numpy(float) for name in ("start", "end")),
        ],
        "measure": [
            Coded(rows[row], measured.names),
            Coded(measure, list(measured.measures.columns)),
            [int(value) if whole else value for value, whole in found],
        ],
    }
