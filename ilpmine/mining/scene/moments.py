"""Waypoints and events against a layout: one row each time that a hand has to do with a thing."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ilpmine.core.types import Floats, Ints
from ilpmine.io.study.scene import AXES
from ilpmine.mining.scene.layout import TOUCHES, Layout
from ilpmine.mining.scene.needs import Needs
from ilpmine.mining.scene.observed import ONWARD, ORIGIN, Observed

# Between two objects, the hand is taken to be near the needed one unless it is this much further.
BENEFIT_OF_DOUBT = 1.5
# A hand heads for an object if it covers this share of the way, within this angle, and then turns.
HEADING_SHARE = 0.3
HEADING_DEGREES = 12.0
TURN_DEGREES = 60.0
# A logged touch is part of a visit that it precedes or follows by no more than this.
TOUCH_SLACK_S = 0.4
SHORTEST_LOOK_S = 0.1

_COLUMNS = ["session", "hand", "time", "end", "segment", "neighbour", "object"]
_BLANK = {"closeness": "", "pace": "", "aim": "", "held": "", "event": "", "kind": ""}


def find_moments(
    observed: Observed, layouts: Mapping[str, Layout], needs: Needs | None = None
) -> pd.DataFrame:
    """The moments of the sessions in `layouts`, by segment and time.

    A visit has an `object`, a `closeness` (at or near), a `pace` (slows, swerves or passes), a
    number of `touches` and whether the object is `carried`. `aim` is an object that the hand headed
    for and turned from, and `held` one that it had with it. Other moments are a logged `event`,
    whose `kind` is look or other. Texts that do not apply are empty.
    """
    events = _located(observed.events, layouts, needs)
    is_touch = (events["kind"] == "touch") & ((events["object"] != "") | (events["nearest"] != ""))
    is_touch |= (events["kind"] == "maybe_touch") & (events["object"] == events["nearest"])
    touches = events[is_touch]
    touches = touches.assign(
        object=touches["object"].mask(touches["object"] == "", touches["nearest"])
    )
    waypoints = _located(observed.waypoints, layouts, needs).rename(columns={"nearest": "object"})
    visits = _with_touches(_visits(waypoints, touches), _in_right_segment(touches, needs), needs)
    moments = pd.concat(
        [visits, _in_right_segment(_others(events[~is_touch]), needs)], ignore_index=True
    )
    moments = moments[moments["segment"] >= 0].fillna(_BLANK | {"touches": 0, "carried": False})
    moments = moments.astype({"touches": int, "carried": bool})
    return moments.sort_values(["segment", "time"], kind="stable", ignore_index=True)


def _located(
    table: pd.DataFrame, layouts: Mapping[str, Layout], needs: Needs | None
) -> pd.DataFrame:
    """Add the `nearest` object if any is near, whether the hand `is_at` it, and its `aim`."""
    table = table[table["session"].isin(list(layouts))]
    nearest, aim = np.full((2, len(table)), "", dtype=object)
    is_at, reach = np.zeros(len(table), dtype=bool), np.zeros(len(table))
    points, segments = table[AXES].to_numpy(float), table["segment"].to_numpy()
    links = table.reindex(columns=[*ORIGIN, *ONWARD]).to_numpy(float)
    for session, rows in table.groupby("session").indices.items():
        layout = layouts[str(session)]
        if not len(layout.names):
            continue
        apart = np.nan_to_num(np.linalg.norm(layout.offsets(points[rows]), axis=2), nan=np.inf)
        chosen = _nearest(apart, layout, segments[rows], needs)
        distance = apart[np.arange(len(rows)), chosen]
        nearest[rows] = np.where(distance <= layout.near[chosen], layout.names[chosen], "")
        is_at[rows], reach[rows] = distance <= layout.radius[chosen], layout.near[chosen]
        if ORIGIN[0] in table:
            aimed = _aim(layout, points[rows], links[rows, :3], links[rows, 3:])
            aim[rows] = np.where(is_at[rows], "", aimed)
    found = {"nearest": nearest, "aim": aim}
    texts = {name: pd.Series(cells, table.index, object) for name, cells in found.items()}
    return table.assign(is_at=is_at, reach=reach, **texts)


def _nearest(apart: Floats, layout: Layout, segments: Ints, needs: Needs | None) -> Ints:
    is_at = apart <= layout.radius
    cost = np.where(apart <= layout.near, apart, np.inf)
    if needs is not None:
        needed = needs.table(segments, layout.names)
        cost = np.where(needed, cost / BENEFIT_OF_DOUBT, cost)
    return np.where(is_at.any(axis=1, keepdims=True) & ~is_at, np.inf, cost).argmin(axis=1)


def _aim(layout: Layout, there: Floats, origin: Floats, onward: Floats) -> np.ndarray:
    """The first object on the line that the hand came along, if it then turned away from it."""
    came, went = (there - origin)[:, None], (onward - there)[:, None]
    from_origin, ahead = layout.offsets(origin), layout.offsets(there)
    way, left = np.linalg.norm(from_origin, axis=2), np.linalg.norm(ahead, axis=2)
    is_aim = _cosine(came, from_origin) > np.cos(np.radians(HEADING_DEGREES))
    is_aim &= (_cosine(came, ahead) > 0) & (
        way - left > np.maximum(HEADING_SHARE * way, layout.radius)
    )
    is_aim &= (_cosine(went, ahead) < np.cos(np.radians(TURN_DEGREES))) & went.any(axis=2)
    first = np.where(is_aim, left, np.inf).argmin(axis=1)
    return np.where(is_aim.any(axis=1), layout.names[first], "")


def _cosine(one: Floats, other: Floats) -> Floats:
    lengths = np.linalg.norm(one, axis=2) * np.linalg.norm(other, axis=2)
    return (one * other).sum(axis=2) / np.maximum(lengths, 1e-300)


def _visits(waypoints: pd.DataFrame, touches: pd.DataFrame) -> pd.DataFrame:
    """One row for each run of waypoints at one object, timed by its first that is closest."""
    keys = waypoints[["session", "hand", "object"]]
    run = ((keys != keys.shift()).any(axis=1) | (keys["object"] == "")).cumsum()
    runs = waypoints.groupby(run)
    visits = waypoints.assign(
        since=runs["time"].transform("first"),
        end=runs["end"].transform("last"),
        closeness=np.select([waypoints["is_at"], keys["object"] != ""], ["at", "near"], ""),
        pace=np.where(runs["slows"].transform("any"), "slows", "swerves"),
    ).loc[runs["is_at"].idxmax()]
    visits = visits[(visits["object"] != "") | (visits["aim"] != "")].sort_values("time")
    holds = touches[touches["end"] > touches["time"]].sort_values("time")
    holds = holds[["session", "hand", "time"]].assign(held=holds["object"], until=holds["end"])
    visits = pd.merge_asof(visits, holds, on="time", by=["session", "hand"])
    is_held = (visits["time"] <= visits["until"]) & (visits["held"] != visits["object"])
    visits["held"] = visits["held"].where(is_held, "")
    return visits[[*_COLUMNS, "since", "closeness", "pace", "aim", "held"]]


def _with_touches(visits: pd.DataFrame, touches: pd.DataFrame, needs: Needs | None) -> pd.DataFrame:
    """Count each visit's touches. One that falls in no visit is a visit in passing."""
    visits = _in_right_segment(visits, needs).reset_index(drop=True)
    keys = ["segment", "object"]
    spans = visits[keys].assign(
        time=visits["since"] - TOUCH_SLACK_S,
        until=visits["end"] + TOUCH_SLACK_S,
        visit=visits.index,
    )
    touches = pd.merge_asof(
        touches.sort_values("time").astype({"object": object}),
        spans.sort_values("time").astype({"object": object}),
        on="time",
        by=keys,
    )
    is_lone = ~(touches["time"] <= touches["until"])
    lone = touches[is_lone].sort_values([*keys, "time"])
    is_new = ~(lone.groupby(keys)["time"].diff() <= 2 * TOUCH_SLACK_S)
    touches.loc[lone.index, "visit"] = len(visits) - 1 + is_new.cumsum()
    passing = lone.loc[is_new, _COLUMNS].assign(closeness="at", pace="passes")
    visits = pd.concat([visits.drop(columns="since"), passing], ignore_index=True)
    # A touch that is followed by a grab is one contact, so only a word that repeats counts twice.
    counts = touches.groupby(["visit", "event"]).size().groupby("visit").max()
    carried = (touches["travel"] > touches["reach"]).groupby(touches["visit"]).any()
    return visits.assign(touches=counts, carried=carried)


def _others(events: pd.DataFrame) -> pd.DataFrame:
    is_look, lasts = events["kind"] == "look", events["end"] - events["time"]
    is_flicker = is_look & (lasts > 0) & (lasts < SHORTEST_LOOK_S)
    kind = np.where(is_look & (events["object"] != ""), "look", "other")
    return events.assign(kind=kind).loc[~is_flicker, [*_COLUMNS, "event", "kind"]]


def _in_right_segment(table: pd.DataFrame, needs: Needs | None) -> pd.DataFrame:
    """At a border, what is wrong for one segment and right for the other is the other's."""
    if needs is None:
        return table
    own, other, objects = (table[name].to_numpy() for name in ("segment", "neighbour", "object"))
    moved = needs.hold(other, objects) & ~needs.hold(own, objects)
    return table.assign(segment=np.where(moved, other, own))


def has_touches(observed: Observed) -> set[str]:
    """The sessions whose log has touches. Elsewhere nothing can be called untouched."""
    return set(observed.events.loc[observed.events["kind"].isin(TOUCHES), "session"].unique())
