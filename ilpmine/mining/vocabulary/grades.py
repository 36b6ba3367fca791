"""Thresholds on the measures of a segment."""

import math

import numpy as np

from ilpmine.core.bins import Bins
from ilpmine.core.types import Ints
from ilpmine.logic.problem import Coded
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.recipe import MeasureColumn, Recipe
from ilpmine.mining.vocabulary.family import Family
from ilpmine.rules.facts import Facts, columns
from ilpmine.rules.sentences import amount

DIRECTIONS = ("at_least", "at_most")


def threshold(bins: Bins, direction: str, grade: str) -> float | None:
    """The edge that "at least" or "at most" this grade stands for."""
    return bins.bounds(grade)[direction == "at_most"]


def threshold_words(column: MeasureColumn, direction: str, edge: float) -> str:
    """What follows "is" in a sentence about a threshold."""
    at_least, least = direction == "at_least", math.ceil(edge)
    if column.unit != "count":
        words = f"{'at least' if at_least else 'below'} {amount(edge, column.unit)}"
    elif at_least:
        words = f"at least {least}"
    else:
        words = f"at most {least - 1}" if least > 1 else "zero"
    meaning = column.measure.higher if at_least else column.measure.lower
    return f"{words} ({meaning})" if meaning else words


def _facts(measured: MeasuredSegments, bins: FittedBins, rows: Ints) -> Facts:
    ranks = np.empty((len(rows), len(bins.measures)), dtype=np.int64)
    for position, (name, fitted) in enumerate(bins.measures.items()):
        ranks[:, position] = fitted.assign(measured.measures[name].to_numpy()[rows]) + 1
    row, measure = np.nonzero(ranks)
    edges = [
        (name, rank, fitted.names[rank - 1], fitted.names[rank])
        for name, fitted in bins.measures.items()
        for rank in range(1, len(fitted.names))
    ]
    owners = Coded(rows[row], measured.names), Coded(measure, list(bins.measures))
    return {"grade": [*owners, ranks[row, measure]], "boundary": columns(edges, 4)}


def _wording_facts(recipe: Recipe, bins: FittedBins) -> Facts:
    known = recipe.measure_columns
    phrases = [
        (name, direction, grade, known[name].subject, threshold_words(known[name], direction, edge))
        for name, fitted in bins.measures.items()
        for direction in DIRECTIONS
        for grade in fitted.names
        if (edge := threshold(fitted, direction, grade)) is not None
    ]
    return {"threshold_words": columns(phrases, 5)}


def _topic(recipe: Recipe) -> str:
    measures = (column.measure for column in recipe.measure_columns.values())
    names = dict.fromkeys(measure.words for measure in measures if not measure.is_relative)
    return f"thresholds on measures of the segment ({', '.join(names)})"


THRESHOLDS = Family(
    "measures.pl", "movement", _topic, facts=_facts, wording_facts=_wording_facts, place=3
)
