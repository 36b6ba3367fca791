"""Sentences on what a viewer attends to, by mining's compression, bins, facts and learner."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ilpmine.attention.cues import CELLS
from ilpmine.attention.grid import WindowGrid, composite
from ilpmine.attention.rotation import ROTATIONS, rotated_labels, strongest_rules
from ilpmine.attention.table import LabelledWindows
from ilpmine.changes.detect import detect_changes
from ilpmine.changes.tracks import standardized
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.permutation import ALPHA
from ilpmine.learn.complete.bias import bias_source
from ilpmine.learn.complete.search import RuleSpace, complete_search
from ilpmine.learn.proof import prove_each
from ilpmine.logic.problem import Problem, Source, example_texts, load_problem
from ilpmine.rules.facts import (
    Facts,
    ShapeTable,
    bundled_source,
    columns,
    example_names,
    shape_sources,
)
from ilpmine.rules.sentences import SignalWords, sentence, wording_facts
from ilpmine.rules.shapes import ShapeBins
from ilpmine.rules.signals import WindowedSignal

_MOST_COLUMNS = 3
_ALIKE_SPREAD_RATIO = 4.0
_CLOCK_UNITS = {"d": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0}
MOST_WINDOWS = 10_000
_ROTATIONS_A_GROUP = 120  # Enough for a corrected p-value to get below the level.
_MAX_STEPS = 2
_FEWEST_WINDOWS, _FEWEST_SERIES = 5, 3


@dataclass(frozen=True, eq=False)
class WindowShapes:
    """Every window of every series on one clock, and how to speak of each column."""

    signals: dict[str, WindowedSignal]
    words: dict[str, SignalWords]
    changes: list[tuple[int, str]]

    @classmethod
    def of(cls, grids: list[WindowGrid], shared_columns: tuple[str, ...]) -> Self:
        """Describe the windows of these series, numbered through all of them.

        Columns are told apart if they are few and shared; if not, the composite stands in. Values
        keep their unit where all series share a sensor and a scale, and are else standardized.
        """
        names = shared_columns if len(shared_columns) <= _MOST_COLUMNS else ()
        per_window = max(2, min(grid.cells_per_window(CELLS) for grid in grids))
        cells = [grid.cells(per_window, _values(grid, names)) for grid in grids]
        narrow, wide = np.quantile([each.std(axis=0) for each in cells], [0.1, 0.9], axis=0)
        unit = "" if names and np.all(wide <= _ALIKE_SPREAD_RATIO * narrow) else "SD"
        cells = [standardized(each) for each in cells] if unit else cells
        series = [(each, _widened(len(each), per_window)) for each in cells]
        rate, origin = per_window / grids[0].length, np.zeros(1)
        signals = {
            name: WindowedSignal.join(
                [WindowedSignal.cut(each[:, index], origin, spans, rate) for each, spans in series]
            )
            for index, name in enumerate(names or ["signal"])
        }
        words = {name: SignalWords(_subject(name), unit, *_time_unit(grids[0])) for name in signals}
        return cls(signals, words, _changes(series))

    def sources(self) -> list[Source]:
        """The modes and the wording."""
        return [*shape_sources(len(self.signals)), bundled_source("attention.pl")]

    def facts(self, windows: Ints, names: list[str]) -> Facts:
        """Fit bins to these windows, and give their facts; `names` has an atom for every window."""
        bins = {name: ShapeBins.fit(signal, windows) for name, signal in self.signals.items()}
        changes = [(names[window], kind) for window, kind in self.changes]
        return (
            ShapeTable.encode(self.signals, bins, windows).facts(names)
            | wording_facts(bins, self.words)
            | {"series_changes": columns(changes, 2)}
        )


def _values(grid: WindowGrid, names: tuple[str, ...]) -> Floats:
    signal = grid.signal
    if not names:
        return composite(signal.values)
    return signal.only(names).values


def _widened(n_cells: int, per_window: int) -> Windows:
    """Each window with half a window to either side, so that no shape is cut at an edge."""
    first, margin = np.arange(0, n_cells, per_window), per_window // 2
    return Windows(np.maximum(first - margin, 0), np.minimum(first + per_window + margin, n_cells))


def _changes(series: list[tuple[Floats, Windows]]) -> list[tuple[int, str]]:
    found, offset = set(), 0
    for cells, spans in series:
        for change in detect_changes(cells):
            first = int(np.searchsorted(spans.stop, change.index, side="right"))
            last = int(np.searchsorted(spans.start, change.index, side="right"))
            found |= {(offset + window, change.kind) for window in range(first, last)}
        offset += len(spans)
    return sorted(found)


def _subject(column: str) -> str:
    return f"the {column}" if len(column) > 1 else f"the {column} axis"


def _time_unit(grid: WindowGrid) -> tuple[str, float]:
    """A unit in which to give spans, and its size on the signal's clock."""
    if not grid.has_unit:
        return "time units", 1.0
    sizes = {unit: seconds / grid.signal.time_unit_s for unit, seconds in _CLOCK_UNITS.items()}
    unit = next((unit for unit, size in sizes.items() if grid.length >= 2 * size), "s")
    return unit, sizes[unit]


@dataclass(frozen=True)
class Habit:
    """A shape that draws marks more often than chance allows.

    Of the `windows` that hold it, `marked_share` are marked; elsewhere `other_share` are.
    `p_value` is corrected for every rule searched and every viewer tested.
    """

    sentence: str
    clause: str
    windows: int
    marked_share: float
    other_share: float
    p_value: float


def find_habits(
    table: LabelledWindows, groups: Mapping[str, Bools], seed: int
) -> dict[str, list[Habit]]:
    """Return the shapes that each group of the table's rows attends to; often there are none."""
    rng = np.random.default_rng(seed)
    n_windows = int(table.spans.stop[-1])
    examples = np.sort(rng.permutation(n_windows)[:MOST_WINDOWS])
    series = np.searchsorted(table.spans.stop, examples, side="right")
    described = WindowShapes.of(table.grids, table.feature_set("context").columns)
    names = example_names(n_windows)
    atoms = [names[example] for example in examples]
    rotations = max(ROTATIONS, _ROTATIONS_A_GROUP * len(groups))
    with (
        stage("Learning rules", len(groups)) as advance,
        load_problem([*described.sources(), bias_source(_MAX_STEPS)]) as problem,
    ):
        problem.set_facts(described.facts(examples, names))
        space = complete_search(problem, atoms, series, _FEWEST_WINDOWS, _FEWEST_SERIES)
        habits = {}
        for name, rows in groups.items():
            shares = _marked_shares(table, rows, n_windows)
            draws = rotated_labels(shares, table.spans, examples, rotations, rng)
            habits[name] = [
                _habit(problem, space, rule, atoms, shares[examples], p_value * len(groups))
                for rule, p_value in strongest_rules(space, draws, ALPHA / len(groups))
            ]
            advance()
    return habits


def _marked_shares(table: LabelledWindows, rows: Bools, n_windows: int) -> Floats:
    """The share of these viewings that marked each window, NaN where none saw it."""
    seen = np.bincount(table.window[rows], minlength=n_windows)
    marked = np.bincount(table.window[rows], table.labels[rows], n_windows)
    return marked / np.where(seen, seen, np.nan)


def _habit(
    problem: Problem, space: RuleSpace, rule: int, atoms: list[str], shares: Floats, p_value: float
) -> Habit:
    clause, seen = space.clause(rule), ~np.isnan(shares)
    heads = example_texts(clause.head, atoms)
    (holds,) = prove_each(problem, [clause], heads, [space.covered(rule)])
    inside, outside = shares[holds & seen], shares[~holds & seen]
    text = sentence(problem, clause)
    return Habit(
        text, clause.text, len(inside), float(inside.mean()), float(outside.mean()), p_value
    )
