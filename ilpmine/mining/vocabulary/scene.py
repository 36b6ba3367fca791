"""What a hand does with which kind of object, at a moment."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import JsonValue

from ilpmine.core.types import Ints
from ilpmine.io.study.records import Study
from ilpmine.io.tables.headers import key_of
from ilpmine.logic.clauses import Clause
from ilpmine.logic.problem import Coded
from ilpmine.logic.terms import Compound
from ilpmine.mining.measured import FittedBins, MeasuredSegments
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.scene.layout import TOUCHES, Layout, fit_places, layouts
from ilpmine.mining.scene.moments import find_moments, has_touches
from ilpmine.mining.scene.needs import Needs, usual_objects
from ilpmine.mining.scene.observed import Observed, observe
from ilpmine.mining.vocabulary.family import Family
from ilpmine.rules.facts import Facts, coded

FILE = "scene.pl"
# Of a visit, only the arrival is the moment: the hand may then stay and work for long.
LONGEST_MOMENT_S = 1.0
_FROM_TOUCHES = ("touches", "touches_again", "slows_without_touch", "carries", "brings_to")


def _fit(measured: MeasuredSegments, rows: Ints) -> JsonValue:
    """`places` by object; by subtask, its `needs` and what hands usually come `near`."""
    observed: Observed = measured.derived[FILE]
    places, segments = fit_places(observed, rows), measured.segments
    sessions = segments["session"].iloc[rows].unique().tolist()
    moments = find_moments(observed, dict(layouts(observed, places, sessions)))
    visits, is_near = moments[moments["closeness"] != ""], _only_near(moments)
    reached = visits[~is_near[visits.index]]
    fitted: Any = {
        "places": places,
        "needs": usual_objects(segments, rows, [observed.needs, reached, visits]),
        "near": usual_objects(segments, rows, [moments[is_near]]),
    }
    return fitted


def _only_near(moments: pd.DataFrame) -> pd.Series:
    return (moments["closeness"] == "near") & (moments["touches"] == 0)


def _without_usual_pauses(
    moments: pd.DataFrame, subtasks: pd.Series, near: dict[str, list[str]], needs: Needs
) -> pd.DataFrame:
    """Where most people pause in a subtask, as to put a thing down, is no reach for another."""
    usual = {(subtask, key_of(name)) for subtask, names in near.items() for name in names}
    rows, objects = moments["segment"].to_numpy(), moments["object"].to_numpy()
    pairs = zip(subtasks.to_numpy()[rows], map(key_of, objects), strict=True)
    is_usual = _only_near(moments) & np.array([pair in usual for pair in pairs], dtype=bool)
    return moments[~is_usual | needs.hold(rows, objects)].reset_index(drop=True)


def arrangement(
    measured: MeasuredSegments, bins: FittedBins, rows: Ints
) -> tuple[dict[str, Layout], Needs]:
    """The layout of each session that has a segment in `rows`, and what the segments need."""
    observed: Observed = measured.derived[FILE]
    fitted: Any = bins.families[FILE]
    names = [*observed.events["object"].unique(), *observed.objects["object"].unique()]
    spelled = {key_of(name): name for name in [*observed.needs["object"].unique(), *names]}
    places = {spelled.get(key_of(name), name): place for name, place in fitted["places"].items()}
    usual = {
        subtask: [spelled.get(key_of(name), name) for name in needed]
        for subtask, needed in fitted["needs"].items()
    }
    sessions = measured.segments["session"].iloc[rows].unique().tolist()
    return dict(layouts(observed, places, sessions)), Needs(
        measured.segments, observed.needs, usual
    )


def _facts(measured: MeasuredSegments, bins: FittedBins, rows: Ints) -> Facts:
    observed: Observed = measured.derived[FILE]
    arranged, needs = arrangement(measured, bins, rows)
    fitted: Any = bins.families[FILE]
    moments = find_moments(observed, arranged, needs)
    moments = _without_usual_pauses(moments, measured.segments["subtask"], fitted["near"], needs)
    moments["end"] = np.minimum(moments["end"], moments["time"] + LONGEST_MOMENT_S)

    def about(chosen: Any, *columns: str) -> list[Any]:
        part = moments[chosen]
        cells = [
            c.to_numpy().round(6) if c.dtype.kind in "if" else coded(c)
            for _, c in part[[*columns]].items()
        ]
        return [Coded(part["segment"].to_numpy(), measured.names), part.index.to_numpy(), *cells]

    is_visit, is_logged = moments["closeness"] != "", moments["kind"] != ""
    stated = needs.pairs[needs.pairs["segment"].isin(rows)]
    return {
        "moment": about(moments["segment"] >= 0, "hand", "time", "end"),
        "visit": about(is_visit, "object", "closeness", "pace"),
        "contacts": about(is_visit & moments["session"].isin(has_touches(observed)), "touches"),
        "carry": about(moments["carried"], "object"),
        "holding": about(moments["held"] != "", "held"),
        "heading": about(moments["aim"] != "", "aim"),
        "logged": about(is_logged, "event", "kind", "object"),
        "needs": [Coded(stated["segment"].to_numpy(), measured.names), coded(stated["object"])],
        "object_place": _place_facts(arranged),
    } | _need_facts(moments, needs, measured.names)


def _need_facts(moments: pd.DataFrame, needs: Needs, names: list[str]) -> Facts:
    met = moments.melt("segment", ["object", "aim", "held"], value_name="name")
    met = met.loc[met["name"] != "", ["segment", "name"]].drop_duplicates()
    rows = met["segment"].to_numpy()
    known = needs.are_known(rows, met["name"].to_numpy())
    steps = needs.steps(rows[known], met["name"].to_numpy()[known])
    return {
        "need": [Coded(rows[known], names), coded(met["name"][known]), *steps],
        "need_unknown": [Coded(rows[~known], names), coded(met["name"][~known])],
    }


def _place_facts(arranged: dict[str, Layout]) -> list[Any]:
    sizes = [len(layout.names) for layout in arranged.values()]
    table = np.vstack([np.c_[each.places, each.radius] for each in arranged.values()])
    names = pd.Series(np.concatenate([layout.names for layout in arranged.values()]))
    sessions = Coded(np.repeat(np.arange(len(sizes)), sizes), list(arranged))
    return [sessions, coded(names), *np.nan_to_num(table).round(6).T]


def lacking_events(clause: Clause, study: Study) -> str | None:
    """What a rule needs of the log, if the study's has none of it."""
    kinds = set(study.scene.events["kind"]) if study.scene else set()
    for literal in clause.body:
        action = literal.args[-2] if literal.name in ("action", "then_action") else None
        if action in _FROM_TOUCHES and not kinds & set(TOUCHES):
            return "touches"
        if action == "looks_at" and "look" not in kinds:
            return "looks"
        if isinstance(action, Compound) and not kinds:
            return "events"
    return None


def _wording_facts(recipe: Recipe, _: FittedBins) -> Facts:
    return {"hand_words": [["the hand" if len(recipe.hands) == 1 else "a hand"]]}


SCENE = Family(
    FILE,
    "scene",
    "what a hand does with objects that the subtask needs or does not need",
    applies=lambda study, recipe: recipe.preset == "default" and study.scene is not None,
    derive=observe,
    fit=_fit,
    facts=_facts,
    wording_facts=_wording_facts,
    place=6,
)
