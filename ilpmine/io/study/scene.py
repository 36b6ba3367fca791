"""The scene of a study: its objects, and the logged events checked against them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.core.types import Floats
from ilpmine.io.problems import Problems
from ilpmine.io.study.event_log import OBJECT_NAMES
from ilpmine.io.study.positions import points_in
from ilpmine.io.study.records import Scene, Trace
from ilpmine.io.study.sessions import match_sessions
from ilpmine.io.study.settings import StudySettings
from ilpmine.io.study.subtasks import NAMES, PLACE
from ilpmine.io.tables.headers import key_of, length_ratio, parse_header, words_of
from ilpmine.io.tables.table import Table, read_table

AXES = ["x", "y", "z"]
_EVENT_COLUMNS = ["session", "time", "end", "event", "kind", "object", "hand", "place"]
_OPENED_BY = {"release": ("touch", "maybe_touch"), "look_away": ("look",)}
# A word that is ended this often is meant to be, so the others lack their end.
_USUALLY_ENDED = 0.8
_FEWEST_TOUCHES_TO_JUDGE = 6


def empty_scene() -> Scene:
    """A scene with no events and no objects."""
    events = pd.DataFrame(columns=_EVENT_COLUMNS[:-1], dtype="str")
    objects = pd.DataFrame(columns=["object", "session"], dtype="str")
    objects[[*AXES, "radius"]] = np.nan
    return Scene(events.astype({"time": float, "end": float}), objects, [])


def read_scene(
    folder: Path,
    events: pd.DataFrame | None,
    segments: pd.DataFrame,
    traces: Mapping[str, Trace],
    settings: StudySettings,
    problems: Problems,
) -> Scene:
    """Join the log, the table of objects and the subtasks' `objects` under one set of names."""
    hands = next(iter(traces.values())).positions
    objects = empty_scene().objects
    if settings.objects.file:
        dimensions = next(iter(hands.values())).shape[1]
        objects = _read_objects(folder / settings.objects.file, segments, dimensions, settings)
    if events is None:
        events = empty_scene().events.assign(place="")
    events = _without_markers(events, settings)[_EVENT_COLUMNS]
    names = _spellings([*objects["object"], *events["object"].unique()])
    objects["object"] = objects["object"].map(key_of).map(names)
    events = events.assign(
        object=events["object"].map(lambda name: names[key_of(name)]).astype("str"),
        hand=_hands(events["hand"], list(hands)),
    )
    events = _with_ends(events, problems)
    if len(objects):
        _check_names(events, set(objects["object"]), problems)
        _check_places(objects, events, traces, problems)
    if settings.events.is_named and (silent := sorted(set(traces) - set(events["session"]))):
        problems.warn(f"The log has no event for {listed(silent)}, so nothing is touched there.")
    return Scene(events.drop(columns="place"), objects, _needs(segments, names, problems))


def _read_objects(
    path: Path, segments: pd.DataFrame, dimensions: int, settings: StudySettings
) -> pd.DataFrame:
    names = (*OBJECT_NAMES, "name")
    table = read_table(path, [*names, *AXES, "radius"], spelling=settings.spelling())
    header = table.require(*names)
    objects = pd.DataFrame(
        {"object": table.text(header, required=True), "session": ""}, dtype="str"
    )
    if owner := table.find(*NAMES["session"], *NAMES["participant"]):
        written = pd.Series(table.text(owner), dtype="str")
        if table.find(*NAMES["session"]) and (person := table.find(*NAMES["participant"])):
            joined = table.text(person) + "_" + written
            written = joined.where(joined.isin(segments["session"]), written)
        objects["session"] = written.replace(match_sessions(segments, written.unique()))
    twice = objects.assign(object=objects["object"].map(key_of)).duplicated().to_numpy()
    table.refuse(twice, header, "has a place already. Keep one row, or give each its session.")
    axes = settings.objects.position or next(iter(points_in(table).values()), AXES[:2])
    objects[[*AXES, "radius"]] = np.nan
    for axis, column in zip(AXES[:dimensions], axes, strict=False):
        remedy = 'Add it, or name the axes in study.toml: [objects] position = ["...", "..."].'
        objects[axis] = _lengths(table, table.require(column, remedy=remedy), settings, axis != "z")
    if radius := table.find("radius", "r"):
        objects["radius"] = _lengths(table, radius, settings, required=False)
        table.refuse((objects["radius"] <= 0).to_numpy(), radius, "is no radius. Correct it.")
    return objects[objects["session"].isin(["", *segments["session"]])].reset_index(drop=True)


def _lengths(table: Table, header: str, settings: StudySettings, required: bool) -> np.ndarray:
    """A column in the traces' unit, where both units are known."""
    scale = length_ratio(parse_header(header).unit, settings.length_unit)
    return table.numbers(header, required=required) * scale


def _without_markers(events: pd.DataFrame, settings: StudySettings) -> pd.DataFrame:
    """Events that only say where a subtask begins or ends are not about the scene."""
    pair = settings.subtasks.from_events
    markers = [key_of(pair.start), key_of(pair.end or "")] if pair else []
    return events[~(events["event"].map(key_of).isin(markers) & (events["kind"] == "other"))]


def _spellings(names: list[str]) -> dict[str, str]:
    """The first spelling of each name, so that `Coffee jar` and `coffee_jar` are one object."""
    return {key_of(name): name for name in reversed(["", *names])}


def _hands(written: pd.Series, hands: list[str]) -> pd.Series:
    """The tracked point that each event names, or nothing."""

    def hand(name: str) -> str:
        words = {*words_of(name), key_of(name)}
        return next((h for h in hands if words & {key_of(h), key_of(h)[:1]}), "")

    return written.map({name: hand(name) for name in written.unique()}).astype("str")


def _with_ends(events: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """Let each release end the touch before it, and drop the release."""
    events = events.reset_index(drop=True)
    end, ended, lone = events["end"].to_numpy().copy(), np.zeros(len(events), dtype=bool), []
    waiting: dict[tuple[str, str], list[tuple[int, str, str]]] = {}
    cells = events[["session", "time", "kind", "object", "hand"]].itertuples(name=None)
    for row, session, time, kind, name, hand in cells:
        for closing, opening in _OPENED_BY.items():
            opened = waiting.setdefault((session, closing), [])
            if kind in opening:
                opened.append((row, name, hand))
            elif kind == closing:
                if (found := _opener(opened, name, hand)) is None:
                    lone.append(row)
                else:
                    end[found], ended[found] = time, True
    usual = pd.Series(ended).groupby(events["event"]).transform("mean") >= _USUALLY_ENDED
    unpaired = events.iloc[sorted([*lone, *np.flatnonzero(usual & ~ended)])]
    if len(unpaired):
        first = unpaired.iloc[0]
        lack = "ends nothing" if first["kind"] in _OPENED_BY else "is never ended"
        problems.warn(
            f"{first['place']}: this {quoted(first['event'])} {lack} ({len(unpaired)} unpaired in "
            "all), so it counts as a single moment and nothing is carried."
        )
    kept = events.assign(end=end)[~events["kind"].isin(list(_OPENED_BY)) | events.index.isin(lone)]
    return kept.replace({"kind": dict.fromkeys(_OPENED_BY, "other")}).reset_index(drop=True)


def _opener(opened: list[tuple[int, str, str]], name: str, hand: str) -> int | None:
    """Take the latest touch of this object; a release may also name nothing, or a destination."""
    own = [each for each in opened[-8:] if not hand or each[2] in (hand, "")]
    found = [each for each in own if each[1] == name] or own
    if not found:
        return None
    opened[:] = [each for each in opened[-8:] if each[1] != found[-1][1]]
    return found[-1][0]


def stated_places(objects: pd.DataFrame) -> defaultdict[str, dict[str, Floats]]:
    """The table's places by session and object. A session's own rows come before those for all."""
    rows: dict[str, dict[str, Floats]] = {}
    listed_rows = objects["session"], objects["object"], objects[AXES].to_numpy(float)
    for session, name, place in zip(*listed_rows, strict=True):
        rows.setdefault(session, {})[name] = place
    common = rows.get("", {})
    return defaultdict(lambda: common, {session: common | own for session, own in rows.items()})


def _check_names(events: pd.DataFrame, known: Collection[str], problems: Problems) -> None:
    named = events[events["object"] != ""]
    unknown = named[~named["object"].isin(list(known))]
    if unknown.empty:
        return
    first, names = unknown.iloc[0], unknown["object"].unique()
    text = (
        f"{first['place']}: the table of objects has no {listed(names)}."
        f"{suggestion(first['object'], known)}"
    )
    if len(unknown) == len(named):
        problems.add(f"{text} It has {listed(sorted(known))}. Use the same names in both.")
    else:
        problems.warn(f"{text} Each such object is placed where it is touched.")


def _check_places(
    objects: pd.DataFrame, events: pd.DataFrame, traces: Mapping[str, Trace], problems: Problems
) -> None:
    """Refuse objects that the hand never comes near, and touches made far from their object."""
    far_places, far_touches, touches = [], [], events[events["kind"] == "touch"]
    rows_of, stated = touches.groupby("session").indices, stated_places(objects)
    times, names = touches["time"].to_numpy(), touches["object"].to_numpy()
    for session, trace in traces.items():
        if len(own := stated[session]) < 2:
            continue
        places = np.array([*own.values()])
        middle = np.ma.masked_invalid(places).mean(axis=0).filled(np.nan)
        size = float(np.median(_distances(places, middle[None])))
        path = np.vstack([each[:: len(each) // 500 + 1] for each in trace.positions.values()])
        nearest = np.fmin.reduce(_distances(path[:, None], places[None]), axis=0)
        visited = np.nansum(nearest < size / 2)
        far_places += [session] * bool(
            visited < min(2, len(places) / 2) and np.isfinite(nearest).any()
        )
        logged = [row for row in rows_of.get(session, []) if names[row] in own]
        at = np.minimum(np.searchsorted(trace.time, times[logged]), len(trace.time) - 1)
        there = np.reshape([own[name] for name in names[logged]], (-1, len(AXES)))
        gaps = np.fmin.reduce([_distances(each[at], there) for each in trace.positions.values()])
        gaps = gaps[~np.isnan(gaps)]
        if len(gaps) >= _FEWEST_TOUCHES_TO_JUDGE and np.quantile(gaps, 0.4) > size / 2:
            far_touches.append(session)
    _note_astray(far_places, far_touches, len(traces), problems)


def _note_astray(
    places: list[str], touches: list[str], n_sessions: int, problems: Problems
) -> None:
    note = problems.add if len({*places, *touches}) > n_sessions / 2 else problems.warn
    if places:
        note(
            f"The hand never comes near the objects in {listed(places)}. Give their places in the "
            "traces' own unit and axes; a header such as x_cm states a unit."
        )
    if touches := [session for session in touches if session not in places]:
        note(
            f"The hand is far from the object at most logged touches of {listed(touches)}, so the "
            "log is on another clock or the places are another layout's. Correct the times or "
            "the places."
        )


def _distances(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Over the axes that both have. A lost position is at no distance."""
    shared = min(one.shape[-1], other.shape[-1])
    squares = (one[..., :shared] - other[..., :shared]) ** 2
    return np.sqrt(squares[..., :2].sum(axis=-1) + np.nansum(squares[..., 2:], axis=-1))


def _needs(segments: pd.DataFrame, names: dict[str, str], problems: Problems) -> list[list[str]]:
    """What each segment needs, by its `objects` cell. An object that nothing names is refused."""
    column = next((c for c in segments if isinstance(c, str) and key_of(c) == "objects"), None)
    if column is None:
        return [[] for _ in range(len(segments))]
    cells = segments[column].fillna("")
    needs: dict[str, list[str]] = {}
    for cell, place in zip(cells, segments[PLACE], strict=True):
        if cell not in needs:
            parts = cell.split(";" if ";" in cell or key_of(cell) in names else ",")
            written = [name.strip() for name in parts if name.strip()]
            needs[cell] = [names.get(key_of(name), name) for name in written]
            for name in (name for name in written if key_of(name) not in names):
                problems.warn(
                    f"{place}: the subtask needs {quoted(name)}, which has no place and no event."
                    f"{suggestion(name, names.values()) or ' Check its spelling.'}"
                )
    return [needs[cell] for cell in cells]
