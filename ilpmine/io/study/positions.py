"""Which columns and rows of a tracker log hold the points to follow."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ilpmine.core.errors import InputError
from ilpmine.core.prose import counted, listed, quoted, suggestion
from ilpmine.core.types import Floats, Ints
from ilpmine.io.study.settings import TraceSettings
from ilpmine.io.tables.headers import key_of, parse_header
from ilpmine.io.tables.point_rows import (
    MOST_POINTS,
    named_columns,
    point_columns,
    point_names,
    require_one_point,
)
from ilpmine.io.tables.points import POSITION_WORD, SIDES, points_in, side_of, validity_of
from ilpmine.io.tables.table import Table

SINGLE_POINT = "hand"

_NOT_A_HAND = re.compile("head|hmd|camera|eye|gaze")
_NOT_A_POSITION = re.compile(
    "rot|quat|euler|orient|angle|vel|accel|^acc|acc$|gyro|direction|normal|force|scale|^q$"
    "|bodymarker|bonemarker"
)


def point_named(wanted: str, names: Collection[str]) -> str | None:
    """Return the point that a user means, who may leave off `position` or a subject's name."""
    by_key = {POSITION_WORD.sub("", key_of(name)): name for name in names}
    by_key |= {key_of(name): name for name in names}
    key = key_of(wanted)
    found = by_key.get(key, by_key.get(POSITION_WORD.sub("", key)))
    near = [name for each, name in by_key.items() if len(key) > 2 and each.endswith(key)]
    if key in SIDES or key in SIDES.values():
        near = [name for name in likely_points(names) if side_of(name) == side_of(wanted)]
    return found if found is not None or len(set(near)) != 1 else near[0]


def likely_points(names: Collection[str]) -> list[str]:
    """Return the point, or the left and right pair, that is clearly meant; else nothing."""
    places = [name for name in names if not _NOT_A_POSITION.search(key_of(name))]
    # The markers on a rigid body are named after it.
    places = [
        name
        for name in places
        if re.sub(r"marker\d+$", "", key_of(name)) not in set(places) - {name}
    ]
    if "" in places:
        return [""]
    sides = [[name for name in places if side_of(name) == side] for side in ("left", "right")]
    if all(len(found) == 1 and "eye" not in key_of(found[0]) for found in sides):
        return [found[0] for found in sides]
    return places if len(places) == 1 else []


def choose_points(names: Collection[str], track: Sequence[str], source: str) -> dict[str, str]:
    """Return the points to follow, by the name that rules will call them."""
    chosen = [] if track else likely_points(names)
    for wanted in track:
        found = point_named(wanted, names)
        if found is None:
            raise InputError(
                f"{source}: there is no point {quoted(wanted)}, only {listed(names)}."
                f"{suggestion(wanted, names)} Correct track under [traces] in study.toml."
            )
        chosen.append(found)
    if not chosen:
        raise InputError(
            f"{source}: it is not clear which of {listed(names)} is the point to follow. "
            f'Name it in study.toml: [traces] track = "{next(iter(names), "hand")}".'
        )
    if len(chosen) == 1:
        return {SINGLE_POINT: chosen[0]}
    sides = [side_of(name) for name in chosen]
    labels = sides if sorted(sides) == ["left", "right"] else track
    return dict(zip(labels, chosen, strict=True))


def position_columns(table: Table, settings: TraceSettings) -> dict[str, list[str]]:
    """Return the headers of the axes of each point to follow."""
    points = points_in(table)
    if settings.position:
        named = settings.position
        remedy = "Correct position under [traces] in study.toml."
        return {
            point: [table.require(axis, remedy=remedy) for axis in axes]
            for point, axes in (named if isinstance(named, dict) else {SINGLE_POINT: named}).items()
        }
    if not points:
        raise InputError(
            f"{table.name}: there are no x and y columns; the header has "
            f"{listed(filter(None, table.columns))}. Name them in study.toml: "
            '[traces] position = ["...", "..."].'
        )
    # Where each point has rows of its own, `track` chooses among those.
    is_of_columns = (
        len(likely_points(points)) != 1
        or point_named((settings.track or [""])[0], points) is not None
    )
    chosen = choose_points(points, settings.track if is_of_columns else [], table.name)
    for columns in (points[point] for point in chosen.values()):
        if len({parse_header(column).bare for column in columns}) < len(columns):
            raise InputError(
                f"{table.name}: the columns {listed(columns)} give an axis twice. "
                'Name the right ones in study.toml: [traces] position = ["...", "..."].'
            )
    return {label: points[point] for label, point in chosen.items()}


def validity_columns(
    table: Table, points: dict[str, list[str]], settings: TraceSettings
) -> dict[str, list[str]]:
    """Return for each point, given by its axes' headers, the columns that vouch for it."""
    if settings.tracked is None:
        return {point: validity_of(table, axes[0]) for point, axes in points.items()}
    named = [
        table.require(name, remedy="Correct tracked in study.toml.") for name in settings.tracked
    ]
    if len(named) <= 1 or len(points) == 1:
        return dict.fromkeys(points, named)
    if len(named) != len(points):
        raise InputError(
            f"study.toml: [traces] tracked names {counted(len(named), 'column')} for the points "
            f"{listed(points)}. Give one for each, or one for all."
        )
    by_side = {side_of(column): column for column in named}
    if set(by_side) == set(points):
        return {point: [by_side[point]] for point in points}
    return {point: [column] for point, column in zip(points, named, strict=True)}


def rows_by_point(
    table: Table, time: Floats, position: Floats, used: Collection[str], settings: TraceSettings
) -> tuple[dict[str, Ints], list[str]]:
    """Return the rows of each point to follow and the columns that name them, if there are any."""
    if settings.point is not None:
        columns = [
            table.require(name, remedy="Correct point in study.toml.") for name in settings.point
        ]
    else:
        columns = point_columns(table, time, position, used) or _chosen_column(
            table, settings.track
        )
    if not columns:
        if settings.point is None:
            require_one_point(table, time, position)
        return {}, []
    names = point_names(table, columns)
    present = [name for name in pd.unique(names) if name]
    # A hand that never came into view has no rows.
    is_partial = len(present) == 1 and side_of(present[0]) and len(settings.track) == 2
    absent = [w for w in settings.track if is_partial and point_named(w, present) is None]
    track = settings.track
    if not track and len(present) == 2 and not all(map(side_of, present)):
        track = sorted(name for name in present if not _NOT_A_HAND.search(key_of(name)))
    chosen = choose_points([*sorted(present), *absent[:1]], track, table.name)
    return {label: np.flatnonzero(names == name) for label, name in chosen.items()}, columns


def _chosen_column(table: Table, track: list[str]) -> list[str]:
    """Find the column in which `track` names a point, even if it is the only one there."""
    for column in named_columns(table) if track else []:
        values = list(pd.unique(table.text(column))[:MOST_POINTS])
        if any(point_named(wanted, values) for wanted in track):
            return [column]
    return []
