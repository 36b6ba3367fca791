"""Sentences on what a viewer attends to, by mining's compression, bins, facts and learner."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ilpmine.attention.rotation import ROTATIONS, rotated_labels, strongest_rules
from ilpmine.attention.table import LabelledWindows
from ilpmine.attention.vocabulary import Description
from ilpmine.core.progress import stage
from ilpmine.core.types import Bools, Floats
from ilpmine.evidence.permutation import ALPHA
from ilpmine.learn.complete.bias import bias_source
from ilpmine.learn.complete.search import RuleSpace, complete_search
from ilpmine.learn.proof import prove
from ilpmine.logic.problem import Problem, load_problem
from ilpmine.rules.facts import example_names
from ilpmine.rules.sentences import sentence

MOST_WINDOWS = 10_000
_ROTATIONS_A_GROUP = 120  # Enough for a corrected p-value to get below the level.
_MAX_STEPS = 2
_FEWEST_WINDOWS, _FEWEST_SERIES = 5, 3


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
    described = Description.of(table.grids, table.feature_set("context").columns)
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
    holds = prove(problem, clause, atoms, space.covered(rule))
    inside, outside = shares[holds & seen], shares[~holds & seen]
    text = sentence(problem, clause)
    return Habit(
        text, clause.text, len(inside), float(inside.mean()), float(outside.mean()), p_value
    )
