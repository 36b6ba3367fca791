"""Measures against what is usual for the subtask, and the distance from its usual path."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import JsonValue

from ilpmine.core.digits import decimals_for
from ilpmine.core.types import Floats, Ints
from ilpmine.core.windows import sorted_quantile
from ilpmine.io.study.records import Study
from ilpmine.logic.problem import Coded
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.vocabulary.family import Family
from ilpmine.rules.facts import Facts, columns

FILE = "typicality.pl"
# Halves would double the cost, and did not help on held-out people.
PARTS = ("lowest_tenth", "lowest_quarter", "highest_quarter", "highest_tenth")
SHARES = np.array([0.1, 0.25, 0.75, 0.9])
PATH_POINTS = 10
# What few people do is not usual, and would tell about them.
FEWEST_PEOPLE = 3
FEWEST_SEGMENTS = 5


def _sample_paths(_: Study, measured: MeasuredSegments) -> dict[str, Floats]:
    """By hand, (segments, points, axes): evenly along the way, so that pace plays no part."""
    recipe, segments = measured.recipe, measured.segments[["session", "start", "end"]].to_numpy()
    paths = {}
    for hand in recipe.hands:
        paths[hand] = np.full((len(segments), PATH_POINTS, recipe.dimensions), np.nan)
        for row, (session, start, end) in enumerate(segments):
            recording = measured.recordings[session]
            channel, rows = recording.channels[hand], recording.rows_between(start, end)
            known = np.flatnonzero(~np.isnan(channel.values[rows]))
            if 2 * len(known) > rows.stop - rows.start:
                way = np.cumsum(channel.values[rows][known], dtype=float)
                at = np.searchsorted(way, way[-1] * (np.arange(PATH_POINTS) + 0.5) / PATH_POINTS)
                paths[hand][row] = channel.smoothed[rows][known[at]]
    return paths


def _off_path_name(hand: str, recipe: Recipe) -> str:
    return "off_usual_path" if recipe.hands == [hand] else f"{hand}_off_usual_path"


def _values(measured: MeasuredSegments, usual: dict[str, Any], rows: Ints) -> pd.DataFrame:
    """The measures of `rows`, and each hand's mean distance from its subtask's usual path."""
    table = measured.measures.iloc[rows].reset_index(drop=True)
    subtask, names = pd.factorize(measured.segments["subtask"].iloc[rows])
    for hand, paths in measured.derived[FILE].items():
        unknown = np.full(paths.shape[1:], np.nan)
        expected = np.array([usual[hand].get(name, unknown) for name in names], dtype=float)
        apart = np.linalg.norm(paths[rows] - expected[subtask], axis=2).mean(axis=1)
        table[_off_path_name(hand, measured.recipe)] = apart
    return table


def _fit(measured: MeasuredSegments, rows: Ints) -> JsonValue:
    """`paths` by hand and subtask, and `edges` by measure and subtask."""
    segments = measured.segments.iloc[rows]
    people = segments["participant"].to_numpy()
    groups = {
        str(name): np.asarray(own)
        for name, own in segments.groupby("subtask").indices.items()
        if len(own) >= FEWEST_SEGMENTS and len(set(people[own])) >= FEWEST_PEOPLE
    }
    usual: dict[str, Any] = {}
    for hand, paths in measured.derived[FILE].items():
        known = {k: rows[own][~np.isnan(paths[rows[own], 0, 0])] for k, own in groups.items()}
        usual[hand] = {
            name: _rounded(np.median(paths[own], axis=0))
            for name, own in known.items()
            if len(own) >= FEWEST_SEGMENTS
        }
    table = _values(measured, usual, rows)
    values, edges = table.to_numpy(), dict[str, Any]({str(name): {} for name in table})
    for subtask, own in groups.items():
        for name, found in zip(edges, _quantiles(values[own]), strict=True):
            edges[name] |= {} if np.isnan(found).any() else {subtask: _rounded(found)}
    fitted: Any = {"paths": usual, "edges": edges}
    return fitted


def _quantiles(values: Floats) -> Floats:
    """Each column's at `SHARES`, or NaN where it has too few values. `nanquantile` is slow."""
    ordered, sizes = np.sort(values, axis=0).T, np.isfinite(values).sum(axis=0)
    found = sorted_quantile(ordered, sizes[:, None], SHARES)
    return np.where(sizes[:, None] >= FEWEST_SEGMENTS, found, np.nan)


def _rounded(values: Floats) -> Any:
    """To eight digits of the largest, which keeps a stored result short."""
    return values.round(decimals_for(values, 8)).tolist()


def _facts(measured: MeasuredSegments, bins: FittedBins, rows: Ints) -> Facts:
    fitted: Any = bins.families[FILE]
    table = _values(measured, fitted["paths"], rows)
    subtask, names = pd.factorize(measured.segments["subtask"].iloc[rows])
    holds = np.zeros((len(rows), len(fitted["edges"]), len(PARTS)), dtype=bool)
    for column, (name, by_subtask) in enumerate(fitted["edges"].items()):
        edges = np.array([by_subtask.get(each, SHARES * np.nan) for each in names])[subtask]
        values = table[name].to_numpy()[:, None]
        # A value on an edge, as a count often is, is not beyond it.
        slack = 1e-6 * np.abs(edges).max(axis=1, keepdims=True)
        holds[:, column] = np.where(SHARES < 0.5, values < edges - slack, values > edges + slack)
    row, measure, part = np.nonzero(holds)
    owners = Coded(rows[row], measured.names), Coded(measure, list(fitted["edges"]))
    return {"for_subtask": [*owners, Coded(part, PARTS)]}


def _wording_facts(recipe: Recipe, _: FittedBins) -> Facts:
    words = [(name, column.subject) for name, column in recipe.measure_columns.items()]
    for hand in recipe.hands:
        owner = "the" if recipe.hands == [hand] else f"the {hand} hand's"
        words.append((_off_path_name(hand, recipe), f"{owner} distance from the usual path"))
    return {"measure_subject": columns(words, 2)}


TYPICALITY = Family(
    FILE,
    "movement",
    "those measures, the hand's extent, displacement and retreat, and its distance from the "
    "usual path, each compared with what is usual for the subtask",
    derive=_sample_paths,
    fit=_fit,
    facts=_facts,
    wording_facts=_wording_facts,
    place=5,
)
