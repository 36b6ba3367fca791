"""What each session shows of the scene by itself: waypoints, and events with the hand's place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ilpmine.core.movements import brisk_speed, noise_speed
from ilpmine.core.types import Floats, Ints
from ilpmine.io.study.records import Scene, Study
from ilpmine.io.study.scene import AXES, empty_scene, stated_places
from ilpmine.mining.measured import MeasuredSegments
from ilpmine.mining.recipe import Recipe
from ilpmine.mining.recordings import Recording
from ilpmine.mining.scene.waypoints import BURST_SHARE, find_waypoints

ORIGIN = [f"origin_{axis}" for axis in AXES]
ONWARD = [f"onward_{axis}" for axis in AXES]
# Subtasks marked on video are no more exact than this, so what happens here may be a neighbour's.
BORDER_S = 0.3
# What happens between segments belongs to one this near, as the touch that ends a movement does.
OUTSIDE_S = 0.5
_APPROACH_S = 1.0

Columns = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Observed:
    """Nothing here depends on another session.

    Both `waypoints` and `events` have `session`, `hand`, `time`, `end`, the hand's `x`, `y` and `z`
    (0 in a plane), `segment` (a row, or -1) and `neighbour` (the row across a near border, or the
    same). Waypoints, by hand and time, also have `slows`, `ORIGIN` and `ONWARD`. Events, by time,
    also have those of `Scene`, and `travel`: how far the hand got before the event ended.

    `ranges` is the size of each session's movements, and `needs` has each stated need.
    """

    waypoints: pd.DataFrame
    events: pd.DataFrame
    objects: pd.DataFrame
    needs: pd.DataFrame
    ranges: dict[str, float]


def observe(study: Study, measured: MeasuredSegments) -> Observed:
    """Go through every session once."""
    scene: Scene = study.scene or empty_scene()
    recipe, bounds = measured.recipe, measured.segments[["start", "end"]].to_numpy(float)
    log = {name: cells.to_numpy() for name, cells in scene.events.items()}
    logged = scene.events.groupby("session").indices
    places = stated_places(scene.objects)
    waypoints, events, ranges = [], [], {}
    for session, rows in measured.segments.groupby("session", sort=False).indices.items():
        recording = measured.recordings[str(session)]
        paths = {hand: _in_space(recording.channels[hand].smoothed) for hand in recipe.hands}
        own = {str(k): cells[logged.get(session, np.empty(0, int))] for k, cells in log.items()}
        found = [_waypoints(recording, hand, path, recipe) for hand, path in paths.items()]
        for table in (*found, own := _placed(own, recording, paths, places[str(session)])):
            table["session"] = np.full(len(table["time"]), session, dtype=object)
            table["segment"], table["neighbour"] = _segments(table["time"], bounds[rows], rows)
        waypoints += found
        events.append(own)
        every = np.vstack(list(paths.values()))
        ranges[str(session)] = float(np.fmax.reduce(np.fmax.reduce(every) - np.fmin.reduce(every)))
    needs = [(row, name) for row, names in enumerate(scene.needs[: len(bounds)]) for name in names]
    stated = pd.DataFrame(needs, columns=["segment", "object"]).astype({"segment": int})
    return Observed(_table(waypoints), _table(events), scene.objects, stated, ranges)


def _table(parts: list[Columns]) -> pd.DataFrame:
    table = pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})
    return table.astype(dict.fromkeys(table.select_dtypes(exclude=["number", bool]), object))


def _in_space(path: Floats) -> Floats:
    return np.pad(path.astype(float), ((0, 0), (0, len(AXES) - path.shape[1])))


def _waypoints(recording: Recording, hand: str, path: Floats, recipe: Recipe) -> Columns:
    channel, rate_hz = recording.channels[hand], recipe.rate_hz
    noise = noise_speed(channel.raw, rate_hz, recipe.smoothing_s)
    rise = max(BURST_SHARE * brisk_speed(channel.values, noise), 1.5 * noise)
    found = find_waypoints(path, channel.values, rise, rate_hz)
    places = np.hstack([path[found.there], path[found.origin], path[found.onward]])
    return {
        "hand": np.full(len(places), hand, dtype=object),
        "time": recording.start_s + found.arrives / rate_hz,
        "end": recording.start_s + found.leaves / rate_hz,
        "slows": found.slows.astype(bool),
    } | dict(zip([*AXES, *ORIGIN, *ONWARD], places.T, strict=True))


def _placed(
    events: Columns,
    recording: Recording,
    paths: dict[str, Floats],
    stated: dict[str, Floats],
) -> Columns:
    """Give each event a hand, where that hand was, and how far it then went."""

    def rows(times: Floats) -> Ints:
        ticks = np.round((times - recording.start_s) * recording.rate_hz).astype(np.int64)
        return ticks.clip(0, len(recording) - 1)

    at, hands, stacked = (
        rows(events["time"]),
        np.array(list(paths), object),
        np.array([*paths.values()]),
    )
    hand = np.zeros(len(at), dtype=np.int64)
    if len(hands) > 1:
        # An event that names no hand is the nearer one's, or else the one's that has just moved.
        moved = np.linalg.norm(
            stacked[:, at] - stacked[:, rows(events["time"] - _APPROACH_S)], axis=2
        )
        unknown = np.full(len(AXES), np.nan)
        places = np.reshape(
            [stated.get(name, unknown) for name in events["object"]], (-1, len(AXES))
        )
        apart = np.linalg.norm(np.where(np.isnan(places), 0, stacked[:, at] - places), axis=2)
        merit = np.nan_to_num(np.where(np.isnan(places[:, 0]), moved, -apart), nan=-np.inf)
        hand = np.where(events["hand"] == hands[:, None], np.inf, merit).argmax(axis=0)
    travel = [
        np.fmax.reduce(np.linalg.norm(path[first : last + 1] - path[first], axis=1))
        if last > first
        else 0.0
        for path, first, last in zip(
            (stacked[k] for k in hand), at, rows(events["end"]), strict=True
        )
    ]
    place = dict(zip(AXES, stacked[hand, at].T, strict=True))
    return events | place | {"hand": hands[hand], "travel": np.array(travel, dtype=float)}


def _segments(times: Floats, bounds: Floats, rows: Ints) -> tuple[Ints, Ints]:
    """Each time's segment, and the one across a border that is near."""
    start, end = bounds.T
    latest = (np.searchsorted(start, times, side="right") - 1).clip(0)
    # Where segments are nested, the one that began last may be over while an earlier one goes on.
    lasting = np.maximum.accumulate(
        np.where(end == np.maximum.accumulate(end), np.arange(len(end)), 0)
    )
    own = np.where(times < end[latest], latest, lasting[latest])
    following = np.minimum(latest + 1, len(start) - 1)
    own = np.where(times > end[own] + OUTSIDE_S, following, own)
    before, after = np.maximum(own - 1, 0), np.minimum(own + 1, len(start) - 1)
    neighbour = np.select(
        [times < end[before] + BORDER_S, times > start[after] - BORDER_S], [before, after], own
    )
    is_inside = (times >= start[own] - OUTSIDE_S) & (times <= end[own] + OUTSIDE_S)
    return np.where(is_inside, rows[own], -1), np.where(is_inside, rows[neighbour], -1)
