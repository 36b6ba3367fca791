"""Segments' context and measures as Prolog facts."""

import math

import numpy as np
import pandas as pd

from ilpmine.core.bins import Bins
from ilpmine.core.types import Ints
from ilpmine.logic.problem import Coded
from ilpmine.mining.measures import measure_columns, measure_unit
from ilpmine.mining.preparation import Prepared
from ilpmine.mining.recipe import Recipe
from ilpmine.rules.facts import Facts, columns
from ilpmine.rules.sentences import amount

GRADES = ("lowest", "low", "middle", "high", "highest")


def context_facts(prepared: Prepared, rows: Ints) -> Facts:
    """Subtasks, tasks and neighbours of `rows`, which are whole sessions in order."""
    segments, names = prepared.segments.iloc[rows], prepared.names
    session = pd.factorize(segments["session"])[0]
    followed = np.flatnonzero(session[1:] == session[:-1])
    tasks = segments.get("task", pd.Series("", index=segments.index)).fillna("")
    has_task = (tasks != "").to_numpy()
    return {
        "current_subtask": [Coded(rows, names), _coded(segments["subtask"])],
        "next_segment": [Coded(rows[followed], names), Coded(rows[followed + 1], names)],
        "task": [Coded(rows[has_task], names), _coded(tasks[has_task])],
    }


def grade_facts(prepared: Prepared, bins: dict[str, Bins], rows: Ints) -> Facts:
    """Each measure's bin, and the edges between bins."""
    ranks = np.empty((len(rows), len(bins)), dtype=np.int64)
    for position, (name, fitted) in enumerate(bins.items()):
        ranks[:, position] = fitted.assign(prepared.measures[name].to_numpy()[rows]) + 1
    row, measure = np.nonzero(ranks)
    edges = [
        (name, rank, fitted.names[rank - 1], fitted.names[rank])
        for name, fitted in bins.items()
        for rank in range(1, len(fitted.names))
    ]
    return {
        "grade": [
            Coded(rows[row], prepared.names),
            Coded(measure, list(bins)),
            ranks[row, measure],
        ],
        "boundary": columns(edges, 4),
    }


def change_point_facts(prepared: Prepared, rows: Ints) -> Facts:
    """The shifts of level in `rows`."""
    found = prepared.change_points[np.isin(prepared.change_points[:, 0], rows)]
    names = prepared.names, prepared.recipe.signals, ("down", "up"), ("early", "midway", "late")
    return {"change_point": [Coded(*column) for column in zip(found.T, names, strict=True)]}


def raw_facts(prepared: Prepared, rows: Ints) -> Facts:
    """`segment` and `measure`, which only a researcher's own predicates need."""
    segments, values = prepared.segments.iloc[rows], prepared.measures.to_numpy()[rows]
    row, measure = np.nonzero(np.isfinite(values))
    measures = Coded(measure, list(prepared.measures.columns))
    # In Prolog 0 does not match 0.0, so counts must be whole numbers.
    kinds = [kind for _, kind in measure_columns(prepared.recipe).values()]
    is_count = np.array([measure_unit(kind, prepared.recipe) == "count" for kind in kinds])
    found = zip(values[row, measure].tolist(), is_count[measure], strict=True)
    numbers = [int(value) if whole else value for value, whole in found]
    return {
        "segment": [
            Coded(rows, prepared.names),
            *(_coded(segments[name]) for name in ("participant", "session")),
            *(segments[name].to_numpy(float) for name in ("start", "end")),
        ],
        "measure": [Coded(rows[row], prepared.names), measures, numbers],
    }


def threshold(bins: Bins, direction: str, grade: str) -> float | None:
    """The edge that "at least" or "at most" this grade stands for."""
    return bins.bounds(grade)[direction == "at_most"]


def measure_wording_facts(bins: dict[str, Bins], recipe: Recipe) -> Facts:
    """The facts from which background/measures.pl words a threshold."""
    kinds, thresholds = [], []
    for name, fitted in bins.items():
        signal, measure = measure_columns(recipe)[name]
        owner = f"{signal}'s" if signal in recipe.sensors else f"the {signal} hand's"
        kinds.append((name, measure, "the" if recipe.hands == [signal] else owner))
        for direction in ("at_least", "at_most"):
            for grade in fitted.names:
                if (edge := threshold(fitted, direction, grade)) is not None:
                    words = _threshold_words(direction, edge, measure_unit(measure, recipe))
                    thresholds.append((name, direction, grade, words))
    return {"measure_kind": columns(kinds, 3), "threshold_words": columns(thresholds, 4)}


def _threshold_words(direction: str, edge: float, unit: str) -> str:
    if unit != "count":
        return f"{'at least' if direction == 'at_least' else 'below'} {amount(edge, unit)}"
    least = math.ceil(edge)
    if direction == "at_least":
        return f"at least {least}"
    return f"at most {least - 1}" if least > 1 else "zero"


def _coded(texts: pd.Series) -> Coded:
    codes, names = pd.factorize(texts)
    return Coded(codes, list(names))
