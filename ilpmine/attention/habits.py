"""Sentences on what a viewer attends to, by mining's compression, bins, facts and learner."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ilpmine.attention.cues import CELLS
from ilpmine.attention.grid import Grid, composite
from ilpmine.attention.rotation import ROTATIONS, rotated_labels, strongest_rules
from ilpmine.attention.table import LabelledWindows
from ilpmine.changes.columns import standardized
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats, Ints
from ilpmine.core.windows import Windows
from ilpmine.evidence.permutation import ALPHA
from ilpmine.learn.bias import bias_source
from ilpmine.learn.complete import RuleSpace, complete_search
from ilpmine.learn.proof import prove
from ilpmine.logic.problem import Problem, load_problem
from ilpmine.rules.facts import ShapeTable, bundled_source, example_names, shape_sources
from ilpmine.rules.sentences import SignalWords, sentence, wording_facts
from ilpmine.rules.shapes import ShapeBins
from ilpmine.rules.signals import WindowedSignal

MOST_WINDOWS = 10_000
_MOST_COLUMNS = 3
_MAX_STEPS = 2
_FEWEST_WINDOWS, _FEWEST_SERIES = 5, 3
_ALIKE_SPREAD_RATIO = 4.0
_CLOCK_UNITS = {"d": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0}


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
    signals, words = _shapes(table)
    bins = {name: ShapeBins.fit(signal, examples) for name, signal in signals.items()}
    names = example_names(n_windows)
    atoms = [names[example] for example in examples]
    sources = [*shape_sources(len(signals)), bundled_source("attention.pl")]
    with (
        stage("Learning rules", len(groups)) as advance,
        load_problem([*sources, bias_source(_MAX_STEPS)]) as problem,
    ):
        shapes = ShapeTable.encode(signals, bins, examples)
        problem.set_facts(shapes.facts(names) | wording_facts(bins, words))
        space = complete_search(problem, atoms, series, _FEWEST_WINDOWS, _FEWEST_SERIES)
        habits = {}
        for name, rows in groups.items():
            shares = _marked_shares(table, rows, n_windows)
            draws = rotated_labels(
                shares, table.spans, examples, max(ROTATIONS, 60 * len(groups)), rng
            )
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
    holds = prove(problem, clause, atoms, space.covered(rule))
    inside, outside = shares[holds & seen], shares[~holds & seen]
    text = sentence(problem, clause)
    return Habit(
        text, clause.text, len(inside), float(inside.mean()), float(outside.mean()), p_value
    )


def _shapes(table: LabelledWindows) -> tuple[dict[str, WindowedSignal], dict[str, SignalWords]]:
    """Every signal on one clock, and how to speak of it.

    Values keep their unit where all series are of one sensor and scale, and are standardized
    otherwise. Columns are told apart if they are few and shared; if not, the composite stands in.
    """
    grids, columns = table.grids, table.feature_set("context").columns
    columns = columns if len(columns) <= _MOST_COLUMNS else ()
    per_window = max(2, min(grid.cells_per_window(CELLS) for grid in grids))
    cells = [grid.cells(per_window, _described_values(grid, columns)) for grid in grids]
    spreads = np.array([each.std(axis=0) for each in cells])
    narrow, wide = np.quantile(spreads, [0.1, 0.9], axis=0)
    keeps_unit = bool(columns) and bool(np.all(wide <= _ALIKE_SPREAD_RATIO * narrow))
    cells = cells if keeps_unit else [standardized(each) for each in cells]
    rate = per_window / grids[0].length
    signals, words = {}, {}
    for index, name in enumerate(columns or ["signal"]):
        parts = [
            WindowedSignal.cut(
                each[:, index], np.zeros(1), _widened(len(grid), per_window, len(each)), rate
            )
            for grid, each in zip(grids, cells, strict=True)
        ]
        signals[name] = WindowedSignal.join(parts)
        words[name] = SignalWords(f"the {name}", "" if keeps_unit else "SD", *_time_unit(grids[0]))
    return signals, words


def _described_values(grid: Grid, columns: tuple[str, ...]) -> Floats:
    signal = grid.signal
    if not columns:
        return composite(signal.values)
    return signal.values[:, [signal.columns.index(name) for name in columns]]


def _widened(n_windows: int, per_window: int, n_cells: int) -> Windows:
    """Each window with half a window to either side, so that no shape is cut at an edge."""
    first: Ints = per_window * np.arange(n_windows)
    margin = per_window // 2
    return Windows(np.maximum(first - margin, 0), np.minimum(first + per_window + margin, n_cells))


def _time_unit(grid: Grid) -> tuple[str, float]:
    """A unit in which to give spans, and its size on the signal's clock."""
    if not grid.signal.is_datetime:
        return "time units", 1.0
    return next(
        ((u, size) for u, size in _CLOCK_UNITS.items() if grid.length >= 2 * size), ("s", 1)
    )
